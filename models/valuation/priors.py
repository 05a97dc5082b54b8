"""Where a game's model sets out from: the closing prices, or failing those the first sound live ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final

from models.errors import Discord
from models.estimates import Moment
from models.events import GameListed, GameState
from models.lazy import lazy
from models.markets import TWO_WAY, Pick, Priced, Prior
from models.rules import BEFORE_PLAY, Sport
from models.valuation.saved import Models

if TYPE_CHECKING:
    from models.forecast.model import MarketFit

CLOSING: Final = "closing prices"
FIRST_LIVE: Final = "first live prices"
LEAST_LEFT_TO_START: Final = 0.1  # later than this, live prices say too little of the teams to start a model from
WRONG_SIDE: Final = 0.08  # a handicap that names the other favourite and is this far off the moneyline contradicts it
FAR_OFF: Final = 0.25  # and so does any that is this far off, in a game that is no mismatch


_HOME_WIN: Final = Pick(TWO_WAY, "home")


@dataclass(frozen=True, kw_only=True)
class Start:
    """A game's prior, and how it was come by."""

    source: str
    closing: Prior  # the market's view
    prior: Prior  # that view, moved by a pre-match model where one knows the teams
    knows_total: bool  # the total came from a price, and is not just the sport's usual one
    decorrelated: Prior | None = None  # as the decorrelated pre-match model moves it
    predicted_margin: float | None = None  # the margin predictor's, where there was a moneyline and no spread
    note: str = ""
    hindsight: bool = False  # the pre-match model was fitted on this game
    problem: str = ""  # how the closing prices contradicted each other


def tells_teams_apart(priced: Sequence[Priced]) -> bool:
    return any(item.pick.market.tells_teams_apart for item in priced)


@dataclass(frozen=True)
class Closing:
    """Pre-game prices, which are fitted only when `start` is asked for."""

    models: Models
    sport: Sport
    priced: Sequence[Priced]
    listing: GameListed
    seen_ns: int
    state: GameState = BEFORE_PLAY  # as `Sport.before_play` gives it

    @lazy
    def start(self) -> Start | None:
        fit, problem = self._sound_fit()
        if fit is None:
            return None
        model, listing = self.models.of(self.sport), self.listing
        predicted = self._predicted(fit.priced)
        closing = model.closing(fit, predicted)
        found = self.models.moved(self.sport, closing, listing, listing.start_ns or self.seen_ns)
        (prior, decorrelated, note), saw_game = found or ((closing, closing, ""), False)
        return Start(
            source=CLOSING,
            closing=closing,
            prior=prior,
            knows_total=any(model.knows_total(item.pick.market) for item in fit.priced),
            decorrelated=decorrelated if decorrelated != prior else None,
            predicted_margin=predicted[1] if predicted else None,
            note=note,
            hindsight=saw_game and prior != closing,
            problem=problem,
        )

    @lazy
    def predicted_margin(self) -> float | None:
        """As `start` has it. With no spread to be judged, that takes no fit."""
        if predicted := self._predicted(self.priced):
            return predicted[1]
        return self.start.predicted_margin if self.start else None

    def _predicted(self, priced: Sequence[Priced]) -> tuple[float, float] | None:
        """A lone moneyline's home chance, and the margin that the sport's predictor makes of it."""
        p_home = _lone_moneyline(priced) if self.sport.margin_per_log_odds else None
        return None if p_home is None else (p_home, self.models.margin(self.sport, p_home, self.listing))

    def _sound_fit(self) -> "tuple[MarketFit | None, str]":
        """Where markets contradict each other the moneyline is followed, since it has no sign to get wrong."""
        kinds = {item.pick.market.kind for item in self.priced}
        if kinds >= {"moneyline", "spread"}:
            rest = self._fit([item for item in self.priced if item.pick.market.kind != "spread"])
            if rest and (handicap := _contradicted(self.priced, rest)):
                return rest, f"the closing handicap ({handicap}) contradicts the moneyline, which is followed"
        if (fit := self._fit(self.priced)) or len(kinds) == 1:
            return fit, ""
        fit = self._fit([item for item in self.priced if item.pick.market.kind == "moneyline"])
        return fit, "the closing prices contradict each other, so the moneyline is followed"

    def _fit(self, priced: Sequence[Priced]) -> "MarketFit | None":
        try:
            return self.models.of(self.sport).fit(Moment(priced, self.state, 1.0, None, league=self.listing.league))
        except Discord:
            return None


def _lone_moneyline(priced: Sequence[Priced]) -> float | None:
    """The home side's chance, in a game that has a two-way moneyline and no spread."""
    found = None
    for pick, probability, _ in priced:
        if pick.market.kind == "spread":
            return None
        if pick == _HOME_WIN:
            found = probability
    return found


def _contradicted(priced: Sequence[Priced], rest: "MarketFit") -> str:
    """The main handicap, if the fit of the other markets can't be squared with it."""
    from models.outcomes import Result, fair_probability

    handicaps = [item for item in priced if item.pick.market.kind == "spread"]
    pick, quoted, error = min(handicaps, key=lambda item: abs(item.probability - 0.5))
    result, line = Result.of(rest.outcomes).without_draw(), pick.market.line_of(pick.selection) or 0.0
    wins = result.home if pick.selection == "home" else result.away
    gap = abs((fair_probability(rest.outcomes, pick) or quoted) - quoted) - error
    other_favourite = line * (wins - 0.5) > 0 and (quoted < wins) == (line > 0)
    if gap > (WRONG_SIDE if other_favourite else FAR_OFF if abs(wins - 0.5) < 0.35 else 1.0):
        return pick.market.describe(pick.selection)
    return ""


def late_start(
    models: Models, sport: Sport, priced: Sequence[Priced], state: GameState, league: str = ""
) -> Start | None:
    """With no closing price, the prior under which the model agrees with these live prices."""
    model = models.of(sport)
    moment = Moment(priced, state, model.left(state), None, league=league)
    try:
        fit = model.fit(moment) if moment.left >= LEAST_LEFT_TO_START else None
    except Discord:
        return None
    prior = model.late_prior(fit, moment) if fit else None
    if prior is None:
        return None
    return Start(
        source=FIRST_LIVE,
        closing=prior,
        prior=prior,
        knows_total=any(model.knows_total(item.pick.market) for item in priced),
        note="joined late with no closing price, so the model set out from the first live prices",
    )
