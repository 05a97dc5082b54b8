"""Measures how far a game's prices are from its reported state, in each way that a fault or unreported news shows."""

from math import copysign, hypot, inf, sqrt
from typing import Final

from msgspec.structs import replace

from models.events import GameState
from models.markets import THREE_WAY
from models.outcomes import Result
from models.signals import gates
from models.signals.consistency import Evidence, Gap, result_margin
from models.skellam import GoalFit
from tracker.engine.estimator import FIRST_LIVE, Estimator
from tracker.engine.scoreboard import score_of
from tracker.engine.survey import Survey

RED_CARD_JUMP: Final = 0.55  # goals over a whole match: half of what the least sending-off does to the margin
POINTS_JUMP: Final = 0.4  # as a share of the margin sd still to come
GLARING: Final = 0.55  # as a share of the sport's margin sd: too far for any difference of opinion
UNKNOWN_TEAMS: Final = 0.5  # in the same unit, how unequal two teams may well be


def gather(
    state: GameState, survey: Survey, estimator: Estimator, quoted: tuple[Result, float] | None, model: Result | None
) -> Evidence:
    """`quoted` is the market's view of the result, and its error."""
    evidence = Evidence(at_start=state.elapsed_s is not None and state.elapsed_s <= 30)
    if quoted and model:
        _compare_results(evidence, state, estimator, *quoted, model)
    if estimator.sport.model == "skellam":
        _compare_rates(evidence, estimator)
        _check_loser(evidence, state, survey, estimator)
    if evidence.contradiction and estimator.source == FIRST_LIVE and estimator.left > 0.5:
        evidence.mirrored, evidence.contradiction = True, False  # a strong enough side is odds-on though behind
    return evidence


def _least_jump(estimator: Estimator) -> float:
    if estimator.sport.model == "skellam":
        return RED_CARD_JUMP * max(estimator.left, 0.1)
    return POINTS_JUMP * estimator.sport.margin_sd * sqrt(max(estimator.left, 0.12))


def _compare_results(
    evidence: Evidence, state: GameState, estimator: Estimator, market: Result, error: float, model: Result
) -> None:
    sigma, jump = estimator.sport.margin_sd, _least_jump(estimator)
    sd = sigma * sqrt(max(estimator.left, 0.01))
    margin, margin_error = result_margin(market, sd), 3 * sd * error
    gap = margin - result_margin(model, sd)
    evidence.gaps["result"] = Gap(gap / jump, margin_error / jump)
    late, ahead = estimator.source == FIRST_LIVE, copysign(1, (state.home_score or 0) - (state.away_score or 0))
    leader_doubted = margin * ahead < UNKNOWN_TEAMS * sigma * estimator.left / 2 if late else gap * ahead < -jump / 2
    if state.home_score == state.away_score or not leader_doubted:
        lead = abs((state.home_score or 0) - (state.away_score or 0))
        evidence.agreed = lead > jump and gap * ahead > -lead / 2
        return
    exchanged = replace(state, home_score=state.away_score, away_score=state.home_score)
    as_reported = abs(margin - result_margin(_without_live_prices(estimator, state), sd) if late else gap)
    as_exchanged = abs(margin - result_margin(_without_live_prices(estimator, exchanged), sd))
    doubt = margin_error + late * UNKNOWN_TEAMS * sigma * estimator.left
    evidence.mirrored = as_reported > max(as_exchanged / 0.6, (doubt + jump) / 2)
    evidence.contradiction = evidence.mirrored and as_reported > doubt + GLARING * sigma


def _compare_rates(evidence: Evidence, estimator: Estimator) -> None:
    """Rates still show a goal or a card when the result is all but settled."""
    fit, forecast = estimator.fit, estimator.forecast
    if isinstance(fit, GoalFit) and forecast:
        home, away = fit.rate_home - forecast.expected[0], fit.rate_away - forecast.expected[1]
        error, jump = 2 * hypot(fit.se_home, fit.se_away), _least_jump(estimator)
        for name, gap, least in (("margin", home - away, jump), ("total", home + away, max(jump, 0.45))):
            evidence.gaps[name] = Gap(gap / least, error / least)


def _check_loser(evidence: Evidence, state: GameState, survey: Survey, estimator: Estimator) -> None:
    """Bad data seldom makes a sound book, so this looks at single quotes. A price to lay is a floor under a chance."""
    home, away = score_of(state) or (0, 0)
    behind, ahead = ("home", "away") if home < away else ("away", "home")
    lays = {
        offer.pick.selection: offer.quote.lay
        for offer in survey.offers
        if offer.pick.market == THREE_WAY and offer.quote.lay and offer.problem not in (gates.STALE, gates.SUSPENDED)
    }
    if home != away and lays.get(behind, inf) < 2:
        comeback = getattr(_without_live_prices(estimator, state), behind)
        if comeback < (0.1 if estimator.source == FIRST_LIVE else 0.15):
            evidence.contradiction, evidence.leader_favoured = True, lays.get(ahead, inf) < lays[behind]


def _without_live_prices(estimator: Estimator, state: GameState) -> Result:
    """A prior taken from live prices has absorbed any error in the score, so two unknown teams stand in for it."""
    prior = estimator.usual if estimator.source == FIRST_LIVE else estimator.prior
    return Result.of(estimator.predict(state, prior).outcomes)
