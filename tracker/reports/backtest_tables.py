"""A backtest in words and tables, for the terminal and the report alike."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from models.checks import meaning_of
from models.record import MIN_GAMES, summarise
from models.times import to_datetime
from tracker.backtest.refusals import LEVEL_RETURN
from tracker.backtest.results import Backtest, Result, Row
from tracker.output import print_figures, print_rows, printable
from tracker.replay.lag import lag_warning
from tracker.reports.wording import GENERATED_NOTE, Figures, count, percent, record_figures

_TOTALS: Final = ("Bets", "Staked", "Profit", "Return", "95% interval", "Move 5m")


class Table(NamedTuple):
    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def print_backtest(test: Backtest, style: str) -> None:
    if style != "table":
        rows = test.rows()
        print_rows(list(rows[0]), [list(row.values()) for row in rows], style)
        return
    result = test.reported
    if test.is_sweep:
        _print_table(sweep_table(test))
        print()
    print(printable(f"{result.variant.label}: {scope(result)}"))
    verdict, figures = headline(result)
    print_figures(figures)
    for line in (verdict, *cautions(result)):
        print(printable(line))
    for table in detail_tables(result):
        print()
        _print_table(table)


def scope(result: Result) -> str:
    days = [to_datetime(game.start_ns).date() for game in (result.games[0], result.games[-1])]
    lag_s = result.score_shift_s
    scores = f"scores {abs(lag_s):g} s {'late' if lag_s > 0 else 'EARLY'}" if lag_s else "scores as recorded"
    return f"{count(len(result.games), 'game')}, {' to '.join(map(str, dict.fromkeys(days)))}, {scores}"


def headline(result: Result) -> tuple[str, Figures]:
    """The verdict, and the figures behind it."""
    record = summarise(result.bets)
    figures = record_figures(record)
    figures.pop("Expected profit", None)  # an order has no probability of its own
    if result.orders:
        figures["Orders"] = (f"{len(result.orders):,}", ", ".join(f"{n:,} {end}" for end, n in result.fates().items()))
    return record.verdict if result.bets else _why_no_bets(result), figures


def cautions(result: Result) -> list[str]:
    lines = [f"This is {lag_warning(result.score_shift_s)}."] if result.score_shift_s < 0 else []
    if any(game.row.generated for game in result.games):
        lines.append(GENERATED_NOTE)
    if faulted := sum(bool(game.row.fault) for game in result.games):
        lines.append(f"In {count(faulted, 'game')} the prices contradict the score, so no bet is settled on it.")
    return lines


def sweep_table(test: Backtest) -> Table:
    chosen, rows = test.chosen, test.rows()
    note = (
        f"{test.tried:,} settings were tried. {chosen.variant.label} made most on the earlier "
        f"{count(len(chosen.earlier.games), 'game')}. Only its result on the later {len(chosen.later.games):,} "
        "is a fair test: the best of many is flattered by luck."
    )
    if not chosen.earlier.games:
        note = f"{test.tried:,} settings were tried, but one game is too few to choose on some and test on the rest."
    cells = [
        (
            result.variant.label + (" *" if row["chosen"] else ""),
            *_totals(row)[:-1],
            *(f"{row[column]:+,.2f}" for column in ("earlier_profit", "later_profit")),
        )
        for result, row in zip(test.by_variant, rows, strict=True)
    ]
    return Table("Settings", note, ("Setting", *_TOTALS[:-1], "Earlier", "Later"), cells)


def detail_tables(result: Result, *, explained: bool = False) -> list[Table]:
    """`explained` adds what each check means."""
    spells = Table(
        "By what the score was doing",
        "An edge that shows only around scores comes from the timing of the score feed.",
        ("Spell", *_TOTALS),
        [(row["spell"], *_totals(row)) for row in result.spells()],
    )
    checks = Table(
        "What the checks refused",
        f"And what it would have made, with each signal staked to return {LEVEL_RETURN:.0%} of the bankroll.",
        ("Check", "Refused", "By it alone", *_TOTALS, *["Meaning"] * explained),
        [
            (row["check"], row["refused"], row["alone"], *_totals(row), *[meaning_of(row["check"])] * explained)
            for row in result.checks()
        ],
    )
    return [table for table in (spells, checks) if table.rows]


def lag_table(rows: Sequence[Row]) -> Table:
    cells = [(f"{row['score_lag']:g} s", *_totals(row)) for row in rows]
    return Table("", f"An interval needs bets in {MIN_GAMES} games.", ("Score lag", *_TOTALS), cells)


def _why_no_bets(result: Result) -> str:
    if result.orders:
        return "No order was filled."
    if any(row["check"] == "no edge after fees" for row in result.checks()):
        return "No signal was staked. An opinion has little weight until it earns more: try --param model_weight=0.5."
    return "No signal was staked." if result.checks() else "The strategy asked for no bet."


def _totals(row: Row) -> tuple[object, ...]:
    bounded = row["return_low"] is not None
    return (
        row["bets"],
        f"{row['staked']:,.2f}",
        f"{row['profit']:+,.2f}",
        percent(row["return"], signed=True),
        f"{row['return_low']:+.1%} to {row['return_high']:+.1%}" if bounded else "",
        "" if row["move_5m"] is None else f"{row['move_5m']:+.2%}",
    )


def _print_table(table: Table) -> None:
    print(table.title)
    print_rows(table.columns, table.rows)
    print(printable(table.note))
