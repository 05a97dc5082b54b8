"""The final score of a match that is played in sets."""

from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import bar
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Panel, Span, notice
from tracker.dashboard.marks import flawed


def set_scores(display: GameDisplay, width: int, height: int) -> Panel:
    title, fit = "Final score in sets", display.valuation.fit if display.valuation else None
    if fit is None:
        why = "The match is over." if display.over else "Needs the score, the number of sets and sound prices."
        return Panel(title, notice(why, width, height))
    margins, chances = fit.outcomes.margin_chances()
    modelled = display.model.margin_chances()[1].tolist() if display.model else [None] * len(margins)
    columns = [Column("Sets", 4), Column("", 6, grow=60), Column("Market", 6, ">"), Column("Model", 6, ">")]
    table, needed = Table(columns, width), int(margins.max())
    lines = [table.header()]
    for margin, chance, model in reversed(list(zip(margins.astype(int), chances, modelled, strict=True))):
        if chance > 0:
            cells: dict[str, Cell] = {
                "Sets": f"{needed + min(margin, 0)}-{needed - max(margin, 0)}",
                "": Span(bar(chance / chances.max(), table.widths[""]), "soft_market"),
                "Market": flawed(words.percent(chance), display.market[1], "market"),
                "Model": flawed(words.percent(model), display.model_flaw, "model"),
            }
            lines.append(table.row(cells))
    return Panel(title, lines, ["fitted to the prices"])
