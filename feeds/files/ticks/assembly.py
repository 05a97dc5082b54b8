"""Makes games of a tick file's loaded rows: settles who plays, what each row bets on, and on what terms."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Final

import numpy as np
from msgspec.structs import replace

from feeds.files.cells import Ambiguous
from feeds.files.sources import Scratch
from feeds.files.tables import column_key
from feeds.files.ticks.columns import (
    GENERATED_LEAGUE,
    STATE_COLUMNS,
    TERMS_COLUMNS,
    BadCell,
    Cells,
    Names,
    PickCells,
    is_score,
    read_setting,
)
from feeds.files.ticks.games import Book, TickGame
from feeds.files.ticks.identity import games_in, last_status
from feeds.files.ticks.loading import NUMBER_COLUMNS, Codes, Loader, RowArray
from feeds.files.ticks.states import BLANK, gives_state
from feeds.files.ticks.survey import AMERICAN_FROM, PriceSurvey, clock_in_minutes, times_made_up
from feeds.venues import terms_of
from models.events import Damage, Doubt, Event, GameListed, Terms
from models.identity import free_name
from models.markets import FULL_TIME, Market

_PRICE_FAULTS: Final = tuple(f"bad {column}" for column in NUMBER_COLUMNS)  # a row with one still gives its state


class Assembly:
    """Raises `Ambiguous` for a file whose prices are not in the unit that they were read in."""

    def __init__(self, loader: Loader, scratch: Scratch, *, format_given: bool) -> None:
        self._loader = loader
        self._scratch = scratch
        self._name, self._parse = loader.table.name, loader.table.parse
        self._columns = loader.dtype.names or ()
        self._names = [Names.read(cells, self._parse) for cells in loader.cells["names"]]
        self._picks = [PickCells.read(cells) for cells in loader.cells["pick"]]
        self._terms_cells = list(loader.cells["terms"])
        self._faults = list(loader.faults)
        self._survey = PriceSurvey(self._name, self._picks)
        for _, rows in loader.games():
            self._survey.note_styles(rows)
        self.has_exchange = bool(self._survey.exchanges)
        lost_plus = set() if format_given else self._survey.lost_plus()
        self._lost_plus = np.array([pick.venue in lost_plus for pick in self._picks], np.bool_)
        self._made_up: list[bool] = []
        self._shared: dict[Terms, Terms] = {}
        self.games = sorted(self._games(), key=lambda game: (game.start_ns, game.id))
        self._survey.check_units()
        if 2 * sum(self._made_up) > len(self._made_up):
            self.games = [replace(game, listing=replace(game.listing, real_times=False)) for game in self.games]

    def _games(self) -> Iterator[TickGame]:
        venues = np.array([pick.venue if pick.kind else "" for pick in self._picks], object)
        taken = set(self._loader.ids)
        for name, rows in self._loader.games():
            first, *later = games_in(rows, self._names, venues, self._loader.newest_first)
            yield self._game(name, first)
            for own in later:
                taken.add(numbered := free_name(name, taken))
                yield self._game(numbered, own)

    def _game(self, name: str, rows: RowArray) -> TickGame:
        faults = _Faults(rows, self._faults)
        start_ns = int(rows["ts"][0])
        names, remarks = self._settle_names(rows, faults)
        listing = GameListed(
            start_ns,
            name,
            names.sport,
            names.home,
            names.away,
            names.league,
            names.start_ns,
            generated=names.league == GENERATED_LEAGUE,
            real_times=names.real_times,
        )
        self._restore_plus_signs(rows)
        books, picks = self._settle_picks(rows, listing, faults)
        terms = self._settle_terms(rows, faults)
        faults.blank_cells()
        sides = {code: (book, len(books[book].market.sides)) for code, (book, _) in picks.items()}
        if doubt := self._survey.note_books(rows, sides):
            remarks += self._doubt(listing, "prices", doubt[0], "prices in another unit", doubt[1])
        if clock_in_minutes(rows):
            line, advice = int(rows["line"][rows["elapsed"] > 0][0]), "write `elapsed` in seconds, or as 47:00"
            remarks += self._doubt(listing, "clock", line, "the clock seems to be in minutes", advice)
            rows["elapsed"] = np.nan
        if (made_up := times_made_up(rows)) is not None:
            self._made_up.append(made_up)
        renumbered = np.zeros(len(self._picks), np.uint32)
        renumbered[list(picks)] = np.arange(1, len(picks) + 1)
        rows["pick"] = np.where(faults.dropped, 0, renumbered[rows["pick"]])
        status, seen_in_play = last_status(rows)
        return TickGame(
            listing=listing,
            end_ns=int(rows["ts"][-1]),
            rows=self._scratch.keep(self._name, [rows.tobytes()]),
            dtype=self._loader.dtype,
            books=books,
            picks=[(0, ""), *picks.values()],
            terms=terms,
            faults=faults.named,
            has_states=bool(gives_state(rows).any()),
            last_status=status,
            seen_in_play=seen_in_play,
            score_lag_s=names.score_lag_s,
            remarks=remarks,
        )

    def _doubt(self, listing: GameListed, topic: str, line: int, cause: str, advice: str) -> list[Event]:
        return [
            Damage(listing.ts_ns, self._name, line, f"{cause}, so its game gets no stakes", advice),
            Doubt(listing.ts_ns, listing.game, f"file {topic}", cause),
        ]

    def _settle_names(self, rows: RowArray, faults: "_Faults") -> tuple[Names, list[Event]]:
        """Each name is the first that is given. A row with another sport, or the sides exchanged, is left out."""
        known = Names()
        remarks: list[Event] = []
        for code, first in _in_order(rows["names"]):
            new = self._names[code]
            if new.fault:
                remarks.append(Damage(int(rows["ts"][0]), self._name, int(rows["line"][first]), *new.fault))
            if change := _change(known, new):
                faults.drop(rows["names"] == code, "a game's sport or sides change", change)
                continue
            real_times = known.real_times and new.real_times
            known = Names._make(old or given for old, given in zip(known, new, strict=True))
            known = known._replace(real_times=real_times)
        return known, remarks

    def _restore_plus_signs(self, rows: RowArray) -> None:
        if self._lost_plus.any():
            for name in {"odds", "lay"}.intersection(self._columns):
                bare = self._lost_plus[rows["pick"]] & (rows[name] >= AMERICAN_FROM)
                rows[name][bare] = 1 + rows[name][bare] / 100

    def _settle_picks(
        self, rows: RowArray, listing: GameListed, faults: "_Faults"
    ) -> tuple[list[Book], dict[int, tuple[int, str]]]:
        """The game's books, and by each code that names a bet, its book and selection."""
        firsts = dict(_in_order(rows["pick"]))
        sides = {code: _side(self._picks[code], listing.home, listing.away, listing.sport) for code in firsts}
        quoted = {self._picks[code]._replace(selection=side, line="") for code, side in sides.items()}
        places = Codes()
        picks: dict[int, tuple[int, str]] = {}
        for code, side in sides.items():
            pick = self._picks[code]
            if not pick.kind and not side:
                faults.note((rows["pick"] == code) & self._has_number(rows), "bad market", "a price with no market")
                continue
            prices_draw = pick._replace(selection="draw", line="") in quoted
            try:
                picks[code] = places[pick.venue, pick.market(side, listing.sport, prices_draw, self._parse)], side
            except Ambiguous as error:
                raise Ambiguous(f"{self._name}, line {rows['line'][firsts[code]]}: {error}") from None
            except BadCell as error:
                faults.drop(rows["pick"] == code, *error.args)

        def book(venue: str, market: Market) -> Book:
            terms = terms_of(venue, market, sport=listing.sport, league=listing.league, at_ns=listing.ts_ns)
            terms = replace(terms, exchange=venue in self._survey.exchanges)
            own = (one for one in quoted if (one.venue, one.period or FULL_TIME) == (venue, market.period))
            scores = {one.selection for one in own if one.kind == "score" and is_score(one.selection)}
            selections = tuple(sorted(scores)) if market.kind == "score" else market.sides
            return Book(venue, market, self._shared.setdefault(terms, terms), selections)

        return [book(venue, market) for venue, market in places], picks

    def _has_number(self, rows: RowArray) -> np.ndarray:
        given = [~np.isnan(rows[name]) for name in ("odds", "lay", "probability", "payout") if name in self._columns]
        return np.logical_or.reduce([np.zeros(len(rows), np.bool_), *given])  # type: ignore[no-any-return]

    def _settle_terms(self, rows: RowArray, faults: "_Faults") -> list[dict[str, float]]:
        """Renumber the rows' terms from 1, with 0 for a row that changes nothing."""
        terms: list[dict[str, float]] = [{}]
        renumbered = np.zeros(len(self._terms_cells), np.uint32)
        for code, _ in _in_order(rows["terms"]):
            try:
                if changes := self._changes(self._terms_cells[code]):
                    renumbered[code] = len(terms)
                    terms.append(changes)
            except BadCell as error:
                faults.note(rows["terms"] == code, *error.args)
        rows["terms"] = renumbered[rows["terms"]]
        return terms

    def _changes(self, cells: Cells) -> dict[str, float]:
        given = zip(TERMS_COLUMNS.items(), cells, strict=True)
        values = {field: read_setting(self._parse, column, text) for (column, field), text in given if text}
        return {field: value for field, value in values.items() if value is not None}


