"""`inplay prune`: delete stored games or journals, after saying which."""

import argparse
import time
from collections import defaultdict
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Final

from models.errors import InputError
from models.events import SECOND_NS
from models.times import DAY_NS, to_datetime
from storage.history import pruning
from storage.history.catalogue import read_catalogue
from storage.history.damage import open_runs
from storage.history.mending import journal_of
from storage.history.pruning import Choice, Chosen, Kind
from storage.journal import journals_in
from tracker.asking import confirmed
from tracker.cli.options import add_data_dir_option, add_format_option, check_limits
from tracker.output import print_rows, warn
from tracker.settings import load_settings

JOURNAL: Final = "journal"
_COLUMNS: Final = ("kind", "league", "count", "first", "last")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Only what meets every condition is deleted. A game with a real bet is always kept."
    add, age = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    age("--older-than", type=float, metavar="DAYS", help="games that were played more than this many days ago")
    age("--before", type=date.fromisoformat, metavar="YYYY-MM-DD", help="games that were played before this day")
    add("--league", type=str.lower, action="append", default=[], help="a league or a sport; may be repeated")
    kinds = [*map(str, Kind), JOURNAL]
    add("--kind", choices=kinds, action="append", default=[], help="may be repeated (default: all but journals)")
    add("--game", action="append", default=[], metavar="ID", help="one game; may be repeated")
    add("--run", action="append", default=[], dest="runs", metavar="RUN", help="a run from the `runs` table")
    add("-y", "--yes", action="store_true", help="delete without asking")
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    choice, data_dir = _choice(args), load_settings(args).data_path
    chosen, kept = pruning.plan(data_dir, choice)
    if set(args.kind) == {JOURNAL}:
        chosen, kept = [], set()
    journals = _journals(data_dir, choice.before_ns) if JOURNAL in args.kind else {}
    if kept:
        warn(f"kept for their real bets: {_counted(len(kept), 'game')}, such as {min(kept)}")
    if not (chosen or journals):
        warn("nothing stored meets those conditions")
        return 0
    print_rows(_COLUMNS, _summary(chosen, journals), args.format)
    counts = {"game": len({one.game for one in chosen}), "journal": len(journals)}
    what = " and ".join(_counted(count, noun) for noun, count in counts.items() if count)
    if not (args.yes or confirmed(f"Delete {what} for good?")):
        warn(f"nothing was deleted; --yes would delete {what}")
        return 0
    pruning.delete(data_dir, chosen)
    for journal in journals:
        journal.unlink()
    warn(f"deleted {what}")
    return 0


def _choice(args: argparse.Namespace) -> Choice:
    check_limits(args, {"older_than": (0, 100_000)})
    before_ns = None
    if args.older_than is not None:
        before_ns = time.time_ns() - round(args.older_than * DAY_NS)
    elif args.before:
        before_ns = round(datetime.combine(args.before, datetime.min.time(), UTC).timestamp()) * SECOND_NS
    if before_ns is None and not (args.league or args.kind or args.game or args.runs):
        raise InputError("say what to delete, with --older-than, --before, --league, --kind, --game or --run")
    if JOURNAL in args.kind and (args.league or args.game or args.runs):
        raise InputError("a journal holds many games, so it can be chosen only by its age")
    kinds = [Kind(kind) for kind in args.kind if kind != JOURNAL]
    return Choice(before_ns=before_ns, leagues=args.league, kinds=kinds, games=args.game, runs=args.runs)


def _journals(data_dir: Path, before_ns: int | None) -> dict[Path, int]:
    """Those that ended before a time, and when they did. One that is being written is never among them."""
    recording = open_runs(data_dir, read_catalogue(data_dir)).values()
    in_use = {journal_of(data_dir, manifest.runs[0]) for manifest in recording}
    ended_ns = {path: path.stat().st_mtime_ns for path in journals_in(data_dir) if path not in in_use}
    return {path: at_ns for path, at_ns in ended_ns.items() if before_ns is None or at_ns < before_ns}


def _summary(chosen: list[Chosen], journals: dict[Path, int]) -> list[tuple[object, ...]]:
    groups: dict[tuple[str, str], dict[object, int]] = defaultdict(dict)
    for one in chosen:
        groups[str(one.kind), one.league][one.game] = one.last_ns
    for path, ended_ns in journals.items():
        groups[JOURNAL, ""][path] = ended_ns
    return [
        (kind, league, len(times), to_datetime(min(times.values())).date(), to_datetime(max(times.values())).date())
        for (kind, league), times in sorted(groups.items())
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
