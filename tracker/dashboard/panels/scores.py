"""Soccer's final score: the matrix as a heat map, and the goal difference against Skellam."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from models.markets import SCORE, Pick
from models.outcomes import ScoreGrid
from models.rules import SIDES
from models.skellam import GoalFit
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import bar
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, beside, block, fit, notice
from tracker.dashboard.drawing.theme import shade
from tracker.dashboard.marks import INFERRED, SOUND, colour_of, flawed, signal_mark
from tracker.describe import outlook

MATRICES: Final = ("market", "model", "edge")
CELL: Final = 6
FULL_EDGE: Final = 0.08  # the edge that gets the strongest tint


class _Market(NamedTuple):
    """The quoted scores at their own probabilities, and the rest shared out as the fit has them."""

    grid: ScoreGrid
    quoted: set[tuple[int, int]]
    fit: GoalFit


def _market(display: GameDisplay) -> _Market | None:
    fitted = display.fit
    if not isinstance(fitted, GoalFit):
        return None
    scores = (priced for priced in display.game.market.priced if priced.pick.market == SCORE)
    return _Market(*fitted.outcomes.with_quoted({p.pick.selection: p.probability for p in scores}), fitted)


def _model(display: GameDisplay) -> ScoreGrid | None:
    return display.model if isinstance(display.model, ScoreGrid) else None


def _missing(display: GameDisplay, width: int, height: int) -> list[Line]:
    return notice("The game is over." if display.over else "No sound prices to fit just now.", width, height)


def matrix(display: GameDisplay, width: int, height: int, first: int = 0) -> Panel:
    """As many of the three matrices as fit side by side, starting from `first`."""
    market, model = _market(display), _model(display)
    grid = market.grid if market else model
    if grid is None:
        return Panel("Final score", _missing(display, width, height))
    count = min(max((width + 2) // (4 * CELL + 4), 1), len(MATRICES))
    shown = [MATRICES[(first + step) % len(MATRICES)] for step in range(count)] if count < 3 else MATRICES
    each = (width + 2) // count
    tall = 2 if height >= 12 else 1
    columns, rows = min((each - 4) // CELL, 6), min((height - 2) // tall, 6)
    cell = min((each - 4) // columns, 8)
    blocks = []
    for name in shown:
        heads = [Span(f"{grid.away_score + goals:>{cell - 2}}  ", "dim") for goals in range(columns)]
        lines = [
            [Span(f"  {name.capitalize()}, %", f"{name if name != 'edge' else 'text'} bold")],
            [Span("  "), *heads],
        ]
        for home in range(rows):
            cells = [_cell(display, name, market, model, grid, (home, away)) for away in range(columns)]
            filled = [Span(f"{span.text:>{cell - 1}} "[-cell:], span.style) for span in cells]
            lines.append([*fit(Span(str(grid.home_score + home), "dim"), 2), *filled])
            lines += [[Span("  "), *(Span(" " * cell, span.style) for span in cells)]] * (tall - 1)
        blocks.append(block(lines, each if name != shown[-1] else each - 2, height))
    home_name, away_name = map(display.teams.name_of, SIDES)
    legend: list[Cell] = [[Span("m", "key"), Span(" next")]] if count < 3 else []
    legend += ["~ fitted, not quoted"] * ("market" in shown) + ["(no stake)", "● ◐ staked"] * ("edge" in shown)
    return Panel("Final score", beside(blocks), [f"{home_name} ↓", f"{away_name} →"], legend)


def _cell(
    display: GameDisplay,
    name: str,
    market: _Market | None,
    model: ScoreGrid | None,
    grid: ScoreGrid,
    at: tuple[int, int],
) -> Span:
    if name == "edge":
        return _edge_cell(display, Pick(SCORE, f"{grid.home_score + at[0]}-{grid.away_score + at[1]}"))
    source = model if name == "model" else market.grid if market else None
    if source is None or source.p[at] < 0.0005:
        return Span("·", "faint")
    flaw = (display.market[1] if at in market.quoted else INFERRED) if market and name == "market" else SOUND
    span = flawed(f"{100 * source.p[at]:.1f}", flaw)
    return Span(span.text, f"{span.style} text {shade(name, (source.p[at] / source.p.max()) ** 0.7)}")


def _edge_cell(display: GameDisplay, pick: Pick) -> Span:
    """Only a staked signal is tinted as a gain. Any other figure is the edge of backing at the best sound price."""
    signal = display.signal_on(pick)
    if signal and signal.stake:
        mark = signal_mark(signal)
        text = f"{mark.text}{'L' if signal.side == 'lay' else '+'}{100 * signal.edge:.0f}"
        return Span(text, f"text bold {shade(colour_of(mark), 0.5 + signal.edge / FULL_EDGE)}")
    best = next((offer for offer in display.offers(SCORE, pick.selection) if offer.problem is None), None)
    row = display.game.appraise(pick, best.back_net) if best and best.back_net and not display.warning else None
    if row is None or (row.edge > 0 and row.worst_odds is None):  # a signal on doubtful data is given no limit
        return Span("·", "faint")
    if row.edge > 0:
        return Span(f"(+{100 * row.edge:.0f})", "dim")
    return Span(f"{round(100 * row.edge)}", f"dim {shade('bad', -row.edge / FULL_EDGE / 8)}")


def goal_difference(display: GameDisplay, width: int, height: int) -> Panel:
    title, market, model = "Goal difference", _market(display), _model(display)
    if market is None:
        return Panel(title, _missing(display, width, height))
    rates = market.fit
    margins, chances, skellam = outlook.goal_difference(market.grid, rates.rate_home, rates.rate_away)
    modelled: Sequence[float | None] = model.margin_chances()[1].tolist() if model else [None] * len(margins)
    table = Table(
        [
            Column("Home", 4, ">"),
            Column("", 8, grow=60),
            Column("Market", 6, ">"),
            Column("Skellam", 7, ">"),
            Column("Model", 6, ">", rank=1),
        ],
        width,
    )
    room, top = table.widths[""], max(chances.max(), skellam.max())
    likeliest = [index for index in np.argsort(-chances)[: max(height - 1, 1)] if chances[index] >= 0.001]
    lines = [table.header()]
    for index in sorted(likeliest, reverse=True):
        drawn, tick = bar(chances[index] / top, room), min(int(skellam[index] / top * room), room - 1)
        cells: dict[str, Cell] = {
            "Home": words.signed(margins[index]),
            "": [Span(drawn[:tick], "soft_market"), Span("┃", "text"), Span(drawn[tick + 1 :], "soft_market")],
            "Market": flawed(words.percent(chances[index]), display.market[1], "market"),
            "Skellam": words.percent(skellam[index]),
            "Model": Span(words.percent(modelled[index]), "model"),
        }
        lines.append(table.row(cells))
    source = "quoted scores" if market.quoted else "fit to other markets"
    legend = [Span(f"▆ market ({source})", "market"), Span("┃ Skellam", "text")]
    return Panel(title, lines, [f"λ {rates.rate_home:.2f}, {rates.rate_away:.2f}"], legend)