class _Faults:
    """Marks a game's bad rows."""

    def __init__(self, rows: RowArray, of_cells: list[tuple[str, str]]) -> None:
        self.named = {code: of_cells[code] for code, _ in _in_order(rows["fault"]) if code}
        self.dropped = np.zeros(len(rows), np.bool_)  # those that are left out whole
        self._rows = rows
        self._next = len(of_cells)

    def note(self, bad: np.ndarray, cause: str, detail: str) -> None:
        if bad.any():
            self._next = min(self._next + 1, np.iinfo(self._rows["fault"].dtype).max)
            self.named[self._next] = cause, detail
            self._rows["fault"][bad & ~self.dropped] = self._next

    def drop(self, bad: np.ndarray, cause: str, detail: str) -> None:
        self.note(bad, cause, detail)
        self.dropped |= bad

    def blank_cells(self) -> None:
        """A bad row withdraws its quote, since the old price must not stand beside the tick's new ones."""
        if not self.named:
            return
        rows = self._rows
        bad = rows["fault"] > 0
        keeps_state = np.isin(
            rows["fault"], [code for code, (cause, _) in self.named.items() if cause in _PRICE_FAULTS]
        )
        for name in rows.dtype.names or ():
            if name in NUMBER_COLUMNS:
                rows[name][bad] = np.nan
            elif name in STATE_COLUMNS:
                rows[name][bad & ~keeps_state] = np.nan if name == "elapsed" else BLANK


def _in_order(codes: np.ndarray) -> list[tuple[int, int]]:
    """Each distinct code and its first row, in order of appearance."""
    if not (codes != codes[0]).any():
        return [(int(codes[0]), 0)]
    distinct, firsts = np.unique(codes, return_index=True)
    return sorted(zip(distinct.tolist(), firsts.tolist(), strict=True), key=lambda pair: pair[1])


_side: Final = lru_cache(4096)(PickCells.side)


def _change(old: Names, new: Names) -> str:
    """A new spelling is harmless, but a side that takes the other's name turns every price round."""
    if old.sport and new.sport and column_key(old.sport) != column_key(new.sport):
        return f"sport was {old.sport!r} and is now {new.sport[:40]!r}"
    for column, was, other, now in (("home", old.home, old.away, new.home), ("away", old.away, old.home, new.away)):
        if was and now and was != now and column_key(was) != column_key(now) == column_key(other):
            return f"{column} was {was!r} and is now {now[:40]!r}"
    return ""
