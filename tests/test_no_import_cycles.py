"""No module of the four packages imports itself, however indirectly: imports for typing and inside functions count."""

from graphlib import TopologicalSorter

import grimp

PACKAGES = ("tracker", "feeds", "models", "storage")


def test_the_imports_have_no_cycle():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules) > 300  # a cycle raises
