"""Reads a game's score, clock and situation from a scoreboard."""

from typing import Final

import msgspec
from msgspec.structs import replace

from feeds.common.states import postponed, retired, walkover, with_inning, with_runners, with_sets
from feeds.espn.wire import Competition, Competitor, GameStatus, SetScore, Situation, StatusType
from feeds.live.leagues import Scoring, rules_of, scoring_of
from feeds.live.reading import countdown_s, match_clock_s, played_s
from models.events import GameState, Side, Status
from models.rules import Sport

_STATUSES: Final[dict[str, Status]] = {
    **dict.fromkeys(("POSTPONED", "CANCELED", "ABANDONED", "FORFEIT", "WALKOVER"), "void"),
    **dict.fromkeys(("DELAYED", "RAIN_DELAY", "SUSPENDED"), "suspended"),
    **dict.fromkeys(("HALFTIME", "END_PERIOD", "END_OF_REGULATION", "HALFTIME_ET", "END_OF_EXTRATIME"), "break"),
}
_BEYOND_NINETY: Final = ("STATUS_FINAL_AET", "STATUS_FINAL_PEN")
CLOCK_UNREAD: Final = ("afl",)  # families of sports whose clock may count up, time-on included; no capture settles it


def read_state(
    blank: GameState, game: Competition, status: GameStatus, home: Competitor, away: Competitor, sport_name: str
) -> GameState:
    """Fill in `blank`, which gives the time, the game, the source, and the format where that varies."""
    state, sport, scoring = replace(blank, status=_status(status.type)), rules_of(sport_name), scoring_of(sport_name)
    winner: Side | None = "home" if home.winner else "away" if away.winner else None
    if state.status == "void":
        called_off = postponed(state) if status.type.name == "STATUS_POSTPONED" else state
        return walkover(state, winner) if status.type.name == "STATUS_WALKOVER" else called_off
    if state.status == "pre" or status.type.state == "pre":
        return replace(state, status="pre") if state.status == "suspended" else state
    if scoring is Scoring.SETS:
        state = _tennis(state, home, away, winner)
        return retired(state, winner) if status.type.name == "STATUS_RETIRED" else state
    state = replace(state, home_score=home.score, away_score=away.score, period=status.period or None)
    if home.score is None or away.score is None:
        state = replace(state, home_score=None, away_score=None)
    sides: dict[str, Side] = {str(home.team.id): "home", str(away.team.id): "away"}
    if scoring is Scoring.HALVES:
        return _soccer(state, game, status, sides, sport)
    if scoring is Scoring.INNINGS:
        now = game.situation or Situation()
        state = with_inning(state, status.type.short_detail or "")
        return with_runners(state, now.outs, (now.on_first, now.on_second, now.on_third))
    state = _with_countdown(state, status, sport)
    return _with_ball(state, game.situation, sides) if state.status == "live" and game.situation else state


def _with_countdown(state: GameState, status: GameStatus, sport: Sport) -> GameState:
    left_s = status.clock if status.clock is not None else countdown_s(status.display_clock or "")
    if state.status in ("break", "final"):
        left_s = 0.0
    elif sport.family in CLOCK_UNREAD:
        left_s = None
    if not state.period or left_s is None:
        return state
    overtime_s = sport.playoff_overtime_s if state.playoff else 0.0
    return replace(state, elapsed_s=played_s(sport, state.period, left_s, overtime_s=overtime_s))


def _tennis(state: GameState, home: Competitor, away: Competitor, winner: Side | None) -> GameState:
    """There are no points, and the server is seldom given."""
    try:
        ours, theirs = (
            msgspec.json.decode(side.linescores or b"[]", type=list[SetScore], strict=False) for side in (home, away)
        )
        games = [(one.value, other.value) for one, other in zip(ours, theirs, strict=True)]
    except (msgspec.DecodeError, ValueError):
        return state
    server: Side | None = "home" if home.possession else "away" if away.possession else None
    return with_sets(replace(state, server=server if state.status == "live" else None), games, winner=winner)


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
