"""`inplay evidence`: each weight that the history's games support, and how it is building."""

import argparse
from typing import Final

from models.weights import EvidenceSummary, Weights, summarise
from storage.fitted import load_model
from tracker.cli.options import add_data_dir_option, add_format_option
from tracker.evidence import EvidenceLine, building_bars, evidence_table, stored_evidence
from tracker.output import print_rows, warn
from tracker.settings import load_settings

_FOR_READING: Final = ("sport", "venue", "ground", "games", "weight", "low", "high", "tested", "score lag", "building")


def configure(parser: argparse.ArgumentParser) -> None:
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    data_dir = load_settings(args).data_path
    summaries = summarise(stored_evidence(data_dir))
    if args.format != "table":
        print_rows(EvidenceLine._fields, evidence_table(summaries), args.format)
    elif summaries:
        _show(summaries)
    if not summaries:
        warn(f"no evidence in {data_dir} yet; it comes from finished games, by `inplay record` or `inplay replay FILE`")
    in_use = (load_model(data_dir, "weights", Weights) or Weights()).earned
    if any(summary.estimate and summary.earned not in in_use for summary in summaries):
        warn("runs stake at the saved weights, which these are not; `inplay fit live` saves them")
    return 0


def _show(summaries: list[EvidenceSummary]) -> None:
    lines = evidence_table(summaries)
    rows = [
        (
            line.sport,
            line.venue,
            line.ground,
            line.games,
            *(f"{figure:.2f}" for figure in (line.weight, line.low, line.high)),
            "yes" if line.tested else "no",
            None if line.score_lag is None else f"{round(line.score_lag):+d} s",
            building_bars(summary),
        )
        for line, summary in zip(lines, summaries, strict=True)
    ]
    print_rows(_FOR_READING, rows)
    for line in lines:
        if line.left_out:
            warn(f"{line.sport} {line.ground} at {line.venue}: games left out: {line.left_out}")
