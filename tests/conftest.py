import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and results, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def data_dir(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own history, settings and keys."""
    folder = tmp_path_factory.mktemp("inplay")
    for name in [name for name in os.environ if name.startswith("INPLAY_")]:
        monkeypatch.delenv(name)
    (folder / "settings.toml").touch()
    monkeypatch.setenv("INPLAY_CONFIG", str(folder / "settings.toml"))
    monkeypatch.setenv("INPLAY_DATA_DIR", str(folder / "data"))
    return folder / "data"


@pytest.fixture
def inplay(capsys):
    """Run a command in this process; returns its exit status, standard output and standard error."""
    from tracker.cli import main

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run
