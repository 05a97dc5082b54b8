"""The page for an in-play backtest, with its profit against the score's lag."""

from collections.abc import Sequence

from tracker.backtest.results import LAGS_S, Backtest, Row
from tracker.reports import charts
from tracker.reports.backtest_tables import Table, cautions, detail_tables, headline, lag_table, scope, sweep_table
from tracker.reports.charts import GREY, Mark, Series
from tracker.reports.page import Page
from tracker.reports.record import add_bankroll, add_bets


def backtest_page(test: Backtest) -> Page:
    """This plays the games again at each lag."""
    result = test.reported
    page = Page(f"Backtest: {result.variant.label}", scope(result))
    for line in (*cautions(result), *test.warnings[:10]):
        page.warning(line)
    if test.is_sweep:
        _add_table(page, sweep_table(test))
        page.heading("The chosen setting on the later games")
    verdict, figures = headline(result)
    page.text(f"{verdict} A paper order can't show that its price would have been there to take.")
    page.figures(figures)
    if any(bet.profit is not None for bet in result.bets):
        add_bankroll(page, result.bets)
    _add_lags(page, test.lag_rows(sorted({*LAGS_S, result.score_shift_s})), result.score_shift_s)
    for table in detail_tables(result, explained=True):
        _add_table(page, table)
    if result.bets:
        page.heading("Bets")
        add_bets(page, result.bets, {game.row.game: game.row for game in result.games})
    return page


def _add_lags(page: Page, rows: Sequence[Row], tested_s: float) -> None:
    page.heading("Profit against score lag")
    page.text(
        "The same games, with every score and clock arriving later than recorded. Below 0 they arrive early, as no "
        "feed's do. ESPN is about 45 s behind the play, so a profit only at shorter lags is not one that you can take."
    )
    lags = [row["score_lag"] for row in rows]
    profits = [Series("The strategy", lags, [row["profit"] for row in rows], band=_band(rows, ""))]
    moves = [Series("The strategy", lags, [row["move_5m"] for row in rows])]
    if any(row["sound_bets"] for row in rows):
        name = "Every sound signal, staked or not"
        moves.append(Series(name, lags, [row["sound_move_5m"] for row in rows]))
        if not any(row["bets"] for row in rows):
            profits.append(Series(name, lags, [row["sound_profit"] for row in rows], band=_band(rows, "sound_")))
    level = Series("Level", [lags[0], lags[-1]], [0, 0], "guide", GREY)
    axis, marks = "Score lag, in seconds", [Mark(tested_s, "tested")]
    profit = charts.line([*profits, level], x_title=axis, y_title="Profit", marks=marks)
    page.chart(profit, "Profit", "Shaded: the 95% interval, by game.", "half")
    move = charts.line([*moves, level], x_title=axis, y_format="+.1%", marks=marks)
    page.chart(move, "Price move in the 5 minutes after a bet", "It is far less noisy than profit.", "half")
    _add_table(page, lag_table(rows))


def _band(rows: Sequence[Row], prefix: str) -> tuple[list[float | None], list[float | None]]:
    def edge(column: str) -> list[float | None]:
        return [row[prefix + column] and row[prefix + column] * row[f"{prefix}staked"] for row in rows]

    return edge("return_low"), edge("return_high")


def _add_table(page: Page, table: Table) -> None:
    if table.title:
        page.heading(table.title)
    page.text(table.note)
    page.table(table.columns, table.rows)
