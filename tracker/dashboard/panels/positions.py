"""The user's open bets: what they come to, what they are worth now, how to get out, and the profit by outcome."""

from collections.abc import Sequence
from functools import partial
from math import ceil, nan
from typing import Final

from models.events import Terms
from models.markets import FULL_TIME, Market
from models.money import Ending
from models.money.hedging import LEVEL_WITHIN
from models.money.holdings import Holding, margin_curve, profit_by_outcome
from tracker.bets import describe_bet, describe_net
from tracker.bets.exits import Exits
from tracker.bets.words import in_contracts, price_text
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import Mark, Series, bar, plot, round_axis
from tracker.dashboard.drawing.table import Column, Cursor, Table
from tracker.dashboard.drawing.text import (
    Cell,
    Line,
    Panel,
    Span,
    beside,
    block,
    ends,
    fit,
    joined,
    notice,
    text_width,
    width_of,
)
from tracker.dashboard.marks import HELD, profit

MOST_DETAIL_LINES: Final = 5
_GAME: Final = Column("Game", 14, grow=20)
_COLUMNS: Final = (
    Column("Position", 18, grow=26),
    Column("Stake", 8, ">"),
    Column("Price", 6, ">"),
    Column("Venues", 14, rank=3, grow=10),
    Column("At risk", 8, ">", rank=2),
    Column("Value", 8, ">", rank=1),
    Column("Profit now", 10, ">"),
)
_THIN: Final = "≈ more than is on offer"
_OUTCOME_WIDTH: Final = 34


def no_value(display: GameDisplay) -> str:
    """Why a position that is not level has no value."""
    return "waiting for the result" if display.over else "no sound price"


def _is_thin(exits: Exits) -> bool:
    return exits.hedge is not None and exits.hedge.most < 1


def _profit_now(display: GameDisplay) -> Line:
    """Of all the game's positions that have a price."""
    hedges = [exits.hedge for exits in display.exits if exits.hedge]
    whole = sum(hedge.profit_now for hedge in hedges) if hedges else None
    some = f" on {len(hedges)} of {len(display.exits)}" * (0 < len(hedges) < len(display.exits))
    return [profit(whole, "≈" * any(map(_is_thin, display.exits))), Span(some, "dim")]


def _net_cells(display: GameDisplay, holding: Holding, width: int) -> dict[str, Cell]:
    """What the bets come to once they cancel. Bets on several selections have no one price."""
    nets, terms = holding.nets, Terms(contracts=in_contracts(holding))
    if not nets:
        name = words.selection_name(holding.market, holding.positions[0].pick.selection, display.teams, width - 9)
        return {"Position": f"Level on {name}"}
    first, more = nets[0], f" and {len(nets) - 1} more" * (len(nets) > 1)
    size = f"{'Short ' * first.lay}{round(first.contracts, 2):,.12g}"
    lead = size if terms.contracts else "Lay" if first.lay else "Back"
    name = words.selection_name(holding.market, first.pick.selection, display.teams, width - len(lead + more) - 1)
    return {
        "Position": f"{lead} {name}{more}",
        "Stake": words.money(sum(net.stake for net in nets)),
        "Price": "" if more else price_text(first.odds, terms, display.view.odds_format),
    }


def _cells(display: GameDisplay, exits: Exits, table: Table) -> dict[str, Cell]:
    holding, hedge, sign = exits.holding, exits.hedge, "≈" * _is_thin(exits)
    unknown = Span("awaited" if display.over else "no price", "dim")
    return {
        **_net_cells(display, holding, table.widths["Position"]),
        "Venues": Span(", ".join(holding.venues), "dim"),
        "At risk": words.money(holding.at_risk),
        "Value": sign + words.money(hedge.value) if hedge else Span(words.NOTHING, "faint"),
        "Profit now": profit(hedge.profit_now, sign) if hedge else unknown,
    }


def position_line(display: GameDisplay, width: int) -> Line:
    """For the head of the game screen."""
    first, more = display.exits[0].holding, len(display.exits) - 1
    held = describe_net(first, display.teams, display.view.odds_format) + f" and {more} more" * bool(more)
    at_risk = [Span("at risk ", "dim"), Span(words.money(sum(exits.holding.at_risk for exits in display.exits)))]
    now = [Span("now ", "dim"), *_profit_now(display)]
    way_out = [Span("h", "key", "hedge"), Span(" get out", "dim", "hedge")]
    figures = joined([now, at_risk, way_out], width=max(width - text_width(held) - 6, width_of(now)))
    return ends([Span(" "), HELD, Span(f" {held}", "bold")], [Span("  "), *figures, Span(" ")], width)


def all_positions(displays: Sequence[GameDisplay], width: int, height: int) -> Panel:
    """Every game's, for the board. The chosen game's are kept in sight."""
    table, view = Table((_GAME, *_COLUMNS), width - 1), displays[0].view
    held = [(display, exits) for display in displays for exits in display.exits]
    rows = height - 1
    chosen = next((number for number, (display, _) in enumerate(held) if display.game.id == view.chosen.key), 0)
    top = max(min(chosen, len(held) - rows), 0)
    lines = [[Span(" "), *table.header()]]
    for display, exits in held[top : top + rows]:
        name = display.game.id
        cells = _cells(display, exits, table) | {"Game": words.title(name, display.teams, table.widths["Game"])}
        lines.append([view.chosen.mark(name), *table.row(cells, "", partial(view.chosen.choose, name))])
    notes = [f"{rows} of {len(held)}" * (len(held) > rows), "if closed now, after fees"]
    legend = ["h get out", _THIN * any(_is_thin(exits) for _, exits in held)]
    return Panel(f"{HELD.text} Your positions", lines, notes, legend)


