"""The options that `inplay backtest` shares with `inplay fit prematch` and `inplay fit margin`."""

import argparse
from collections.abc import Callable, Sequence
from itertools import product, starmap
from typing import TYPE_CHECKING, Final

from models.errors import InputError
from models.prices import overround
from tracker.cli.options import add_data_dir_option, add_format_option
from tracker.settings import Settings

if TYPE_CHECKING:
    from models.prematch.walk import Dataset, Plan
    from tracker.fitting.prematch.margins import MarginTest

_ODDS: Final = {"without": (False,), "with": (True,), "both": (False, True)}


def add_games_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "league", nargs="?", metavar="LEAGUE", help="an imported league, or a sport for all its leagues"
    )
    parser.add_argument("--from", dest="first", type=int, metavar="SEASON", help="first season to test, such as 2020")
    parser.add_argument("--to", dest="last", type=int, metavar="SEASON", help="ignore the seasons after this")
    parser.add_argument("--overround", choices=overround.METHODS, help="how to remove it")
    add_format_option(parser, ("table", "json"))
    add_data_dir_option(parser)


def add_learner_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("pre-match models")
    group.add_argument(
        "--learner", type=listed(str.lower), action="extend", metavar="NAME,...",
        help="logistic (the default), boosting, xgboost, lightgbm or network; of several, the best is chosen",
    )  # fmt: skip
    group.add_argument("--odds", choices=_ODDS, default="without", help="odds as a feature (default: without)")
    group.add_argument(
        "--gamma", type=float, default=0.4, help="how hard to lean away from the odds, 0 to below 1 (default: 0.4)"
    )
    group.add_argument(
        "--calibration-penalty", type=listed(float), metavar="P,...",
        help="also train against calibration error, with this weight from 0 to 20; of several, the best is chosen",
    )  # fmt: skip
    group.add_argument(
        "--select",
        choices=("calibration", "decorrelated"),
        default="calibration",
        help="choose among models by calibration error (the default) or by the decorrelated loss",
    )
    group.add_argument("--seed", type=int, default=0, help="for the learners that draw at random (default: 0)")


def add_margin_options(parser: argparse.ArgumentParser, default: str) -> None:
    group = parser.add_argument_group("margin predictors")
    group.add_argument(
        "--objective",
        metavar="NAME",
        help=f"error or line, alone or with -worst-season or -best-season; or error-worst-game (default: {default})",
    )
    group.add_argument("--from-round", type=int, default=1, metavar="N", help="leave out each season's earlier rounds")


def listed(kind: Callable[[str], object]) -> Callable[[str], list[object]]:
    def comma_separated(text: str) -> list[object]:
        return [kind(part.strip()) for part in text.split(",")]

    return comma_separated


def load_dataset(
    args: argparse.Namespace, settings: Settings, sweep: Sequence[float] = ()
) -> "tuple[str, Dataset, Plan]":
    from models.decorrelation import check_gamma
    from models.prematch.learners import check_learner
    from models.prematch.learners.calibration import check_penalty
    from models.prematch.walk import Dataset, Plan, Recipe
    from tracker.fitting.prematch.datasets import load_box_scores, load_games

    learners = list(dict.fromkeys(args.learner or ["logistic"]))
    for learner in learners:
        check_learner(learner)
    if not 0 <= args.seed < 2**31:
        raise InputError(f"the seed is {args.seed}; it must be from 0 to {2**31 - 1}")
    penalties = dict.fromkeys(map(check_penalty, args.calibration_penalty or [0.0]))
    plan = Plan(
        recipes=tuple(starmap(Recipe, product(learners, _ODDS[args.odds], penalties))),
        gamma=check_gamma(args.gamma), sweep=tuple(map(check_gamma, sweep)), criterion=args.select, first=args.first,
        seed=args.seed,
    )  # fmt: skip
    label, games = load_games(settings.data_path, args.league, args.last, settings.aliases)
    box = load_box_scores(settings.data_path, games, settings.aliases) if "network" in learners else None
    return label, Dataset(games, box, settings.overround), plan


def fit_margins(args: argparse.Namespace, settings: Settings, *, everything: bool) -> "MarginTest":
    """The objective and overround named; if one isn't, every choice of it, or else the one that suits live games."""
    from models.prematch.margin import METHODS, OBJECTIVES
    from tracker.fitting.prematch.datasets import load_games
    from tracker.fitting.prematch.margins import MarginTest

    if args.objective not in (None, *OBJECTIVES):
        raise InputError(f"there is no objective {args.objective!r}; choose from {', '.join(OBJECTIVES)}")
    objectives = OBJECTIVES if everything and not args.objective else [args.objective or "error"]
    methods = METHODS if everything and not args.overround else [settings.overround]
    label, games = load_games(settings.data_path, args.league, args.last, settings.aliases)
    return MarginTest(games, label, objectives, methods, from_round=args.from_round, first=args.first)
