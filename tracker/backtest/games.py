"""Which games a backtest plays, in which groups, and with what it may know beforehand."""

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import inf
from pathlib import Path
from typing import Final

import msgspec
from msgspec.structs import replace

from feeds.files.sources import Source
from feeds.past.games import day_end_ns, day_start_ns
from models.errors import InputError
from models.events import SECOND_NS, BooksLost, Frame, GameListed, Prices, Tick
from models.identity import unnumbered
from models.times import DAY_NS, HOUR_NS
from models.weights import Weights
from storage.journal import journals_in, read_journal
from tracker.engine import EngineSetup
from tracker.replay import Part, Recording
from tracker.replay.lag import shift_ticks
from tracker.replay.sources import GameSources

RESTART_NS: Final = 3 * HOUR_NS  # a journal that starts this soon after another may hold the rest of its games
APART_NS: Final = HOUR_NS  # a game that starts this long after another's last row, and any lag, shares no cap with it


@dataclass(frozen=True)
class GameFilter:
    """`--league`, `--from` and `--to`. Days are US Eastern, as for `download`."""

    leagues: frozenset[str] = frozenset()  # and sports, in lower case
    from_ns: float = -inf
    to_ns: float = inf

    @classmethod
    def of(cls, leagues: Sequence[str], first: date | None, last: date | None) -> "GameFilter":
        if first and last and first > last:
            raise InputError(f"--from {first} is after --to {last}")
        names = {name.strip().casefold() for name in leagues}
        if names:
            from feeds.live.leagues import choose_leagues

            for name in list(names):
                try:
                    meant = choose_leagues([name])
                except InputError:  # a tick file may name its league as it likes
                    continue
                names.update(text.casefold() for league in meant for text in (league.key, league.name))
        to_ns = day_end_ns(last) if last and last < date.max else inf
        return cls(frozenset(names), day_start_ns(first) if first else -inf, to_ns)

    def __bool__(self) -> bool:
        return self != GameFilter()

    def takes(self, listing: GameListed) -> bool:
        named = {listing.league.casefold(), listing.sport.casefold()}
        in_league = not self.leagues or bool(named & self.leagues)
        return in_league and self.from_ns <= (listing.start_ns or listing.ts_ns) < self.to_ns


@dataclass
class _Journals(Part):
    """A recorder's journal, and those of its restarts, played as one run under the first one's models."""

    restarts: list[Source] = field(default_factory=list)

    @property
    def size(self) -> int:
        return super().size + sum(source.size for source in self.restarts)

    def open(self) -> tuple[EngineSetup | None, Iterator[Tick]]:
        setup, first = Part(journal=self.journal).open()
        return setup, shift_ticks(self._joined(first), self.score_shift_s)

    def _joined(self, first: Iterator[Tick]) -> Iterator[Tick]:
        venues: dict[str, None] = {}
        for ticks in [first, *(iter(Part(journal=source)) for source in self.restarts)]:
            lost = list(venues)
            for tick in ticks:
                if lost:
                    yield [BooksLost(tick[0].ts_ns, venue) for venue in lost]
                    lost = []
                venues.update((event.venue, None) for event in tick if type(event) is Prices)
                yield tick


def stored_recordings(data_dir: Path, wanted: GameFilter) -> list[Path]:
    """Everything recorded or downloaded that may hold a wanted game."""
    from tracker.download import stored_games

    paths = [game.path for game in stored_games(data_dir) if wanted.takes(game.notes.listing)] + journals_in(data_dir)
    if not paths:
        which = "no such games" if wanted else "no games"
        raise InputError(f"{data_dir} has {which} recorded or downloaded; name a recording, or run inplay download")
    return paths


