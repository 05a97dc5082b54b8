"""Polls The Odds API. Lists of games are free; prices and scores cost credits, so they are paced to a budget."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from math import ceil
from typing import Final

import msgspec

from feeds.common.budget import Budget, count_of, playing_s
from feeds.common.games import CONFIRM_AFTER_NS
from feeds.live.http import Http, Reply, failure_of
from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry
from feeds.live.reading import iso_time
from feeds.oddsapi.decoder import FROZEN_IN_PLAY_S, SPORT_KEYS, OddsApiDecoder
from feeds.oddsapi.wire import Failure
from models.events import SECOND_NS
from models.times import DAY_NS, HOUR_NS, MINUTE_NS

URL: Final = "https://api.the-odds-api.com/v4"
MARKETS: Final = ("h2h", "spreads", "totals")
DAILY_SHARE: Final = 0.1  # of the credits that are left, so that no run can use them all
FREE_CREDITS: Final = 500
FASTEST_S: Final = 40.0  # how often the service itself reads the bookmakers in play
LIST_EVERY_NS: Final = 5 * MINUTE_NS
PRE_GAME_EVERY_NS: Final = HOUR_NS
RESULTS_EVERY_NS: Final = 10 * MINUTE_NS
SPACING_S: Final = 0.05

_REFUSALS: Final = (400, 401, 403, 404, 422, 429)
_HISTORY_FACTOR: Final = 10


def start(link: Link, decoder: OddsApiDecoder) -> None:
    link.spawn("polls", _OddsApi(link, decoder).poll)


def _names(link: Link, setting: str, default: str = "") -> list[str]:
    names = [name.strip() for name in link.setting(setting, default).lower().split(",") if name.strip()]
    if not all(re.fullmatch(r"\w+", name) for name in names) or (default and not names):
        raise Refused(f"{link.variable(setting)} is not a list of names joined by commas")
    return list(dict.fromkeys(names))


class _OddsApi:
    def __init__(self, link: Link, decoder: OddsApiDecoder) -> None:
        self._link, self._decoder, self._clock = link, decoder, link.clock
        self._key, self._url = link.secret("KEY"), link.address("URL", URL)
        self._leagues = [league.key for league in link.leagues(SPORT_KEYS)]
        self._budget = Budget(link, share=DAILY_SHARE, free_quota=FREE_CREDITS)
        markets, bookmakers = _names(link, "MARKETS", ",".join(MARKETS)), _names(link, "BOOKMAKERS")
        if not set(markets) <= set(MARKETS):
            raise Refused(f"{link.variable('MARKETS')} may hold only {', '.join(MARKETS)}")
        regions = _names(link, "REGIONS", "us")
        where = {"bookmakers": ",".join(bookmakers)} if bookmakers else {"regions": ",".join(regions)}
        self._wanted = {**where, "markets": ",".join(markets), "oddsFormat": "decimal"}
        self._cost = len(markets) * (ceil(len(bookmakers) / 10) or len(regions))
        self._exchange = "" if os.environ.get("INPLAY_BETFAIR_KEY") else " betfair"
        self._asked_ns: dict[tuple[str, str], int] = defaultdict(int)  # by league and what was asked
        self._has_history = True
        self._http = Http(link)

    async def poll(self) -> None:
        while True:
            for league in self._leagues:
                on = any(game.is_on(self._clock.now_ns()) for game in self._decoder.roster.of(league))
                if self._is_due(league, "events", MINUTE_NS if on else LIST_EVERY_NS):
                    await self._fetch(league, "events", f"events {league}", {}, cost=0)
                    self._link.matched(league, bool(self._decoder.roster.of(league)))
            now_ns, roster = self._clock.now_ns(), self._decoder.roster
            offered = {league: [game for game in roster.of(league) if game.offered] for league in self._leagues}
            busy_s = sum(playing_s(games, now_ns) for games in offered.values())
            pace_ns = self._budget.pace_s(self._cost + 1, busy_s, FASTEST_S, FROZEN_IN_PLAY_S) * SECOND_NS
            for league in sorted(offered, key=lambda key: min((game.start_ns for game in offered[key]), default=0)):
                await self._poll_results(league)
                if any(game.is_on(now_ns) for game in offered[league]):
                    await self._poll_in_play(league, pace_ns)
                elif offered[league] and self._budget.can_spare(self._cost):
                    await self._poll_odds(league, PRE_GAME_EVERY_NS * pace_ns / SECOND_NS / FASTEST_S)
            self._link.healthy()
            await self._clock.sleep(1.0)

    def _is_due(self, league: str, what: str, every_ns: float) -> bool:
        return self._clock.now_ns() - self._asked_ns[league, what] >= every_ns

    async def _poll_in_play(self, league: str, pace_ns: float) -> None:
        """Scores go first, so that prices from before a goal can be told apart."""
        games = self._decoder.roster.of(league)
        started = [game for game in games if game.start_ns < self._clock.now_ns() and not game.ended_ns]
        if started and self._is_due(league, "odds", pace_ns) and self._is_due(league, "scores", FASTEST_S * SECOND_NS):
            await self._fetch(league, "scores", f"scores {league}", {}, cost=1)
        await self._poll_odds(league, pace_ns)
        late = [game.start_ns for game in started if game.needs_closing]
        cost = _HISTORY_FACTOR * self._cost
        if late and self._has_history and self._budget.can_spare(5 * cost):
            params = {**self._wanted, "date": iso_time(late[0])}
            await self._fetch(league, "odds", f"closing {league} {late[0]}", params, cost=cost, past=True)

    async def _poll_odds(self, league: str, every_ns: float) -> None:
        if self._is_due(league, "odds", every_ns):
            await self._fetch(league, "odds", f"odds {league}{self._exchange}", self._wanted, cost=self._cost)

    async def _poll_results(self, league: str) -> None:
        """A finished game just vanishes, unless past days are asked for. Each further try waits longer."""
        now_ns = self._clock.now_ns()
        games = self._decoder.roster.of(league)
        gone = [game.start_ns for game in games if not (game.offered or game.ended_ns) and game.start_ns < now_ns]
        awaited = [at for key, at in self._link.unsettled() if key == league and 4 * HOUR_NS < now_ns - at < 3 * DAY_NS]
        overdue_ns = now_ns - max(gone + awaited, default=now_ns) - 3 * HOUR_NS
        lacking = (gone or awaited) and self._is_due(league, "results", max(RESULTS_EVERY_NS, overdue_ns / 2))
        unconfirmed = any(game.needs_confirming(now_ns) for game in games) and self._budget.can_spare(2)
        if lacking or (unconfirmed and self._is_due(league, "results", CONFIRM_AFTER_NS / 2)):
            channel = " ".join(["scores", league, *map(str, awaited)])
            if await self._fetch(league, "scores", channel, {"daysFrom": "3" if awaited else "1"}, cost=2):
                self._asked_ns[league, "results"] = now_ns

    async def _fetch(
        self, league: str, what: str, channel: str, params: dict[str, str], *, cost: int, past: bool = False
    ) -> bool:
        """Say whether the budget allowed the request."""
        if not self._budget.affords(cost):
            return False
        await self._clock.sleep(SPACING_S)
        url = f"{self._url}{'/historical' * past}/sports/{SPORT_KEYS[league]}/{what}"
        reply = await self._http.get(url, {**params, "apiKey": self._key}, accept=_REFUSALS)
        charged = count_of(reply.headers.get("x-requests-last"))
        charged = cost * (reply.status < 300) if charged is None else charged
        self._budget.spend(charged, reply.headers.get("x-requests-remaining"))
        if reply.status < 300:
            self._asked_ns[league, "closing" if past else what] = self._clock.now_ns()
            self._link.emit(channel, reply.body)
            if not self._decoder.readable:
                raise Retry(f"a reply of {what} was unreadable")
        elif past and reply.status != 429:
            self._has_history = False  # only paid plans have it
        elif reply.status == 404:  # the league is out of season, or has no such endpoint
            self._link.emit(channel, b"[]")
            self._asked_ns[league, what] = self._clock.now_ns() + HOUR_NS
        else:
            raise self._refusal(reply)
        return True

    def _refusal(self, reply: Reply) -> Retry | Refused:
        """A spent quota comes with the same status as a bad key, so the code in the body decides."""
        failure, link = Failure(), self._link
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            failure = msgspec.json.decode(reply.body, type=Failure)
        code = failure.error_code or f"HTTP {reply.status}"
        if code == "OUT_OF_USAGE_CREDITS":
            link.quota_left = 0
            return Refused("the quota of credits is spent; it is renewed on the 1st of the month")
        if reply.status == 429:
            return failure_of(reply, "The Odds API", "", self._clock.now_ns())
        if reply.status in (401, 403):
            return Refused(f"the key was refused ({code}); set {link.variable('KEY')} in the environment")
        settings = ", ".join(map(link.variable, ("REGIONS", "BOOKMAKERS", "MARKETS")))
        return Refused(f"the request was refused ({code}); check {settings}")
