"""Outside its own folder, code asks a sport what it is like, and never which one it is."""

import ast
from fnmatch import fnmatch
from pathlib import Path

import pytest

from models.sports import SPORTS

ROOT = Path(__file__).parent.parent
MAY_NAME_SPORTS = (
    "models/sports/*",
    # The feeds' league tables, which turn a service's names into ours.
    "feeds/live/leagues.py",
    "feeds/*/catalogue.py",
    "feeds/betfair/fixtures.py",
    # The importers, which work out what sport a file holds.
    "feeds/files/results/*",
    "feeds/nflverse/*",
)
NAMES = {
    name for sport in SPORTS.values() for name in (sport.name, sport.family, sport.model, sport.forecaster) if name
}


def names_a_sport(node):
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return any(map(names_a_sport, node.elts))
    if isinstance(node, ast.Attribute) and node.attr == "name":
        return names_a_sport(node.value)
    if isinstance(node, ast.Name):
        return node.id.isupper() and node.id.lower() in SPORTS
    return isinstance(node, ast.Constant) and node.value in NAMES


def lines_that_test_a_sport(source):
    for node in ast.walk(ast.parse(source)):
        compared = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
        matched = [node.value] if isinstance(node, ast.MatchValue) else []
        reaches_in = isinstance(node, ast.ImportFrom) and (node.module or "").startswith("models.sports.")
        if reaches_in or any(map(names_a_sport, compared + matched)):
            yield node.lineno


@pytest.mark.parametrize(
    "line",
    [
        "x = sport.model == 'skellam'",
        "x = name in ('nfl', 'darts')",
        "x = sport is not SOCCER",
        "x = name != NBA.name",
        "match name:\n    case 'afl': pass",
        "from models.sports.soccer.rules import Soccer",
    ],
)
def test_the_scan_sees_each_way_of_asking(line):
    assert list(lines_that_test_a_sport(line))


def test_no_code_outside_a_sports_folder_tests_its_name_or_its_kind_of_model():
    paths = [path for package in ("models", "feeds", "storage", "tracker") for path in (ROOT / package).rglob("*.py")]
    found = [
        f"{name}:{line}"
        for path in paths
        if not any(fnmatch(name := path.relative_to(ROOT).as_posix(), allowed) for allowed in MAY_NAME_SPORTS)
        for line in lines_that_test_a_sport(path.read_text(encoding="utf-8"))
    ]
    assert len(paths) > 200 and found == []
