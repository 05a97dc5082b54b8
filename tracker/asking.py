"""Asks before a step that can't be undone."""

import sys


def confirmed(question: str, *, unasked: bool = False) -> bool:
    """Whether the user says yes. With no terminal there is nobody to ask, and the answer is `unasked`."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return unasked
    sys.stdout.flush()
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
