"""Reads a game's score, clock, cards and possession from a scoreboard."""

from typing import Final

from msgspec.structs import replace

from feeds.espn.wire import Competition, Competitor, GameStatus, Situation, StatusType
from feeds.live.reading import countdown_s, match_clock_s, played_s
from models.events import GameState, Side, Status
from models.sports import Sport

_STATUSES: Final[dict[str, Status]] = {
    **dict.fromkeys(("POSTPONED", "CANCELED", "ABANDONED", "FORFEIT"), "void"),
    **dict.fromkeys(("DELAYED", "RAIN_DELAY", "SUSPENDED"), "suspended"),
    **dict.fromkeys(("HALFTIME", "END_PERIOD", "END_OF_REGULATION", "HALFTIME_ET", "END_OF_EXTRATIME"), "break"),
}
_BEYOND_NINETY: Final = ("STATUS_FINAL_AET", "STATUS_FINAL_PEN")


def read_state(
    blank: GameState, game: Competition, status: GameStatus, home: Competitor, away: Competitor, sport: Sport
) -> GameState:
    """Fill in `blank`, which gives the time, the game and the source."""
    state = replace(blank, status=_status(status.type))
    if state.status in ("pre", "void") or status.type.state == "pre":
        return replace(state, status="pre") if state.status == "suspended" else state
    state = replace(state, home_score=home.score, away_score=away.score, period=status.period or None)
    if home.score is None or away.score is None:
        state = replace(state, home_score=None, away_score=None)
    sides: dict[str, Side] = {str(home.team.id): "home", str(away.team.id): "away"}
    if sport.name == "soccer":
        return _soccer(state, game, status, sides, sport)
    left_s = status.clock if status.clock is not None else countdown_s(status.display_clock or "")
    if state.status in ("break", "final"):
        left_s = 0.0
    elif sport.name == "afl":  # its clock may count up, time-on included, and no capture settles that
        left_s = None
    if state.period and left_s is not None:
        state = replace(state, elapsed_s=played_s(sport, state.period, left_s))
    return _with_ball(state, game.situation, sides) if state.status == "live" and game.situation else state


def _status(kind: StatusType) -> Status:
    if named := _STATUSES.get(kind.name.removeprefix("STATUS_")):
        return named
    if kind.state == "post":
        return "final" if kind.completed else "suspended"
    return "live" if kind.state == "in" else "pre"


def _soccer(state: GameState, game: Competition, status: GameStatus, sides: dict[str, Side], sport: Sport) -> GameState:
    plays = [(sides.get(str(play.team.id)), play) for play in game.details or () if play.team and not play.shootout]
    if game.details is not None:
        reds = [side for side, play in plays if play.red_card]
        state = replace(state, home_reds=reds.count("home"), away_reds=reds.count("away"))
    if (state.period or 0) <= sport.periods and status.type.name not in _BEYOND_NINETY:
        shown_s = match_clock_s(status.display_clock or "")  # the numeric clock stops in added time
        return replace(state, elapsed_s=status.clock if shown_s is None else shown_s)
    # Markets settle on 90 minutes, so the game is over for our purposes, at the score that it had then.
    goals = [(side, play.clock.value <= sport.regulation_s) for side, play in plays if play.scoring_play]
    state = replace(state, status="final", period=sport.periods)
    if len(goals) != (state.home_score or 0) + (state.away_score or 0):
        return replace(state, home_score=None, away_score=None)
    return replace(state, home_score=goals.count(("home", True)), away_score=goals.count(("away", True)))


def _with_ball(state: GameState, situation: Situation, sides: dict[str, Side]) -> GameState:
    """An old `down` stays when nobody has the ball, so the situation counts only if it is whole."""
    side, line = sides.get(str(situation.possession)), situation.yard_line
    if side is None or situation.down not in (1, 2, 3, 4) or line is None or not 0 <= line <= 100:
        return state
    to_go = situation.distance if situation.distance in range(100) else None
    yards = 100 - line if side == "home" else line
    return replace(state, possession=side, down=situation.down, to_go=to_go, yards_to_goal=yards)
