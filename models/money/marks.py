"""How the market moved after a bet: at the start of the game, and one and five minutes on."""

from typing import Final

from msgspec.structs import replace

from models.books import MarketView
from models.events import SECOND_NS
from models.money.positions import Position
from models.rows import BetRow

MARKS: Final = (("move_1m", 60 * SECOND_NS), ("move_5m", 300 * SECOND_NS))
MARK_SLACK_NS: Final = 120 * SECOND_NS  # a mark that finds no price for this long is left empty
LAST_MARK_NS: Final = MARKS[-1][1] + MARK_SLACK_NS


def chance_now(position: Position, market: MarketView) -> float | None:
    """The market's probability that the bet wins. A bet's entry and its marks all come from here."""
    priced = market.probability(position.pick)
    return None if priced is None else position.chance(priced.probability)


def with_entry(row: BetRow, position: Position, market: MarketView) -> BetRow:
    """A bet that has just been placed, with what the market made of it. A real bet has no other fair probability."""
    chance = chance_now(position, market)
    fair = chance if row.fair_prob is None else row.fair_prob
    in_play = market.conditions.state.status != "pre" if row.in_play is None else row.in_play
    return replace(row, market_prob=chance, fair_prob=fair, in_play=in_play)


def with_moves(row: BetRow, position: Position, market: MarketView) -> BetRow:
    """The row with any mark that has fallen due. A result is the last price."""
    for column, after_ns in MARKS:
        late_ns = market.now_ns - row.ts_ns - after_ns
        if row.market_prob is None or getattr(row, column) is not None or late_ns > MARK_SLACK_NS:
            continue
        if row.result in ("won", "lost"):
            chance: float | None = float(row.result == "won")
        else:
            chance = chance_now(position, market) if late_ns >= 0 else None
        if chance is not None:
            row = replace(row, **{column: chance - row.market_prob})
    return row
