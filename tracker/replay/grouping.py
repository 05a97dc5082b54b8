"""Works out which files speak of the same games, and so must play together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from feeds.betfair.files import BetfairFile
from feeds.files.ticks import TickFile
from feeds.files.ticks.sightings import is_one_game
from models.identity import free_name
from models.times import DAY_NS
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
            name = free_name(sources.tick_games[0].id, taken)
            taken.add(name)
            sources.tick_games = [game.named(name) for game in sources.tick_games]
    return Part(games)


def _links(pieces: Sequence["BetfairFile | TickGame"]) -> Iterable[tuple[int, int]]:
    """The pairs of pieces that are of one game. Betfair never uses an id twice, but a tick file may."""
    betfair: dict[str, int] = {}  # by id: the first file that has it
    for place, piece in enumerate(pieces):
        if isinstance(piece, BetfairFile):
            yield from ((betfair.setdefault(name, place), place) for name in piece.ids)
    games = [(place, piece) for place, piece in enumerate(pieces) if not isinstance(piece, BetfairFile)]
    recent: dict[str, list[tuple[int, TickGame]]] = defaultdict(list)  # by id
    for place, game in sorted(games, key=lambda pair: pair[1].start_ns):
        if game.id in betfair:
            yield betfair[game.id], place
            continue
        others = recent[game.id] = [(at, old) for at, old in recent[game.id] if game.start_ns <= old.end_ns + DAY_NS]
        same = [(at, old) for at, old in others if is_one_game(game.account, old.account)]
        if len(same) < len(others):  # the id has been used again, which a file of prices alone may not show
            same = [(at, old) for at, old in same if old.end_ns >= game.start_ns]
        if same:
            yield same[-1][0], place
        others.append((place, game))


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
