"""`inplay volatility`: drift, diffusion and jumps in a price series or a recorded game."""

import argparse
from functools import partial
from pathlib import Path
from textwrap import fill

from feeds.files.series import read_series
from models.errors import NoEstimate
from models.volatility.analysis import Analysis, Comparison, analyse
from models.volatility.model import PARAMETERS
from models.volatility.series import MINUTE_S, PriceSeries
from tracker.cli.options import (
    add_data_dir_option,
    add_date_order_option,
    add_format_option,
    check_limits,
    check_report_path,
    day_first,
)
from tracker.lookup import title
from tracker.output import print_rows, printable, progress, warn
from tracker.reports import volatility as report
from tracker.reports.game_paths import volatility_summary
from tracker.reports.stored import StoredGame, load_game
from tracker.reports.wording import count
from tracker.settings import load_settings

LIMITS = {"chains": (2, 16), "draws": (20, 100_000), "seed": (0, 2**32), "step": (0.001, 1e9)}
MAX_BOUNCE = 2.0


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="FILE|GAME", help="a CSV with ts and price; or a stored game's id, a team's name or 'last'")
    add(
        "--model",
        type=str.lower,
        choices=("gbm", *PARAMETERS, "all"),
        default="svj",
        help="all sets sv, svj, svcj and svij side by side and chooses one (default: svj)",
    )
    add(
        "--kind",
        choices=("price", "probability", "odds"),
        help="what a file holds; the last two are fitted as log odds",
    )
    add("--selection", help="whose probability to follow in a game (default: home)")
    add(
        "--step",
        type=float,
        metavar="SECONDS",
        help="read the series on this grid (default: its own times; a game, 60)",
    )
    add("--chains", type=int, default=4, metavar="N", help="(default: 4)")
    add("--draws", type=int, metavar="N", help="kept from each chain (default: until the chains converge)")
    add("--seed", type=int, default=0, help="the same seed gives the same fit (default: 0)")
    add("--parameters", action="store_true", help="with csv or json, print the parameters in place of the path")
    add("--report", metavar="FILE", help="also write an HTML page of charts")
    add_date_order_option(parser)
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    check_limits(args, LIMITS)
    check_report_path(args.report, args.source)
    game, left_out = None, 0
    if Path(args.source).is_file() or Path(args.source).suffix.lower() in (".csv", ".tsv", ".txt", ".gz"):
        name = Path(args.source).name
        series, left_out = read_series(args.source, args.kind, day_first(args))
    else:
        game = load_game(load_settings(args).data_path, args.source)
        selection, series = game.chances(args.selection)
        name = f"{title(game.row)}: {selection}"
    try:
        series = _sampled(series, args.step, recorded=game is not None)
        fit = partial(analyse, series, chains=args.chains, draws=args.draws, seed=args.seed, progress=progress)
        comparison = Comparison.of({model: fit(model) for model in PARAMETERS}) if args.model == "all" else None
        model = comparison.chosen if comparison else args.model
        analysis = comparison.analyses[model] if comparison else fit(model)
    except NoEstimate as error:
        raise NoEstimate(printable(f"{name}: {error}")) from None
    if left_out:
        warn(f"left out {count(left_out, 'row')} with no price or a repeated ts")
    if series.kind == "price" and not args.kind and series.values.max() < 1:
        warn("every price is below 1 and was fitted as a log price; if they are probabilities, give --kind probability")
    if args.report:
        report.volatility_page(analysis, model, name, game, comparison).write(args.report)
        warn(f"wrote {args.report}")
    if args.format == "table":
        _summarise(analysis, model, name, game, comparison)
    elif comparison:
        print_rows(*(report.side_by_side if args.parameters else report.support_table)(comparison), args.format)
    elif args.parameters:
        print_rows(report.PARAMETER_COLUMNS, report.parameter_rows(analysis), args.format)
    else:
        steps = zip(series.ts_ns[1:].tolist(), analysis.volatility, analysis.jump_probability.tolist(), strict=True)
        rows = ((report.stamp(series, ts), float(f"{vol:.6g}"), round(chance, 4)) for ts, vol, chance in steps)
        print_rows(("ts", "volatility", "jump_probability"), rows, args.format)
    if message := report.doubt(analysis):
        warn(message)
    return 0


def _sampled(series: PriceSeries, step_s: float | None, *, recorded: bool) -> PriceSeries:
    if step_s:
        return series.every(step_s)
    if recorded:
        return series.every(MINUTE_S) if series.step_s < 0.75 * MINUTE_S else series
    if (bounce := series.bounce()) > MAX_BOUNCE:
        warn(
            f"bounce between ticks inflates the variance {bounce:.1f} times, so prices are read once a minute (--step)"
        )
        return series.every(MINUTE_S)
    return series


def _summarise(
    analysis: Analysis, model: str, name: str, game: StoredGame | None, comparison: Comparison | None
) -> None:
    print(printable(name))
    if comparison:
        print(fill(report.choice(comparison), 80), end="\n\n")
        for table in (report.support_table, report.side_by_side):
            print_rows(*table(comparison))
            print()
    print(fill(report.description(analysis, model), 80), end="\n\n")
    print_rows(report.PARAMETER_COLUMNS, report.parameter_rows(analysis))
    if analysis.fit:
        verdict = "NOT converged" if analysis.fit.unsettled else "Converged"
        print(f"\n{verdict} after {analysis.fit.draws:,} draws from each chain.")
    if model not in ("gbm", "sv"):
        jumps = report.jump_rows(analysis, game.moments if game else [])
        print("\nLikely jumps:" if jumps else "\nNo step is more likely than not to hold a jump.")
        if jumps:
            width = None if game else -1
            print_rows(report.JUMP_COLUMNS[:width], (row[:width] for row in jumps))
    if game and (paths := game.volatility):
        print(f"\n{fill(volatility_summary(paths, game.sport), 80)}")
