"""Every live feed. A feed's modules are imported only when it is used."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Final, NamedTuple

from feeds.live.link import Transport
from feeds.live.protocols import Decoder
from models.errors import InputError


class Feed(NamedTuple):
    name: str
    decoder: str  # module:class
    transport: str  # module:callable
    needs: tuple[str, ...] = ()  # the environment variables without which it can't start
    notice: str = ""  # what the service's terms restrict, said when the feed starts

    def new_decoder(self) -> Decoder:
        decoder: Decoder = resolve_name(self.decoder)()
        return decoder

    def load_transport(self) -> Transport:
        transport: Transport = resolve_name(self.transport)
        return transport


FEEDS: Final = {
    feed.name: feed
    for feed in (
        Feed("polymarket", "feeds.polymarket.decoder:PolymarketDecoder", "feeds.polymarket.transport:start"),
        Feed(
            "espn",
            "feeds.espn.decoder:EspnDecoder",
            "feeds.espn.transport:start",
            notice="ESPN's terms allow only personal, non-commercial use, and restrict automated access",
        ),
        Feed(
            "betfair",
            "feeds.betfair.live:LiveBetfairDecoder",
            "feeds.betfair.transport:start",
            needs=("INPLAY_BETFAIR_KEY", "INPLAY_BETFAIR_USERNAME", "INPLAY_BETFAIR_PASSWORD"),
            notice="Betfair's keys are for personal betting, and a live key is not for reading alone",
        ),
        Feed(
            "kalshi",
            "feeds.kalshi.decoder:KalshiDecoder",
            "feeds.kalshi.transport:start",
            notice="Kalshi's terms allow its data to be used and stored only for a member's own trading",
        ),
        Feed(
            "oddsapi",
            "feeds.oddsapi.decoder:OddsApiDecoder",
            "feeds.oddsapi.transport:start",
            needs=("INPLAY_ODDSAPI_KEY",),
        ),
        Feed(
            "apifootball",
            "feeds.apifootball.decoder:ApiFootballDecoder",
            "feeds.apifootball.transport:start",
            needs=("INPLAY_APIFOOTBALL_KEY",),
        ),
    )
}


def choose_feeds(names: Iterable[str]) -> tuple[Feed, ...]:
    keys = dict.fromkeys(name.strip().lower() for name in names)
    for key in keys or [""]:
        if key not in FEEDS:
            raise InputError(f"unknown feed {key!r}; choose from {', '.join(FEEDS)}")
    return tuple(FEEDS[key] for key in keys)
