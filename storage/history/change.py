"""One change to the ended runs of a history: taking runs in, merging small ones or deleting games."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from models.identity import Sides, Sighting, name_game, unnumbered
from storage.disk import DamageError, tell
from storage.history import locks, overlap
from storage.history.catalogue import Catalogue, Entry, write_catalogue
from storage.history.damage import SET_ASIDE
from storage.history.overlap import Cut, rank
from storage.history.rewriting import Edits, Folder, Renaming, rewrite
from storage.history.runs import (
    FEEDS,
    MANIFEST,
    OPEN_MANIFEST,
    Manifest,
    Run,
    Segment,
    expired,
    history_folder,
    now_us,
    read_json,
    restamped,
    run_folder,
)
from storage.history.strays import describe, sound_part
from storage.history.survey import survey_overlap

MOST_SMALL_FOLDERS: Final = 24  # with more than this many, the smallest are merged
MERGED_AT_ONCE: Final = 16
MERGED_ROWS: Final = 2_000_000  # bounds the time of a merge, and of replacing one game later


class Change:
    """Works on the folders in memory and in new files. Queries see none of it before `commit`, and then all of it.

    The caller holds the upkeep lock.
    """

    def __init__(self, data_dir: Path, catalogue: Catalogue) -> None:
        self.data_dir = data_dir
        self.imports: Sequence[Segment] = catalogue.imports
        self.folders: dict[str, Folder] = {}
        self._before = catalogue
        self._seen: set[str] = set()  # every folder that this change has held, kept or not
        self._folder_of: dict[str, str] = {}  # by run
        self._holders: dict[str, dict[tuple[str, str], Run]] = defaultdict(dict)  # by unnumbered id, then run and id
        for entry in catalogue.current:
            if folder := self._load(entry):
                self._add(folder)

    @property
    def runs(self) -> Iterator[Run]:
        return (run for folder in self.folders.values() for run in folder.runs)

    def take_in(self, new: Folder) -> None:
        """Add a folder: settle its games' ids, and keep one account of whatever another run has too."""
        self._seen.add(new.entry.name)
        unknown = tuple(run for run in new.runs if run.run not in self._folder_of)
        if not unknown:
            return  # what a killed change made of folders that still count
        if len(unknown) < len(new.runs):
            new = self._rewrite([Folder(new.entry, unknown)], Edits()) or new
        if renamed := {(run.run, game): renaming for run in new.runs for game, renaming in self._renamings(run)}:
            new = self._rewrite([new], Edits(renamed=renamed)) or new
        edits = self._settle_overlap(new)
        fingerprints = {run.fingerprint for run in new.runs if run.finished} - {""}
        for folder in list(self.folders.values()) if fingerprints else ():
            if all(run.fingerprint in fingerprints and not run.games for run in folder.runs):
                self.remove(folder)
        self._add(new)
        self.edit(edits)

    def edit(self, edits: Edits) -> None:
        for name in sorted({self._folder_of[run] for run in edits.runs if run in self._folder_of}):
            self._replace([self.folders[name]], edits)

    def merge_small(self, most: int | None = None) -> None:
        """Merge the smallest folders until few are left, `most` at a time. Damaged ones are left as they are."""
        damaged: set[str] = set()
        while True:
            small = [one for one in self.folders.values() if one.entry.rows <= MERGED_ROWS // 2]
            small = sorted((one for one in small if one.entry.name not in damaged), key=lambda one: one.entry.rows)
            if len(small) <= MOST_SMALL_FOLDERS:
                return
            group, rows = [], 0
            for folder in small[: most or MERGED_AT_ONCE]:
                if (rows := rows + folder.entry.rows) <= MERGED_ROWS:
                    group.append(folder)
            if found := {folder.entry.name for folder in group if sound_part(self.data_dir, folder.entry)[1]}:
                damaged |= found
            else:
                self._replace(group, Edits())

    def remove(self, folder: Folder) -> None:
        del self.folders[folder.entry.name]
        for run in folder.runs:
            del self._folder_of[run.run]
            for game in run.games:
                del self._holders[unnumbered(game)][run.run, game]

    def commit(self) -> Catalogue:
        """Make the change, and delete the files that no query can still need."""
        stamp, before = now_us(), {entry.name: entry for entry in self._before.folders}
        entries = []
        for name in sorted(before.keys() | self._seen):
            entry = self.folders[name].entry if name in self.folders else before.get(name, Entry(name, False, ()))
            entry = entry if name in before else replace(entry, since_us=stamp)
            entries.append(restamped(entry, stamp, ending=name not in self.folders and entry.until_us is None))
        catalogue = replace(self._before, folders=tuple(entries), imports=tuple(self.imports))
        return sweep(self.data_dir, catalogue)

    def _load(self, entry: Entry) -> Folder | None:
        path = run_folder(self.data_dir, entry.name)
        if not path.is_dir():
            tell(f"{path}: deleted, so its runs are no longer in the history")
            return None
        try:
            manifest = read_json(path / MANIFEST, Manifest)
            found = Segment.of(MANIFEST, 0, (path / MANIFEST).read_bytes())
            if found not in entry.files:
                raise DamageError(f"{path / MANIFEST}: damaged")
            return Folder(entry, manifest.runs)
        except DamageError as error:
            tell(f"{error}; it has been rebuilt from its runs' rows, and none is lost")
            return describe(self.data_dir, [Folder(entry, ())])[0]

    def _add(self, folder: Folder) -> None:
        self.folders[folder.entry.name] = folder
        self._seen.add(folder.entry.name)
        for run in folder.runs:
            self._folder_of[run.run] = folder.entry.name
            for game in run.games:
                self._holders[unnumbered(game)][run.run, game] = run

    def _replace(self, sources: Sequence[Folder], edits: Edits) -> None:
        new = self._rewrite(sources, edits)
        for source in sources:
            self.remove(source)
        if new:
            self._add(new)

    def _rewrite(self, sources: Sequence[Folder], edits: Edits) -> Folder | None:
        if all(edits.empties(run) for source in sources for run in source.runs):
            return None
        parts = [sound_part(self.data_dir, source.entry) for source in sources]
        sound = [Folder(entry, source.runs) for (entry, _), source in zip(parts, sources, strict=True)]
        new = rewrite(self.data_dir, sound, edits, [segment for _, lost in parts for segment in lost])
        self._seen.update([new.entry.name] if new else [])
        return new

    def _renamings(self, run: Run) -> Iterator[tuple[str, Renaming]]:
        """The games that can't be stored as they are. A live run's ids were settled as its feeds were joined."""
        taken = set(run.games)
        for given, game in run.games.items() if not run.live else ():
            if given == FEEDS:
                continue
            stored: dict[str, list[Sighting]] = {}
            for (_, name), other in sorted(self._holders[unnumbered(given)].items(), key=lambda item: item[0][1]):
                if name == given or (other.games[name].given == given and name not in taken):
                    if not other.games[name].bets_only:  # when a real bet was entered says nothing of its game
                        stored.setdefault(name, []).append(other.games[name])
                elif name.startswith(f"{given}#"):
                    stored.setdefault(name, [])  # a file's own id, which is another game
            if stored:
                stored |= {name: [] for name in taken if name.startswith(f"{given}#")}
                name, sides = name_game(given, game, stored)
                taken.add(name)
                if name != given or sides is Sides.TURNED:
                    yield given, Renaming(name, turn=sides is Sides.TURNED)

    def _settle_overlap(self, new: Folder) -> Edits:
        edits, contests = Edits(), []
        recorders = self._recorders(new) if any(run.games for run in new.runs) else {}
        for run in new.runs:
            for game in run.games:
                rivals = [other for (_, name), other in self._holders[unnumbered(game)].items() if name == game]
                rivals += [other for folder in recorders.values() for other in folder.runs if game in other.games]
                for other in rivals:
                    winner, loser = sorted((run, other), key=rank)
                    if loser.run in recorders or not overlap.contested(loser, winner, game):
                        continue
                    if overlap.repeats(loser, winner, game):
                        edits.dropped.add((loser.run, game))
                    else:
                        contests.append((loser, winner, game))
        if contests := [contest for contest in contests if (contest[0].run, contest[2]) not in edits.dropped]:
            edits.cuts += self._cuts(contests, {run.run: new for run in new.runs} | recorders)
        return edits

    def _recorders(self, new: Folder) -> dict[str, Folder]:
        """The live runs that are still going on. They keep their rows, but may have those of a run that has ended."""
        found = {}
        for name in locks.claims(self.data_dir):
            if name != new.entry.name and name not in self._seen:
                with suppress(DamageError):
                    manifest = read_json(run_folder(self.data_dir, name) / OPEN_MANIFEST, Manifest)
                    current = tuple(one for one in manifest.segments if one.until_us is None)
                    if manifest.runs[0].live:
                        found[name] = Folder(Entry(name, True, current), manifest.runs)
        return found

    def _cuts(self, contests: Sequence[tuple[Run, Run, str]], outside: dict[str, Folder]) -> Iterator[Cut]:
        """`contests` has a loser, a winner and their game. `outside` has the folders of runs not yet taken in."""
        runs = {run.run: run for loser, winner, _ in contests for run in (loser, winner)}
        folders = (outside.get(name) or self.folders[self._folder_of[name]] for name in runs)
        entries = [sound_part(self.data_dir, entry)[0] for entry in {folder.entry for folder in folders}]
        holders = {(run.run, game) for loser, winner, game in contests for run in (loser, winner)}
        spans, states_stored_twice = survey_overlap(self.data_dir, entries, holders)
        for loser, winner, game in contests:
            yield from overlap.cuts(loser, winner, game, spans[loser.run, game], spans[winner.run, game])
        for game, names, at_us in states_stored_twice:  # as when two markets are replayed with one file of state
            for name in sorted(names, key=lambda name: rank(runs[name]))[1:]:
                yield Cut(name, game, at_us, at_us, table="states")


def sweep(data_dir: Path, catalogue: Catalogue) -> Catalogue:
    """Publish a catalogue, and delete what it no longer lists: at once if nothing is reading, or after the grace."""
    unread = not locks.may_be_read(data_dir)
    due = [one for one in catalogue.folders if one.until_us is not None and (unread or expired(one.until_us))]
    gone = [name for name in catalogue.gone if run_folder(data_dir, name).exists()] + [entry.name for entry in due]
    settled = [one for one in catalogue.current if locks.was_claimed(data_dir, one.name)]
    settled = [one for one in settled if unread or expired(one.since_us)]
    stamps = [catalogue.swept_us, *(one.until_us or 0 for one in due), *(one.since_us for one in settled)]
    catalogue = replace(
        catalogue,
        folders=tuple(entry for entry in catalogue.folders if entry not in due),
        gone=tuple(gone),
        swept_us=min(max(stamps), now_us()),
    )
    write_catalogue(data_dir, catalogue)
    for name in gone:
        with suppress(OSError):
            (run_folder(data_dir, name) / MANIFEST).unlink()  # first, so that half a folder is never taken for a run
        shutil.rmtree(run_folder(data_dir, name), ignore_errors=True)
        locks.clear_claim(data_dir, name)
    for entry in settled:
        _clear_leftovers(run_folder(data_dir, entry.name), {file.file for file in entry.files})
        locks.clear_claim(data_dir, entry.name)
    shutil.rmtree(history_folder(data_dir) / "drafts", ignore_errors=True)
    return catalogue


def _clear_leftovers(folder: Path, wanted: Collection[str]) -> None:
    """Delete what a run needed only while it was going on."""
    with suppress(OSError):
        for path in list(folder.iterdir()):
            if path.name not in wanted and path.suffix != f".{SET_ASIDE}":
                path.unlink()
