"""Gives each play of a log the time at which it became true. Where that is in doubt, it errs late."""

import dataclasses
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median_high, median_low
from typing import Final, NamedTuple

from msgspec.structs import replace

from feeds.live.leagues import rules_of
from feeds.live.reading import played_s
from feeds.past.games import PastGame, Reason, Skipped
from feeds.past.prices import LEAD_IN_NS, LONGEST_GAME_NS
from models.events import GameState
from models.rules import Sport, score_of
from models.times import HOUR_NS, MINUTE_NS

MAX_BAD_SHARE: Final = 0.2  # of a game's stamps
_NEIGHBOURS: Final = 7
_OUTLIER_NS: Final = 5 * MINUTE_NS  # a stamp this far beyond most of the next few is wrong
_LAST_GAP_NS: Final = HOUR_NS  # and so is one this far beyond the one before, where none follows
_SAME_MOMENT_S: Final = 10.0  # of game clock, within which two plays may share a stamp
_MAX_UNTIMED_AT_END: Final = 3
_UNTIMED_WAIT_NS: Final = 5 * MINUTE_NS
_TOUCHDOWN: Final = 6


class Play(NamedTuple):
    """One row of a log: its stamp, and the state after it."""

    stamp_ns: int | None
    state: GameState
    held: bool = False  # the row was edited afterwards, as by a review, so it counts only from the next play


def timed_states(plays: Sequence[Play], game: PastGame, final: GameState) -> list[GameState]:
    """The states in the log's own order, and then `final`. A play with a bad stamp waits for the next good one."""
    if not plays:
        raise Skipped(Reason.NO_PLAYS)
    stamps = _good_stamps(plays, game.start_ns)
    bad = stamps.count(None)
    if bad > MAX_BAD_SHARE * len(plays):
        raise Skipped(Reason.BAD_TIMES, f"{bad} of {len(plays)}")
    _check_end(plays[-1].state, final, rules_of(game.listing.sport))
    states: dict[int, GameState] = {}  # of plays that share a time, the last stands
    waiting = 0
    for play, stamp_ns in zip(plays, stamps, strict=True):
        if stamp_ns is None or play.held:
            waiting += 1
        else:
            states[stamp_ns], waiting = replace(play.state, ts_ns=stamp_ns), 0
    if waiting > _MAX_UNTIMED_AT_END or not states:
        raise Skipped(Reason.BAD_TIMES, f"the last {waiting}")
    end_ns = max(stamp for stamp in stamps if stamp) + (_UNTIMED_WAIT_NS if waiting else 0)
    states[end_ns] = replace(final, ts_ns=end_ns)
    return list(states.values())


def _good_stamps(plays: Sequence[Play], start_ns: int) -> list[int | None]:
    """Each play's stamp, or None for a bad one. Outliers go first, since one would make all that follow look early."""
    first_ns, last_ns = start_ns - LEAD_IN_NS, start_ns + LONGEST_GAME_NS
    possible = [
        (n, play.stamp_ns) for n, play in enumerate(plays) if play.stamp_ns and first_ns <= play.stamp_ns <= last_ns
    ]
    good: list[int | None] = [None] * len(plays)
    latest_ns, latest_clock_s = 0, 0.0
    for place, (number, stamp_ns) in enumerate(possible):
        following = [later_ns for _, later_ns in possible[place + 1 : place + 1 + _NEIGHBOURS]]
        limit_ns = median_low(following) + _OUTLIER_NS if following else (latest_ns or stamp_ns) + _LAST_GAP_NS
        clock_s = plays[number].state.elapsed_s or 0.0
        repeated = stamp_ns == latest_ns and abs(clock_s - latest_clock_s) > _SAME_MOMENT_S
        if latest_ns <= stamp_ns <= limit_ns and not repeated:
            good[number], latest_ns, latest_clock_s = stamp_ns, stamp_ns, clock_s
    distinct = len(set(good) - {None})
    return good if 3 * distinct >= len(plays) else [None] * len(plays)


