"""Asks before a step that can't be undone."""

import sys


def confirmed(question: str) -> bool:
    """Whether the user says yes. With no terminal there is nobody to ask, so the answer is no."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    sys.stdout.flush()
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
