"""Signals as the rows of a table, and one signal explained."""

from collections.abc import Sequence

from models.rows import SignalRow, signal_key
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, notice, wrap
from tracker.dashboard.marks import signal_edge, signal_mark
from tracker.dashboard.view import View

SIGNAL_LEGEND = (Span("● staked", "good"), Span("◐ paper only", "warn"), "○ refused", "· past")


def signal_table(view: View, width: int, *, games: bool) -> Table:
    price = 7 if view.odds_format == "fractional" else 5
    return Table(
        [
            Column("", 1),
            Column("Time", 5, rank=5),
            *[Column("Game", 14, rank=2, grow=26)] * games,
            Column("Bet", 18, grow=20),
            Column("Venue", 10, rank=3, grow=2),
            Column("Odds", price, ">", grow=1),
            Column("Take", price + 1, ">", rank=1, grow=1),
            Column("Edge", 7, ">", grow=2),
            *[Column("Market", 6, ">", rank=6), Column("View", 6, ">", rank=6)] * (width > 115),
            Column("Ground", 12, rank=4),
            Column("Stake", 18, grow=11),
        ],
        width,
    )


def signal_cells(view: View, row: SignalRow, table: Table, *, past: bool = False) -> dict[str, Cell]:
    teams, mark = view.teams(row.game), signal_mark(row)
    style = "dim" if past or row.reason else ""
    stake = f"{words.money(row.stake * view.staking.bankroll)}{'' if row.tested else ' paper only'}"
    edge = signal_edge(row)
    return {
        "": Span("·", "dim") if past else mark,
        "Time": Span(words.local_time(row.ts_ns, "%H:%M"), "dim"),
        "Game": Span(words.title(row.game, teams, table.widths.get("Game", 100)), style),
        "Bet": Span(words.bet_name(row, teams, table.widths["Bet"]), style or "bold"),
        "Venue": Span(row.venue, style),
        "Odds": Span(view.odds(row.odds), style or "bold"),
        "Take": "" if style else words.limit(row, view.odds_format),
        "Edge": Span(edge.text, "dim") if past else edge,
        "Market": Span(words.percent(row.market_prob), style or "market"),
        "View": Span(words.percent(row.model_prob), style or "model"),
        "Ground": Span(row.ground, "dim"),
        "Stake": Span(row.reason or (f"was {stake.removesuffix(' only')}" if past else stake), style or mark.style),
    }


def past_signals(view: View, standing: Sequence[SignalRow], game: str | None = None) -> list[SignalRow]:
    """Those that no longer stand as they did: the staked and then the refused, the latest first."""
    state = view.state
    staked_now = {signal_key(row) for row in standing if row.reason is None}
    shown = {signal_key(row) for row in standing}
    past = [row for key, row in reversed(state.staked.items()) if game in (None, row.game) and key not in staked_now]
    return past + [row for key, row in reversed(state.refused.items()) if game in (None, row.game) and key not in shown]


def explanation(view: View, row: SignalRow, width: int, *, past: bool = False) -> list[Line]:
    if row.reason is None and not past:
        advice = words.advice(row, view.teams(row.game), view.staking.bankroll, view.odds_format)
        why = row.explanation.partition(f" with {row.venue}. ")[2] or row.explanation  # the advice names the bet
        return wrap(advice, width, signal_mark(row).style) + wrap(why, width)
    verdict = f"Refused: {row.reason}." if row.reason else "It was staked."
    lead = f"Past, as it stood at {words.local_time(row.ts_ns)}. {verdict}" if past else verdict
    return wrap(lead, width, "bold") + wrap(row.explanation, width, "dim")


def game_signals(display: GameDisplay, width: int, height: int) -> Panel:
    view, standing = display.view, list(display.signals.values())
    past = past_signals(view, standing, display.game.id)
    if not standing and not past:
        why = "No price disagrees enough with the model, the other markets or the other venues."
        return Panel("Signals", notice(why, width, height))
    rows = [(row, False) for row in standing] + [(row, True) for row in past]
    explained = (
        explanation(view, standing[0], width)[: height // 2]
        if standing and height >= 12 and (height >= 20 or not standing[0].reason)
        else []
    )
    table = signal_table(view, width, games=False)
    room = height - 1 - len(explained) - bool(explained)
    lines = [
        table.header(),
        *(table.row(signal_cells(view, row, table, past=old), click="page('signals')") for row, old in rows[:room]),
    ]
    if explained:
        lines = [*explained, [], *lines]
    staked = sum(row.reason is None for row in standing)
    return Panel("Signals", lines, [f"{staked} staked, {len(standing) - staked} refused"], SIGNAL_LEGEND)
