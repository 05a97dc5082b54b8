"""The page for one game."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from models.checks import CHECKS, GONE
from models.forecast import LiveModels
from models.names import bet_name
from models.record import paper_and_real, summarise
from models.rows import SignalKey, SignalRow, signal_key
from models.rules import SIDES
from models.timeline import result_paths
from models.times import to_datetime
from tracker.describe.tape import TAPE_NOTE, PriceLog, tape
from tracker.lookup import title
from tracker.reports.game_moment import add_moment, standing_at
from tracker.reports.game_paths import add_probabilities, add_rates, add_serves, add_volatility, last_known
from tracker.reports.page import Page
from tracker.reports.record import add_bets
from tracker.reports.stored import StoredGame, is_generated
from tracker.reports.wording import GENERATED_NOTE, Figures, count, percent

MAX_SIGNALS: Final = 200  # in each table
MAX_ENTRIES: Final = 500
_NOT_ABOUT_DATA: Final = {check.name for check in CHECKS if not check.doubts_data}


def game_page(game: StoredGame, models: LiveModels, minutes: Sequence[float] = ()) -> Page:
    """`minutes` are the moments at which to show the whole distribution: by default, the start and half-time."""
    row = game.row
    when = f"{to_datetime(row.start_ns or game.in_play_ns[0]):%d %B %Y, %H:%M} UTC".lstrip("0")
    page = Page(title(row), " · ".join(filter(None, (row.league, row.sport, when, f"game {row.game}"))))
    if is_generated(row):
        page.warning(GENERATED_NOTE)
    if row.fault:
        page.warning(f"This game's data is not to be trusted: {row.fault}")
    page.figures(game_figures(game))
    add_probabilities(page, game)
    if paths := game.volatility:
        add_volatility(page, game, paths)
    add_rates(page, game)
    add_serves(page, game)
    _add_moments(page, game, models, minutes)
    _add_tape(page, game)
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
        chances = {side: float(path[-1]) for side, path in result_paths(before[-1:], "market").items() if side in SIDES}
        favourite = max(chances, key=chances.__getitem__)
        figures["At the start"] = (percent(chances[favourite]), f"{game.teams.name_of(favourite)} to win")
    if paths := game.volatility:
        unit = game.sport.unit
        figures["Implied volatility"] = (f"{paths.opening:#.3g}", f"{unit}, at the first fit")
        if (realised := last_known(paths.realised)) is not None:
            figures["Realised volatility"] = (f"{realised:#.3g}", f"{unit}, over a whole game")
    if row.score_lag is not None:
        figures["Score lag"] = (f"{row.score_lag:.0f} s", "behind the prices, as measured")
    staked, refused = _episodes(game.signals)
    figures["Signals staked"] = (f"{len(staked):,}", f"{len(refused):,} refused")
    for name, bets in zip(("Paper profit", "Real profit"), paper_and_real(game.bets), strict=True):
        if bets:
            record = summarise(bets)
            figures[name] = (f"{record.profit:+,.2f}", f"{count(record.bets, 'bet')}, {record.open} open")
    return figures


def _add_moments(page: Page, game: StoredGame, models: LiveModels, minutes: Sequence[float]) -> None:
    if minutes and not game.sport.has_clock:
        page.text("This sport has no clock, so the start and the half-way point are shown.")
        minutes = ()
    standings = {minute: standing_at(game, 60 * minute / game.sport.regulation_s) for minute in minutes}
    shown = standings.values() if minutes else (standing_at(game, 0.0), standing_at(game, 0.5))
    for at in {at.estimate.ts_ns: at for at in shown if at}.values():
        add_moment(page, game, at, models)
    for minute, found in standings.items():
        if found is None:
            page.text(f"The prices give no fit from minute {minute:g} on.")


def _add_tape(page: Page, game: StoredGame) -> None:
    prices = PriceLog()
    for quote in game.quotes:
        prices.add(quote)
    if entries := tape(game.game_states, prices, game.sport, game.teams, game.estimates):
        page.heading("Why did it move")
        page.text(TAPE_NOTE)
        rows = [(f"{to_datetime(e.ts_ns):%H:%M:%S}", e.clock, e.what, e.detail) for e in entries[-MAX_ENTRIES:]]
        page.table(("Time", "Clock", "What", "Who moved first"), rows)
        if len(entries) > MAX_ENTRIES:
            page.text(f"These are the last {MAX_ENTRIES} of {len(entries):,}.")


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


def why_no_stake(game: StoredGame) -> str:
    """A refusal about the data says nothing of the price, so the two kinds are told apart."""
    reasons = Counter(signal.reason for signal in _episodes(game.signals)[1])
    if not reasons:
        return "No signal was raised."
    flagged = sum(times for reason, times in reasons.items() if reason in _NOT_ABOUT_DATA)
    if not flagged:
        return (
            f"Nothing was staked. All {reasons.total():,} refusals were about the data, so this game can't show "
            "whether a price was wrong."
        )
    return (
        f"Nothing was staked. Of {count(reasons.total(), 'refusal')}, {reasons.total() - flagged:,} were about "
        f"the data; in the other {flagged:,} the weight, the fees, the caps or your venues left no stake."
    )


def _add_signals(page: Page, game: StoredGame) -> None:
    staked, refused = _episodes(game.signals)
    page.heading("Signals")
    if staked:
        if any(not signal.tested and not signal.own_weight for signal in staked):
            page.text("An untested signal has no evidence behind its weight yet, so its stake is on paper only.")
        _add_table(page, game, staked, "Stake")
    else:
        page.text(why_no_stake(game))
    if refused:
        reasons = Counter(signal.reason for signal in refused).most_common()
        page.heading("Signals with no stake")
        page.text(
            "; ".join(f"{reason} ({times:,})" for reason, times in reasons) + ". The first of each idea and reason:"
        )
        firsts: dict[object, SignalRow] = {}
        for signal in refused:
            firsts.setdefault((signal.idea or signal_key(signal), signal.reason), signal)
        _add_table(page, game, list(firsts.values()), "Reason")


def _add_table(page: Page, game: StoredGame, signals: Sequence[SignalRow], outcome: str) -> None:
    rows = [
        (
            f"{to_datetime(signal.ts_ns):%H:%M:%S}",
            bet_name(signal, game.teams),
            signal.venue,
            f"{signal.odds:.2f}",
            percent(signal.edge, signed=True),
            percent(signal.model_edge, signed=True),
            signal.reason or f"{signal.stake:.2%}",
            signal.ground + (" (own weight)" if signal.own_weight else "" if signal.tested else " (untested)"),
            signal.explanation,
        )
        for signal in signals[:MAX_SIGNALS]
    ]
    page.table(("Time", "Bet", "Venue", "Odds", "Edge", "If believed", outcome, "Ground", "Explanation"), rows)
    if len(signals) > MAX_SIGNALS:
        page.text(f"These are the first {MAX_SIGNALS} of {len(signals):,}. The signals table of the history has all.")
