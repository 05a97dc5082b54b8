"""A first pass over a tick file, for what no single row can tell."""

from collections import defaultdict

from msgspec import Struct, field

from feeds.files.cells import Ambiguous, is_missing
from feeds.files.tables import Table, column_key
from feeds.files.ticks.columns import is_score, picker, read_name, read_selection, read_venue
from models.errors import InputError


class Survey(Struct):
    start_ns: int = 0
    ordered: bool = True
    newest_first: bool = False
    starts_ns: dict[str, int] = field(default_factory=dict)  # the time of each game's first row
    ends_ns: dict[str, int] = field(default_factory=dict)  # and of its last
    exchanges: set[str] = field(default_factory=set)  # the venues that have a lay price
    draws: set[tuple[str, str]] = field(default_factory=set)  # the games and venues that price a draw
    scores: dict[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)  # each score market's selections
    lost_plus: set[str] = field(default_factory=set)  # the venues with -175 but no +155, as a spreadsheet saves them


def survey(table: Table) -> Survey:
    """Raises `InputError` if the table has rows and none has a time and a game."""
    found = Survey()
    pick = picker(table, ("ts", "game", "venue", "market", "selection", "odds", "lay"))
    starts_ns: dict[str, int] = {}
    ends_ns: dict[str, int] = {}
    picks: dict[tuple[str, str], dict[tuple[str, str], None]] = defaultdict(dict)
    shared: dict[tuple[str, str], tuple[str, str]] = {}
    signs, lay_venues = set(), set()
    ts_ns = previous_ns = rises = falls = 0
    previous = last_game = last_venue = complaint = None
    seen: dict[tuple[str, str], None] = {}
    for line, cells in table.cells(lambda *_: None):
        cells.append("")
        ts, game, venue, market, selection, odds, lay = pick(cells)
        if ts != previous or game != last_game or venue != last_venue:
            if ts != previous:
                previous = ts
                try:
                    ts_ns = table.parse.time_ns(ts) or 0
                except Ambiguous as error:
                    raise Ambiguous(f"{table.name}, line {line}: {error}") from None
                except InputError as error:
                    ts_ns, complaint = 0, complaint or f"line {line}: {error}"
            last_game, last_venue, seen = game, venue, picks[game, venue]
            if ts_ns and game.strip():
                rises, falls = rises + (ts_ns > previous_ns > 0), falls + (ts_ns < previous_ns)
                previous_ns = ts_ns
                starts_ns[game] = min(starts_ns.get(game, ts_ns), ts_ns)
                ends_ns[game] = max(ends_ns.get(game, 0), ts_ns)
            else:
                complaint = complaint or f"line {line}: no time or no game"
        if (pair := (market, selection)) not in seen:
            seen[shared.setdefault(pair, pair)] = None
        if len(odds) > 3 and odds[0] in "+-−":
            signs.add((venue, odds[0] == "+"))
        if lay and venue not in lay_venues and not is_missing(lay):
            lay_venues.add(venue)
    if complaint and not ends_ns:
        raise InputError(f"{table.name}, {complaint}; no row can be used")
    for game, end_ns in ends_ns.items():
        name = read_name(game)
        found.starts_ns[name] = min(found.starts_ns.get(name, end_ns), starts_ns[game])
        found.ends_ns[name] = max(found.ends_ns.get(name, 0), end_ns)
    found.start_ns = min(starts_ns.values(), default=0)
    found.ordered, found.newest_first = not falls, falls > rises
    found.exchanges = set(map(read_venue, lay_venues))
    found.lost_plus = {read_venue(venue) for venue, _ in signs} - {read_venue(venue) for venue, plus in signs if plus}
    _note_selections(found, picks)
    return found


def _note_selections(found: Survey, picks: dict[tuple[str, str], dict[tuple[str, str], None]]) -> None:
    for (game, venue), pairs in picks.items():
        key = (read_name(game), read_venue(venue))
        read = {(column_key(market), read_selection(selection)) for market, selection in pairs}
        if ("moneyline", "draw") in read:
            found.draws.add(key)
        if scores := {selection for market, selection in read if market == "score" and is_score(selection)}:
            found.scores[key] = tuple(sorted(scores.union(found.scores.get(key, ()))))
