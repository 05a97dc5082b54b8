"""Bounds on numeric options."""

import argparse
from collections.abc import Mapping

from models.errors import InputError


def check_limits(args: argparse.Namespace, limits: Mapping[str, tuple[float, float]]) -> None:
    """Refuse an option that is outside its least and most, or is NaN. An option may hold a list."""
    for name, (least, most) in limits.items():
        given = getattr(args, name)
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and not least <= value <= most:
                raise InputError(f"--{name.replace('_', '-')} is {value}; it must be from {least} to {most}")
