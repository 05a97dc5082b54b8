"""Works out the bets that slips describe, from the history's games and prices."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from models.books import MarketView
from models.errors import InputError
from models.events import Terms
from models.markets import Market
from models.names import Teams
from models.rows import USER, BetRow
from models.rules import OVER
from models.times import DAY_NS, HOUR_NS
from tracker.bets.placing import doubts_about, label_of, odds_range, pick_for, position_of, venue_of
from tracker.bets.recorded import Moment, Recorded, RecordedGame
from tracker.bets.slip import BetSlip
from tracker.lookup import GameFinder, NoSuchGame, only_game
from tracker.settings import Settings


class Request(NamedTuple):
    """A slip, and what else is known of its bet."""

    slip: BetSlip
    place: str = ""  # the file and line that it came from
    may_be_unlisted: bool = False  # the history need not have its game
    replaces: BetRow | None = None


class Preview(NamedTuple):
    """A bet as it would be stored, and what about it deserves a second look."""

    row: BetRow
    slip: BetSlip  # with its game's id
    teams: Teams
    doubts: list[str]


def now_ns() -> int:
    """To the microsecond, as the history keeps times."""
    return time.time_ns() // 1000 * 1000


class Previewer:
    """Reads slips against one history."""

    def __init__(self, recorded: Recorded, settings: Settings) -> None:
        self._recorded, self._settings = recorded, settings

    def previews(self, requests: Sequence[Request]) -> list[Preview]:
        finder, named = self._recorded.finder({request.slip.game or "" for request in requests}), []
        for request in requests:
            with _naming(request.place):
                named.append(request._replace(slip=replace(request.slip, game=_game_for(request, finder))))
        games = self._recorded.games({request.slip.game or "" for request in named})
        moments = [_moments(request) for request in named]
        markets = self._recorded.markets(games, (moment for pair in moments for moment in pair))
        previews = []
        for request, (latest, then) in zip(named, moments, strict=True):
            with _naming(request.place):
                game = games.get(latest.game) or RecordedGame.unlisted(latest.game)
                previews.append(self._preview(request, game, markets.get(latest), markets.get(then)))
        return previews

    def _preview(
        self, request: Request, game: RecordedGame, latest: MarketView | None, then: MarketView | None
    ) -> Preview:
        slip, old = request.slip, request.replaces
        ts_ns = (slip.at_ns or (old.ts_ns if old else now_ns())) // 1000 * 1000
        bankroll = old.bankroll if old else self._settings.bankroll
        pick = pick_for(slip, game, latest)
        terms = self._terms(slip, game, latest, pick.market, ts_ns)
        held = replace(position_of(slip, pick, terms), ground=USER)
        time_known = latest is not None and (slip.at_ns is not None or not game.over)
        row = held.row(game=game.row.game, ts_ns=ts_ns, bankroll=bankroll)
        row = replace(row, note=slip.note, in_play=game.in_play_at(ts_ns) if time_known else None)

        usual = odds_range(then, pick) if then and time_known else None
        if usual is None and not request.place:  # a query for each row of a file would take too long
            usual = self._recorded.odds_range(game.row.game, pick.market, pick.selection)
        doubts = doubts_about(held, usual, terms, bankroll)
        if ts_ns > now_ns() + HOUR_NS // 4:
            doubts.append("the time placed is in the future; a time with no zone is UTC")
        return Preview(row, slip, game.teams, doubts)

    def _terms(self, slip: BetSlip, game: RecordedGame, latest: MarketView | None, market: Market, ts_ns: int) -> Terms:
        """A venue that takes lays is an exchange, to which the user's commission applies."""
        venue = venue_of(slip)
        terms, books = game.terms(venue, market, ts_ns), latest.books.values() if latest else ()
        takes_lays = bool(slip.lay) or any(book.venue == venue and book.terms.exchange for book in books)
        return self._settings.terms(replace(terms, exchange=terms.exchange or takes_lays))


def _game_for(request: Request, finder: GameFinder) -> str:
    """Of a team's games, the one in the week after the time placed, or with no time the one that is not over."""
    wanted, at_ns = request.slip.game, request.slip.at_ns
    if not wanted:
        raise InputError("give the game of the bet")
    try:
        found = finder.meant(wanted)
    except NoSuchGame:
        if request.may_be_unlisted:
            return wanted
        raise
    if found[0].game == wanted:
        return wanted
    if at_ns is None:
        likely = [game for game in found if game.status not in OVER]
    else:
        likely = [game for game in found if -DAY_NS / 2 < (game.start_ns or game.ts_ns) - at_ns < 7 * DAY_NS]
    return wanted if request.may_be_unlisted and at_ns and not likely else only_game(likely or found, wanted).game


def _moments(request: Request) -> tuple[Moment, Moment]:
    """The latest of the slip's market, and when it was placed."""
    slip, old = request.slip, request.replaces
    latest = Moment(slip.game or "", label_of(slip))
    return latest, latest._replace(at_ns=slip.at_ns or (old.ts_ns if old else latest.at_ns))


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not place:
            raise
        hint = ". A bet with a result needs no stored game" if isinstance(error, NoSuchGame) else ""
        raise InputError(f"{place}: {error}{hint}") from None
