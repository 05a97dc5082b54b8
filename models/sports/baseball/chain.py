"""Plays the rest of a game out exactly: half-inning by half-inning, through walk-offs and extra innings."""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from models.events import GameState
from models.lazy import lazy
from models.outcomes import Array
from models.rules import score_of
from models.sports.baseball.innings import (
    CLOSE_FROM,
    CLOSE_LEAD,
    RUNS,
    STATES,
    Figures,
    HalfInning,
    half_inning,
    usual_states,
)
from models.sports.baseball.outcomes import LEADS, LEVEL, RunGrid, beyond_largest
from models.sports.baseball.rules import INNINGS, SECOND, half_is_over, has_extra_runner

EXTRA: Final = INNINGS + 1  # all extra innings are alike

_COUNTS: Final = np.arange(RUNS)
_GAINS: Final = _COUNTS[:, None] - _COUNTS  # [home runs, away runs]: the change in the lead
_STEPS: Final = np.where(_GAINS >= 0, _GAINS, RUNS)  # [after, before]: runs scored, or one past the last where none can
_BEHIND: Final = np.arange(RUNS)  # the deficits from which the home side bats last
_STATE_NUMBERS: Final = np.arange(STATES)


class Start(NamedTuple):
    """The outs and runners from which a half-inning goes on. None is unknown."""

    outs: int | None
    bases: int | None


