"""`inplay tipsters`: test and combine the tipsters in a file, or rank the venues and models in the history."""

import argparse
from pathlib import Path
from textwrap import fill

from feeds.files.tips import read_tips
from models.errors import InputError, NoEstimate
from models.prices.overround import METHODS
from models.record import MIN_GAMES
from models.tipsters.forecasters import rank
from models.tipsters.screen import MIN_TIPS, Rules, assess
from models.tipsters.tips import Tips
from models.tipsters.trial import Trial, run_trial
from tracker.cli.options import (
    add_data_dir_option,
    add_date_order_option,
    add_format_option,
    add_price_format_option,
    check_limits,
    check_report_path,
    day_first,
)
from tracker.output import print_rows, progress, warn
from tracker.reports import tipsters as report
from tracker.reports.forecasters import load_forecasters
from tracker.reports.wording import GENERATED_NOTE, count
from tracker.settings import load_settings

BRIEF = ("tipster", "verdict", "tips", "strike_rate", "market_rate", "quoted_return", "p_corrected")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", help="tips as CSV or Parquet (default: rank the venues and models in your history)")
    add("--show", choices=("tipsters", "combiners", "upcoming"), help="one table only (csv and json default: tipsters)")
    add("--alpha", type=float, default=0.05, help="the error rate (default: 0.05)")
    add("--correction", choices=("holm", "fdr", "none"), default="holm", help="for testing many (default: holm)")
    add(
        "--overround",
        dest="method",
        choices=METHODS,
        help="(default: a result must stand under proportional and power)",
    )
    add("--exclude", action="append", default=[], metavar="NAME", help="leave a tipster out; may be repeated")
    add("--sport", type=str.lower, help="with no file: only this sport's games")
    add("--report", metavar="FILE", help="also write an HTML page of charts")
    add_date_order_option(parser)
    add_price_format_option(parser)
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    check_limits(args, {"alpha": (1e-6, 0.5)})
    check_report_path(args.report, args.file)
    if args.sport if args.file else (args.show or args.exclude or args.method):
        raise InputError("--sport goes with the history; --show, --exclude and --overround go with a file")
    rules = Rules(args.alpha, args.correction, (args.method,) if args.method else Rules().overrounds)
    try:
        (_file if args.file else _history)(args, rules)
    except NoEstimate as error:
        raise NoEstimate(f"{args.file or 'the history'}: {error}") from None
    if args.report:
        warn(f"wrote {args.report}")
    return 0


def _file(args: argparse.Namespace, rules: Rules) -> None:
    tips, left_out = read_tips(args.file, args.exclude, day_first(args), args.price_format)
    if left_out:
        warn("left out " + ", ".join(f"{count(rows, 'row')} ({reason})" for reason, rows in sorted(left_out.items())))
    assessments = assess(tips, rules)
    if (most := max((row.tips for row in assessments), default=0)) < MIN_TIPS:
        raise NoEstimate(f"too little data: a test needs {MIN_TIPS} settled tips, and no tipster has more than {most}")
    everything = args.format == "table" and not args.show
    wanted = everything or args.report or args.show == "combiners"
    trial = _trial(tips, rules, needed=args.show == "combiners") if wanted else None
    if args.report:
        report.tipsters_page(f"Tipsters in {Path(args.file).name}", tips, assessments, rules, trial).write(args.report)
    if args.show == "upcoming":
        print_rows(*report.upcoming_sheet(tips, rules), args.format)
    elif args.show == "combiners" and trial:
        print_rows(*report.combiner_sheet(trial), args.format)
    elif not everything:
        print_rows(*report.tipster_sheet(assessments), args.format)
    else:
        print_rows(*report.tipster_sheet(assessments).only(*BRIEF))
        _say(report.verdicts([row.finding for row in assessments], rules))
        if trial:
            _say(report.trial_note(tips, trial))
            print_rows(*report.combiner_sheet(trial, idle=False))
        if trial and (upcoming := report.upcoming_sheet(tips, rules)).rows:
            _say("Games still to be played, picked with the filter:")
            print_rows(*upcoming)


def _trial(tips: Tips, rules: Rules, *, needed: bool) -> Trial | None:
    try:
        return run_trial(tips, rules, lambda blocks: progress(blocks, "Combining"))
    except NoEstimate as error:
        if needed:
            raise
        warn(str(error))
        return None


def _history(args: argparse.Namespace, rules: Rules) -> None:
    forecasts, generated = load_forecasters(load_settings(args).data_path, args.sport)
    standings = rank(forecasts, rules)
    if (most := max((row.games for row in standings), default=0)) < MIN_GAMES:
        raise NoEstimate(
            f"too little data: {count(most, 'finished game')} with prices, and a ranking needs {MIN_GAMES}"
        )
    if generated:
        warn(GENERATED_NOTE)
    if args.report:
        report.standings_page(standings, rules, generated=generated).write(args.report)
    sheet = report.standing_sheet(standings)
    if args.format != "table":
        print_rows(*sheet, args.format)
        return
    print_rows(*sheet.only("tipster", "verdict", "games", "tips", "log_loss", "gain", "low", "high"))
    gain = "Gain is the log loss saved on the market's consensus, with its 95% interval by game."
    _say(f"{gain} {report.verdicts([row.finding for row in standings], rules)}")


def _say(text: str) -> None:
    print(f"\n{fill(text, 80)}")
