"""The model's fair prices if either side scores now, or if nothing happens for ten minutes."""

from models.markets import Pick
from models.outcomes import fair_probability
from models.rules import WhatIf
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, notice
from tracker.dashboard.marks import flawed


def what_if(display: GameDisplay, width: int, height: int) -> Panel:
    game, view, title = display.game, display.view, "What if"
    if display.valuation is None or display.model is None:
        why = "The game is over." if display.over else "The model needs a score, a clock and prices to start from."
        return Panel(title, notice(why, width, height))
    if display.warning:
        return Panel(title, notice(f"Withheld: {display.warning}.", width, height))
    market, total = display.sport.headline, display.main_line("total")
    picks = {side.capitalize(): Pick(market, side) for side in market.sides}
    if total and width > 40 + 9 * len(picks):
        picks[f"Over {total.line:g}"] = Pick(total, "over")
    both = width >= 24 + 15 * len(picks) and view.odds_format != "probability"
    size = 13 if both else 6
    table = Table([Column("If", 10, grow=22), *(Column(name, max(size, len(name)), ">") for name in picks)], width)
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
        lines.append(table.row(cells, "" if number else "bold"))
    return Panel(title, lines, ["the model's fair prices"])
