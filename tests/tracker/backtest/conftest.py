import json
import textwrap

import pytest


@pytest.fixture
def write(tmp_path):
    """Write a strategy's file, with the imports that it needs on line 1."""

    def strategy_file(source, name="mine"):
        path = tmp_path / f"{name}.py"
        path.write_text("from models.strategy import Opinion, Order\n" + textwrap.dedent(source).lstrip("\n"))
        return path

    return strategy_file


@pytest.fixture
def rows_of(inplay):
    def run(*words):
        status, out, errors = inplay("backtest", *words, "--format", "json")
        assert status == 0, errors
        return json.loads(out)

    return run
