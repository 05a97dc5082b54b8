"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from models.checks import CHECKS
from storage.history import HistoryWriter
from tracker.demo import demo_ticks
from tracker.engine import EngineSetup
from tracker.replay.headless import play
from tracker.settings import Settings, load_settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def demo_history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with HistoryWriter(folder, live=False) as history:
        play(demo_ticks(), EngineSetup(), history.write)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, demo_history, data_dir, tmp_path, monkeypatch, inplay):
    shutil.copytree(demo_history, data_dir)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings], target


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_settings_page_has_every_setting_and_a_sound_example():
    page = ROOT / "docs" / "settings.md"
    Path(os.environ["INPLAY_CONFIG"]).write_text(blocks(page, "toml")[0], encoding="utf-8")
    assert load_settings().bankroll == 2500
    assert set(re.findall(r"^\| `(\w+)`", page.read_text(encoding="utf-8"), re.MULTILINE)) == set(
        Settings.__struct_fields__
    )


def test_the_signals_page_has_every_reason():
    text = (ROOT / "docs" / "signals.md").read_text(encoding="utf-8")
    assert [check.name for check in CHECKS if f"`{check.name}`" not in text] == []


@pytest.mark.parametrize("name", ["README.md", "docs/signals.md", "docs/history.md", "docs/strategies.md"])
def test_offline_commands_run(name, inplay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [
        line.removeprefix("$ ")
        for kind in ("sh", "console")
        for block in blocks(ROOT / name, kind)
        for line in block.splitlines()
    ]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("inplay ")]
    offline = [words for words in commands if words[0] not in ("watch", "record", "doctor")]
    assert offline
    for words in offline:
        status, _, errors = inplay(*words)
        assert status == 0, (words, errors)
