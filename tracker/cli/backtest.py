"""`inplay backtest`: what a strategy would have made in play, or a pre-match model on seasons that it hadn't seen."""

import argparse
import os
from contextlib import redirect_stdout
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Final

from models.errors import InputError
from models.prices import overround
from tracker.cli import options
from tracker.cli.fit import options as prematch_options
from tracker.output import open_output, print_rows, progress, warn
from tracker.settings import load_settings

_IN_PLAY_ONLY: Final = ("param", "bets", "state", "score_lag", "only_leagues", "jobs", "cluster")
_PREMATCH_ONLY: Final = ("margin", "simulation", "decorrelation", "runs", "learner", "calibration_penalty", "objective")
_RUNS: Final = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="RECORDING",
        help="as for replay (default: all that is recorded or downloaded); with no --strategy, one imported league",
    )  # fmt: skip
    options.add_strategy_option(parser, "or a built-in: model, cross-market, cross-venue, arbitrage, opinions")
    parser.add_argument("--from", dest="first", metavar="DATE", help="the first day; for a league, the first season")
    parser.add_argument("--to", dest="last", metavar="DATE", help="the last day; for a league, the last season")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the HTML report here")
    parser.add_argument("--overround", choices=overround.METHODS, help="how to remove it")
    options.add_format_option(parser)
    options.add_data_dir_option(parser)
    _add_in_play_options(parser)
    parser.add_argument(
        "--sweep", type=prematch_options.listed(float), default=(0.2, 0.4, 0.6, 0.8), metavar="G,...",
        help="for a league: values of gamma to compare with 0 (default: 0.2,0.4,0.6,0.8)",
    )  # fmt: skip
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--margin", action="store_true", help="test margin predictors against the bookmaker's line")
    kind.add_argument("--simulation", action="store_true", help="rerun Hubáček and Šír's simulation; needs no data")
    kind.add_argument(
        "--decorrelation", action="store_true", help="their Table 3 on a league: profit by gamma, with and without odds"
    )
    parser.add_argument(
        "--runs",
        type=int,
        metavar="N",
        help=f"with --decorrelation, of a learner that draws at random (default: {_RUNS})",
    )
    prematch_options.add_learner_options(parser)
    prematch_options.add_margin_options(parser, "each")


def _add_in_play_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--param", action="append", metavar="NAME=A,B",
        help="values to try for one of the strategy's parameters, or a setting such as model_weight; may be repeated",
    )  # fmt: skip
    parser.add_argument(
        "--league", dest="only_leagues", action="extend", type=lambda text: text.split(","), metavar="NAME",
        help="only the games of this league or sport; may be repeated",
    )  # fmt: skip
    parser.add_argument("--bets", metavar="FILE.csv", help="write every bet here")
    options.add_state_option(parser)
    options.add_score_lag_option(parser)
    parser.add_argument("--jobs", type=int, metavar="N", help="in N processes (default: one for each core)")
    parser.add_argument("--cluster", metavar="ADDRESS", help="on the Dask cluster with this scheduler")
    options.add_date_order_option(parser)
    options.add_price_format_option(parser)
    options.add_staking_options(parser)


def run(args: argparse.Namespace) -> int:
    return _in_play(args) if args.strategies else _prematch(args)


