"""Repairs a history: what a live run lost comes back from its journal, and what can't come back is let go."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from msgspec.structs import replace

from models.errors import InplayError
from storage.disk import make_folder, tell, unique_name
from storage.history.catalogue import Entry, read_catalogue
from storage.history.change import Change
from storage.history.damage import SET_ASIDE, Fault, check_segments, find_faults
from storage.history.rewriting import Edits, Folder, rewrite
from storage.history.runs import Run, history_folder, run_folder
from storage.history.strays import sound_part, started_us
from storage.history.upkeep import changing, prepare
from storage.journal import journals_in

Replayer = Callable[[Path, Path], None]
"""Plays a journal into a data folder, as one run."""

DISCARDED: Final = "discarded"  # where a repair leaves damaged files, in case someone can salvage them
_JOURNAL_LEAD_US: Final = 60 * 10**6  # a recorder opens its journal just before its run


class Loss(NamedTuple):
    """A missing or damaged file, and the journals that hold its live runs."""

    fault: Fault
    journals: list[Path]


def examine(data_dir: Path) -> list[Loss]:
    """Read every byte of the history."""
    prepare(data_dir)
    with changing(data_dir) as change:
        runs = {name: folder.runs for name, folder in change.folders.items()}
    losses = []
    for fault in find_faults(data_dir, read_catalogue(data_dir), thorough=True):
        name = fault.path.parent.name
        held = runs.get(name, ()) if fault.segment else [_unknown_run(name)]
        losses.append(Loss(fault, [journal for run in held if (journal := journal_of(data_dir, run))]))
    return losses


def journal_of(data_dir: Path, run: Run) -> Path | None:
    """A live run's journal, if it is still there. A run of format 1 is matched to it by time."""
    if not run.live or (run.games and all(game.bets_only for game in run.games.values())):
        return None
    for journal in reversed(journals_in(data_dir)):
        lead_us = started_us(run.run) - started_us(journal.name)
        if journal.name == run.journal or (not run.journal and 0 <= lead_us <= _JOURNAL_LEAD_US):
            return journal
    return None


def mend(data_dir: Path, replayer: Replayer) -> int:
    """Leave the history with no missing or damaged file. Returns how many runs were rebuilt from journals."""
    history, rebuilt = history_folder(data_dir), 0
    set_aside = sorted(history.glob(f"{SET_ASIDE}/*"))
    with changing(data_dir) as change:
        for folder in list(change.folders.values()):
            rebuilt += _mend_folder(change, folder, replayer)
        for path in set_aside:
            for again in _played_again(data_dir, _unknown_run(path.name), replayer):
                run = replace(again.runs[0], run=path.name, live=True, started_us=started_us(path.name))
                _take_in(change, [Folder(again.entry, (run,))], Edits())
                rebuilt += 1
        lost = [fault.segment for fault in check_segments(history, change.imports, thorough=True)]
        change.imports = [segment for segment in change.imports if segment not in lost]
        _discard(data_dir, list(history.glob(f"*/*.{SET_ASIDE}")))
    _discard(data_dir, set_aside)
    return rebuilt


def _mend_folder(change: Change, folder: Folder, replayer: Replayer) -> int:
    """Only the damaged tables are rebuilt, so the others stay as they were recorded."""
    data_dir = change.data_dir
    sound, lost = sound_part(data_dir, folder.entry)
    if not lost:
        return 0
    tables = {segment.table for segment in lost}
    _discard(data_dir, list(run_folder(data_dir, folder.entry.name).glob(f"*.{SET_ASIDE}")))
    change.remove(folder)
    left = {run.run: replace(run, fingerprint="") for run in folder.runs}
    for run in folder.runs:
        for again in _played_again(data_dir, run, replayer):
            new = _only(again.entry, lambda table: table in tables)
            if new.rows < _only(sound, lambda table: table in tables).rows:
                continue  # the journal has lost more than the history
            pruned = {(run.run, game) for game in again.runs[0].games if game not in run.games}
            kept = _only(sound, lambda table: table not in tables)
            _take_in(change, [Folder(kept, (run,)), Folder(new, ())], Edits(dropped=pruned))
            del left[run.run]
    if left:
        _take_in(change, [Folder(sound, tuple(left.values()))], Edits())
    return len(folder.runs) - len(left)


def _played_again(data_dir: Path, run: Run, replayer: Replayer) -> Iterator[Folder]:
    """The run as its journal gives it, if it can, in files that last until the next item is asked for."""
    if journal := journal_of(data_dir, run):
        with tempfile.TemporaryDirectory(prefix="inplay-") as scratch:
            try:
                replayer(journal, Path(scratch))
            except InplayError as error:
                return tell(str(error))
            with changing(Path(scratch)) as played:
                folders = list(played.folders.values())
            for entry, runs in folders:
                path = run_folder(Path(scratch), entry.name)
                files = tuple(replace(segment, file=str(path / segment.file)) for segment in entry.segments)
                yield Folder(Entry(run.run, live=True, files=files), runs)


def _take_in(change: Change, sources: Sequence[Folder], edits: Edits) -> None:
    if new := rewrite(change.data_dir, sources, edits):
        change.take_in(new)


def _only(entry: Entry, wanted: Callable[[str], bool]) -> Entry:
    return replace(entry, files=tuple(segment for segment in entry.segments if wanted(segment.table)))


def _unknown_run(name: str) -> Run:
    """A run that was set aside. It was live if a journal began with it."""
    return Run(run=name, live=True, started_us=started_us(name))


def _discard(data_dir: Path, paths: Sequence[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            make_folder(target := history_folder(data_dir) / DISCARDED / unique_name())
            path.rename(target / path.name)
