"""Games, bets, times and amounts as a bettor would say them."""

from collections.abc import Iterable
from datetime import datetime
from math import ceil, floor
from typing import Final, TypeAlias

from models.events import SECOND_NS, GameState
from models.markets import Market, market_of
from models.prices.odds import format_odds
from models.rows import BetRow, SignalRow
from models.sports import Sport
from tracker.engine import Game

Teams: TypeAlias = tuple[str, str]

NOTHING: Final = "–"
_LONGEST_FAIR_ODDS: Final = 1000


def teams(game: Game) -> Teams:
    return game.listing.home, game.listing.away


def sides(names: Teams) -> Teams:
    return names[0] or "Home", names[1] or "Away"


def title(game: str, names: Teams) -> str:
    return " v ".join(filter(None, names)) or game


def selection_name(market: Market, selection: str, names: Teams) -> str:
    home, away = sides(names)
    text = market.describe(selection)
    if market.kind == "score":
        return text.replace("other_", "other ").capitalize()
    if market.kind == "btts":
        return text.replace("btts", "Both score:")
    if market.kind == "other":
        return text
    return text.replace(selection, {"home": home, "away": away}.get(selection, selection.capitalize()), 1)


def bet_name(row: SignalRow | BetRow, names: Teams) -> str:
    market = market_of(row.market, row.selection, row.line)
    return f"{row.side.capitalize()} {selection_name(market, row.selection, names)}"


def limit(row: SignalRow, odds_format: str) -> str:
    """The worst price still worth taking, rounded to the safe side."""
    if row.worst_odds is None:
        return ""
    hundredths = round(row.worst_odds * 100, 6)
    safe = max(floor(hundredths), 101) if row.side == "lay" else ceil(hundredths)
    at_most = (row.side == "lay") != (odds_format == "probability")
    return f"{'≤' if at_most else '≥'}{format_odds(safe / 100, odds_format)}"


def advice(row: SignalRow, names: Teams, bankroll: float, odds_format: str) -> str:
    """A staked signal in one line."""
    worst = f" (take {limit(row, odds_format)})" if row.worst_odds else ""
    return (
        f"{bet_name(row, names)} at {format_odds(row.odds, odds_format)}{worst} with {row.venue}: "
        f"edge {row.edge:+.1%}, {'liability' if row.side == 'lay' else 'stake'} {money(row.stake * bankroll)}"
        f"{'' if row.tested else ', paper only'}"
    )


def fair_odds(probability: float | None, odds_format: str) -> str:
    if probability is None:
        return NOTHING
    if not 1 / _LONGEST_FAIR_ODDS < probability < 1 - 1 / _LONGEST_FAIR_ODDS:
        return "<0.1%" if probability < 0.5 else ">99.9%"
    return format_odds(1 / probability, odds_format)


def percent(probability: float | None) -> str:
    return NOTHING if probability is None else f"{probability:.1%}" if probability < 0.9995 else "100%"


def money(amount: float, sign: str = "") -> str:
    return f"{amount:{sign},.{2 if abs(amount) < 10_000 else 0}f}"


def after(name: str, names: Iterable[str]) -> str:
    """The next of the names, going round."""
    order = list(names)
    return order[(order.index(name) + 1) % len(order)]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    whole = int(max(seconds, 0))
    if whole < 100:
        return f"{whole}s"
    if whole < 6000:
        return f"{whole // 60}m"
    return f"{whole // 3600}h{whole % 3600 // 60:02}" if whole < 172_800 else f"{whole // 86_400}d"


def local_time(ts_ns: float, pattern: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(ts_ns / SECOND_NS).astimezone().strftime(pattern)


def period_name(sport: Sport, period: int) -> str:
    if period > sport.periods:
        return "OT" if sport.overtime_s else "ET"
    return f"{'Q' if sport.periods == 4 else 'H'}{period}"


def clock(state: GameState, sport: Sport | None) -> str:
    """The game clock as its scoreboard shows it."""
    if state.status in ("pre", "final", "void"):
        return state.status.capitalize()
    elapsed = state.elapsed_s
    if sport is None or (elapsed is None and not state.period):
        return "Break" if state.status == "break" else "In play"
    period = state.period or min(max(ceil((elapsed or 0) / sport.period_s), 1), sport.periods + 1)
    name = period_name(sport, period)
    if state.status == "break":
        return "Half" if 2 * period == sport.periods else f"End {name}"
    if elapsed is None:
        return name
    extra = period - sport.periods
    end_s = period * sport.period_s if extra <= 0 else sport.regulation_s + extra * (sport.overtime_s or 900)
    if sport.counts_down:
        minutes, seconds = divmod(int(max(end_s - elapsed, 0)), 60)
        return f"{name} {minutes}:{seconds:02}"
    minute, last = int(elapsed // 60) + 1, int(end_s // 60)
    return f"{minute}'" if minute <= last else f"{last}+{minute - last}'"
