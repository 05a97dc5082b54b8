"""Reads a report's status, score and period, as both the catalogue and the score socket word them."""

import re
from typing import Final

from msgspec.structs import replace

from feeds.common.states import MatchFormat, postponed, retired, walkover, with_inning, with_sets
from feeds.live.leagues import Scoring, rules_of, scoring_of
from feeds.polymarket.catalogue import side_of
from feeds.polymarket.terms import VENUE
from feeds.polymarket.wire import Report
from models.events import GameListed, GameState, Status
from models.rules import Sport, score_of

_SCORE: Final = re.compile(r"(\d{1,3}) ?- ?(\d{1,3})")
_SET_SCORE: Final = re.compile(r" ?(\d{1,2}) ?- ?(\d{1,2}) ?(?:\((\d{1,2})-(\d{1,2})\)|\(\d{1,2}\))? ?")
_SET: Final = re.compile(r"(?:s|set ?|tb)([1-5])")
_PERIOD: Final = re.compile(r"(?:end )?(?:[qhp]([1-4])|([1-4])[qhp])")
_OVERTIME: Final = re.compile(r"(?:end |f/|ft )?(\d?)ot(\d?)")
_POSTPONED: Final = {"postponed", "post"}
_WALKOVER: Final = {"walkover", "wo", "w/o"}
_VOID: Final = {"canceled", "cancelled", "forfeit", "awarded", "notnecessary", "can"} | _POSTPONED | _WALKOVER
_STOPPED: Final = {"suspended", "delayed", "interrupted", "sus"}
_RETIRED: Final = {"retired", "ret", "defaulted"}
_FINAL: Final = {"final", "finished", "f/ot", "f/so", "ft", "vft", "ft ot"} | _RETIRED
_SHOOT_OUT: Final = {"so", "f/so"}
_BEYOND_NINETY: Final = {"et", "pk", "aet", "f/ot", "ft ot", "f/so", "penaltyshootout"}


def read_state(
    report: Report, game: GameListed, last: GameState, ts_ns: int, *, away_first: bool, match_format: MatchFormat
) -> GameState | None:
    """All but the clock. None if the status is not one that we know."""
    words, status, scoring = _words(report), _status(report), scoring_of(game.sport)
    if status is None:
        return None
    state = GameState(ts_ns, game.game, status, source=VENUE)
    if status == "void":
        return postponed(state) if words & _POSTPONED else walkover(state) if words & _WALKOVER else state
    if scoring is Scoring.SETS:
        state = replace(state, best_of=match_format.best_of, final_set=match_format.final_set)
    if status == "pre" or scoring is Scoring.UNREAD:
        return state
    if scoring is Scoring.SETS:
        state = _with_games(state, report, last, away_first)
        return retired(state) if words & _RETIRED else state
    if found := _SCORE.fullmatch((report.score or "").strip()):
        home, away = (found[2], found[1]) if away_first else (found[1], found[2])
        state = replace(state, home_score=int(home), away_score=int(away))
    if scoring is Scoring.INNINGS:
        return with_inning(state, report.period or "")
    if beyond_ninety(report, game):
        # Markets settle on 90 minutes, whose score is known only if the second half was seen to end on it.
        same = last.period == 2 and score_of(last) == score_of(state)
        return replace(state, status="final") if same else GameState(ts_ns, game.game, "final", source=VENUE)
    sport = rules_of(game.sport)
    periods = (_period((text or "").strip().lower(), sport) for text in (report.period, report.status))
    turn = side_of(report.turn, game) if report.turn and status == "live" else None
    return replace(state, period=max(filter(None, periods), default=None), possession=turn)


def beyond_ninety(report: Report, game: GameListed) -> bool:
    return scoring_of(game.sport) is Scoring.HALVES and bool(_words(report) & _BEYOND_NINETY)


def _words(report: Report) -> set[str]:
    return {(word or "").strip().lower() for word in (report.status, report.period)}


def _status(report: Report) -> Status | None:
    """The words come first, since `live` has been true for a suspended game and `ended` for a cancelled one."""
    words = _words(report)
    if words & _VOID:
        return "void"
    if words & _STOPPED:
        return "suspended"
    if words & _FINAL or report.ended:
        return "final"
    if words & {"ns", "scheduled"}:
        return "pre"
    if words & {"ht", "break", "halftime"} or any(word.startswith("end ") for word in words):
        return "break"
    return "live" if report.live or words & {"inprogress", "running"} else None


def _period(text: str, sport: Sport) -> int | None:
    if text in ("ht", "halftime"):
        return sport.periods // 2
    if text in _SHOOT_OUT:
        return sport.periods + 2
    if found := _PERIOD.fullmatch(text):
        return int(found[1] or found[2]) if ("h" in text) == (sport.periods == 2) else None
    found = _OVERTIME.fullmatch(text)
    return sport.periods + int(found[1] or found[2] or 1) if found else None


def _with_games(state: GameState, report: Report, last: GameState, away_first: bool) -> GameState:
    """Read `4-6, 6-6(3-5)`. The earlier sets may be left out, and are then known only if they were seen."""
    found = [_SET_SCORE.fullmatch(text) for text in (report.score or "").split(",")[:5]]
    named = _SET.fullmatch((report.period or "").strip().lower())
    state = replace(state, period=int(named[1]) if named else None)
    sets = [one for one in found if one]
    if len(sets) < len(found):
        return state
    home, away = (2, 1) if away_first else (1, 2)
    games = [(int(one[home]), int(one[away])) for one in sets]
    if state.period and len(games) < state.period:
        whole = with_sets(state, games)
        if whole.period == state.period:  # a set has just been won, and the next has no games yet
            return whole
        earlier = last.sets or ()
        if len(earlier) < state.period - len(games):
            return replace(state, home_games=games[-1][0], away_games=games[-1][1])
        games = [*earlier[: state.period - len(games)], *games]
    state = with_sets(state, games)
    if games[-1] == (6, 6) and sets[-1][3]:
        return replace(state, home_points=sets[-1][home + 2], away_points=sets[-1][away + 2])
    return state
