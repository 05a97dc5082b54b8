"""The gates that apply to a whole game."""

from typing import TYPE_CHECKING, Final

from models.events import SECOND_NS
from models.signals import gates, grounds
from models.sports import Sport

if TYPE_CHECKING:
    from tracker.engine.analyst import Analyst
    from tracker.engine.game import Game

END_GAME: Final = 0.96  # of regulation time
LONGEST_STOP_NS: Final = 210 * SECOND_NS  # of a clock in play
LONGEST_DROUGHT: Final = 1.2  # the points usually scored meanwhile, in margin sds: 3 minutes of the NBA, 20 of the AFL
LONGEST_ADDED_S: Final = 480.0
_ALL: Final = (grounds.MODEL, grounds.CROSS_MARKET, grounds.CROSS_VENUE, grounds.ARBITRAGE)
_NEED_STATE: Final = (grounds.MODEL, grounds.CROSS_MARKET)


def blocked_grounds(game: "Game", analyst: "Analyst", now_ns: int, scored_ns: int) -> dict[str, str]:
    """By ground, why the game as a whole allows no stake now."""
    sport, state, consistency = analyst.sport, game.state, analyst.consistency
    if game.doubts:
        return dict.fromkeys(_ALL, gates.DOUBT)
    if state.status == "pre":
        overdue = game.listing.start_ns is not None and now_ns > game.listing.start_ns
        return dict.fromkeys(_NEED_STATE, gates.NO_STATE) if overdue else {}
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
    return (
        dict.fromkeys(_NEED_STATE, gates.NO_STATE)
        if state.status == "live" and _feed_stuck(game, sport, now_ns)
        else {}
    )


def _feed_stuck(game: "Game", sport: Sport, now_ns: int) -> bool:
    """Whether the clock or the score has done something that no game does."""
    board, elapsed_s = game.scoreboard, game.state.elapsed_s or 0.0
    if sport.clock_runs_on:
        return elapsed_s > (game.state.period or 1) * sport.period_s + LONGEST_ADDED_S or now_ns < board.unsure_until_ns
    points_due = sport.mean_total * (elapsed_s - board.scored_s) / sport.regulation_s
    return now_ns - board.clock_ns > LONGEST_STOP_NS or points_due > LONGEST_DROUGHT * sport.margin_sd
