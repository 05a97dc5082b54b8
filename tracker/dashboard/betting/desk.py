"""Where a screen's real bets are kept: in the store for a live run, and on the screen alone for a replay."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from feeds.venues import terms_of
from models.errors import InplayError, InputError
from models.events import BetStored, Terms
from models.markets import Market
from models.money import Position
from models.money.marks import with_entry
from models.names import Teams
from models.rows import DELETED, USER, BetRow
from storage.bets import FILE, Action, BetChange
from tracker.bets import BetSlip, RealBets, read_bets
from tracker.bets.placing import doubts_about, odds_range, pick_for, position_of, venue_of
from tracker.bets.real import settled_by_hand
from tracker.bets.recorded import RecordedGame
from tracker.dashboard.background import Background
from tracker.dashboard.source import Replay
from tracker.dashboard.view import View
from tracker.engine.snapshot import GameSnapshot
from tracker.settings import Settings

T = TypeVar("T")


class Imported(NamedTuple):
    """What came of a file of bets."""

    added: int
    known: int  # already recorded
    doubts: list[str]


def terms_at(view: View, game: GameSnapshot, venue: str, market: Market) -> Terms:
    """As the venue's feed states them for this market, or else its usual ones."""
    book = game.market.books.get((_as_listed(game, venue), market))
    usual = terms_of(venue, market, sport=game.listing.sport, league=game.listing.league, at_ns=view.now_ns)
    return book.terms if book else view.staking.terms(usual)


def position_on(view: View, game: GameSnapshot, slip: BetSlip) -> Position:
    """The bet that a slip describes, on a game that is on the board."""
    pick = pick_for(slip, RecordedGame(game.row) if game.row else RecordedGame.unlisted(game.id), game.market)
    return position_of(slip, pick, terms_at(view, game, venue_of(slip), pick.market))


def at_stated_fees(view: View, slip: BetSlip, whole: BetSlip | None = None) -> BetSlip:
    """The slip with the fees that its venue's feed states, if it does. `whole` is the bet, if the slip is a change."""
    whole = whole or slip
    if game := view.state.games.get(whole.game or ""):
        held = position_on(view, game, whole)
        if (_as_listed(game, held.venue), held.pick.market) in game.market.books:
            return replace(slip, fee=held.fee, commission=held.commission)
    return slip


def _as_listed(game: GameSnapshot, venue: str) -> str:
    return next((name for name in game.market.paces if name.casefold() == venue.casefold()), venue)


class BetDesk(ABC):
    """Every change raises `InplayError` if it can't be made."""

    def __init__(self, view: View) -> None:
        self.view = view

    @property
    def status(self) -> str:
        """Why `bets` may be incomplete."""
        return ""

    def bets(self) -> dict[str, BetRow]:
        """This run's paper bets and every real one, by id."""
        return self.view.state.bets

    def teams(self, game: str) -> Teams:
        return self.view.teams(game)

    def sports(self) -> dict[str, str]:
        """By game."""
        return {name: game.listing.sport for name, game in self.view.state.games.items()}

    @abstractmethod
    async def doubts(self, slip: BetSlip, bet: BetRow | None = None) -> list[str]:
        """What looks mistyped in a new bet, or in a change to `bet`."""

    @abstractmethod
    async def add(self, *slips: BetSlip) -> list[BetRow]: ...

    @abstractmethod
    async def edit(self, bet: BetRow, changes: BetSlip) -> BetRow: ...

    @abstractmethod
    async def delete(self, bet: BetRow) -> BetRow: ...

    @abstractmethod
    async def settle(self, bet: BetRow, result: str | None, paid: float | None) -> BetRow: ...

    @abstractmethod
    async def trail(self, bet: BetRow) -> list[BetChange]: ...

    @abstractmethod
    async def take_file(self, path: Path) -> Imported: ...


class _Stored(NamedTuple):
    bets: Sequence[BetRow]
    games: dict[str, RecordedGame]