def arranged(recording: Recording, wanted: GameFilter) -> Recording:
    """The wanted games under one cap, in as many parts as can be played apart without changing a stake."""
    parts: list[Part] = []
    for part in recording.in_one_pool().parts:
        if not part.journal:
            games = [game for game in part.games if game.betfair or _takes_any(wanted, game)]
            groups = list(_overlapping(games, part.score_shift_s)) or [[]]
            parts.append(dataclasses.replace(part, games=groups[0]))
            parts += [dataclasses.replace(part, games=group, damage=[]) for group in groups[1:]]
    parts = [part for part in parts if part.games]
    return dataclasses.replace(recording, parts=parts + _runs([p for p in recording.parts if p.journal], wanted))


def game_by_game(recording: Recording) -> Recording:
    """For strategies that no cap binds."""
    parts = []
    for part in recording.parts:
        parts.append(dataclasses.replace(part, games=part.games[:1]))
        parts += [dataclasses.replace(part, games=[game], damage=[]) for game in part.games[1:]]
    return dataclasses.replace(recording, parts=parts)


def without_hindsight(setup: EngineSetup, recording: Recording) -> tuple[EngineSetup, list[str]]:
    """Leave out what `inplay fit live` learned from these games, and say so. A journal has the models of its day."""
    files = [part for part in recording.parts if not part.journal]
    if not (files and setup.fitted):
        return setup, []
    from tracker.evidence import SavedLive

    fitted, notes = dict(setup.fitted), []
    ids = {unnumbered(name) for part in files for name in part.ids}
    try:
        models = msgspec.convert(fitted.get("live", {}), SavedLive).sports.values()
        weights = msgspec.convert(fitted.get("weights", {}), Weights)
    except msgspec.ValidationError as error:
        raise InputError(f"a saved model is damaged ({error}); run inplay fit live again") from None
    if any(unnumbered(game) in ids for model in models for game in model.fitted_on):
        del fitted["live"]
        notes.append("your in-play model was fitted on some of these games, so the shipped one is used")
    start_ns = min(part.start_ns for part in files)
    if len(earlier := [earned for earned in weights.earned if earned.until_ns <= start_ns]) < len(weights.earned):
        fitted["weights"] = fitted["weights"] | {"earned": msgspec.to_builtins(earlier)}
        notes.append("stake weights earned on these games or later ones are left out; test later games with --from")
    return replace(setup, fitted=fitted), notes


def _takes_any(wanted: GameFilter, game: GameSources) -> bool:
    return any(wanted.takes(one.listing) for one in game.tick_games)


def _overlapping(games: Iterable[GameSources], shift_s: float) -> Iterator[list[GameSources]]:
    """A Betfair file's end is not known until it is read."""
    group: list[GameSources] = []
    until_ns = -inf
    for game in sorted(games, key=lambda game: game.start_ns):
        if group and game.start_ns > until_ns:
            yield group
            group = []
        group.append(game)
        end_ns = inf if game.betfair else max(one.end_ns for one in (*game.tick_games, *game.states.values()))
        until_ns = max(until_ns, end_ns + APART_NS + abs(shift_s) * SECOND_NS)
    if group:
        yield group


def _runs(journals: Sequence[Part], wanted: GameFilter) -> list[Part]:
    """Join each journal to the one that it took over from, so that a bet is neither placed twice nor left open."""
    if len(journals) < 2:
        return list(journals)
    runs: list[tuple[_Journals, int]] = []  # each with its end
    spans = [(*_span(part.a_source), part) for part in journals]
    for first_ns, last_ns, part in sorted(spans, key=lambda span: span[0]):
        if last_ns < wanted.from_ns - DAY_NS or first_ns > wanted.to_ns + DAY_NS:
            continue
        for place, (run, end_ns) in enumerate(runs):
            if 0 <= first_ns - end_ns < RESTART_NS:
                run.restarts.append(part.a_source)
                runs[place] = (run, last_ns)
                break
        else:
            runs.append((_Journals(journal=part.journal, score_lag_s=part.score_lag_s), last_ns))
    return [run for run, _ in runs]


def _span(journal: Source) -> tuple[int, int]:
    times = (frame.ts_ns for frame in read_journal(Path(journal.path))[1] if isinstance(frame, Frame))
    first_ns = next(times, 0)
    return first_ns, max(deque(times, maxlen=1), default=first_ns)
