"""Polls ESPN's scoreboards: often while a game is on, and seldom otherwise."""

import random
from datetime import datetime
from functools import partial
from typing import Final
from zoneinfo import ZoneInfo

from feeds.common.games import LONGEST_GAME_NS
from feeds.espn.decoder import EspnDecoder, Game
from feeds.live.http import Http
from feeds.live.leagues import League, codes_of
from feeds.live.link import Link
from feeds.live.protocols import Retry
from models.events import SECOND_NS
from models.times import HOUR_NS, MINUTE_NS

URL: Final = "https://site.api.espn.com/apis/site/v2/sports"
PATHS: Final = codes_of("espn")
GROUPS: Final = {  # without these, only ranked teams are listed
    "ncaaf": {"groups": "80"},
    "ncaab": {"groups": "50"},
    "ncaaw": {"groups": "50"},
}
POLL_S: Final = 6.0
LIST_EVERY_NS: Final = 5 * MINUTE_NS
SPACING_S: Final = 0.25  # between leagues at the start, since bursts draw a 403

_EASTERN: Final = ZoneInfo("America/New_York")


def eastern_day(ts_ns: int) -> str:
    """ESPN files every game, European ones too, under the US Eastern date of its start."""
    return datetime.fromtimestamp(ts_ns // SECOND_NS, _EASTERN).strftime("%Y%m%d")


def start(link: Link, decoder: EspnDecoder) -> None:
    url, paths, http = link.address("URL", URL), link.leagues(PATHS), Http(link)

    async def poll(league: League, delay_s: float) -> None:
        await link.clock.sleep(delay_s)
        listed_ns = 0
        while True:
            now_ns = link.clock.now_ns()
            days = {game.day for game in decoder.roster.of(league.key) if _is_on(game, now_ns)}
            if now_ns - listed_ns > LIST_EVERY_NS:
                listed_ns = now_ns
                days |= {eastern_day(now_ns + hours * HOUR_NS) for hours in (-8, 0, 12)}
                days |= {eastern_day(start_ns) for key, start_ns in link.unsettled() if key == league.key}
            for day in sorted(days):
                params = {"dates": day, "limit": "500", **GROUPS.get(league.key, {})}
                reply = await http.get(f"{url}/{paths[league]}/scoreboard", params)
                link.emit(f"scoreboard {league.key} {day}", reply.body)
                if not decoder.board_read:
                    raise Retry("a scoreboard was unreadable")
            link.matched(league.key, bool(decoder.roster.of(league.key)))
            if "closing lines" not in link.parts and _late(decoder):
                link.spawn("closing lines", fetch_lines)
            await link.clock.sleep(POLL_S * random.uniform(0.85, 1.15))

    async def fetch_lines() -> None:
        """A scoreboard drops its odds at the start. A game's summary keeps them."""
        while late := _late(decoder):
            listing = late[0].listing
            reply = await http.get(f"{url}/{PATHS[listing.league]}/summary", {"event": listing.game}, accept=(400, 404))
            link.emit(f"summary {listing.game}", reply.body if reply.status < 300 else b"{}")
            await link.clock.sleep(SPACING_S)

    for place, league in enumerate(paths):
        link.spawn(league.key, partial(poll, league, place * SPACING_S))


def _is_on(game: Game, now_ns: int) -> bool:
    since_ns = now_ns - game.start_ns
    due = game.state.status == "pre" and since_ns > -2 * MINUTE_NS
    return game.playing or ((game.begun or due) and since_ns < LONGEST_GAME_NS)


def _late(decoder: EspnDecoder) -> list[Game]:
    return [game for game in decoder.games.values() if game.begun and game.needs_closing]
