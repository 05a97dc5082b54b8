"""Polls API-Football while a match is on, at a pace that makes the day's quota last."""

from collections import defaultdict
from typing import Final

import msgspec

from feeds.apifootball.decoder import LEAGUE_IDS, ApiFootballDecoder, Match
from feeds.apifootball.wire import Envelope
from feeds.common.budget import Budget, count_of, playing_s
from feeds.live.http import Http
from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry
from feeds.live.reading import iso_time
from models.events import SECOND_NS
from models.times import DAY_NS, HOUR_NS, MINUTE_NS

URL: Final = "https://v3.football.api-sports.io"
DAILY_SHARE: Final = 0.9  # of the requests that are left today
FREE_REQUESTS: Final = 100
FASTEST_S: Final = 15.0  # how often the service itself refreshes
SLOWEST_USEFUL_S: Final = 45.0
LIST_EVERY_NS: Final = 6 * HOUR_NS
RESULT_EVERY_NS: Final = 5 * MINUTE_NS

_ROUND_COST: Final = 2  # fixtures, then odds


def start(link: Link, decoder: ApiFootballDecoder) -> None:
    link.spawn("polls", _ApiFootball(link, decoder).poll)


class _ApiFootball:
    def __init__(self, link: Link, decoder: ApiFootballDecoder) -> None:
        self._link, self._decoder, self._clock = link, decoder, link.clock
        self._headers, self._url = {"x-apisports-key": link.secret("KEY")}, link.address("URL", URL)
        self._keys = [league.key for league in link.leagues(LEAGUE_IDS)]
        self._leagues = ",".join(self._keys)
        self._budget = Budget(link, share=DAILY_SHARE, free_quota=FREE_REQUESTS)
        self._asked_ns: dict[str, int] = defaultdict(int)  # by day, by fixture, and for the live polls
        self._not_before_ns = 0
        self._http = Http(link, key=link.variable("KEY"))

    async def poll(self) -> None:
        day = self._clock.now_ns() // DAY_NS
        while True:
            now_ns = self._clock.now_ns()
            if now_ns // DAY_NS != day:  # the quota is renewed at midnight, UTC
                day, self._link.quota_left = now_ns // DAY_NS, None
                self._asked_ns.clear()
            await self._list_days(now_ns)
            matches = list(self._decoder.roster.games.values())
            for league in self._keys:
                self._link.matched(league, any(match.listing.league == league for match in matches))
            pace_s = self._budget.pace_s(_ROUND_COST, playing_s(matches, now_ns), FASTEST_S, SLOWEST_USEFUL_S)
            started = [match for match in matches if not match.ended_ns and match.start_ns <= now_ns]
            if started and self._budget.affords(_ROUND_COST) and self._is_due("live", pace_s * SECOND_NS):
                await self._poll_live(started, now_ns)
            for match in matches:
                if (
                    match.needs_confirming(now_ns)
                    and self._budget.can_spare(1)
                    and self._is_due(match.key, RESULT_EVERY_NS)
                ):
                    await self._fetch_match(match, now_ns)
            unprimed = [match.key for match in matches if match.needs_closing and match.is_on(now_ns)]
            if unprimed and self._budget.can_spare(1):
                await self._fetch(f"closing {unprimed[0]}", "odds", {"fixture": unprimed[0]}, optional=True)
            self._link.healthy()
            await self._clock.sleep(1.0)

    def _is_due(self, what: str, every_ns: float) -> bool:
        return self._clock.now_ns() - self._asked_ns[what] >= every_ns

    async def _list_days(self, now_ns: int) -> None:
        """One request lists a day's fixtures in every league, and needs no season."""
        days = {iso_time(now_ns + hours * HOUR_NS)[:10]: f"fixtures {self._leagues}" for hours in (-3, 0, 12)}
        for league, start_ns in self._link.unsettled():
            if league in self._keys and now_ns - start_ns > 2 * HOUR_NS:
                day = iso_time(start_ns)[:10]
                days[day] = f"{days.get(day, f'fixtures {self._leagues}')} {start_ns}"
        for day, channel in days.items():
            if self._is_due(day, LIST_EVERY_NS) and self._budget.affords(1):
                await self._fetch(channel, "fixtures", {"date": day}, optional=day != iso_time(now_ns)[:10])
                self._asked_ns[day] = now_ns

    async def _poll_live(self, started: list[Match], now_ns: int) -> None:
        ids = sorted({str(LEAGUE_IDS[match.listing.league]) for match in started})
        self._asked_ns["live"] = now_ns  # even if it fails, so that an outage can't eat the quota
        await self._fetch(f"fixtures {self._leagues}", "fixtures", {"live": "-".join(ids) if ids[1:] else "all"})
        if any(match.fixture.ts_ns >= now_ns and not match.ended_ns for match in started):
            await self._fetch("odds", "odds/live", {} if ids[1:] else {"league": ids[0]})
        for match in started:  # one that has ended, or was put off, is not in the live list
            wait_ns = RESULT_EVERY_NS if match.state.status != "pre" else max(now_ns - match.start_ns, HOUR_NS) / 2
            missing = match.fixture.ts_ns < now_ns and now_ns - match.start_ns > RESULT_EVERY_NS
            if missing and self._is_due(match.key, wait_ns):
                await self._fetch_match(match, now_ns)

    async def _fetch_match(self, match: Match, now_ns: int) -> None:
        await self._fetch(f"fixtures {self._leagues}", "fixtures", {"id": match.key})
        self._asked_ns[match.key] = now_ns

    async def _fetch(self, channel: str, path: str, params: dict[str, str], *, optional: bool = False) -> None:
        """An `optional` request is one that the user's plan need not cover."""
        if not self._budget.affords(1):
            return
        await self._clock.sleep_until(self._not_before_ns)
        reply = await self._http.get(f"{self._url}/{path}", params, headers=self._headers)
        self._budget.spend(1, reply.headers.get("x-ratelimit-requests-remaining"))
        if count_of(reply.headers.get("x-ratelimit-remaining")) == 0:  # going over the limit can get a key blocked
            self._not_before_ns = self._clock.now_ns() + MINUTE_NS
        body = b"{}" if reply.status == 204 else reply.body
        try:
            errors = msgspec.json.decode(body, type=Envelope).failures
        except (msgspec.DecodeError, UnicodeDecodeError):
            self._link.emit(channel, body)
            raise Retry(f"a reply of {path} was unreadable", FASTEST_S) from None
        if errors and not (optional and "plan" in errors):
            raise self._failure(errors)
        self._link.emit(channel, body)

    def _failure(self, errors: dict[str, str]) -> Retry | Refused:
        said, variable = "; ".join(errors.values()), self._link.variable("KEY")
        if "requests" in errors:
            self._link.quota_left = 0
            return Retry("today's quota is spent; it is renewed at 00:00 UTC")
        if "rateLimit" in errors:
            return Retry("too many requests in a minute", 60.0)
        if errors.keys() & {"token", "access"}:
            return Refused(f"the key was refused; set {variable} in the environment. The service said: {said}")
        if "plan" in errors:
            return Refused(f"the plan of the key in {variable} does not cover this. The service said: {said}")
        return Retry(f"the service said: {said}", 300.0)
