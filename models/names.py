"""What games and bets are called, wherever they are shown."""

import unicodedata
from typing import NamedTuple

from models.markets import Market, market_of
from models.rows import BetRow, OrderRow, SignalRow


class Teams(NamedTuple):
    """The two sides of a game. A race or an outright has no names here, or only one."""

    home: str = ""
    away: str = ""
    can_draw: bool = False  # so a two-way moneyline is "draw no bet", and not the usual bet

    @property
    def named(self) -> bool:
        return bool(self.home and self.away)

    def name_of(self, selection: str) -> str:
        """The team behind `home` or `away`. Any other selection is its own name."""
        return {"home": self.home or "Home", "away": self.away or "Away"}.get(selection, selection)


def game_title(game: str, teams: Teams) -> str:
    """`Ants v Bees`, or else the game's one name or its id."""
    return f"{teams.home} v {teams.away}" if teams.named else teams.home or teams.away or game


def searchable(text: str) -> str:
    """Without case or accents, so that `atletico` finds Atlético."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))


def selection_parts(market: Market, selection: str, teams: Teams) -> tuple[str, str]:
    """A selection's name, as a part that may be cut short and a part without which it would read as another bet."""
    text = market.describe(selection)
    if market.kind == "score":
        return "", text.replace("score other_", "other ").capitalize()
    if market.kind == "btts":
        return "", text.replace("btts", "Both score:")
    if market.kind == "other":
        label = market.label.removesuffix(selection).rstrip()  # a market for each runner has its name already
        return label, text.removeprefix(market.label)
    name = teams.name_of(selection) if selection in ("home", "away") else selection.capitalize()
    draw_no_bet = teams.can_draw and market.kind == "moneyline" and not market.three_way
    return name, text.removeprefix(selection) + (" (draw no bet)" if draw_no_bet else "")


def selection_name(market: Market, selection: str, teams: Teams) -> str:
    """Such as `Everton -0.5`, `Over 2.5` or `Score 2-1`."""
    return "".join(selection_parts(market, selection, teams))


def market_in(row: SignalRow | BetRow | OrderRow) -> Market:
    """The market that a row names."""
    return market_of(row.market, row.selection, row.line, row.three_way, row.period)


def bet_name(row: SignalRow | BetRow, teams: Teams) -> str:
    """Such as `Back Everton -0.5` or `Lay Over 2.5`."""
    return f"{row.side.capitalize()} {selection_name(market_in(row), row.selection, teams)}"


def venue_name(venue: str) -> str:
    """A venue as a sentence names it."""
    return venue[:1].upper() + venue[1:]
