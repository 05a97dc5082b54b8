"""Reads one game as it stands at the screen's time, which may be later than the engine's last look at it."""

from functools import cached_property
from math import inf
from typing import Final, NamedTuple

from models.signals.grounds import ARBITRAGE
from models.signals.offers import Key
from msgspec.structs import replace

from models.events import SECOND_NS, Quote
from models.markets import FULL_TIME, Market, Pick
from models.outcomes import Outcomes
from models.prices.fees import net_odds
from models.rows import EstimateRow, SignalRow
from models.signals import gates
from models.sports import sport_named
from tracker.dashboard import words
from tracker.dashboard.drawing.text import Line, Span
from tracker.dashboard.marks import INFERRED, SOUND, believed, flashing, flawed, signal_rank
from tracker.dashboard.state import GameHistory
from tracker.dashboard.view import View
from tracker.engine import Game
from tracker.engine.books import TRADE_LIFE_S, MarketBook
from tracker.engine.scoreboard import OVER
from tracker.viewing.buffer import QUIET_NS

_TRUST: Final = (SOUND, gates.INDICATIVE, gates.SUSPENDED, gates.STALE)


class Price(NamedTuple):
    odds: float
    flaw: str  # SOUND, or the gate that it would fail
    book: MarketBook
    quote: Quote


def results(row: EstimateRow | None, whose: str) -> dict[str, float | None]:
    home, draw = getattr(row, f"{whose}_home", None), getattr(row, f"{whose}_draw", None)
    return {"home": home, "draw": draw, "away": None if home is None else max(1 - home - (draw or 0), 0)}


