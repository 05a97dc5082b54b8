"""`inplay simulate games`: a tick file of generated games."""

import argparse
from dataclasses import replace
from itertools import chain

from feeds.files.ticks import write_ticks
from models.simulation import BOOKMAKER, EXCHANGE, World, simulate
from models.sports import SPORTS
from tracker.cli.options import check_limits
from tracker.output import open_output, progress

VENUES = {venue.name: venue for venue in (EXCHANGE, BOOKMAKER)}
LIMITS = {
    "games": (1, 100_000),
    "seed": (0, 2**32),
    "step": (1, 600),
    "margin": (0, 0.2),
    "noise": (0, 1),
    "bias": (0, 1),
    "suspend": (0, 600),
    "surprise": (0, 1),
    "score_lag": (0, 600),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sport", nargs="?", choices=SPORTS, default="soccer", help="(default: soccer)")
    add("--games", type=int, default=10, metavar="N", help="how many (default: 10)")
    add("--seed", type=int, default=0, help="the same seed gives the same games (default: 0)")
    add("--venue", action="append", choices=VENUES, help="may be repeated (default: exchange)")
    add("--step", type=float, default=30, metavar="S", help="seconds between ticks (default: 30)")
    add("--margin", type=float, help="overround, or gap from back to lay (default: bookmaker 0.05, exchange 0.01)")
    add("--noise", type=float, help="each price's usual error, in log odds (default: 0.015)")
    add("--bias", type=float, help="how far venues misjudge the teams, in standard deviations; try 0.3 (default: 0)")
    add("--suspend", type=float, metavar="S", help="seconds that venues stop after a score (default: 20)")
    add("--score-lag", type=float, nargs=2, default=(5, 15), metavar=("MIN", "MAX"), help="seconds (default: 5 15)")
    add("--surprise", type=float, default=0, help="team news that closing prices missed, in standard deviations")
    add("--hide-cards", action="store_true", help="the score feed never reports a red card")
    add("-o", "--output", metavar="FILE", help="(default: standard output)")


def run(args: argparse.Namespace) -> int:
    check_limits(args, LIMITS)
    faults = {"margin": args.margin, "noise": args.noise, "bias": args.bias, "suspend_s": args.suspend}
    chosen = {name: value for name, value in faults.items() if value is not None}
    world = World(
        venues=tuple(replace(VENUES[name], **chosen) for name in dict.fromkeys(args.venue or [EXCHANGE.name])),
        step_s=args.step,
        score_lag_s=(min(args.score_lag), max(args.score_lag)),
        reports_cards=not args.hide_cards,
        surprise=args.surprise,
    )
    games = progress(simulate(SPORTS[args.sport], args.games, world, args.seed), "Simulating", args.games)
    ticks = chain.from_iterable(ticks for _, ticks in games)
    with open_output(args.output) as stream:
        write_ticks(ticks, stream)
    return 0
