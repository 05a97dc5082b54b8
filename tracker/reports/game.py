"""The page for one game."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from models.forecast import LiveModels
from models.record import paper_and_real, summarise
from models.rows import SignalKey, SignalRow, signal_key
from models.signals.gates import GONE
from models.times import to_datetime
from tracker.reports.game_moment import add_moment, snapshot
from tracker.reports.game_paths import add_probabilities, add_rates, add_volatility, last_known
from tracker.reports.page import Figures, Page
from tracker.reports.record import add_bets
from tracker.reports.stored import StoredGame, title
from tracker.reports.wording import count, percent, pick_name

MAX_SIGNALS: Final = 200  # in each table


def game_page(game: StoredGame, models: LiveModels, minutes: Sequence[float] = ()) -> Page:
    """`minutes` are the moments at which to show the whole distribution: by default, the start and half-time."""
    row, sport = game.row, game.sport
    when = f"{to_datetime(row.start_ns or game.in_play_ns[0]):%d %B %Y, %H:%M} UTC".lstrip("0")
    page = Page(title(row), " · ".join(filter(None, (row.league, row.sport, when, f"game {row.game}"))))
    if row.fault:
        page.warning(f"This game's data is not to be trusted: {row.fault}")
    page.figures(game_figures(game))
    add_probabilities(page, game)
    if paths := game.volatility:
        add_volatility(page, game, paths)
    if sport:
        if sport.model == "skellam":
            add_rates(page, game)
        snapshots = {minute: snapshot(game, minute) for minute in minutes or (0, sport.regulation_s / 120)}
        for at in {at.estimate.ts_ns: at for at in snapshots.values() if at}.values():
            add_moment(page, game, sport, at, models)
        for minute in minutes:
            if not snapshots[minute]:
                page.text(f"The prices give no fit from minute {minute:g} on.")
    _add_signals(page, game)
    for name, bets in zip(("Paper bets", "Real bets"), paper_and_real(game.bets), strict=True):
        if bets:
            page.heading(name)
            add_bets(page, bets, {row.game: row})
    return page


def game_figures(game: StoredGame) -> Figures:
    row = game.row
    score = "unknown" if row.home_score is None else f"{row.home_score}-{row.away_score}"
    figures: Figures = {"Score": (score, f"{row.status}, inferred from prices" if row.inferred else row.status)}
    priced = [estimate for estimate in game.estimates if estimate.market_home is not None]
    began = game.in_play_ns[0]
    if before := [estimate for estimate in priced if estimate.ts_ns <= began]:
        figures["At the start"] = (percent(before[-1].market_home), f"{game.name_of('home')} to win")
    if (paths := game.volatility) and game.sport:
        unit = "goals" if game.sport.model == "skellam" else "points"
        figures["Implied volatility"] = (f"{paths.opening:#.3g}", f"{unit}, at the first fit")
        if (realised := last_known(paths.realised)) is not None:
            figures["Realised volatility"] = (f"{realised:#.3g}", f"{unit}, over a whole game")
    staked, refused = _episodes(game.signals)
    figures["Signals staked"] = (f"{len(staked):,}", f"{len(refused):,} refused")
    for name, bets in zip(("Paper profit", "Real profit"), paper_and_real(game.bets), strict=True):
        if bets:
            record = summarise(bets)
            figures[name] = (f"{record.profit:+,.2f}", f"{count(record.bets, 'bet')}, {record.open} open")
    return figures


def _episodes(signals: Sequence[SignalRow]) -> tuple[list[SignalRow], list[SignalRow]]:
    """The rows at which a signal became staked, and those at which it was refused for a new reason."""
    reasons: dict[SignalKey, str | None] = {}
    changes = []
    for signal in signals:
        key = signal_key(signal)
        if reasons.get(key, GONE) != signal.reason and signal.reason != GONE:
            changes.append(signal)
        reasons[key] = signal.reason
    return [row for row in changes if row.reason is None], [row for row in changes if row.reason is not None]


def _add_signals(page: Page, game: StoredGame) -> None:
    staked, refused = _episodes(game.signals)
    page.heading("Signals")
    if not staked:
        page.text("No price was wrong by enough to stake on.")
    else:
        if not all(signal.tested for signal in staked):
            page.text("An untested signal has no evidence behind its weight yet, so its stake is on paper only.")
        _add_table(page, game, staked, "Stake")
    if refused:
        reasons = Counter(signal.reason for signal in refused).most_common()
        page.heading("Refused signals")
        page.text("; ".join(f"{reason} ({times:,})" for reason, times in reasons) + ".")
        _add_table(page, game, refused, "Reason")


def _add_table(page: Page, game: StoredGame, signals: Sequence[SignalRow], outcome: str) -> None:
    rows = [
        (
            f"{to_datetime(signal.ts_ns):%H:%M:%S}",
            pick_name(signal, game.row),
            signal.venue,
            f"{signal.odds:.2f}",
            percent(signal.edge, signed=True),
            signal.reason or f"{signal.stake:.2%}",
            signal.ground if signal.tested else f"{signal.ground} (untested)",
            signal.explanation,
        )
        for signal in signals[:MAX_SIGNALS]
    ]
    page.table(("Time", "Pick", "Venue", "Odds", "Edge", outcome, "Ground", "Explanation"), rows)
    if len(signals) > MAX_SIGNALS:
        page.text(f"These are the first {MAX_SIGNALS} of {len(signals):,}. The signals table of the history has all.")
