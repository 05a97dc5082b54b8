"""Turns a slip into a bet on a game: which market and selection it means, what it cost, and whether it looks wrong."""

from math import log
from typing import Final

from msgspec.structs import replace

from models.books import MarketView
from models.errors import InputError
from models.events import Terms
from models.markets import FULL_TIME, OTHER_SCORES, Market, Pick, market_of, parse_score, pick_of
from models.money import Position
from models.rules import REGULATION
from models.teams import find_team
from tracker.bets.recorded import RecordedGame
from tracker.bets.slip import OWN_VENUE, THREE_WAY_NAME, TWO_WAY_NAME, BetSlip
from tracker.bets.words import price_text

FAR_LOG_ODDS: Final = 0.5  # at even money, 12 points of probability; at 10.0, odds of 6.5 or 15.8
_KINDS: Final = ("moneyline", "spread", "total", "score", "btts")
_OTHER_NAMES: Final = {THREE_WAY_NAME: "moneyline", TWO_WAY_NAME: "moneyline", "handicap": "spread"}


def label_of(slip: BetSlip) -> str:
    """The slip's market as the history labels it."""
    name = (slip.market or "").casefold()
    return name if name in _KINDS else _OTHER_NAMES.get(name, slip.market or "")


def position_of(slip: BetSlip, pick: Pick, terms: Terms) -> Position:
    """The bet at the venue's terms, but for a fee or commission that the slip gives."""
    if slip.odds is None:
        raise InputError("give the odds of the bet")
    terms = terms if slip.commission is None else replace(terms, commission=slip.commission)
    held = Position.at(venue_of(slip), pick, bool(slip.lay), slip.odds, slip.cost(), terms)
    return held if slip.fee is None else replace(held, fee=slip.fee)


def venue_of(slip: BetSlip) -> str:
    """In lower case, as the feeds name venues."""
    return (slip.venue or OWN_VENUE).lower()


def pick_for(slip: BetSlip, game: RecordedGame, latest: MarketView | None) -> Pick:
    """What the slip bets on. `latest` has the game's books."""
    if not (slip.market and slip.selection):
        raise InputError("give the market and the selection of the bet")
    label = label_of(slip)
    books = [book for book in latest.books.values() if book.market.label == label] if latest else []
    if label not in _KINDS:
        for book in books:
            for selection in book.selections:
                if selection.casefold() == slip.selection.casefold():
                    return Pick(book.market, selection)
        if books:
            raise InputError(
                f"{label[:40]!r} has no selection {slip.selection[:40]!r}; it has {_some(books[0].selections)}"
            )
        choices = ", ".join((*_KINDS, THREE_WAY_NAME, TWO_WAY_NAME))
        raise InputError(f"{label[:40]!r} is not a market of this game; choose from {choices}")
    if (slip.line is None) == (label in ("spread", "total")):
        raise InputError(f"a {label} bet {'needs a line' if slip.line is None else 'has no line'}")
    if label == "total" and (slip.line or 0) < 0:
        raise InputError(f"a total can't be {slip.line:g}")
    selection = _selection(slip.selection, game)
    period = _period(slip, game, [book.market for book in books])
    three_way = label == "moneyline" and _is_three_way(slip, selection, period, game, [book.market for book in books])
    if three_way and period == FULL_TIME and not game.sport.can_draw and game.sport.overtime_s:
        quoted = any(book.market == Market("moneyline", three_way=True) for book in books)
        period = FULL_TIME if quoted or slip.period else REGULATION
    market = market_of(label, selection, slip.line, three_way, period)
    market = market if slip.period else game.sport.market_meant(market)
    is_score = label == "score" and (parse_score(selection) or selection in (*OTHER_SCORES, "other"))
    if not is_score and (selection not in market.sides or (selection == "draw" and not three_way)):
        choices = ", ".join(market.sides if selection != "draw" else ("home", "away")) or "a score such as 2-1"
        raise InputError(f"{slip.selection[:40]!r} is not a selection of this {label} market, which takes {choices}")
    listed = next((book.selections for book in books if book.market == market and selection in book.selections), ())
    if selection.startswith("other") and not listed:
        raise InputError(f"no stored market says which scores {selection} leaves out")
    return pick_of(market, selection, listed)


def _selection(text: str, game: RecordedGame) -> str:
    word, teams = text.casefold(), game.teams
    if score := parse_score(word):
        return f"{score[0]}-{score[1]}"
    if word in ("home", "draw", "away", "over", "under", "yes", "no") or not teams.named:
        return word
    team = find_team(text, (teams.home, teams.away), sport=game.row.sport)
    return word if team is None else "home" if team == teams.home else "away"


def _period(slip: BetSlip, game: RecordedGame, quoted: list[Market]) -> str:
    period = "_".join((slip.period or FULL_TIME).casefold().replace("-", " ").split())
    known = dict.fromkeys((FULL_TIME, *game.sport.parts, *(market.period for market in quoted)))
    if period not in known and game.row.sport:
        raise InputError(f"{period[:40]!r} is not a period of this game; choose from {_some(tuple(known))}")
    return period


def _is_three_way(slip: BetSlip, selection: str, period: str, game: RecordedGame, quoted: list[Market]) -> bool:
    """A plain moneyline has three ways where that is the sport's usual one, or the only one quoted."""
    name = (slip.market or "").casefold()
    if name != "moneyline":
        return name == THREE_WAY_NAME
    ways = {market.three_way for market in quoted if market.period == period}
    usual = game.sport.can_draw or period == REGULATION
    return selection == "draw" or usual or ways == {True}


def _some(names: tuple[str, ...]) -> str:
    return ", ".join(names[:12]) + ", ..." * (len(names) > 12)


def odds_range(market: MarketView, pick: Pick) -> tuple[float, float] | None:
    """The shortest and longest odds that are quoted."""
    offers = [offer for offer in market.offers_in(pick.market) if offer.pick == pick]
    odds = [odds for offer in offers for lay in (False, True) if (odds := offer.odds(lay))]
    return (min(odds), max(odds)) if odds else None


def doubts_about(position: Position, usual: tuple[float, float] | None, terms: Terms, bankroll: float) -> list[str]:
    """What looks mistyped in the bet's price and size."""
    doubts = [doubt] if (doubt := _price_doubt(position, usual, terms)) else []
    if position.cost > bankroll:
        doubts.append(f"{position.cost:,.2f} is more than your bankroll of {bankroll:,.2f}")
    return doubts


def _price_doubt(position: Position, usual: tuple[float, float] | None, terms: Terms) -> str | None:
    """Why the price looks mistyped, given the shortest and longest odds that the market had."""
    odds = position.odds
    hint = f"; for {odds:g} cents, write {odds:g}c" if terms.contracts and odds.is_integer() and odds < 100 else ""
    if usual is None:
        return f"the odds are read as decimal {odds:g}{hint}" if hint and odds >= 10 else None
    nearest = min(max(odds, usual[0]), usual[1])
    if abs(log((odds - 1) / (nearest - 1))) <= FAR_LOG_ODDS:
        return None
    return f"a price of {price_text(odds, terms)} is far from the market's {price_text(nearest, terms)}{hint}"
