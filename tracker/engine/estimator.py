"""One game's two opinions: the market's, fitted to its prices, and the model's, from its prior and its state."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf, sqrt
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from models.brownian import MarginFit, fit_margin
from models.brownian.formulas import probit
from models.errors import NoEstimate
from models.events import SECOND_NS, ClosingPrices, GameState, Quote
from models.forecast import Forecast, forecast, scoring_left
from models.markets import TWO_WAY, Market, Pick, Priced, Prior
from models.outcomes import Outcomes
from models.prices.book import read_book
from models.skellam import USUAL_DEPENDENCE, GoalFit, fit_goals
from models.skellam.fit import DISCORD
from models.sports import Sport
from tracker.engine.fitted import Fitted
from tracker.engine.scoreboard import OVER, score_of

if TYPE_CHECKING:
    from tracker.engine.game import Game

CLOSING: Final = "closing prices"
FIRST_LIVE: Final = "first live prices"
CLEARING_NS: Final = 300 * SECOND_NS
LEAST_LEFT_TO_START: Final = 0.1  # later than this, live prices say too little of the teams to start a model from

Fit = GoalFit | MarginFit


class Estimator:
    def __init__(self, sport: Sport, fitted: Fitted) -> None:
        self.sport = sport
        self._fitted = fitted
        self.fit: Fit | None = None
        self.discord = False  # there is no fit because the prices contradict the score or each other
        self.forecast: Forecast | None = None
        self.decorrelated: Outcomes | None = None  # it says which sides may be bet
        self.closing: Prior | None = None  # the market's own view before the start
        self.source = ""
        self._knows_total = False  # that view's total came from a price, and is not just the sport's usual one
        self.predicted_margin: float | None = None  # the margin predictor's, where that view had no spread
        self.prior: Prior | None = None  # that view, moved by a pre-match model where one knows the teams
        self.note = ""
        self.hindsight = False  # that model was fitted on this game
        self.state_ns = 0  # when the model's inputs last changed
        self.left = 1.0  # the share of the game's scoring still to come
        self._decorrelated_prior: Prior | None = None
        self._fitted_to: object = None
        self._forecast_for: object = None
        self._most_prices = (0, 0)  # lately, before the start, and when
        self._last_goals: GoalFit | None = None

    @property
    def usual(self) -> Prior:
        """The prior for two teams of which nothing is known."""
        half = self.sport.mean_total / 2
        return Prior(half * 1.1, half * 0.9, USUAL_DEPENDENCE) if self.sport.model == "skellam" else Prior(half, half)

    def predict(self, state: GameState, prior: Prior | None = None) -> Forecast:
        """The model's view of any state, real or imagined."""
        return forecast(self._fitted.live, self.sport, prior or self.prior or self.usual, state)

    def has_view(self, market: Market) -> bool:
        """Whether the model's opinion of this market counts. One that turns on the total needs a prior with a total."""
        return self._knows_total or market.kind in ("moneyline", "spread")

    def playable(self, state: GameState) -> bool:
        """Whether the state is known well enough to model, and full time is still to come."""
        if state.status in OVER or (not self.sport.overtime_s and (state.period or 0) > self.sport.periods):
            return False
        clocked = state.elapsed_s is not None or state.status == "pre" or self.sport.model == "skellam"
        return clocked and score_of(state) is not None

    def take_closing(self, event: ClosingPrices, game: "Game", method: str) -> None:
        if self.source == CLOSING:
            return
        books: dict[Market, list[Quote]] = defaultdict(list)
        for quote in event.quotes:
            if quote.market.modelled:
                books[quote.market].append(quote)
        priced: list[Priced] = []
        for quotes in books.values():
            listed = quotes[0].market.sides or [quote.selection for quote in quotes]
            priced += read_book(quotes, listed, exchange=any(quote.lay for quote in quotes), method=method).priced
        self._close(self._fit(priced, GameState(event.ts_ns, game.id, "pre"), game), game)

    def update(self, game: "Game", priced: Sequence[Priced], now_ns: int) -> None:
        state = game.state
        if not self.playable(state):
            self.fit = self.forecast = self.decorrelated = self._fitted_to = self._forecast_for = None
            return
        before = state.status == "pre"
        self.left = 1.0 if before else scoring_left(self._fitted.live, self.sport, state.period, state.elapsed_s)
        inputs = (priced, score_of(state), before, self.sport.model == "brownian" and self.left)
        if inputs != self._fitted_to:
            self._fitted_to, self.fit = inputs, self._fit(priced, state, game)
            if discord := isinstance(self.fit, GoalFit) and self.fit.misfit > DISCORD:
                self.fit = None
            self.discord = discord
            if before and self.fit and self._may_close(game, len(priced), now_ns):
                self._close(self.fit, game)
        if self.closing is None and not before:
            self._start_late(game)
        if before and self.prior == self.closing:  # the model has no opinion of its own yet
            self.forecast = self.decorrelated = self._forecast_for = None
        elif self.prior and (known := (self.prior, replace(state, ts_ns=0, source_ns=0))) != self._forecast_for:
            self._forecast_for, self.forecast, self.state_ns = known, self.predict(state), now_ns
            self.decorrelated = self.forecast.decorrelated
            if self.decorrelated is None and self._decorrelated_prior:
                self.decorrelated = self.predict(state, self._decorrelated_prior).outcomes

    def _may_close(self, game: "Game", prices: int, now_ns: int) -> bool:
        """Whether these pre-game prices should replace the prior.

        A feed can go on saying "not started" after kick-off, and venues clear their books one by one as it comes.
        """
        start_ns, (most, most_ns) = game.listing.start_ns, self._most_prices
        if (start_ns and now_ns > start_ns) or (prices < most / 2 and now_ns - most_ns < CLEARING_NS):
            return False
        if prices >= most or now_ns - most_ns >= CLEARING_NS:
            self._most_prices = (prices, now_ns)
        return True

    def _fit(self, priced: Sequence[Priced], state: GameState, game: "Game") -> Fit | None:
        home, away = score_of(state) or (0, 0)
        before = state.status == "pre"
        left, prior = (1.0, None) if before else (self.left, self.closing)
        if not any(item.pick.market.tells_teams_apart for item in priced):
            return None  # nothing says which side is the better
        if len(priced) < 2 and self.sport.model == "skellam":
            return None  # two rates from one price would be the prior's, not the market's
        try:
            if self.sport.model == "skellam":
                rates = prior or self.usual
                expected = (rates.home * left, rates.away * left)
                self._last_goals = fit_goals(priced, home, away, start=self._last_goals, expected=expected)
                return self._last_goals
            if prior:
                drift, total = prior.home - prior.away, prior.home + prior.away
                return fit_margin(
                    priced, self.sport, lead=home - away, left=left, drift=drift, points_so_far=home + away, total=total
                )
            return fit_margin(priced, self.sport, lead=home - away, left=left, points_so_far=home + away)
        except NoEstimate:
            return None

    def _close(self, fit: Fit | None, game: "Game") -> None:
        """Take the prior from a fit of pre-game prices."""
        if isinstance(fit, GoalFit):
            self._set_prior(Prior(fit.rate_home, fit.rate_away, fit.dependence), CLOSING, fit, game)
        elif fit is not None:
            margin, sd = fit.mean, fit.sd
            if (chance := _lone_moneyline(fit)) is not None:
                predicted = self._fitted.margin(self.sport.name, chance, game.listing.home, game.listing.away)
                # The model must still give the price back, which a margin far from the usual one can't.
                if 0.8 < predicted / (probit(chance) or inf) / self.sport.margin_sd < 1.25:
                    margin, sd = predicted, predicted / probit(chance)
            self.predicted_margin = None if chance is None else predicted
            self._set_prior(Prior((fit.total + margin) / 2, (fit.total - margin) / 2, 0.0, sd), CLOSING, fit, game)

    def _start_late(self, game: "Game") -> None:
        """With no closing price, find the prior under which the model agrees with the live prices."""
        fit, state = self.fit, game.state
        if fit is None or state.elapsed_s is None or self.left < LEAST_LEFT_TO_START or game.scoreboard.disagree:
            return
        home, away = score_of(state) or (0, 0)
        prior, mean = self.usual, self.sport.mean_total / 2
        if isinstance(fit, GoalFit):
            if max(fit.se_home, fit.se_away) > 0.35 * sqrt(self.left):
                return
            prior = prior._replace(dependence=fit.dependence)
            target, least, most = (fit.rate_home, fit.rate_away), mean / 8, mean * 3
        else:
            target = ((fit.total + fit.mean) / 2 - home, (fit.total - fit.mean) / 2 - away)
            least, most = max(mean - 2 * self.sport.margin_sd, mean / 8), mean + 2 * self.sport.margin_sd
        for _ in range(4):
            expected = self.predict(state, prior).expected
            sides = [
                min(max(side + (want - got) / self.left, least), most)
                for side, want, got in zip((prior.home, prior.away), target, expected, strict=True)
            ]
            prior = prior._replace(home=sides[0], away=sides[1])
        self._set_prior(prior, FIRST_LIVE, fit, game)

    def _set_prior(self, prior: Prior, source: str, fit: Fit, game: "Game") -> None:
        if game.state.status != "pre":
            self._fitted_to = None  # the live fit leans on the prior
        self.closing, self.source = prior, source
        self._knows_total = any(item.pick.market.kind in ("total", "score") for item in fit.priced)
        self.prior, self._decorrelated_prior, self.note, self.hindsight = prior, None, "", False
        listing, start_ns = game.listing, game.listing.start_ns or game.heard_ns
        if source == FIRST_LIVE:
            self.note = "joined late with no closing price, so the model set out from the first live prices"
        elif found := self._fitted.moved(self.sport.name, prior, listing.home, listing.away, start_ns):
            (self.prior, self._decorrelated_prior, self.note), saw_game = found
            self.hindsight = saw_game and self.prior != prior


def _lone_moneyline(fit: MarginFit) -> float | None:
    """The home side's chance, in a game that has a moneyline and no spread."""
    chances = [item.probability for item in fit.priced if item.pick == Pick(TWO_WAY, "home")]
    if not chances or any(item.pick.market.kind == "spread" for item in fit.priced):
        return None
    return sum(chances) / len(chances)