class GameDisplay:
    """Made afresh for each frame. Each part is worked out only if it is drawn."""

    def __init__(self, view: View, game: Game) -> None:
        self.view, self.game = view, game
        self.history = view.state.histories.get(game.id) or GameHistory()
        self.sport = sport_named(game.listing.sport)
        self.teams = words.teams(game.listing)
        self.over = game.state.status in OVER or game.released or game.id not in view.state.engine.games
        self.analyst = game.analyst if game.analysed and not self.over else None  # its work is out of date otherwise
        self.silent = view.now_ns - game.heard_ns > QUIET_NS

    @property
    def in_play(self) -> bool:
        return not self.over and self.game.state.status != "pre"

    @property
    def scores(self) -> tuple[Span, Span]:
        row, flaw = self.game.row, INFERRED if self.game.scoreboard.state.home_score is None else SOUND
        if row is None or row.home_score is None:
            return Span(""), Span("")
        flaw = INFERRED if self.game.scoreboard.state.inferred else flaw
        style = "bold warn" if flaw else "bold"
        return flawed(str(row.home_score), flaw, style), flawed(str(row.away_score), flaw, style)

    @property
    def clock(self) -> Span:
        state, start_ns = self.game.state, self.game.listing.start_ns
        if self.over and state.status not in OVER:
            return Span("Ended", "dim")
        if state.status == "pre" and start_ns:
            wait_s = (start_ns - self.view.now_ns) / SECOND_NS
            return Span(f"in {words.duration(wait_s)}" if wait_s > 0 else "Due", "dim")
        text = self.sport.show_clock(state)
        if self.in_play and self.silent:
            return flawed(text, gates.STALE)
        guessed = state.inferred and state.elapsed_s is not None and self.game.scoreboard.state.elapsed_s is None
        return flawed(text, INFERRED if guessed and self.in_play else SOUND, "good" if self.in_play else "dim")

    @cached_property
    def markets(self) -> dict[Market, list[MarketBook]]:
        found: dict[Market, list[MarketBook]] = {}
        for book in self.game.books.values():
            if book.quotes:
                found.setdefault(book.market, []).append(book)
        return found

    @cached_property
    def headline(self) -> Market | None:
        """The market on who wins, or else the first one quoted."""
        return min(
            self.markets,
            key=lambda market: (market.kind != "moneyline", market.period != FULL_TIME, market != self.sport.headline),
            default=None,
        )

    def main_line(self, kind: str) -> Market | None:
        """The full-time spread or total that is priced nearest to evens."""
        distances = {
            market: (self.dormant(market), max(abs(chance - 0.5) for chance in chances))
            for market, books in self.markets.items()
            if market.kind == kind and market.modelled
            for book in books
            if (
                chances := [1 / (q.back or q.last or inf) for q in book.quotes.values()]
                + [0.0] * (len(book.quotes) < 2)
            )
        }
        return min(distances, key=distances.__getitem__, default=None)

    def dormant(self, market: Market) -> bool:
        """Whether no venue has confirmed a price in it for a long while."""
        since_ns = self.view.now_ns - (TRADE_LIFE_S + self.game.grace_s) * SECOND_NS
        return not any(book.confirmed_ns(q) > since_ns for book in self.markets[market] for q in book.quotes.values())

    @cached_property
    def _outdated(self) -> set[tuple[str, Market, str]]:
        offers = self.analyst.survey.offers if self.analyst else ()
        return {(o.venue, o.pick.market, o.pick.selection) for o in offers if o.problem in (gates.STALE, gates.FROZEN)}

    def flaw_of(self, book: MarketBook, quote: Quote) -> str:
        if book.status != "open" or self.game.state.status == "suspended":
            return gates.SUSPENDED
        if self.over or (book.venue, book.market, quote.selection) in self._outdated:
            return gates.STALE
        if quote.back or quote.lay:
            return gates.STALE if book.stale(quote, self.view.now_ns) else SOUND
        fresh = book.age_s(quote, self.view.now_ns) <= TRADE_LIFE_S + self.game.grace_s
        return gates.INDICATIVE if fresh else gates.STALE

    def prices(self, market: Market, selection: str) -> list[Price]:
        """Each venue's price to back, the best first: sound, at a venue the user can use, and highest after fees."""
        staking = self.view.staking
        found = [
            Price(odds, self.flaw_of(book, quote), book, quote)
            for book in self.markets.get(market, ())
            if (quote := book.quotes.get(selection)) and (odds := quote.back or quote.last)
        ]
        return sorted(
            found,
            key=lambda price: (
                _TRUST.index(price.flaw),
                not staking.allows(price.book.venue),
                -net_odds(price.odds, staking.terms(price.book.terms)),
            ),
        )

    def best_price(self, market: Market | None, selection: str) -> Line:
        prices = self.prices(market, selection) if market else []
        if not prices:
            return [Span(f"{words.NOTHING} ", "faint")]
        span = flawed(self.view.odds(prices[0].odds), prices[0].flaw)
        return flashing(self.view, (self.game.id, market, selection), prices[0].odds, span)

    @cached_property
    def freshness(self) -> tuple[str, float]:
        """The flaw and the age in seconds of the soundest price in the headline market."""
        found = [
            (self.flaw_of(book, quote), book.age_s(quote, self.view.now_ns) if book.confirmed_ns(quote) else inf)
            for book in (self.markets[self.headline] if self.headline else ())
            for quote in book.quotes.values()
            if quote.back or quote.lay or quote.last
        ]
        return min(found, key=lambda pair: (_TRUST.index(pair[0]), pair[1]), default=(gates.STALE, inf))

    @cached_property
    def market(self) -> tuple[EstimateRow | None, str]:
        """The latest estimate that holds the market's view, and its flaw."""
        estimate, flaw = self.game.estimate, self.freshness[0]
        if self.over:
            return None, SOUND
        if estimate is None or estimate.market_home is None:
            return self.history.priced, gates.SUSPENDED if flaw == gates.SUSPENDED else gates.STALE
        return estimate, flaw or (gates.INDICATIVE if estimate.indicative else SOUND)

    def chances(self, whose: str) -> dict[str, Span]:
        """The market's or the model's chance of each result, by selection."""
        row, flaw = self.market if whose == "market" else (self.game.estimate, self.model_flaw)
        return {side: flawed(words.percent(value), flaw, whose) for side, value in results(row, whose).items()}

    @cached_property
    def modelled(self) -> bool:
        """Whether there is, or was in play, more to show than the market's probability."""
        return bool(self.game.sport and (self.analyst or any(row.model_home for row in self.history.during.rows)))

    @cached_property
    def by_rates(self) -> bool:
        """Whether the market is read as two scoring rates, which give exact scores, and not as one margin."""
        return self.history.by_rates

    @property
    def situation(self) -> str:
        return self.sport.situation(self.game.state) if self.in_play else ""

    @property
    def decimals(self) -> int:
        """Of a volatility."""
        return 2 if self.sport.margin_sd < 5 else 1

    def volatility(self, *, with_error: bool = False) -> str:
        estimate, places = self.game.estimate, self.decimals
        if estimate is None or not estimate.implied_vol or self.over:
            return ""
        error = estimate.implied_vol_se if with_error else None
        return f"{estimate.implied_vol:.{places}f}" + (f"±{max(error, 10**-places):.{places}f}" if error else "")

    @property
    def fit(self) -> object:
        return self.analyst.estimator.fit if self.analyst else None

    @property
    def model_flaw(self) -> str:
        return INFERRED if self.in_play and self.game.state.inferred else SOUND

    @property
    def model(self) -> Outcomes | None:
        forecast = self.analyst.estimator.forecast if self.analyst else None
        return forecast.outcomes if forecast else None

    @cached_property
    def signals(self) -> dict[Key, SignalRow]:
        """The signals that stand, the most actionable first. One whose price has since gone stale is refused here."""
        rows = {key: self._still(key, row) for key, row in self.game.signals.items()} if self.analyst else {}
        return dict(sorted(rows.items(), key=lambda item: signal_rank(item[1])))

    def _still(self, key: Key, row: SignalRow) -> SignalRow:
        if not believed(row):
            return row
        legs = [key]
        if key.ground == ARBITRAGE:  # it is no better than its worst leg
            legs = [leg for leg in self.game.signals if (leg.ground, leg.pick.market) == (ARBITRAGE, key.pick.market)]
        if not (reason := next(filter(None, map(self._flaw_at, legs)), None)):
            return row
        return replace(
            row, reason=reason, stake=0.0, worst_odds=None, explanation=f"No stake: {gates.MEANINGS[reason]}."
        )

    def _flaw_at(self, key: Key) -> str:
        book = self.game.books.get((key.venue, key.pick.market))
        quote = book.quotes.get(key.pick.selection) if book else None
        return self.flaw_of(book, quote) if book and quote else gates.GONE

    def signal_on(self, pick: Pick) -> SignalRow | None:
        return next((row for key, row in self.signals.items() if key.pick[:2] == pick[:2]), None)

    @property
    def warning(self) -> str:
        """Why the game's data is not to be trusted, if it is not."""
        game = self.game
        if game.fault:
            return f"{gates.DATA_FAULT}: {game.fault}"
        if self.over:
            return ""
        if game.doubts:
            return f"{gates.DOUBT}: {next(iter(game.doubts.values()))}"
        if game.scoreboard.disagree:
            return gates.SOURCES_DISAGREE
        return (self.analyst.consistency.reason(game.updated_ns) or "") if self.analyst and self.in_play else ""

    @property
    def data(self) -> tuple[Span, Span]:
        """The age of the prices, and a word for what is wrong with them."""
        flaw, age_s = self.freshness
        if self.over or not self.markets:
            return Span(words.NOTHING, "faint"), Span("")
        word = {SOUND: "", gates.STALE: "STALE", gates.SUSPENDED: "SUSP", gates.INDICATIVE: "trades"}[flaw]
        style = "dim" if flaw in (SOUND, gates.INDICATIVE) else "warn bold"
        return Span(words.duration(age_s) if age_s < inf else "lost", style), Span(word, style)
