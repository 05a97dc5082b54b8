"""`inplay backtest`: would a model have made money on seasons that it hadn't seen?"""

import argparse
from functools import partial
from pathlib import Path

from tracker.cli.fit import options
from tracker.output import progress, warn
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_games_options(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="the HTML report (default: in the data folder)"
    )
    parser.add_argument(
        "--sweep", type=options.listed(float), default=(0.2, 0.4, 0.6, 0.8), metavar="G,...",
        help="values of gamma to compare with 0 (default: 0.2,0.4,0.6,0.8)",
    )  # fmt: skip
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--margin", action="store_true", help="test margin predictors against the bookmaker's line")
    kind.add_argument("--simulation", action="store_true", help="rerun Hubáček and Šír's simulation; needs no data")
    options.add_learner_options(parser)
    options.add_margin_options(parser, "each")


def run(args: argparse.Namespace) -> int:
    if args.simulation:
        from tracker.fitting.prematch.simulated import simulated_findings

        simulated_findings(abs(args.seed)).print(args.format)
        return 0

    from models.prematch.walk import walk_forward
    from tracker.fitting.prematch import pages
    from tracker.fitting.prematch.backtest import Backtest
    from tracker.fitting.prematch.findings import model_name

    settings = load_settings(args)
    if args.margin or args.objective or args.from_round > 1:
        margins = options.fit_margins(args, settings, everything=True)
        findings, name = margins.findings(), model_name("margin", margins.label)
        page = pages.margin_page(margins, findings)
    else:
        label, data, plan = options.load_dataset(args, settings, args.sweep)
        test = Backtest(walk_forward(data, plan, partial(progress, label="Walking forward")), label)
        findings, name = test.findings(), model_name("backtest", label)
        page = pages.backtest_page(test, findings)
    findings.print(args.format)
    path = args.output or settings.data_path / "reports" / f"{name}.html"
    page.write(path)
    warn(f"wrote {path}")
    return 0
