"""The wheel, built and installed with no network, outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests import tutorial

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("feeds", "models", "storage", "tracker")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder that holds the installed packages. Their dependencies are this Python's."""
    wheels, target = tmp_path_factory.mktemp("wheels"), tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels], cwd=ROOT, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--target", target, *wheels.glob("*.whl")], check=True)
    return target


def files_in(folder):
    paths = (path for package in PACKAGES for path in (folder / package).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix() for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_has_every_source_and_data_file(installed):
    shipped = files_in(installed)
    assert shipped == files_in(ROOT)
    assert {"feeds/live/leagues.csv", "tracker/strategies/examples/favourite.py"} <= shipped


def test_the_wheel_runs_the_tutorials_offline_steps(installed, tmp_path, monkeypatch):
    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(installed)}
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout, done.stderr

    tutorial.prepare(tmp_path, monkeypatch)
    assert run(sys.executable, "-c", "import tracker; print(tracker.__file__)")[1].startswith(str(installed))
    inplay = installed / "bin" / "inplay"
    newest = re.search(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))[1]
    assert run(inplay, "--version")[1] == f"inplay {newest}\n"
    offline = [step for step in tutorial.steps() if step.offline]
    assert {step.words[0] for step in offline} >= {"demo", "replay", "bet", "positions", "backtest"}
    for step in offline:
        step.check(*run(inplay, *step.words))
