"""The page for a betting record. Real bets, paper ones and those on generated games are never added together."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Final, NamedTuple

from models.names import bet_name
from models.record import Record, bankroll_curve, by_ground, calibration, paper_and_real, summarise
from models.rows import BetRow, GameRow
from models.scoring import Interval
from models.times import to_datetime
from tracker.lookup import teams_of, title
from tracker.reports import charts
from tracker.reports.charts import Series
from tracker.reports.page import Page
from tracker.reports.stored import is_generated
from tracker.reports.wording import GENERATED_NOTE, bounds, record_figures

MAX_BETS: Final = 500  # listed on a page
NO_BETS: Final = "There are no bets to report. Paper bets come from signals, while you watch, record or replay games."
GROUND_COLUMNS: Final = ("Ground", "Bets", "Games", "Staked", "Profit", "Return", "95% interval", "Move 1m", "Move 5m")


class BetGroup(NamedTuple):
    """Bets that may be added together."""

    title: str
    bets: Sequence[BetRow]
    record: Record
    grounds: dict[str, Record]
    verdict: str
    on_paper: bool


def bet_groups(bets: Sequence[BetRow], games: Mapping[str, GameRow]) -> list[BetGroup]:
    """Real bets, paper ones, and those on generated games, of which nothing is concluded."""
    generated = {name for name, game in games.items() if is_generated(game)}
    paper, real = paper_and_real([bet for bet in bets if bet.game not in generated])
    made_up = [bet for bet in bets if bet.game in generated]
    groups = []
    for name, own in (("Real bets", real), ("Paper bets", paper), ("Bets on generated games", made_up)):
        if own:
            record = summarise(own)
            verdict = GENERATED_NOTE if own is made_up else record.verdict
            groups.append(BetGroup(name, own, record, by_ground(own), verdict, on_paper=own is not real))
    return groups


def record_page(groups: Sequence[BetGroup], games: Mapping[str, GameRow]) -> Page:
    days = [to_datetime(bet.ts_ns) for group in groups for bet in group.bets]
    page = Page("Betting record", f"{min(days):%Y-%m-%d} to {max(days):%Y-%m-%d}" if days else NO_BETS)
    for group in groups:
        page.heading(group.title)
        caveat = " A paper bet is never sent to a venue, so it can't show that the price was there to take."
        page.text(group.verdict + (caveat if group.on_paper else ""))
        page.figures(record_figures(group.record))
        if group.record.games:
            add_bankroll(page, group.bets)
            _add_calibration(page, group.bets)
        _add_moves(page, group.grounds)
        page.table(GROUND_COLUMNS, ground_rows(group.grounds))
        add_bets(page, group.bets, games)
    return page


def ground_rows(grounds: Mapping[str, Record]) -> list[tuple[object, ...]]:
    def mean(interval: Interval | None, style: str) -> str:
        return format(interval.value, style) if interval else ""

    return [
        (
            *(name, record.bets, record.games, f"{record.staked:,.2f}", f"{record.profit:+,.2f}"),
            *(mean(record.roi, "+.1%"), bounds(record.roi), mean(record.move_1m, "+.2%"), mean(record.move_5m, "+.2%")),
        )
        for name, record in grounds.items()
    ]


def add_bets(page: Page, bets: Sequence[BetRow], games: Mapping[str, GameRow]) -> None:
    """The latest bets, newest first."""
    rows = [
        (
            f"{to_datetime(bet.ts_ns):%Y-%m-%d %H:%M}",
            title(games[bet.game]) if bet.game in games else bet.game,
            bet_name(bet, teams_of(games.get(bet.game))),
            bet.venue,
            f"{bet.odds:.2f}",
            f"{bet.stake * bet.bankroll:,.2f}",
            bet.result,
            "" if bet.profit is None else f"{bet.profit * bet.bankroll:+,.2f}",
            bet.ground,
        )
        for bet in reversed(bets[-MAX_BETS:])
    ]
    page.table(("Placed", "Game", "Bet", "Venue", "Odds", "Stake", "Result", "Profit", "Ground"), rows)
    if len(bets) > MAX_BETS:
        page.text(f"These are the latest {MAX_BETS} of {len(bets):,}. The bets table of the history has all.")


def add_bankroll(page: Page, bets: Sequence[BetRow]) -> None:
    curve = bankroll_curve(bets)
    x = range(len(curve.bankroll))
    page.chart(charts.bankroll({"Bankroll": (x, curve.bankroll)}, x_title="Games settled"), "Bankroll", "", "half")
    page.chart(charts.drawdown({"Drawdown": (x, curve.drawdown)}, x_title="Games settled"), "Drawdown", "", "half")


def _add_calibration(page: Page, bets: Sequence[BetRow]) -> None:
    bins = {
        "Stake probability": calibration(bets, lambda bet: bet.fair_prob),
        "Market": calibration(bets, lambda bet: bet.market_prob),
    }
    if known := {name: curve for name, curve in bins.items() if len(curve.games)}:
        caption = "How often bets won, by the chance given to them. Dots below the line promised too much."
        page.chart(charts.calibration(known), "Calibration", caption, "half")


def _add_moves(page: Page, grounds: Mapping[str, Record]) -> None:
    series = []
    for label, field in (("After 1 minute", "move_1m"), ("After 5 minutes", "move_5m")):
        moves = {name: move for name, record in grounds.items() if (move := getattr(record, field))}
        if moves:
            value, low, high = zip(*(m if isfinite(m.low) else [m.value] * 3 for m in moves.values()), strict=True)
            series.append(Series(label, list(moves), value, "bars", band=(low, high)))
    if series:
        caption = (
            "The change in the market's chance that the bet wins, with 95% intervals. It is far less noisy than profit."
        )
        page.chart(charts.line(series, y_format="+.1%"), "Price movement after the bet", caption, "half")
