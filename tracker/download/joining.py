"""Finds which of the feeds' listings are one game, with the joiner that live runs use."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from msgspec.structs import replace

from feeds.past.games import PastGame
from models.events import Doubt, Event, GameListed, Pulse
from models.teams import Aliases
from models.times import MINUTE_NS
from tracker.download.folder import StoredGame
from tracker.live.joiner import Joiner
from tracker.live.matching import KnownGame

_SAME_TIME_NS: Final = 90 * MINUTE_NS  # no team plays twice within this
_LONGEST_CODE: Final = 4


@dataclass
class JoinedGame:
    """One game, under the id and sides that it is stored with."""

    listing: GameListed
    joiner: Joiner
    stored: StoredGame | None
    listed: dict[str, PastGame] = field(default_factory=dict)  # by feed
    doubt: str = ""  # why the joiner thinks that it may be a game with another id
    twin: str = ""  # a game with another venue's prices that it may be; storing both would count it twice

    def adopt(self, feed: str, events: Iterable[Event]) -> list[Event]:
        """Put a feed's events in this game's terms, turning them round if it has the sides the other way."""
        return self.joiner.join(feed, events)


def join_games(
    listed: Mapping[str, Sequence[PastGame]], venues: Container[str], stored: Sequence[StoredGame], aliases: Aliases
) -> list[JoinedGame]:
    """A game that is already stored keeps its id and sides. Otherwise the first feed to list it sets them."""
    joiner = Joiner(aliases, [KnownGame(game.notes.listing) for game in stored])
    stored_as = {game.notes.listing.game: game for game in stored}
    games: dict[str, JoinedGame] = {}
    for feed, past_games in listed.items():
        known = [game.listing for game in games.values()] + [game.notes.listing for game in stored]
        priced = [game.listing for game in games.values() if any(name in venues for name in game.listed)]
        priced += [game.notes.listing for game in stored if feed not in game.notes.venues]
        for past in sorted(past_games, key=lambda past: past.start_ns):
            # A pulse says nothing, but comes back with the id that the joiner has given its game.
            pulse = Pulse(past.start_ns, feed, past.listing.game)
            for event in joiner.join(feed, [_with_names_by_code(past.listing, known), pulse]):
                if isinstance(event, GameListed):
                    twin = "" if event.game in stored_as else _twin(past.listing, priced)
                    listing = event if event.game in stored_as else replace(past.listing, game=event.game)
                    games[event.game] = JoinedGame(listing, joiner, stored_as.get(event.game), twin=twin)
                elif isinstance(event, Doubt):
                    games[event.game].doubt = event.reason.removeprefix("not joined: ")
                elif isinstance(event, Pulse) and event.game:
                    games[event.game].listed[feed] = past
    return sorted(games.values(), key=lambda game: game.listing.start_ns or 0)


def _at_the_same_time(listing: GameListed, others: Iterable[GameListed]) -> list[GameListed]:
    return [other for other in others if abs((other.start_ns or 0) - (listing.start_ns or 0)) <= _SAME_TIME_NS]


def _codes(aliases: Iterable[str]) -> set[str]:
    return {alias.casefold() for alias in aliases if len(alias) <= _LONGEST_CODE}


def _with_names_by_code(listing: GameListed, known: Iterable[GameListed]) -> GameListed:
    """Kalshi names cities, and Polymarket's older games only nicknames. All that they share is both teams' codes."""
    home, away = _codes(listing.home_aliases), _codes(listing.away_aliases)
    for other in _at_the_same_time(listing, known):
        sides = (other.home, _codes(other.home_aliases)), (other.away, _codes(other.away_aliases))
        for (home_name, home_codes), (away_name, away_codes) in (sides, sides[::-1]):
            if home & home_codes and away & away_codes:
                home_aliases, away_aliases = (*listing.home_aliases, home_name), (*listing.away_aliases, away_name)
                return replace(listing, home_aliases=home_aliases, away_aliases=away_aliases)
    return listing


def _twin(listing: GameListed, priced: Iterable[GameListed]) -> str:
    """A game at the same time that has one of this one's names or codes."""

    def names(game: GameListed) -> set[str]:
        return {game.home.casefold(), game.away.casefold()} | _codes((*game.home_aliases, *game.away_aliases))

    return next((other.game for other in _at_the_same_time(listing, priced) if names(other) & names(listing)), "")
