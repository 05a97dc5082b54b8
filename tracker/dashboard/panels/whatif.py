"""The model's fair prices, and the user's money at them, if either side scores now or nothing happens."""

from functools import partial

from models.markets import Pick
from models.money.hedging import fair_profit
from models.outcomes import fair_probability
from models.rules import WhatIf
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, notice
from tracker.dashboard.marks import flawed, profit


def what_if(display: GameDisplay, width: int, height: int) -> Panel:
    game, view, title = display.game, display.view, "What if"
    if display.valuation is None or display.model is None:
        why = "The game is over." if display.over else "The model needs a score, a clock and prices to start from."
        return Panel(title, notice(why, width, height))
    if display.warning:
        return Panel(title, notice(f"Withheld: {display.warning}.", width, height))
    market, total = display.sport.headline, display.main_line("total")
    picks = {side.capitalize(): Pick(market, side) for side in market.sides}
    valuation, whole = display.valuation, width
    held = [
        exits.holding
        for exits in display.exits
        if all(valuation.model_probability(bet.pick) is not None for bet in exits.holding.positions)
    ]
    money = [Column("Your bets", 9, ">")] * bool(held)
    width -= 10 * len(money)
    if total and width > 40 + 9 * len(picks):
        picks[f"Over {total.line:g}"] = Pick(total, "over")
    both = width >= 24 + 15 * len(picks) and view.odds_format != "probability"
    size = 13 if both else 6
    priced = (Column(name, max(size, len(name)), ">") for name in picks)
    table = Table([Column("If", 10, grow=22), *priced, *money], whole)
    lines: list[Line] = [table.header({"If": ""})]
    for number, case in enumerate([WhatIf(None, "Now", game.state), *display.sport.what_ifs(game.state)][: height - 1]):
        outcomes, label = display.valuation.predict(case.state).outcomes, case.label
        if case.side:
            label = f"{words.short_name(display.teams.name_of(case.side), table.widths['If'] - len(label) - 1)} {label}"
        cells: dict[str, Cell] = {"If": label}
        for name, pick in picks.items():
            chance = fair_probability(outcomes, pick)
            price = flawed(words.fair_odds(chance, view.odds_format), display.model_flaw, "model")
            cells[name] = [price, Span(f" {words.percent(chance):>5}", "dim")] if both else price
        profits = [fair_profit(holding, partial(fair_probability, outcomes)) for holding in held]
        cells["Your bets"] = profit(None if None in profits else sum(filter(None, profits)))
        lines.append(table.row(cells, "" if number else "bold"))
    left_out = "; some have none" * (len(held) < len(display.exits))
    legend = [f"your bets: the profit if closed at these prices{left_out}"] * bool(held)
    return Panel(title, lines, ["the model's fair prices"], legend)