def _in_play(args: argparse.Namespace) -> int:
    from tracker.backtest import backtest
    from tracker.backtest.variants import parse_params
    from tracker.replay.summary import warn_all
    from tracker.reports.backtest_tables import print_backtest

    if given := next((name for name in _PREMATCH_ONLY if getattr(args, name)), None):
        raise InputError(f"--{given.replace('_', '-')} is for pre-match models, so leave out it or --strategy")
    options.check_limits(args, {"jobs": (1, 1024)})
    for output in filter(None, (args.output, args.bets)):
        _check_output(output, [*args.paths, *args.strategies, args.state])
    test = backtest(
        args.strategies,
        args.paths,
        params=parse_params(args.param or ()),
        state=args.state,
        leagues=args.only_leagues or (),
        first=_day("--from", args.first),
        last=_day("--to", args.last),
        score_lag_s=args.score_lag,
        jobs=args.jobs,
        cluster=args.cluster,
        settings=load_settings(args),
        day_first=options.day_first(args),
        price_format=args.price_format,
    )
    warn_all(list(test.warnings))
    print_backtest(test, args.format)
    if args.bets:
        Path(args.bets).parent.mkdir(parents=True, exist_ok=True)
        with open_output(args.bets) as stream, redirect_stdout(stream):
            print_rows(*test.stored_rows("bets"), "csv")
    if args.output:
        from tracker.reports.backtest import backtest_page

        backtest_page(test).write(args.output)
        warn(f"wrote {args.output}")
    return 2 if test.incomplete else 0


def _check_output(output: str | Path, inputs: list[str | None]) -> None:
    """Refuse it now, and not after the work."""
    if os.path.isdir(output):
        raise InputError(f"{output} is a folder; name a file to write")
    if os.path.exists(output) and any(
        path and os.path.exists(path) and os.path.samefile(output, path) for path in inputs
    ):
        raise InputError(f"writing {output} would overwrite an input; name another file")


def _day(option: str, text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"{option} is {text!r}; it must be a date such as 2026-01-31") from None


def _season(option: str, text: str | None) -> int | None:
    try:
        return None if text is None else int(text)
    except ValueError:
        raise InputError(f"{option} is {text!r}; with no --strategy it must be a season, such as 2020") from None


def _prematch(args: argparse.Namespace) -> int:
    names_files = len(args.paths) > 1 or any(map(os.path.isfile, args.paths))
    if names_files or any(getattr(args, name) is not None for name in _IN_PLAY_ONLY):
        raise InputError("to test on recordings, name a strategy: --strategy FILE.py, or such as --strategy favourite")
    if args.format == "csv":
        raise InputError("a pre-match backtest has several tables, so choose --format table or json")
    args.league = args.paths[0] if args.paths else None
    args.first, args.last = _season("--from", args.first), _season("--to", args.last)
    options.check_limits(args, {"runs": (1, 100)})
    if args.runs and not args.decorrelation:
        raise InputError("--runs is for --decorrelation")
    if args.simulation:
        from tracker.fitting.prematch.simulated import simulated_findings

        simulated_findings(args.sweep, abs(args.seed)).print(args.format)
        return 0

    from models.prematch.walk import walk_forward
    from tracker.fitting.prematch import pages
    from tracker.fitting.prematch.backtest import Backtest
    from tracker.fitting.prematch.decorrelation import decorrelation_findings
    from tracker.fitting.prematch.findings import model_name

    settings = load_settings(args)
    if args.decorrelation:
        args.odds = "both"
        label, data, plan = prematch_options.load_dataset(args, settings, args.sweep)
        at_random = any(recipe.learner != "logistic" for recipe in plan.recipes)
        seeds = [(plan.seed + run) % 2**31 for run in range((args.runs or _RUNS) if at_random else 1)]
        runs = [
            walk_forward(data, replace(plan, seed=seed), partial(progress, label="Walking forward")) for seed in seeds
        ]
        findings, name = decorrelation_findings(runs, label), model_name("decorrelation", label)
        page = pages.tables_page(f"Decorrelation: {label}", findings)
    elif args.margin or args.objective or args.from_round > 1:
        margins = prematch_options.fit_margins(args, settings, everything=True)
        findings, name = margins.findings(), model_name("margin", margins.label)
        page = pages.margin_page(margins, findings)
    else:
        label, data, plan = prematch_options.load_dataset(args, settings, args.sweep)
        test = Backtest(walk_forward(data, plan, partial(progress, label="Walking forward")), label)
        findings, name = test.findings(), model_name("backtest", label)
        page = pages.backtest_page(test, findings)
    findings.print(args.format)
    path = args.output or settings.data_path / "reports" / f"{name}.html"
    page.write(path)
    warn(f"wrote {path}")
    return 0
