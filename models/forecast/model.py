"""What a sport's in-play model provides. Each sport's folder has a subclass of `GameModel` and of `Forecast`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from typing import ClassVar, Final, NamedTuple, Protocol

from models.brownian.formulas import probit
from models.decorrelation import DEFAULT_GAMMA, decorrelate
from models.estimates import Clues, Estimates, Moment, Surprise
from models.events import GameState
from models.forecast.habit import Textbook, habitual_price
from models.forecast.parameters import LiveModels, SportModel
from models.forecast.tilt import Piece
from models.lazy import lazy
from models.markets import FULL_TIME, Market, Pick, Priced, Prior
from models.outcomes import Outcomes, Result, fair_probabilities, fair_probability
from models.rules import Sport

JUMP: Final = 0.4  # the least move that suggests unreported news, as a share of the margin sd still to come
_SURE: Final = 0.015  # beyond this, a price no longer says how large the lead is
_PLAIN: Final = SportModel()


class MarketFit(Protocol):
    """One distribution fitted to all of a game's prices."""

    @property
    def priced(self) -> Sequence[Priced]: ...

    @property
    def outcomes(self) -> Outcomes: ...

    def held_out(self) -> list[tuple[float, float] | None]:
        """Each price's probability and error as the game's other markets give it; None where they say too little."""


class Quoted(Protocol):
    """A moneyline's chances of each side winning, and their error."""

    @property
    def home(self) -> float: ...

    @property
    def away(self) -> float: ...

    @property
    def error(self) -> float: ...


class PlayedGame(NamedTuple):
    """A finished game. Choose its `states` by the clock, never by how the game went on."""

    game: str
    prior: Prior
    home: int  # the final score
    away: int
    last_period: int
    states: Sequence[GameState]
    market: Sequence[tuple[float, float] | None] = ()  # at each state, the chances of a home win and of a draw


class GameModel(ABC):
    """One sport's model: how it forecasts from the state of a game, and how it reads that game's prices."""

    FINDS_DISCORD: ClassVar[bool] = False  # whether `fit` ever raises `Discord`

    def __init__(self, sport: Sport, models: LiveModels) -> None:
        self.sport = sport
        self.saved = models.sports.get(sport.forecaster, _PLAIN)
        self.gamma = self.saved.gamma or DEFAULT_GAMMA

    # From the state

    @property
    def usual(self) -> Prior:
        """The prior for two teams of which nothing is known."""
        return Prior(self.sport.mean_total / 2, self.sport.mean_total / 2)

    @abstractmethod
    def left(self, state: GameState) -> float:
        """The share of a game's scoring still to come: 1 before the start, and above 0 until the end."""

    @abstractmethod
    def forecast(self, prior: Prior, state: GameState, closing: Prior | None = None) -> "Forecast":
        """How the game will end. `closing` is the market's prior, where a pre-match model has moved `prior` from it."""

    @abstractmethod
    def textbook(self, prior: Prior, state: GameState) -> Outcomes:
        """The best that the plain formula does, with nothing fitted."""

    def textbook_result(self, prior: Prior, state: GameState) -> Result:
        """Override this where there is a quicker way than the whole distribution."""
        return Result.of(self.textbook(prior, state))

    # From the prices

    @abstractmethod
    def fit(self, moment: Moment) -> MarketFit | None:
        """The market's distribution. None if the prices say too little; raises `Discord` if they can't all be right."""

    @abstractmethod
    def closing(self, fit: MarketFit, predicted: tuple[float, float] | None) -> Prior:
        """The prior that a fit of pre-game prices gives.

        `predicted` is a lone moneyline's home chance, with the margin that the sport's margin predictor makes of it.
        """

    def late_prior(self, fit: MarketFit, moment: Moment) -> Prior | None:
        """For a game joined late, the prior under which the model agrees with the live prices, if they tell it."""
        return None

    @abstractmethod
    def estimates(self, moment: Moment, fit: Callable[[], MarketFit | None]) -> tuple[Estimates, object]:
        """Implied volatility and the like, and an immutable memory for the next moment. `fit()` is this one's fit."""

    def knows_total(self, market: Market) -> bool:
        """Whether a closing price in this market tells the prior how much scoring to expect."""
        return market.kind in ("total", "score")

    def needs_total(self, market: Market) -> bool:
        """Whether an opinion on this market is worthless without such a price."""
        return market.kind not in ("moneyline", "spread")

    def prices_imply(self, fit: MarketFit, market: Market) -> bool:
        """Whether the fit's view of a market comes from prices, and not just from the sport's usual figures."""
        return True

    def infer(self, state: GameState, clues: Clues) -> GameState:
        """Fill in what the state lacks, where the sport's `can_infer` says so."""
        return state

    # One against the other

    def unreported_jump(self, left: float) -> float:
        """The least move in the expected margin that suggests news that no feed has reported."""
        return JUMP * self.sport.margin_sd * sqrt(max(left, 0.12))

    def surprise(
        self, forecast: "Forecast", quoted: Quoted | None, fit: Callable[[], MarketFit | None]
    ) -> Surprise | None:
        """How far the market is from the forecast. `quoted` is the moneyline's view."""
        if quoted is None or not self.sport.big_score:
            return None
        left = self.left(forecast.state)
        sd, jump = self.sport.margin_sd * sqrt(max(left, 0.01)), self.unreported_jump(left)
        gap = _standing(quoted.home, quoted.away) - _standing(forecast.result.home, forecast.result.away)
        return Surprise(sd * gap / jump, 3 * sd * quoted.error / jump)

    # Refitting

    def lessons(self, games: Sequence[PlayedGame]) -> Iterator[Iterator[tuple[Piece, int]]]:
        """For each kind of `Piece` that has coefficients, the states' pieces with the outcomes that followed."""
        return iter(())

    def score_chances(self, game: PlayedGame) -> Iterator[float]:
        """The chances that the forecasts at a game's states gave to its final score, or to each part of it."""
        return iter(())


