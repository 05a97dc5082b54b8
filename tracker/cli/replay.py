"""`inplay replay`: recordings through the engine, on the dashboard or headless."""

import argparse
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from models.errors import InputError
from models.events import Tick
from models.rows import Rows
from storage.bets import has_bets
from storage.history import HistoryWriter
from tracker.cli.options import (
    add_data_dir_option,
    add_date_order_option,
    add_format_option,
    add_price_format_option,
    add_score_lag_option,
    add_staking_options,
    add_state_option,
    add_strategy_option,
    day_first,
    parse_speed,
)
from tracker.engine import load_setup
from tracker.output import has_terminal, warn
from tracker.replay import Recording, open_recordings
from tracker.replay.batches import replay_paced, replay_to_history
from tracker.replay.summary import Summary, warn_all
from tracker.settings import Settings, load_settings
from tracker.strategies import StrategyFile, load_strategies


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a journal, Betfair file, tick file, folder or archive"
    )
    add_state_option(parser)
    add_score_lag_option(parser)
    add_strategy_option(parser)
    parser.add_argument(
        "--speed", type=parse_speed, metavar="N|max", help="times real time (default: 20, or max with --headless)"
    )
    parser.add_argument("--headless", action="store_true", help="no dashboard: print a summary of each game")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="with no dashboard, in N processes (default: one for each core)"
    )
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="with no dashboard, on the Dask cluster with this scheduler"
    )
    add_date_order_option(parser)
    add_price_format_option(parser)
    add_staking_options(parser)
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise InputError(f"--jobs is {args.jobs}; it must be at least 1")
    shared_out, paced = bool(args.jobs or args.cluster), (args.speed or math.inf) < math.inf
    if shared_out and paced:
        raise InputError("--jobs and --cluster run at full speed, so leave out --speed")
    settings, strategies = load_settings(args), load_strategies(args.strategies)
    scratch_dir = settings.data_path if args.cluster else None  # where the cluster's workers can read it
    recording = open_recordings(
        args.paths,
        args.state,
        score_lag_s=args.score_lag,
        day_first=day_first(args),
        price_format=args.price_format,
        scratch_dir=scratch_dir,
    )
    warn_all(recording.warnings)
    if (args.bankroll or args.kelly_fraction) and any(part.journal for part in recording.parts):
        warn("a journal replays under the settings that it was recorded with")
    _name_recorded_strategies(recording, strategies)
    if has_terminal() and recording.parts and not (args.headless or shared_out):
        summary = _show(recording, settings, strategies, args)
    elif paced:
        summary = replay_paced(recording, load_setup(settings), settings.data_path, args.speed, strategies)
    else:
        setup = load_setup(settings)
        summary = replay_to_history(
            recording, setup, settings.data_path, jobs=args.jobs, cluster=args.cluster, strategies=strategies
        )
    summary.print(args.format)
    if has_bets(settings.data_path):
        from tracker.bets import RealBets

        with RealBets(settings) as bets:
            bets.all()  # which settles those on the games just stored
    return 0


def _name_recorded_strategies(recording: Recording, given: Sequence[StrategyFile]) -> None:
    """Say which of the journals' strategies will not run, as their bets will be missing."""
    if journals := [part.journal for part in recording.parts if part.journal]:
        from tracker.live.recording import read_recording

        held = {one.ground for journal in journals for one in read_recording(Path(journal.path))[0].strategies}
        if missing := ", ".join(sorted(held - {file.ground for file in given})):
            warn(f"recorded with the strategy {missing}; a journal's code is never run, so add --strategy FILE.py")


def _show(
    recording: Recording, settings: Settings, strategies: Sequence[StrategyFile], args: argparse.Namespace
) -> Summary:
    from tracker.viewing.show import show_replay

    label = os.path.basename(os.path.abspath(args.paths[0])) + (" and others" if args.paths[1:] else "")
    if recording.score_shift_s:
        label += f" (scores {abs(recording.score_shift_s):g} s {'late' if recording.score_shift_s > 0 else 'EARLY'})"
    journals = [part for part in recording.parts if part.journal]
    setup = (journals or recording.parts)[0].prepare(load_setup(settings))[0]
    started = [file.start() for file in strategies]
    if (journals and len(recording.parts) > 1) or recording.reused_ids:
        # The screen has one engine, but each journal, and each use of an id, needs a run of its own.
        summary = replay_to_history(recording, load_setup(settings), settings.data_path, strategies=strategies)
        show_replay(recording, setup, settings, label=label, speed=args.speed, strategies=started)
        return summary
    summary, ticks = Summary(), _Watched(recording)
    writer = HistoryWriter(settings.data_path, live=False)

    def store(rows: Rows) -> None:
        summary.add(rows)
        writer.write(rows)

    try:
        engine = show_replay(ticks, setup, settings, label=label, speed=args.speed, on_rows=store, strategies=started)
        summary.add_engine(engine)
    finally:
        writer.close(finished=ticks.ended)
    if not ticks.ended:
        warn("stopped before the end, so only part of the recording is stored; --headless stores it all")
    return summary


class _Watched:
    """Knows whether a recording was played to its end."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.ended = False

    def __iter__(self) -> Iterator[Tick]:
        yield from self._recording
        self.ended = True
