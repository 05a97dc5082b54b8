"""The tutorial as a script: the files that it says to save, and its commands with the lines that they should print."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

PAGE = (Path(__file__).resolve().parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


class Step(NamedTuple):
    words: list[str]  # those after `inplay`
    shown: list[str]

    @property
    def offline(self):
        """Watching and downloading choose a league, and so does the backtest of what was downloaded."""
        return self.words[0] != "download" and "--league" not in self.words

    def check(self, status, printed, errors):
        assert status == 0, (self.words, errors)
        assert [line for line in self.shown if line not in printed.splitlines()] == [], printed


def steps():
    consoles = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    commands = [command.splitlines() for command in re.split(r"(?m)^\$ ", consoles)[1:]]
    return [Step(shlex.split(typed)[1:], shown) for typed, *shown in commands if typed.startswith("inplay ")]


def prepare(folder, monkeypatch):
    """Go to the folder, save the tutorial's files there, and export its variables."""
    monkeypatch.chdir(folder)
    for name, text in re.findall(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        (folder / name).write_text(text, encoding="utf-8")
    for name, value in re.findall(r"(?m)^\$ export (\w+)=(.*)", PAGE):
        monkeypatch.setenv(name, value)
