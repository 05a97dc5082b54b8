"""What happens in a game as rows of the history: its quotes, its states, its estimates and the game itself."""

from operator import attrgetter
from typing import Final

from msgspec.structs import replace

from models.books import Book, MarketView, Problem
from models.events import GameState, Quote
from models.markets import Market
from models.rows import EstimateRow, GameRow, QuoteRow, QuoteStatus, Rows, StateRow
from models.rules import REGULATION, score_of
from models.state import differs
from models.valuation import Valuation
from tracker.engine.account import trusted_results
from tracker.engine.situation import Situation

_STATUSES: Final[dict[Problem | None, QuoteStatus]] = {
    None: "sound",
    Problem.SUSPENDED: "suspended",
    Problem.STALE: "stale",
    Problem.THIN: "in doubt",
}
_state_cells: Final = attrgetter(
    *("elapsed_s" if name == "elapsed" else name for name in StateRow.__struct_fields__[1:] if name != "set_games")
)


class GameRows:
    """Writes each of a game's rows when it differs from the last."""

    def __init__(self) -> None:
        self.game: GameRow | None = None
        self.estimate: EstimateRow | None = None
        self._game_inputs: object = None
        self._state: GameState | None = None
        self._statuses: dict[tuple[str, Market], QuoteStatus] = {}  # of the books that were last written as unsound

    def write_quotes(self, situation: Situation, in_doubt: bool, rows: Rows) -> None:
        """A row for each best price that moved, and for each quote of a book that was sent with a new status."""
        market = situation.market
        written: dict[tuple[str, Market], list[Quote]] = {}
        for venue, quotes in situation.moved.items():
            for quote in quotes:
                written.setdefault((venue, quote.market), []).append(quote)
        halted = situation.state.status == "suspended"
        for key in market.books if situation.news else tuple(written):
            if book := market.books.get(key):
                old, suspended = self._statuses.get(key, "sound"), halted or book.status != "open"
                if book.touched_ns != situation.now_ns and suspended == (old == "suspended"):
                    continue
                status = "suspended" if suspended else _open_status(book, market, in_doubt)
                if status != old:
                    self._statuses[key] = status
                    moved = written.get(key, ())
                    written[key] = [q for q in book.quotes.values() if q.back or q.lay or q.last or q in moved]
        for (venue, kind), quotes in written.items():
            book = market.books.get((venue, kind))
            label, chances = kind.label, {}
            for pick, probability, _ in market.reading(book).priced if book else ():
                chances[pick.selection] = probability
            for quote in quotes:
                status = _STATUSES[market.problem(book, quote)] if book else "suspended"
                rows.quotes.append(
                    QuoteRow(
                        ts_ns=situation.now_ns,
                        game=situation.listing.game,
                        venue=venue,
                        market=label,
                        period=kind.period,
                        selection=quote.selection,
                        line=kind.line_of(quote.selection),
                        odds=quote.back,
                        lay=quote.lay,
                        size=quote.back_size,
                        lay_size=quote.lay_size,
                        last=quote.last,
                        probability=chances.get(quote.selection),
                        three_way=kind.three_way,
                        status="in doubt" if in_doubt and status == "sound" else status,
                        volume=quote.volume,
                    )
                )

    def write_estimate(self, situation: Situation, estimate: EstimateRow, rows: Rows) -> None:
        """A row for each tick that changed one of its inputs, and for the market's view lapsing or coming back."""
        last, self.estimate = self.estimate, estimate
        if estimate.market_home is None and estimate.model_home is None:
            return
        if estimate.model_home is None and estimate.implied_vol is None:  # it is the moneyline and nothing more
            changed = _moneyline_moved(situation)
        else:
            changed = situation.news or bool(situation.moved)
        if changed or last is None or (last.market_home is None) != (estimate.market_home is None):
            rows.estimates.append(estimate)

    def write_state(self, situation: Situation, rows: Rows) -> None:
        state, reported_s = situation.state, situation.score.reported.elapsed_s
        if state is self._state or not (state.ts_ns or state.status != "pre"):
            return
        reported = state if state.elapsed_s == reported_s else replace(state, elapsed_s=reported_s)
        if self._state is None or differs(self._state, reported):  # a clock that runs on is not news
            sets = None if state.sets is None else " ".join(f"{home}-{away}" for home, away in state.sets)
            row = StateRow(situation.now_ns, *_state_cells(state))
            rows.states.append(row if sets is None else replace(row, set_games=sets))
        self._state = reported

    def write_game(
        self,
        situation: Situation,
        valuation: Valuation | None,
        fault: str | None,
        score_lag_s: float | None,
        rows: Rows,
    ) -> None:
        """`valuation` gives the prior, which follows the prices until the start and so is written from then on."""
        state, listing, last = situation.state, situation.listing, self.game
        started = state.status != "pre"
        score = (score_of(state) or (last and (last.home_score, last.away_score))) if started else None
        prior = valuation.prior if valuation and started else None
        results = trusted_results(situation, fault)
        inputs = (listing, score, state.status, state.inferred, fault, prior, score_lag_s, results)
        if inputs == self._game_inputs:
            return
        self._game_inputs = inputs
        regulation, full = results.get(REGULATION), results.get("full")
        row = GameRow(
            ts_ns=situation.now_ns,
            game=listing.game,
            sport=listing.sport,
            league=listing.league or None,
            home=listing.home or None,
            away=listing.away or None,
            start_ns=listing.start_ns,
            home_score=score[0] if score else None,
            away_score=score[1] if score else None,
            status=state.status,
            inferred=state.inferred and started,
            fault=fault,
            prior_home=prior.home if prior else None,
            prior_away=prior.away if prior else None,
            prior_dependence=prior.dependence if prior else None,
            prior_sd=prior.margin_sd if prior else None,
            prior_source=valuation.prior_source if valuation and prior else None,
            generated=listing.generated,
            score_lag=score_lag_s,
            regulation_home=regulation[0] if regulation else None,
            regulation_away=regulation[1] if regulation else None,
            full_home=full[0] if full else None,
            full_away=full[1] if full else None,
        )
        if last is None or row != replace(last, ts_ns=row.ts_ns):
            self.game = row
            rows.games.append(row)


def _moneyline_moved(situation: Situation) -> bool:
    for quotes in situation.moved.values():
        for quote in quotes:
            if quote.market.kind == "moneyline":
                return True
    return False


def _open_status(book: Book, market: MarketView, in_doubt: bool) -> QuoteStatus:
    return "stale" if market.frozen(book) else "in doubt" if in_doubt else "sound"
