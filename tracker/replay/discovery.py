"""Finds the recordings among files, folders and archives, and tells their kinds by content."""

import os
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

from feeds.betfair import files as betfair
from feeds.files.archives import MAX_NESTING, files_in, head_of, is_archive, members
from feeds.files.cells import Ambiguous
from feeds.files.sources import Scratch, Source, Stretch, Unreadable, read_blocks
from feeds.files.ticks import TickFile
from models.errors import InputError
from models.identity import unnumbered
from storage.journal import MAGIC, read_journal
from tracker.replay.grouping import group_files
from tracker.replay.lag import check_lag, lag_warning
from tracker.replay.recording import Part, Recording
from tracker.replay.sources import GameSources
from tracker.replay.summary import Summary

AnyPath = str | os.PathLike[str]


def open_recordings(
    paths: Iterable[AnyPath] | AnyPath,
    state: AnyPath | None = None,
    *,
    score_lag_s: float | None = None,
    day_first: bool | None = None,
    price_format: str | None = None,
    scratch_dir: AnyPath | None = None,
) -> Recording:
    """Open journals, Betfair files and tick files, alone or in folders and archives.

    `state` is a tick file whose scores and clocks are added to the games of the same id. `score_lag_s` makes every
    reported state arrive that much later, in place of any lag that a file declares. `price_format` says what a plain
    number in a tick file's `odds` is. Raises `InputError` for a named file that is no recording; a stray file in a
    folder or archive is only a warning.
    """
    check_lag(score_lag_s or 0.0)
    finder = _Finder(day_first, price_format, scratch_dir)
    state_file = None if state is None else finder.read_ticks(finder.stamp(os.fspath(state)))
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        finder.add_path(os.fspath(path))
    parts = group_files(finder.files) + [Part(journal=journal) for journal in finder.journals]
    warnings = finder.warnings + [str(fault) for scratch in finder.scratch for fault in scratch.faults]
    if state_file:
        warnings += _add_states(parts, state_file)
    recording = Recording(parts, warnings, finder.identity.hexdigest())
    if score_lag_s is not None:
        recording = recording.with_score_lag(score_lag_s)
        if score_lag_s < 0:
            warnings.append(lag_warning(score_lag_s))
    if reused := recording.reused_ids:
        warnings.append(f"ids such as {reused[0]!r} are used again for other games, which are numbered: {reused[0]}#2")
    return recording


