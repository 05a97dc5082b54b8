"""One game's two opinions at one moment: the market's, fitted to its prices, and the model's."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeAlias

from msgspec.structs import replace

from models.books import MarketView
from models.errors import Discord
from models.estimates import Estimates, Moment, Surprise
from models.events import GameState
from models.lazy import Latest, lazy
from models.markets import Market, Pick, Priced, Prior
from models.rules import Sport
from models.valuation.priors import Closing, Start, tells_teams_apart
from models.valuation.saved import Models

if TYPE_CHECKING:
    from models.forecast import Forecast, GameModel
    from models.forecast.model import MarketFit
    from models.outcomes import Outcomes, Result

NO_ESTIMATES: Final = Estimates()

ModelOpinion: TypeAlias = tuple[Pick, float, float | None]
Origin: TypeAlias = Closing | Start | Latest[Any, Closing | Start] | None


def modelled_prices(sport: Sport, market: MarketView) -> Sequence[Priced]:
    """The prices that the sport's model can read: full time's, and those of any other period that it prices."""
    if len(sport.modelled_periods) == 1:
        return market.priced
    others = (pick for pick in market.picks if sport.is_modelled(pick.market) and not pick.market.modelled)
    return [*market.priced, *filter(None, map(market.probability, others))]


class Fitted(NamedTuple):
    fit: "MarketFit | None"
    discord: bool = False


class ModelView:
    """All that does not depend on the live prices. Valuations share one for as long as the state and prior stand."""

    def __init__(self, models: Models, sport: Sport, state: GameState, origin: Origin) -> None:
        self.models = models
        self.sport = sport
        self.state = state
        self.origin = origin
        self.opinions: tuple[Sequence[Pick], Sequence[ModelOpinion]] = ((), ())  # the picks last asked about, answered

    @lazy
    def playable(self) -> bool:
        return self.sport.has_model and self.sport.playable(self.state)

    @property
    def source(self) -> Closing | Start | None:
        return self.origin.get() if isinstance(self.origin, Latest) else self.origin

    @lazy
    def start(self) -> Start | None:
        source = self.source
        return source.start if isinstance(source, Closing) else source

    @lazy
    def game_model(self) -> "GameModel":
        return self.models.of(self.sport)

    @lazy
    def left(self) -> float:
        return self.game_model.left(self.state) if self.playable else float(self.state.status == "pre")

    @lazy
    def forecast(self) -> "Forecast | None":
        """Before the start, the model has no opinion of its own unless a pre-match model has moved its prior."""
        before = self.state.status == "pre"
        start = self.start if self.playable and (self.models.has_prematch or not before) else None
        if start is None or (before and start.prior == start.closing):
            return None
        return self.game_model.forecast(start.prior, self.state, start.closing)

    @lazy
    def prematch_decorrelated(self) -> "Forecast | None":
        """Before the start, the decorrelated model is the pre-match one that was trained with that loss."""
        start = self.start if self.state.status == "pre" and self.forecast else None
        return self.game_model.forecast(start.decorrelated, self.state) if start and start.decorrelated else None


class Valuation:
    """A value: it gives the same answers whenever it is asked, and works out only what is asked for."""

    def __init__(self, view: ModelView, market: MarketView, memory: object) -> None:
        self._view = view
        self._market = market
        self._memory = memory
        self._pooled: dict[float, Outcomes] = {}
        self.estimated: tuple[Estimates, object] | None = None  # once asked for: the estimates, and the next memory

    def __deepcopy__(self, memo: object) -> "Valuation":
        return copy(self)  # only whether `estimates` has been asked for can differ between copies

    # The market's

    @property
    def fit(self) -> "MarketFit | None":
        return self._fitted.fit

    @property
    def discord(self) -> bool:
        """There is no fit because the prices contradict the score or each other."""
        return self._view.playable and self._view.game_model.FINDS_DISCORD and self._fitted.discord

    def market_probability(self, pick: Pick) -> float | None:
        """From the fit, so also for a line that nobody quotes. A total needs some total to be quoted."""
        fit = self.fit if self._view.sport.is_modelled(pick.market) else None
        if fit is None or not self._view.game_model.prices_imply(fit, pick.market):
            return None
        from models.outcomes import fair_probability

        return fair_probability(fit.outcomes, pick)

    def estimates(self) -> Estimates:
        """Implied volatility and the like. The next valuation's filter goes on from here, so only the engine asks."""
        if self.estimated is None:
            view = self._view
            if not (view.playable and (priced := self._priced)):
                return NO_ESTIMATES
            found, memory = view.game_model.estimates(self._moment(priced), lambda: self.fit)
            before = view.state.status == "pre" and view.sport.margin_per_log_odds and found.margin is not None
            if before and view.source and view.source.predicted_margin is not None:
                found = replace(found, margin=view.source.predicted_margin)
            self.estimated = (found, memory)
        return self.estimated[0]

    @property
    def _priced(self) -> Sequence[Priced]:
        return modelled_prices(self._view.sport, self._market)

    def _moment(self, priced: Sequence[Priced]) -> Moment:
        view = self._view
        start = None if view.state.status == "pre" else view.start
        league = view.origin.listing.league if isinstance(view.origin, Closing) else ""
        return Moment(priced, view.state, view.left, start.closing if start else None, self._memory, league)

    @lazy
    def _fitted(self) -> Fitted:
        if not (self._view.playable and tells_teams_apart(priced := self._priced)):
            return Fitted(None)
        try:
            return Fitted(self._view.game_model.fit(self._moment(priced)))
        except Discord:
            return Fitted(None, discord=True)

    # The model's

    @property
    def model(self) -> "Forecast | None":
        return self._view.forecast

    @property
    def model_result(self) -> "Result | None":
        forecast = self._view.forecast
        return forecast.result if forecast else None

    def model_probability(self, pick: Pick) -> float | None:
        forecast = self._view.forecast
        return forecast.probability(pick) if forecast and self._has_view(pick) else None

    @property
    def decorrelated_result(self) -> "Result | None":
        view = self._view
        if view.state.status == "pre":
            return view.prematch_decorrelated.result if view.prematch_decorrelated else None
        return view.forecast.decorrelated_result if view.forecast else None

    def decorrelated_probability(self, pick: Pick) -> float | None:
        return next((leaning for _, _, leaning in self.opinions([pick])), None)

    def opinions(self, picks: Sequence[Pick]) -> Sequence[ModelOpinion]:
        """Each pick on which the model has a view, with its probability and its decorrelated one."""
        asked, found = self._view.opinions
        if asked != (picks := tuple(picks)):
            found = self._opinions(picks)
            self._view.opinions = (picks, found)
        return found

    def _opinions(self, picks: Sequence[Pick]) -> list[ModelOpinion]:
        view = self._view
        if view.forecast is None:
            return []
        found = view.forecast.opinions([pick for pick in picks if self._has_view(pick)])
        if view.state.status != "pre":
            return found
        prematch = view.prematch_decorrelated
        return [(pick, chance, prematch.probability(pick) if prematch else None) for pick, chance, _ in found]

    def predict(self, state: GameState, *, unknown_teams: bool = False) -> "Forecast":
        """The model's view of any state, real or imagined; with `unknown_teams`, between two ordinary sides."""
        model, start = self._view.game_model, None if unknown_teams else self._view.start
        return model.forecast(start.prior, state, start.closing) if start else model.forecast(model.usual, state)

    def _has_view(self, pick: Pick) -> bool:
        """An opinion that turns on the total needs a prior whose total came from a price."""
        if pick.market.kind == "moneyline":
            return True
        start = self._view.start
        return start is not None and (start.knows_total or not self._view.game_model.needs_total(pick.market))

    # What it rests on

    @property
    def left(self) -> float:
        """The share of the game's scoring still to come."""
        return self._view.left

    @property
    def prior(self) -> Prior | None:
        """The market's view before the start, before any pre-match model moves it."""
        start = self._view.start
        return start.closing if start else None

    @property
    def prior_source(self) -> str:
        start = self._view.start
        return start.source if start else ""

    @property
    def closing_problem(self) -> str:
        """How the closing prices contradicted each other; empty if they did not."""
        start = self._view.start
        return start.problem if start else ""

    @property
    def hindsight(self) -> bool:
        """A pre-match model that was fitted on this game has moved its prior."""
        start = self._view.start if self._view.models.has_prematch else None
        return start is not None and start.hindsight

    @property
    def note(self) -> str:
        """Clauses for a signal's explanation: how the prior was come by, and what decorrelation is against."""
        start = self._view.start
        clauses = [start.problem, start.note] if start else []
        if self.model and self._view.state.status != "pre":
            games = self._view.game_model.saved.habit_games
            usual = f"the market's usual price over {games} games" if games else "the textbook price"
            clauses.append(f"decorrelated against {usual}")
        return "; ".join(filter(None, clauses))

    @property
    def drivers(self) -> tuple[str, ...]:
        """Short phrases for all that the model's opinion rests on."""
        return (*(self.model.drivers if self.model else ()), *filter(None, [self.note]))

    # One against the other

    def settles(self, market: Market) -> bool:
        """Whether the ends that `pooled` tells apart decide this market."""
        return self._view.sport.is_modelled(market)

    def pooled(self, weight: float) -> "Outcomes | None":
        """The market's distribution moved toward the model's by this weight, or whichever of the two there is."""
        fit, model = self.fit, self.model
        if fit is None or model is None or not weight:
            return fit.outcomes if fit else model.outcomes if model else None
        if weight not in self._pooled:
            self._pooled[weight] = fit.outcomes.toward(model.outcomes, weight)
        return self._pooled[weight]

    @property
    def unreported_jump(self) -> float:
        """The least move in the expected margin that suggests unreported news, such as a red card."""
        return self._view.game_model.unreported_jump(self.left)

    @lazy
    def surprise(self) -> Surprise | None:
        """None without both views, and in a sport where no one event is so large."""
        forecast = self._view.forecast if self._view.sport.big_score else None
        return forecast.model.surprise(forecast, self._market.result, lambda: self.fit) if forecast else None
