"""Works out which files speak of the same games, and so must play together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from typing import TYPE_CHECKING

from feeds.betfair.files import BetfairFile
from feeds.files.ticks import TickFile
from models.times import DAY_NS, HOUR_NS
from tracker.live.matching import shares_a_team
from tracker.replay.recording import Part
from tracker.replay.sources import GameSources

if TYPE_CHECKING:
    from feeds.files.ticks.games import TickGame


def group_files(files: Sequence[BetfairFile | TickFile]) -> list[Part]:
    """A part for each set of files that share a game or a market, directly or through others."""
    # A piece is a Betfair file, or one game of a tick file.
    pieces: list[tuple[int, BetfairFile | TickGame]] = []
    for number, file in enumerate(files):
        pieces += [(number, game) for game in file.games] if isinstance(file, TickFile) else [(number, file)]
    links = list(_links([piece for _, piece in pieces]))
    game_of = _leaders(len(pieces), links)
    part_of = _leaders(len(files), ((pieces[a][0], pieces[b][0]) for a, b in links))
    games: dict[int, dict[int, GameSources]] = defaultdict(lambda: defaultdict(GameSources))
    for place, (number, piece) in enumerate(pieces):
        sources = games[part_of[number]][game_of[place]]
        if isinstance(piece, BetfairFile):
            sources.betfair.append(piece)
        else:
            sources.tick_games.append(piece)
    parts = {leader: _part(list(found.values())) for leader, found in games.items()}
    for number, file in enumerate(files):
        if isinstance(file, TickFile):
            parts[part_of[number]].damage += file.damage
    return list(parts.values())


def _part(games: list[GameSources]) -> Part:
    """The games of tick files share one cap. Any two that have one id but are not one game are named apart."""
    pool = min((f"file {game.id}" for sources in games for game in sources.tick_games), default="")
    taken: set[str] = set().union(*(sources.ids for sources in games if sources.betfair))
    for sources in sorted(games, key=lambda sources: sources.start_ns):
        sources.pool = pool
        if not sources.betfair:
            name = first = sources.tick_games[0].id
            number = 1
            while name in taken:
                number += 1
                name = f"{first}#{number}"
            taken.add(name)
            sources.tick_games = [game.named(name) for game in sources.tick_games]
    return Part(games)


def _links(pieces: Sequence["BetfairFile | TickGame"]) -> Iterable[tuple[int, int]]:
    """The pairs of pieces that are of one game. Betfair never uses an id twice, but a tick file may."""
    uses: list[tuple[float, float, int, str]] = []  # from, until, the piece, and its id
    for place, piece in enumerate(pieces):
        if isinstance(piece, BetfairFile):
            uses += [(-inf, inf, place, name) for name in piece.ids]
        else:
            uses.append((piece.start_ns, piece.end_ns, place, piece.id))
    open_uses: dict[str, dict[int, float]] = defaultdict(dict)  # by id: each game's first piece, and until when
    for first_ns, last_ns, place, name in sorted(uses):
        recent = open_uses[name] = {old: until for old, until in open_uses[name].items() if first_ns <= until + DAY_NS}
        same = next((old for old, until in recent.items() if _is_one_game(pieces[old], pieces[place], until)), place)
        recent[same] = max(recent.get(same, last_ns), last_ns)
        if same != place:
            yield same, place


def _is_one_game(old: "BetfairFile | TickGame", new: "BetfairFile | TickGame", until_ns: float) -> bool:
    """Quite other names are another source's spelling, unless they come at another time or from the same venue."""
    if isinstance(old, BetfairFile) or isinstance(new, BetfairFile):
        return True
    if not (old.listing.home and new.listing.home) or shares_a_team(old.listing, new.listing):
        return True
    venues = {book.venue for book in old.books} & {book.venue for book in new.books}
    return not venues and new.start_ns <= until_ns + HOUR_NS


def _leaders(count: int, links: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` things, one that stands for all those that it is linked to."""
    leaders = list(range(count))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    for one, other in links:
        leaders[leader(other)] = leader(one)
    return [leader(number) for number in range(count)]