def _standing(home: float, away: float) -> float:
    """The expected margin, in standard deviations, that the two sides' chances of winning suggest."""
    home, away = (probit(min(max(chance, _SURE), 1 - _SURE)) for chance in (home, away))
    return (home - away) / 2


class Forecast(ABC):
    """A model's view of one state. Each part is worked out when it is first asked for."""

    def __init__(self, model: GameModel, prior: Prior, state: GameState, closing: Prior | None = None) -> None:
        self.model = model
        self.prior = prior
        self.state = state
        self.closing = closing or prior

    @property
    @abstractmethod
    def outcomes(self) -> Outcomes:
        """Calibrated: the distribution to move a stake probability toward."""

    @property
    @abstractmethod
    def expected(self) -> tuple[float, float]:
        """Goals or points still to come, home and away."""

    @property
    @abstractmethod
    def drivers(self) -> tuple[str, ...]:
        """Short phrases for what the forecast rests on."""

    @property
    def error(self) -> float:
        """A stated allowance for how far off a typical selection's log-odds may be."""
        return 0.05 + 0.2 * sqrt(1 - min(self.model.left(self.state), 1.0))

    @lazy
    def result(self) -> Result:
        return Result.of(self.outcomes)

    def probability(self, pick: Pick) -> float | None:
        """One over the pick's fair odds. None if it can only push, or the model does not price its market."""
        market = pick.market
        if market.kind == "moneyline" and market.period == FULL_TIME:
            return self.result.probability(pick)
        return fair_probability(self.outcomes_for((pick,)), pick) if self.model.sport.is_modelled(market) else None

    def outcomes_for(self, picks: Sequence[Pick]) -> Outcomes:
        """Override this where a part of the distribution is enough to price these picks."""
        return self.outcomes

    # The decorrelated model, which is the same in every sport. It flags, and is never the probability to stake on.

    @property
    def gamma(self) -> float:
        return self.model.gamma

    @property
    def textbook(self) -> Textbook:
        """The plain formula's price from the closing line, with what a regression on it may also use."""
        model, drift = self.model, self.closing.home - self.closing.away
        return Textbook(self._plain_result(), self.result, drift, model.sport.margin_sd, model.left(self.state))

    def _plain_result(self) -> Result:
        plain, draw = self.model.textbook_result(self.closing, self.state), self.result.draw
        if plain.draw == draw or self.model.sport.can_draw:
            return plain
        home = plain.without_draw().home  # the formula says nothing of a rare tie
        return Result(home * (1 - draw), draw, (1 - home) * (1 - draw))

    @property
    def habit(self) -> Result:
        """m̂: the price that the market usually makes in such a state."""
        coefficients = self.model.saved.habit
        return habitual_price(self.textbook, coefficients) if coefficients else self._plain_result()

    @lazy
    def decorrelated_result(self) -> Result:
        (home, draw, away), habit, gamma = self.result, self.habit, self.model.gamma
        home, away = decorrelate(home, habit.home, gamma), decorrelate(away, habit.away, gamma)
        draw = draw and decorrelate(draw, habit.draw, gamma)
        whole = home + draw + away
        return Result(home / whole, draw / whole, away / whole)

    def decorrelated_probability(self, pick: Pick) -> float | None:
        return next((leaning for _, _, leaning in self.opinions([pick])), None)

    def opinions(self, picks: Sequence[Pick]) -> list[tuple[Pick, float, float | None]]:
        """Each pick that has a probability, with that and its decorrelated one. Many cost little more than one."""
        found: list[tuple[Pick, float, float | None]] = []
        others = []
        for pick in picks:
            market = pick.market
            if market.kind != "moneyline" or market.period != FULL_TIME:
                others += [pick] if self.model.sport.is_modelled(market) else []
            elif (chance := self.result.probability(pick)) is not None:
                found.append((pick, chance, self.decorrelated_result.probability(pick)))
        if others:
            asked, gamma = tuple(others), self.model.gamma
            chances = fair_probabilities(self.outcomes_for(asked), asked)
            for pick, chance, habit in zip(
                asked, chances, fair_probabilities(self._habit_outcomes, asked), strict=True
            ):
                if chance is not None:
                    found.append((pick, chance, None if habit is None else decorrelate(chance, habit, gamma)))
        return found

    @lazy
    def decorrelated(self) -> Outcomes:
        """The calibrated distribution, rescaled to the decorrelated result."""
        return self.outcomes.with_result(self.decorrelated_result)

    @lazy
    def _habit_outcomes(self) -> Outcomes:
        plain = self.model.textbook(self.closing, self.state)
        return plain.with_result(self.habit) if self.model.saved.habit else plain
