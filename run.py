#!/usr/bin/env python3
"""Set up .venv from the lock file if need be, then run the tests or an `inplay` command.

python3 run.py demo     any `inplay` command
python3 run.py test     the tests; further arguments go to pytest
python3 run.py lint     ruff, mypy and the import contract
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
CHECKS = (["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"])


def install(extras: str) -> None:
    """Install the project at the locked versions, unless that has been done since they last changed."""
    lock = ROOT / "requirements.lock"
    wanted = hashlib.sha256(lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv; this takes a minute, once.", file=sys.stderr)
    if not (VENV / "pyvenv.cfg").exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--constraint", lock, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("run.py: the installation failed; see above")
    stamp.write_text(wanted)


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked the version
        sys.exit("inplay needs Python 3.11 or newer")
    if words[:1] not in (["test"], ["lint"]):
        install("")
        command = [str(BIN / "inplay"), *words]
        if os.name != "nt":
            os.execv(command[0], command)  # so that signals reach it
        return subprocess.call(command)
    install("[dev,learners,cluster]")
    commands = [["pytest", "-q", "-n", "auto", *words[1:]]] if words[0] == "test" else CHECKS
    return max(subprocess.call([BIN / name, *options], cwd=ROOT) for name, *options in commands) != 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
