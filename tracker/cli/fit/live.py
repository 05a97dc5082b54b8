"""`inplay fit live`: the in-play models and stake weights, from recorded games."""

import argparse
import shutil
import textwrap

from models.errors import InputError
from models.valuation import Models
from models.weights import Weights
from storage.fitted import load_model, save_model
from tracker.cli.options import (
    add_data_dir_option,
    add_date_order_option,
    add_format_option,
    add_price_format_option,
    add_score_lag_option,
    add_state_option,
    day_first,
)
from tracker.engine import load_setup
from tracker.fitting.live import Change, refit, replayed, stored
from tracker.output import print_rows, printable, warn
from tracker.replay import open_recordings
from tracker.replay.summary import warn_all
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="tick files or recordings (default: your history)")
    add_state_option(parser)
    add_score_lag_option(parser)
    add_date_order_option(parser)
    add_price_format_option(parser)
    parser.add_argument("--dry-run", action="store_true", help="print what would change, and save nothing")
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    if (args.state or args.score_lag is not None) and not args.paths:
        raise InputError(f"{'--state' if args.state else '--score-lag'} needs a recording to go with it")
    settings = load_settings(args)
    setup = load_setup(settings)
    models = Models(setup.fitted).live
    weights = load_model(settings.data_path, "weights", Weights) or Weights()
    if args.paths:
        recording = open_recordings(
            args.paths,
            args.state,
            score_lag_s=args.score_lag,
            day_first=day_first(args),
            price_format=args.price_format,
        )
        warn_all(recording.warnings)
        result = refit(lambda using: replayed(recording, setup, using, warn_all), models, weights)
    else:
        result = refit(lambda _: stored(settings.data_path), models, weights)
    if args.format == "table":
        _describe(result.changes)
    else:
        print_rows(Change._fields, result.changes, args.format)
    warn_all([f"games left out of {line}" for line in result.left_out])
    if not any(change.part == "weight" for change in result.changes):
        warn("none of these games counts as evidence, so no weight was fitted")
    for name, new, old in (("live", result.models, models), ("weights", result.weights, weights)):
        if new != old and not args.dry_run:
            warn(f"saved {save_model(settings.data_path, name, new)}")
    return 0


def _describe(changes: list[Change]) -> None:
    width = max(min(shutil.get_terminal_size().columns, 120), 40)
    for change in changes:
        what = {"model": "in-play model", "usual price": "market's usual price"}.get(
            change.part, f"{change.ground} weight"
        )
        where = f" at {change.venue}" if change.venue else ""
        figures = "" if change.before is None else f": {change.before:g} → {change.after:g}"
        unit = {"model": " log loss", "usual price": " mean miss"}.get(change.part, "") if figures else ""
        print(printable(f"{change.sport} {what}{where}{figures}{unit} ({change.games} games)"))
        print(textwrap.fill(change.evidence, width, initial_indent="  ", subsequent_indent="  "))