class StoredBets(BetDesk):
    """The data folder's bets, as `inplay bet` has them. A recorder hears of each change from the store."""

    def __init__(self, view: View, settings: Settings) -> None:
        super().__init__(view)
        self._settings = settings
        self._stored: Background[_Stored | None] = Background(None)

    @property
    def status(self) -> str:
        return self._stored.failure or "reading your bets…" * (self._stored.value is None)

    def bets(self) -> dict[str, BetRow]:
        """The store says which real bets there are, and the run may have settled or marked one since."""
        running, stored = self.view.state.bets, self._stored.keep_up(self._last_change(), self._read)
        if stored is None:
            return running
        bets = {name: bet for name, bet in running.items() if bet.ground != USER}
        for bet in stored.bets:
            bets[bet.bet] = max(bet, running.get(bet.bet, bet), key=lambda row: (row.revision, row.updated_ns))
        return bets

    def teams(self, game: str) -> Teams:
        return self._games[game].teams if game in self._games else super().teams(game)

    def sports(self) -> dict[str, str]:
        return {name: game.row.sport for name, game in self._games.items()} | super().sports()

    async def doubts(self, slip: BetSlip, bet: BetRow | None = None) -> list[str]:
        return await self._use(lambda store: store.preview(slip, bet.bet if bet else None).doubts)

    async def add(self, *slips: BetSlip) -> list[BetRow]:
        return await self._use(lambda store: store.add(*slips))

    async def edit(self, bet: BetRow, changes: BetSlip) -> BetRow:
        return await self._use(lambda store: store.edit(bet.bet, changes))

    async def delete(self, bet: BetRow) -> BetRow:
        return await self._use(lambda store: store.delete(bet.bet))

    async def settle(self, bet: BetRow, result: str | None, paid: float | None) -> BetRow:
        return await self._use(lambda store: store.settle(bet.bet, result, paid))

    async def trail(self, bet: BetRow) -> list[BetChange]:
        return await self._use(lambda store: store.trail(bet.bet))

    async def take_file(self, path: Path) -> Imported:
        def take(store: RealBets) -> Imported:
            added, doubts = store.take(given := read_bets(path))
            return Imported(len(added), len(given) - len(added), doubts)

        return await self._use(take)

    @property
    def _games(self) -> dict[str, RecordedGame]:
        return self._stored.value.games if self._stored.value else {}

    def _last_change(self) -> int | None:
        try:
            return (self._settings.data_path / FILE).stat().st_mtime_ns
        except OSError:
            return None

    def _read(self) -> _Stored:
        with RealBets(self._settings) as store:
            bets = store.all()
            return _Stored(bets, store.recorded.games({bet.game for bet in bets}))

    async def _use(self, act: Callable[[RealBets], T]) -> T:
        """On another thread, at the run's bankroll. A fault in the store must not end a run that shares the process."""
        staking = self.view.staking
        settings = replace(self._settings, bankroll=staking.bankroll, commission=staking.commission)

        def use() -> T:
            with RealBets(settings) as store:
                return act(store)

        try:
            return await asyncio.to_thread(use)
        except InplayError:
            raise
        except Exception as error:
            raise InplayError(f"your bets could not be read or changed: {error}") from error


class ScreenBets(BetDesk):
    """A replay's bets. They follow its seeking, and are never stored."""

    def __init__(self, view: View, replay: Replay) -> None:
        super().__init__(view)
        self._replay = replay
        self._trails: dict[str, list[BetChange]] = {}
        self._slips: dict[str, BetSlip] = {}

    async def doubts(self, slip: BetSlip, bet: BetRow | None = None) -> list[str]:
        """A replay knows the market only as it is now, so a bet that was placed earlier has its price unchecked."""
        slip = self._changed(bet, slip) if bet else slip
        held = position_on(self.view, game := self._game(slip), slip)
        terms = terms_at(self.view, game, held.venue, held.pick.market)
        usual = odds_range(game.market, held.pick) if slip.at_ns in (None, self.view.now_ns) else None
        return doubts_about(held, usual, terms, self.view.staking.bankroll)

    async def add(self, *slips: BetSlip) -> list[BetRow]:
        return [self._keep("added", self._row(f"r{len(self._trails) + 1}", slip)) for slip in slips]

    async def edit(self, bet: BetRow, changes: BetSlip) -> BetRow:
        return self._keep("edited", self._row(bet.bet, self._changed(bet, changes)), bet)

    async def delete(self, bet: BetRow) -> BetRow:
        return self._keep("deleted", replace(bet, result=DELETED), bet)

    async def settle(self, bet: BetRow, result: str | None, paid: float | None) -> BetRow:
        return self._keep("settled", settled_by_hand(bet, result or "open", paid), bet)

    async def trail(self, bet: BetRow) -> list[BetChange]:
        return self._trails.get(bet.bet) or [BetChange(bet.ts_ns, "added", bet)]

    async def take_file(self, path: Path) -> Imported:
        raise InputError("a replay stores no bets; use `inplay bet import`")

    def _changed(self, bet: BetRow, changes: BetSlip) -> BetSlip:
        if changes.game not in (None, bet.game):
            raise InputError("in a replay, delete the bet and record it on the other game")
        return (self._slips.get(bet.bet) or BetSlip.of_row(bet)).changed(changes)

    def _game(self, slip: BetSlip) -> GameSnapshot:
        if game := self.view.state.games.get(slip.game or ""):
            return game
        raise InputError("in a replay, give the id of a game on the board")

    def _row(self, bet: str, slip: BetSlip) -> BetRow:
        game, ts_ns = self._game(slip), slip.at_ns or self.view.now_ns
        held = replace(position_on(self.view, game, slip), ground=USER, bet=bet)
        self._slips[bet] = replace(slip, at_ns=ts_ns)
        row = replace(held.row(game=game.id, ts_ns=ts_ns, bankroll=self.view.staking.bankroll), note=slip.note)
        return with_entry(row, held, game.market) if ts_ns == self.view.now_ns else row

    def _keep(self, action: Action, row: BetRow, old: BetRow | None = None) -> BetRow:
        trail = self._trails.setdefault(row.bet, [])
        row = replace(row, revision=max(old.revision + 1, len(trail))) if old else row
        trail.append(BetChange(self.view.now_ns, action, row))
        self._replay.submit(BetStored(self.view.now_ns, row))
        return row
