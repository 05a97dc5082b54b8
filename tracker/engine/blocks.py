"""The gates that apply to a whole game."""

from typing import TYPE_CHECKING, Final

from models.events import SECOND_NS
from models.signals import gates, grounds

if TYPE_CHECKING:
    from tracker.engine.analyst import Analyst
    from tracker.engine.game import Game

END_GAME: Final = 0.96  # of regulation time
LONGEST_DROUGHT: Final = 1.2  # the points usually scored meanwhile, in margin sds: 3 minutes of the NBA, 20 of the AFL
_ALL: Final = (grounds.MODEL, grounds.CROSS_MARKET, grounds.CROSS_VENUE, grounds.ARBITRAGE)
_NEED_STATE: Final = (grounds.MODEL, grounds.CROSS_MARKET)


def blocked_grounds(game: "Game", analyst: "Analyst", now_ns: int, scored_ns: int) -> dict[str, str]:
    """By ground, why the game as a whole allows no stake now."""
    sport, state, consistency = analyst.sport, game.state, analyst.consistency
    if game.doubts:
        return dict.fromkeys(_ALL, gates.DOUBT)
    own = {grounds.MODEL: gates.HINDSIGHT} if analyst.estimator.hindsight else {}
    if state.status == "pre":
        overdue = game.listing.start_ns is not None and now_ns > game.listing.start_ns
        return dict.fromkeys(_NEED_STATE, gates.NO_STATE) if overdue else own
    if game.scoreboard.disagree:
        return dict.fromkeys(_ALL, gates.SOURCES_DISAGREE)
    if now_ns - scored_ns < sport.cooling_s * SECOND_NS:
        return dict.fromkeys(_ALL, gates.DATA_FAULT if consistency.fault else gates.JUST_SCORED)
    if reason := consistency.reason(now_ns):
        return dict.fromkeys(_ALL if consistency.settling(now_ns) else _NEED_STATE, reason)
    if analyst.estimator.discord:
        return dict.fromkeys(_NEED_STATE, gates.DISCORD)
    if state.inferred or state.elapsed_s is None or not analyst.estimator.playable(state):
        return dict.fromkeys(_NEED_STATE, gates.NO_STATE)
    if state.elapsed_s > END_GAME * sport.regulation_s:
        return dict.fromkeys(_NEED_STATE, gates.END_GAME)
    points_due = sport.mean_total * (state.elapsed_s - game.scoreboard.scored_s) / sport.regulation_s
    score_stuck = sport.model == "brownian" and points_due > LONGEST_DROUGHT * sport.margin_sd
    if score_stuck or game.scoreboard.clock.doubtful(state, now_ns, sport):
        return dict.fromkeys(_NEED_STATE, gates.NO_STATE)
    return own
