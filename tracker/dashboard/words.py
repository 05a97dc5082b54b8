"""Games, bets, times and amounts as a bettor would say them."""

from collections.abc import Iterable
from datetime import datetime
from math import ceil, floor
from typing import Final

from models.events import SECOND_NS
from models.markets import Market
from models.names import Teams, game_title, market_in, selection_parts
from models.prices.odds import format_odds
from models.rows import BetRow, SignalRow
from tracker.dashboard.drawing.text import shortened, text_width

NOTHING: Final = "–"
_LONGEST_FAIR_ODDS: Final = 1000


def short_name(name: str, width: int) -> str:
    """A short last word is kept, since it is what tells United from City."""
    first, _, last = name.rpartition(" ")
    room = width - text_width(last) - 1
    keep_last = first and text_width(last) <= 6 and room >= 3 and text_width(name) > width
    return f"{shortened(first, room)} {last}" if keep_last else shortened(name, width)


def title(game: str, names: Teams, width: int = 1000) -> str:
    """Where it is too long, both names give way."""
    if names.named:
        home = short_name(names.home, max((width - 3) // 2, width - 3 - text_width(names.away)))
        names = Teams(home, short_name(names.away, width - 3 - text_width(home)))
    return game_title(game, names)


def selection_name(market: Market, selection: str, names: Teams, width: int = 1000) -> str:
    """Where it is too long, the name is cut and the handicap kept, or it would read as another bet."""
    name, rest = selection_parts(market, selection, names)
    if text_width(name + rest) > width:
        rest = rest.replace("(draw no bet)", "DNB")
    if market.kind == "other":
        return shortened(name, max(width - text_width(rest), 6)) + rest
    return short_name(name, max(width - text_width(rest), 3)) + rest


def outcome_name(outcome: str, width: int) -> str:
    """Where it is too long, the team is cut and its winning margin kept."""
    team, by, margin = outcome.rpartition(" by ")
    return short_name(team, width - len(by + margin)) + by + margin if by else short_name(outcome, width)


def bet_name(row: SignalRow | BetRow, names: Teams, width: int = 1000) -> str:
    return f"{row.side.capitalize()} {selection_name(market_in(row), row.selection, names, width - len(row.side) - 1)}"


def limit(row: SignalRow, odds_format: str) -> str:
    """The worst price still worth taking, rounded to the safe side."""
    if row.worst_odds is None:
        return ""
    hundredths = round(row.worst_odds * 100, 6)
    safe = max(floor(hundredths), 101) if row.side == "lay" else ceil(hundredths)
    at_most = (row.side == "lay") != (odds_format == "probability")
    return f"{'≤' if at_most else '≥'}{format_odds(safe / 100, odds_format)}"


def fair_odds(probability: float | None, odds_format: str) -> str:
    if probability is None:
        return NOTHING
    if not 1e-12 < probability < 1 - 1e-12:
        return "lost" if probability < 0.5 else "won"
    if not 1 / _LONGEST_FAIR_ODDS < probability < 1 - 1 / _LONGEST_FAIR_ODDS:
        return "<0.1%" if probability < 0.5 else ">99.9%"
    return format_odds(1 / probability, odds_format)


def percent(probability: float | None) -> str:
    return NOTHING if probability is None else f"{probability:.1%}" if probability < 0.9995 else "100%"


def signed(number: float) -> str:
    return f"{number:+g}" if number else "0"


def money(amount: float, sign: str = "") -> str:
    return f"{amount:{sign},.{2 if abs(amount) < 10_000 else 0}f}"


def after(name: str, names: Iterable[str]) -> str:
    """The next of the names, going round."""
    order = list(names)
    return order[(order.index(name) + 1) % len(order)]


def duration(seconds: float) -> str:
    whole = int(max(seconds, 0))
    if whole < 100:
        return f"{whole}s"
    if whole < 600:
        return f"{whole // 60}m{whole % 60:02}"
    if whole < 6000:
        return f"{whole // 60}m"
    return f"{whole // 3600}h{whole % 3600 // 60:02}" if whole < 172_800 else f"{whole // 86_400}d"


def local_time(ts_ns: float, pattern: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(ts_ns / SECOND_NS).astimezone().strftime(pattern)
