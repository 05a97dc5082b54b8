"""Finds which of the feeds' listings are one game, with the joiner that live runs use."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from feeds.past.games import PastGame
from models.events import Doubt, Event, GameListed, Pulse
from models.teams import Aliases
from tracker.download.folder import StoredGame
from tracker.live.joiner import Joiner
from tracker.live.matching import KnownGame


@dataclass
class JoinedGame:
    """One game, under the id and sides that it is stored with."""

    listing: GameListed
    joiner: Joiner
    stored: StoredGame | None
    listed: dict[str, PastGame] = field(default_factory=dict)  # by feed
    doubt: str = ""  # why it may be a game that is listed under another id

    def adopt(self, feed: str, events: Iterable[Event]) -> list[Event]:
        """Put a feed's events in this game's terms, turning them round if it has the sides the other way."""
        return self.joiner.join(feed, events)


def join_games(
    listed: Mapping[str, Sequence[PastGame]], stored: Sequence[StoredGame], aliases: Aliases
) -> list[JoinedGame]:
    """A game that is already stored keeps its id and sides. Otherwise the first feed to list it sets them."""
    joiner = Joiner(aliases, [KnownGame(game.notes.listing) for game in stored])
    stored_as = {game.notes.listing.game: game for game in stored}
    games: dict[str, JoinedGame] = {}
    for feed, past_games in listed.items():
        for past in sorted(past_games, key=lambda past: past.start_ns):
            # A pulse says nothing, but comes back with the id that the joiner has given its game.
            for event in joiner.join(feed, [past.listing, Pulse(past.start_ns, feed, past.listing.game)]):
                if isinstance(event, GameListed):
                    games[event.game] = JoinedGame(event, joiner, stored_as.get(event.game))
                elif isinstance(event, Doubt):
                    games[event.game].doubt = event.reason.removeprefix("not joined: ")
                elif isinstance(event, Pulse) and event.game:
                    games[event.game].listed[feed] = past
    return sorted(games.values(), key=lambda game: game.listing.start_ns or 0)