def _check_end(last: GameState, final: GameState, sport: Sport) -> None:
    """The final takes the last play's time, so a log that stops short would give the result away early."""
    reached, result = score_of(last), score_of(final)
    if reached is None or result is None:
        raise Skipped(Reason.WRONG_SCORE, "there is none")
    shoot_out = reached[0] == reached[1] and (last.period or 0) > sport.periods and sum(result) == sum(reached) + 1
    if (reached != result and not shoot_out) or (last.period or 0) < min(final.period or 0, sport.periods):
        raise Skipped(Reason.WRONG_SCORE, "{}-{} in period {}, for {}-{}".format(*reached, last.period, *result))


def with_game_clock(plays: Sequence[Play], shown_s: Sequence[float | None], sport: Sport) -> list[Play]:
    """Set each state's time played from the clock that its play showed, which may count up or down."""
    rows = list(zip(plays, shown_s, strict=True))
    first_period = [shown for play, shown in rows if play.state.period == 1 and shown is not None]
    counts_up = bool(first_period) and first_period[0] < first_period[-1]
    in_overtime = [shown or 0.0 for play, shown in rows if (play.state.period or 0) > sport.periods]
    if max(in_overtime, default=0.0) > sport.overtime_s:  # a play-off's overtimes are whole periods
        sport = dataclasses.replace(sport, overtime_s=sport.period_s)
    clocked = []
    for period, group in groupby(rows, key=lambda row: row[0].state.period or 0):
        began_s, ended_s = played_s(sport, period, sport.period_s), played_s(sport, period, 0.0)
        for play, shown in group:
            if shown is None or began_s is None:
                elapsed_s = None
            else:
                elapsed_s = began_s + shown if counts_up else played_s(sport, period, shown)
            clocked.append(play._replace(state=replace(play.state, elapsed_s=elapsed_s)))
        last = clocked[-1]
        if period <= sport.periods and ended_s and last.state.elapsed_s == ended_s:
            clocked[-1] = last._replace(state=replace(last.state, status="break"))
    return clocked


def hold_conversions(plays: Sequence[Play]) -> list[Play]:
    """A football log adds the extra point to the touchdown's row, though it was kicked about a minute later."""
    split = list(plays[:1])
    for before, play in pairwise(plays):
        (home_was, away_was), (home, away) = score_of(before.state) or (0, 0), score_of(play.state) or (0, 0)
        if not play.held and max(home - home_was, away - away_was) > _TOUCHDOWN:
            scores = {"home_score": min(home, home_was + _TOUCHDOWN), "away_score": min(away, away_was + _TOUCHDOWN)}
            split += [play._replace(state=replace(play.state, **scores)), play._replace(held=True)]
        else:
            split.append(play)
    return split


def hold_sudden_death(plays: Sequence[Play], sport: Sport) -> list[Play]:
    """A sudden-death overtime is level until it ends. A log's scores after that may be the shoot-out's tally."""
    kept: list[Play] = []
    for play in plays:
        if kept and (play.state.period or 0) > sport.periods:
            level = kept[-1].state
            play = play._replace(state=replace(play.state, home_score=level.home_score, away_score=level.away_score))
        kept.append(play)
    return kept


def steady_scores(plays: Sequence[Play]) -> list[Play]:
    """A score put into the log afterwards is missing from the rows that follow, so it waits until they have it too."""
    scores = [score_of(play.state) or (0, 0) for play in plays]
    steady, shown = [], [0, 0]
    for number, play in enumerate(plays):
        following = scores[number + 1 : number + 1 + _NEIGHBOURS] or [scores[number]]
        for side in (0, 1):
            shown[side] = max(shown[side], min(scores[number][side], median_high(score[side] for score in following)))
        steady.append(play._replace(state=replace(play.state, home_score=shown[0], away_score=shown[1])))
    return steady


def as_known_then(plays: Sequence[Play], sport: Sport) -> Sequence[Play]:
    """Undo what a log with one row a play, and a running score, writes down ahead of time."""
    plays = steady_scores(hold_sudden_death(plays, sport) if sport.sudden_death else plays)
    return hold_conversions(plays) if sport.has_conversions else plays
