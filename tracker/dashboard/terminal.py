"""Lets the app end cleanly when its terminal has been closed."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Unfailing(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def surviving_hangup() -> Iterator[None]:
    """Drop what can't be written. Textual's writer thread would die of the error, and the app then wait on it."""
    real = sys.__stderr__
    if real is None or os.name != "posix":
        yield
        return
    screen = io.TextIOWrapper(io.BufferedWriter(_Unfailing(real.fileno(), "w", closefd=False)), encoding="utf-8")
    setattr(sys, "__stderr__", screen)  # noqa: B010 - it is where Textual draws, and is typed as final
    try:
        yield
    finally:
        setattr(sys, "__stderr__", real)  # noqa: B010
