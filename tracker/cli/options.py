"""The options that several commands share."""

import argparse
import math
import os
from collections.abc import Mapping, Sequence
from typing import Final

from feeds.files.units import PRICE_FORMATS
from models.errors import InputError
from tracker.output import FORMATS

_DAY_FIRST: Final = {"day-first": True, "month-first": False, "dmy": True, "mdy": False}


def add_data_dir_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-dir", metavar="DIR", help="where the history is kept (default: your user data folder)")


def add_format_option(parser: argparse.ArgumentParser, formats: Sequence[str] = FORMATS) -> None:
    parser.add_argument("--format", choices=formats, default="table", help="how to print the result (default: table)")


def add_staking_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bankroll", type=float, metavar="AMOUNT", help="what stakes are a share of (default: 1000)")
    parser.add_argument("--kelly-fraction", type=float, metavar="F", help="share of full Kelly (default: 0.25)")


def add_state_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--state", metavar="FILE", help="a tick file with the scores and clocks that the prices lack")


def add_score_lag_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--score-lag",
        type=float,
        metavar="SECONDS",
        help="make scores and clocks arrive this much later than recorded, in place of any default lag",
    )


def add_strategy_option(parser: argparse.ArgumentParser, purpose: str = "to run beside the built-in ones") -> None:
    parser.add_argument(
        "--strategy",
        dest="strategies",
        action="append",
        metavar="NAME|FILE.py",
        help=f"your rule's file, or an example such as favourite, {purpose}; may be repeated",
    )


def add_price_format_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--price-format", choices=PRICE_FORMATS, help="what a plain number such as 61 or 155 is (default: decimal odds)"
    )


def add_date_order_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--date-order",
        choices=_DAY_FIRST,
        metavar="{day-first,month-first}",
        help="how to read 03/04/2021, if the file leaves doubt",
    )


def day_first(args: argparse.Namespace) -> bool | None:
    """What `--date-order` says; None leaves it to the file."""
    return _DAY_FIRST.get(args.date_order)


def parse_speed(text: str) -> float:
    try:
        speed = math.inf if text.lower() == "max" else float(text.lower().removesuffix("x"))
    except ValueError:
        speed = math.nan
    if not speed >= 0.01:
        raise argparse.ArgumentTypeError(f"{text!r} is neither max nor a number from 0.01 up")
    return speed


def check_limits(args: argparse.Namespace, limits: Mapping[str, tuple[float, float]]) -> None:
    """Refuse an option that is outside its least and most, or is NaN. An option may hold a list."""
    for name, (least, most) in limits.items():
        given = getattr(args, name)
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and not least <= value <= most:
                raise InputError(f"--{name.replace('_', '-')} is {value}; it must be from {least} to {most}")


def check_report_path(report: str | None, source: str | None) -> None:
    """Refuse a `--report` that would be written over the file that it is about."""
    if report and source and os.path.exists(report) and os.path.exists(source) and os.path.samefile(report, source):
        raise InputError(f"--report {report} would overwrite the input; name another file")
