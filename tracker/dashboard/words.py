"""Games, bets, times and amounts as a bettor would say them."""

from collections.abc import Iterable
from datetime import datetime
from math import ceil, floor
from typing import Final, NamedTuple

from models.events import SECOND_NS, GameState
from models.markets import Market, market_of
from models.prices.odds import format_odds
from models.rows import BetRow, SignalRow
from models.sports import Sport
from tracker.dashboard.drawing.text import shortened, text_width
from tracker.engine import Game

NOTHING: Final = "–"
_LONGEST_FAIR_ODDS: Final = 1000


class Teams(NamedTuple):
    home: str = ""
    away: str = ""
    draws: bool = False  # so a two-way moneyline is another bet than the usual one

    @property
    def named(self) -> bool:
        return bool(self.home and self.away)


def teams(game: Game) -> Teams:
    return Teams(game.listing.home, game.listing.away, game.listing.sport == "soccer")


def sides(names: Teams) -> tuple[str, str]:
    return names.home or "Home", names.away or "Away"


def short_name(name: str, width: int) -> str:
    """A short last word is kept, since it is what tells United from City."""
    first, _, last = name.rpartition(" ")
    room = width - text_width(last) - 1
    keep_last = first and text_width(last) <= 6 and room >= 3 and text_width(name) > width
    return f"{shortened(first, room)} {last}" if keep_last else shortened(name, width)


def title(game: str, names: Teams, width: int = 1000) -> str:
    """Where it is too long, both names give way."""
    if not names.named:
        return names.home or names.away or game
    home = short_name(names.home, max((width - 3) // 2, width - 3 - text_width(names.away)))
    return f"{home} v {short_name(names.away, width - 3 - text_width(home))}"


def selection_name(market: Market, selection: str, names: Teams, width: int = 1000) -> str:
    """Where it is too long, the name is cut and the handicap kept, or it would read as another bet."""
    text = market.describe(selection)
    if market.kind == "score":
        return text.replace("score other_", "other ").capitalize()
    if market.kind == "btts":
        return text.replace("btts", "Both score:")
    if market.kind == "other":
        label = market.label.removesuffix(selection).rstrip()  # a market for each runner has its name already
        rest = text.removeprefix(market.label)
        return shortened(label, max(width - text_width(rest), 6)) + rest
    name = dict(zip(("home", "away"), sides(names), strict=True)).get(selection, selection.capitalize())
    rest = text.removeprefix(selection)
    if names.draws and market.kind == "moneyline" and not market.three_way:
        rest += " (draw no bet)" if text_width(name + rest) + 14 <= width else " DNB"
    return short_name(name, max(width - len(rest), 3)) + rest


def bet_name(row: SignalRow | BetRow, names: Teams, width: int = 1000) -> str:
    market = market_of(row.market, row.selection, row.line, row.three_way)
    return f"{row.side.capitalize()} {selection_name(market, row.selection, names, width - len(row.side) - 1)}"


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


def clock(state: GameState, sport: Sport | None) -> str:
    """The game clock as its scoreboard shows it."""
    if state.status in ("pre", "final", "void"):
        return state.status.capitalize()
    elapsed = state.elapsed_s
    if sport is None or (elapsed is None and not state.period):
        return "Break" if state.status == "break" else "In play"
    period = state.period or min(max(ceil((elapsed or 0) / sport.period_s), 1), sport.periods + 1)
    name = sport.period_name(period)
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