class _Finder:
    """Gathers the recordings in the paths that it is given. A copy of a file already found is left out."""

    def __init__(self, day_first: bool | None, price_format: str | None, scratch_dir: AnyPath | None) -> None:
        self.files: list[betfair.BetfairFile | TickFile] = []
        self.journals: list[Source] = []
        self.warnings: list[str] = []
        self.scratch = [Scratch(scratch_dir)]
        self.identity = blake2b(repr((day_first, price_format)).encode(), digest_size=16)
        self._day_first = day_first
        self._price_format = price_format
        self._scratch_dir = scratch_dir
        self._found = 0
        self._seen: dict[tuple[int, bytes], list[Source]] = {}

    def add_path(self, path: str) -> None:
        if not os.path.isdir(path):
            self._add(self.stamp(path), depth=0)
            return
        before, warned = self._found, len(self.warnings)
        for file in files_in(path, self.warnings.append):
            try:
                self._add(self.stamp(file), depth=0)
            except InputError as error:
                self._skip(error)
        self._require_recordings(path, before, warned)

    def stamp(self, path: str) -> Source:
        source = Source.of(path)
        self.identity.update(repr((source.path, source.size, os.stat(path).st_mtime_ns)).encode())
        return source

    def read_ticks(self, source: Source) -> TickFile:
        return TickFile(source, day_first=self._day_first, price_format=self._price_format, scratch=self.scratch[0])

    def _add(self, source: Source, depth: int) -> None:
        try:
            head = head_of(source)
        except Unreadable as error:
            if "cut short" not in error.cause:
                raise
            self._found += 1
            self.warnings.append(str(error))
            return
        if is_archive(head) and depth < MAX_NESTING:
            self._add_archive(source, head, depth)
            return
        if not head.removeprefix(b"\xef\xbb\xbf").strip() and source.size < 1000:
            self.warnings.append(f"{source.name}: the file is empty")
        elif not self._is_copy(source, head):
            self._add_recording(source, head)
            self._seen[source.size, blake2b(head).digest()].append(source)
        self._found += 1

    def _add_archive(self, source: Source, head: bytes, depth: int) -> None:
        before, warned = self._found, len(self.warnings)
        for member in members(source, head, self.scratch[0]):
            try:
                self._add(member, depth + 1)
            except InputError as error:
                self._skip(error)
        self._require_recordings(source.name, before, warned)

    def _add_recording(self, source: Source, head: bytes) -> None:
        if head.startswith(MAGIC):
            if source.offset or Stretch(source).read(len(MAGIC)) != MAGIC:  # a journal is read from a file of its own
                self.scratch.append(Scratch(self._scratch_dir))
                source = self.scratch[-1].keep(source.name, read_blocks(source))
            read_journal(Path(source.path))  # refuses a damaged header or a later format
            self.journals.append(source)
        elif betfair.is_betfair(head):
            self.files += betfair.survey(source, self.scratch[0], head)
        else:
            try:
                file = self.read_ticks(source)
            except Unreadable as error:
                kinds = "a journal, a Betfair file or a tick file"
                raise InputError(f"{source.name}: not {kinds} ({error.cause})") from None
            if file.games:
                self.files.append(file)
            else:
                self.warnings.append(f"{source.name}: the file has no rows that can be read")

    def _is_copy(self, source: Source, head: bytes) -> bool:
        alike = self._seen.setdefault((source.size, blake2b(head).digest()), [])
        return any(_digest(other) == _digest(source) for other in alike)

    def _skip(self, error: InputError) -> None:
        if isinstance(error, Ambiguous):
            raise error
        self.warnings.append(f"skipped {error}")

    def _require_recordings(self, name: str, found_before: int, warned_before: int) -> None:
        if self._found == found_before:
            reasons = self.warnings[warned_before:] or [str(fault) for fault in self.scratch[0].faults[-1:]]
            del self.warnings[warned_before:]
            raise InputError(f"{name}: holds no recording" + "".join(f" ({reason})" for reason in reasons[:1]))


def _digest(source: Source) -> bytes:
    digest, raw = blake2b(), Stretch(source)
    while block := raw.read(1 << 20):
        digest.update(block)
    return digest.digest()


def _add_states(parts: list[Part], file: TickFile) -> list[str]:
    """Give each game its states, and return the warnings."""
    holders: dict[str, list[GameSources]] = {}
    for sources in (sources for part in parts for sources in part.games):
        for name in sources.ids:
            holders.setdefault(name, []).append(sources)
    given = False
    for game in (game for game in file.games if game.has_states):
        # Where an id is used again, in either file, the states go to the use that is nearest in time.
        plain_id = game.id if game.id in holders else unnumbered(game.id)
        if uses := holders.get(plain_id):
            nearest = min(uses, key=lambda sources: abs(sources.start_ns - game.start_ns))
            old = nearest.states.get(plain_id)
            if old is None or abs(game.start_ns - nearest.start_ns) < abs(old.start_ns - nearest.start_ns):
                nearest.states[plain_id], given = game.named(plain_id), True
    summary = Summary()
    for skipped, count in file.damage:
        summary.add_damage(skipped, count)
    warnings = summary.damage_lines()
    if not given:
        games = sorted(name for name in holders if not name.startswith("1."))
        example = f", such as {games[0]}" if games else ""
        warnings.append(f"{file.name}: has no state rows for any game of the recording{example}")
    return warnings
