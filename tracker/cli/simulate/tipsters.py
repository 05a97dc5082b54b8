"""`inplay simulate tipsters`: a tips file from a population whose skill is known."""

import argparse
from typing import Final

from feeds.files.tips import MAX_TIPS, write_tips
from models.errors import InputError
from models.tipsters.simulation import Population, simulate_tips
from tracker.cli.options import check_limits
from tracker.output import open_output

OPTIONS: Final = {
    "games": (1, 200_000, "how many"),
    "smart": (0, 2000, "tipsters who know more than the bookmaker"),
    "sub_smart": (0, 2000, "tipsters who know less, from a source of their own"),
    "random": (0, 2000, "tipsters who toss a coin"),
    "losers": (0, 2000, "tipsters who know as much as the smart and tip the other side"),
    "favourites": (0, 2000, "tipsters who back the favourite"),
    "smart_r": (0, 1, "correlation of a smart view with the truth"),
    "sub_smart_r": (0, 1, "the same for the sub-smart"),
    "market_r": (0, 1, "the same for the bookmaker"),
    "overround": (0, 0.3, "the bookmaker's margin"),
    "skip": (0, 0.99, "the share of games that each tipster leaves out"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    for name, (_, _, meaning) in OPTIONS.items():
        default = getattr(Population(), name)
        flag, shown = f"--{name.replace('_', '-')}", "N" if isinstance(default, int) else "X"
        parser.add_argument(
            flag, type=type(default), default=default, metavar=shown, help=f"{meaning} (default: {default})"
        )
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same tips (default: 0)")
    parser.add_argument("-o", "--output", metavar="FILE", help="(default: standard output)")


def run(args: argparse.Namespace) -> int:
    check_limits(args, {"seed": (0, 2**32)} | {name: option[:2] for name, option in OPTIONS.items()})
    tipsters = args.smart + args.sub_smart + args.random + args.losers + args.favourites
    if not 0 < tipsters * args.games <= MAX_TIPS:
        raise InputError(f"that is {tipsters * args.games:,} tips; there must be from 1 to {MAX_TIPS:,}")
    tips = simulate_tips(Population(**{name: getattr(args, name) for name in OPTIONS}), args.seed)
    with open_output(args.output) as stream:
        write_tips(tips, stream)
    return 0