class Spot(NamedTuple):
    """All that the chain needs of a state."""

    home: int = 0
    away: int = 0
    inning: int = 1  # `EXTRA` for any after the ninth
    bottom: bool | None = False  # None if the half is unknown
    start: Start = Start(0, 0)
    extra_runner: bool = True

    @classmethod
    def of(cls, state: GameState) -> "Spot":
        """A game in play whose inning is unknown is taken to be half way."""
        runner = has_extra_runner(state)
        if state.status == "pre":
            return cls(extra_runner=runner)
        home, away = score_of(state) or (0, 0)
        if state.status == "final" and home != away:
            return cls(home, away, INNINGS, True, Start(3, 0), runner)
        inning = min(max(state.period or (INNINGS + 1) // 2, 1), EXTRA)
        outs, bases = state.outs if state.outs in range(3) else None, state.bases if state.bases in range(8) else None
        start = Start(3, 0) if half_is_over(state) or state.outs == 3 else Start(outs, bases)
        if start == Start(0, None) and inning == EXTRA and runner:
            start = Start(0, SECOND)
        bottom = None if state.half is None else state.half == "bottom"
        if bottom is None and inning >= INNINGS and home > away:
            bottom = inning == EXTRA  # the home side does not bat with a lead, and has one in extras only by winning
        return cls(home, away, inning, bottom, start, runner)

    @property
    def blind(self) -> bool:
        """Whether the half, the outs or the runners are unknown."""
        return self.bottom is None or None in self.start


@lru_cache(maxsize=256)
def _weights(figures: Figures, start: Start) -> Array:
    """The chance of each state of outs and runners, with a last one for `ENDED`."""
    if start.outs == 3:
        return np.append(np.zeros(STATES), 1.0)
    weights = usual_states(figures.chain).copy()
    if start.outs is not None:
        weights *= start.outs == _STATE_NUMBERS // 8
    if start.bases is not None:
        weights *= start.bases == _STATE_NUMBERS % 8
    return np.append(weights / weights.sum(), 0.0)


def _adding(runs: Array) -> Array:
    """The matrix that adds runs with these chances to a count."""
    return np.append(runs, 0.0)[_STEPS]


class _Batting:
    """One side's half-innings."""

    def __init__(self, figures: Figures, rate: float, home: bool) -> None:
        self._figures, self._rate, self._home = figures, rate, home
        self._halves: dict[tuple[int, bool], HalfInning] = {}

    def _half(self, inning: int, close: bool) -> HalfInning:
        key = (inning, close and CLOSE_FROM <= inning <= INNINGS)
        if key not in self._halves:
            log_rate = self._figures.log_rate(self._rate, *key, home=self._home)
            self._halves[key] = half_inning(self._figures.chain, log_rate)
        return self._halves[key]

    def runs(self, inning: int, start: Start, close: bool = False) -> Array:
        return _weights(self._figures, start) @ self._half(inning, close).runs

    @lazy
    def early_runs(self) -> dict[int, Array]:
        """By inning, the runs from its start until `CLOSE_FROM`. The score makes no difference to them."""
        runs = {CLOSE_FROM: 1.0 * (_COUNTS == 0)}
        for inning in range(CLOSE_FROM - 1, 0, -1):
            runs[inning] = _adding(self.runs(inning, Start(0, 0))) @ runs[inning + 1]
        return runs

    def last_at_bat(self, inning: int, start: Start) -> Array:
        """[lead after, deficit before] for a half that stops as the winning run scores, unless by a home run."""
        close = (_BEHIND <= CLOSE_LEAD)[:, None]
        runs = np.where(close, self.runs(inning, start, True), self.runs(inning, start))  # [deficit, runs]
        walk_offs = np.where(close, self._half(inning, True).walk_offs, self._half(inning, False).walk_offs)
        by_more = np.tensordot(_weights(self._figures, start), walk_offs, 1)
        after = np.zeros((len(LEADS), RUNS))
        deficit, scored = np.nonzero(_GAINS >= 0)
        after[LEVEL - deficit + scored, deficit] = runs[deficit, scored]
        after[LEVEL + 2 : LEVEL + 2 + by_more.shape[1]] = by_more.T
        after[LEVEL + 1] = np.maximum(1 - after.sum(axis=0), 0.0)
        return after

    @lazy
    def ninth(self) -> Array:
        return self.last_at_bat(INNINGS, Start(0, 0))


@lru_cache(maxsize=96)
def _batting(figures: Figures, rate: float, *, home: bool) -> _Batting:
    return _Batting(figures, rate, home)


def _opening(inning: int, extra_runner: bool) -> Start:
    return Start(0, SECOND if inning == EXTRA and extra_runner else 0)


@lru_cache(maxsize=256)
def _extra_innings(figures: Figures, rate_home: float, rate_away: float, extra_runner: bool) -> Array:
    """[final lead, away runs] from a level score, over as many innings as it takes."""
    start = _opening(EXTRA, extra_runner)
    home, away = _batting(figures, rate_home, home=True), _batting(figures, rate_away, home=False)
    one = home.last_at_bat(EXTRA, start) * away.runs(EXTRA, start)
    level, one[LEVEL] = one[LEVEL].copy(), 0.0
    repeats = np.linalg.inv(np.eye(RUNS) - _adding(level))  # the sum of a geometric series of level innings
    decided: Array = one @ repeats.T
    return decided


@lru_cache(maxsize=512)
def play_out(figures: Figures, spot: Spot, rate_home: float, rate_away: float) -> RunGrid:
    """How the game ends between sides that score at these rates, in runs over nine innings at bat."""
    if spot.bottom is None:
        top, bottom = (play_out(figures, spot._replace(bottom=half), rate_home, rate_away) for half in (False, True))
        return RunGrid(spot.home, spot.away, (top.p + bottom.p) / 2)
    home, away = _batting(figures, rate_home, home=True), _batting(figures, rate_away, home=False)
    lead = spot.home - spot.away - beyond_largest(spot.home - spot.away)
    further = _before_last_at_bat(spot, home, away, lead)

    ends = np.zeros((len(LEADS), RUNS))
    rows = _GAINS + (lead + LEVEL)
    held = (rows >= 0) & (rows < len(LEADS))
    ends[rows[held], np.nonzero(held)[1]] = further[held]

    last = max(spot.inning, INNINGS)
    start = spot.start if spot.bottom and spot.inning == last else _opening(last, spot.extra_runner)
    at_bat = home.ninth if (last, start) == (INNINGS, Start(0, 0)) else home.last_at_bat(last, start)
    batting = ends[LEVEL - _BEHIND]
    ends[LEVEL - _BEHIND] = 0.0
    ends += at_bat @ batting

    level, ends[LEVEL] = ends[LEVEL].copy(), 0.0
    ends += _extra_innings(figures, rate_home, rate_away, spot.extra_runner) @ _adding(level).T
    if lead != spot.home - spot.away:  # nobody comes back from so far
        ends[LEADS * lead <= 0] = 0.0
    return RunGrid(spot.home, spot.away, ends / ends.sum())


def _before_last_at_bat(spot: Spot, home: _Batting, away: _Batting, lead: int) -> Array:
    """[further home runs, further away runs] as the home side comes to bat in the ninth, or in this extra inning."""
    inning, whole = spot.inning, Start(0, 0)
    if inning < CLOSE_FROM:
        home_runs = _adding(home.runs(inning, spot.start if spot.bottom else whole)) @ home.early_runs[inning + 1]
        away_runs = away.early_runs[inning + 1]
        further = np.outer(home_runs, away_runs if spot.bottom else _adding(away.runs(inning, spot.start)) @ away_runs)
    else:
        further = np.zeros((RUNS, RUNS))
        further[0, 0] = 1.0
    late = [(CLOSE_FROM, False), (CLOSE_FROM, True), (max(inning, INNINGS), False)]
    for number, bottom in (half for half in late if half >= (inning, bool(spot.bottom))):
        start = spot.start if (number, bottom) == (inning, spot.bottom) else whole
        side, pitchers_lead = (home, -_GAINS - lead) if bottom else (away, _GAINS + lead)
        close = further * ((pitchers_lead >= 0) & (pitchers_lead <= CLOSE_LEAD))
        tight, loose = _adding(side.runs(number, start, True)), _adding(side.runs(number, start))
        rest = further - close
        further = tight @ close + loose @ rest if bottom else close @ tight.T + rest @ loose.T
    return further