def positions(display: GameDisplay, width: int, height: int, cursor: Cursor[Market]) -> Panel:
    """One game's, with the ways out of the chosen one."""
    table, held = Table(_COLUMNS, width - 1), {exits.holding.market: exits for exits in display.exits}
    lines = [[Span(" "), *table.header()]]
    for market in cursor.window(list(held), height - 1 - MOST_DETAIL_LINES):
        row = table.row(_cells(display, held[market], table), cursor.style(market), partial(cursor.choose, market))
        lines.append([cursor.mark(market), *row])
    for label, text in _ways_out(display, held[cursor.key]) if cursor.key else ():
        lines.append([Span(f"   {label:<7}", "dim"), Span(text)])
    legend = ["h get out", "4 the bets", _THIN * any(map(_is_thin, display.exits))]
    return Panel("Your position", lines, [cursor.place, "if closed now, after fees"], legend)


def _ways_out(display: GameDisplay, exits: Exits) -> list[tuple[str, str]]:
    holding, hedge, count = exits.holding, exits.hedge, len(exits.holding.positions)
    fees = f" and {holding.fees:,.2f} in fees" * bool(holding.fees) + f", on {', '.join(holding.venues)}"
    netted = abs(holding.at_risk - holding.cost - holding.fees) >= LEVEL_WITHIN
    found = [("Net of", f"{count} bets{fees}") if netted else ("Cost", f"{holding.cost:,.2f}{fees}")]
    if hedge is None or not hedge.whole:
        return [*found, ("Close", "it is level: the profit is locked in" if hedge else no_value(display))]
    for number, bet in enumerate(hedge.bets):
        found.append(("and" if number else "Close", describe_bet(bet, display.teams, display.view.odds_format)))
    if hedge.most < 1:
        after = hedge.profit_by_winner.values()
        found.append(
            ("", f"{hedge.most:.0%} of it, all that is on offer; leaves {min(after):+,.2f} to {max(after):+,.2f}")
        )
    if kelly := exits.kelly:
        found.append(("Kelly", f"would hedge {kelly.share:.0%} of it" if kelly.share else "would not hedge"))
    return found


def outcomes(display: GameDisplay, width: int, height: int, first: Market | None = None) -> Panel:
    """A row for each result, in as many columns as it takes. Those that decide the market `first` come first."""
    bets = sorted(display.bets, key=lambda bet: bet.pick.market != first)
    tables = profit_by_outcome(bets, display.teams, can_tie=Ending.TIED in display.sport.odd_endings)
    rows: list[str | tuple[str, float | None]] = []
    for table in tables:
        rows += [f"By {table.title}"] * (len(tables) > 1)
        rows += table.profits.items()
    count = max(min(ceil(len(rows) / height), width // _OUTCOME_WIDTH), 1)
    each, tall = (width + 2) // count - 2, min(ceil(len(rows) / count), height)
    most = max((abs(amount or 0) for table in tables for amount in table.profits.values()), default=0) or 1
    names = min(max(text_width(name) for table in tables for name in table.profits), each - 12)

    def line(row: str | tuple[str, float | None]) -> Line:
        if isinstance(row, str):
            return [Span(row, "dim")]
        name, amount = row
        figure = Span("venue's", "dim") if amount is None else profit(amount)
        size = Span(bar(abs(amount or 0) / most, max(each - names - 14, 0)), figure.style)
        return [*fit(words.outcome_name(name, names), names), *fit(figure, 12, ">"), Span("  "), size]

    lines = [fit(line(row)[: None if each - names > 14 else -2], each) for row in rows]
    columns = [block(lines[start : start + tall], each + 2, tall) for start in range(0, count * tall, tall)]
    hidden = len(rows) - count * tall
    legend = [f"{hidden} more: inplay positions" * (hidden > 0), "the groups add up" * (len(tables) > 1)]
    drawn = [[*row[:-1], Span(row[-1].text[:-2])] for row in beside(columns)]
    return Panel(f"Profit by {tables[0].title if len(tables) == 1 else 'outcome'}", drawn, ["after fees"], legend)


def spread_lines(display: GameDisplay) -> list[float]:
    """The home side's handicaps in the full-time spreads that the user holds."""
    markets = (exits.holding.market for exits in display.exits)
    return [market.line or 0.0 for market in markets if market.kind == "spread" and market.period == FULL_TIME]


def curve(display: GameDisplay, width: int, height: int) -> Panel:
    """The moneyline and spread bets' profit at each final margin."""
    title, score = "Profit by margin", display.sport.market_score(display.game.state)
    lead = score[0] - score[1] if score and display.in_play else None
    turns = [0, lead or 0, *(-line for line in spread_lines(display))]
    pad = max(display.sport.margin_sd / 2, 2)
    x = round_axis(min(turns) - pad, max(turns) + pad, max(width // 8, 2), words.signed)
    ties = Ending.TIED in display.sport.odd_endings
    margins = [margin for margin in range(int(x.low), int(x.high) + 1) if margin or ties]
    profits = margin_curve(display.bets, margins)
    known = [amount for amount in profits if amount is not None]
    y = round_axis(min([*known, 0]), max([*known, 1]), max(height // 2, 2), words.signed)
    edges, steps = [*(margin - 0.5 for margin in margins), x.high], [nan if p is None else p for p in profits]
    series = Series("profit", edges, [*steps, steps[-1]], "accent", steps=True)
    lines = plot([series], x, y, width, height, marks=[] if lead is None else [Mark(lead, "now", "dim")], level=0)
    legend = [f"final lead of {display.teams.name_of('home')}"]
    return Panel(title, lines or notice("Too small to draw.", width, height), [], legend)
