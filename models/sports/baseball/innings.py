"""One half-inning, as a Markov chain over its 24 states of outs and runners.

The shipped figures are fitted to Retrosheet's play-by-play. The information used here was obtained free of charge
from and is copyrighted by Retrosheet. Interested parties may contact Retrosheet at "www.retrosheet.org".
"""

from functools import cache, lru_cache
from math import log
from pathlib import Path
from typing import Final, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from models.outcomes import Array
from models.sports.baseball.rules import INNINGS

STATES: Final = 24  # numbered 8 * outs + bases
ENDED: Final = STATES  # three out
RUNS: Final = 30  # a distribution of runs covers 0 to one fewer than this
MOST_ON_A_PLAY: Final = 4
USUAL_RATE: Final = 4.5  # runs in nine innings
BULLPEN_FROM: Final = 6  # the inning by which the starting pitcher is often gone
CLOSE_FROM: Final = 8  # the inning from which a side that is level or just ahead uses its best relievers
CLOSE_LEAD: Final = 3  # how far ahead that can be
HOME_RUN_TILT: Final = 1.5  # a better side's home runs rise by this power of the rise in its other ways to avoid an out
SHIPPED: Final = Path(__file__).with_name("figures.json")

_TILTS: Final = np.linspace(-1.2, 0.8, 51)  # from about 0.5 to 25 runs in nine innings


class Play(NamedTuple):
    """One way out of a state of outs and runners."""

    before: int
    after: int
    runs: int
    home_run: bool
    chance: float  # for an ordinary side


class Plays(Struct, frozen=True, cache_hash=True):
    """The chain's transitions."""

    plays: tuple[Play, ...]


class Figures(Struct, frozen=True, cache_hash=True):
    """All that is fitted. Effects are on the log of the scoring rate, and with none every inning is alike."""

    chain: Plays
    innings: tuple[float, ...] = (0.0,) * (INNINGS + 1)  # each inning's effect; the last is every extra one's
    close: tuple[float, float] = (0.0, 0.0)  # added in the eighth and the ninth of a close game
    last_at_bat: tuple[float, float] = (0.0, 0.0)  # added for the home side in the ninth, and in extra innings
    slopes: tuple[float, float] = (1.0, 1.0)  # how much of a side's strength shows, before `BULLPEN_FROM` and from it

    def log_rate(self, rate: float, inning: int, close: bool, home: bool) -> float:
        """Of runs in nine innings like this one, for a side whose rate over a whole game is `rate`."""
        effect = self.innings[min(inning, INNINGS + 1) - 1]
        if close and CLOSE_FROM <= inning <= INNINGS:
            effect += self.close[inning - CLOSE_FROM]
        if home and inning >= INNINGS:
            effect += self.last_at_bat[inning > INNINGS]
        return log(USUAL_RATE) + self.slopes[inning >= BULLPEN_FROM] * log(rate / USUAL_RATE) + effect


class HalfInning(NamedTuple):
    """What follows from each state, with a last row for `ENDED`."""

    runs: Array  # [state, runs]: the chance of so many more, if the half is played out
    walk_offs: Array  # [state, deficit, margin - 2]: the chance that the lead is taken by a home run that wins by 2-4


@cache
def shipped_figures() -> Figures:
    return msgspec.json.decode(SHIPPED.read_bytes(), type=Figures)


@cache
def plain_figures() -> Figures:
    """The shipped chain, with every inning alike."""
    return Figures(shipped_figures().chain)


def half_inning(chain: Plays, log_rate: float) -> HalfInning:
    """For a side that scores exp(`log_rate`) runs in nine innings. It lies between two that are solved once."""
    place = float(np.interp(log_rate, _log_rates(chain), np.arange(len(_TILTS))))
    below = min(int(place), len(_TILTS) - 2)
    low, high, share = _solved(chain, below), _solved(chain, below + 1), place - below
    return HalfInning(*(one + share * (other - one) for one, other in zip(low, high, strict=True)))


def play_chances(chain: Plays, log_rate: float) -> Array:
    """The chance of each of the chain's plays from its state, for a side that scores at this rate."""
    return _tilted(chain, float(np.interp(log_rate, _log_rates(chain), _TILTS)))


@lru_cache(maxsize=8)
def usual_states(chain: Plays) -> Array:
    """The share of plays that start in each state: what to assume where a feed gives no outs or runners."""
    visits: Array = _visits(_moves(chain, _tilted(chain, 0.0)).sum(axis=0))[0]
    return visits / float(visits.sum())


@lru_cache(maxsize=8)
def _columns(chain: Plays) -> tuple[np.ndarray, ...]:
    """Each play's state before, state after, runs, and whether it is a home run."""
    return tuple(np.array([play[:-1] for play in chain.plays], dtype=np.intp).T)


def _tilted(chain: Plays, tilt: float) -> Array:
    """The odds of every play that makes no out are multiplied by exp(`tilt`)."""
    before, after, _, home_run = _columns(chain)
    gain = np.where(home_run, HOME_RUN_TILT, after // 8 == before // 8)
    odds: Array = np.array([play.chance for play in chain.plays]) * np.exp(tilt * gain)
    chances: Array = odds / np.bincount(before, odds)[before]
    return chances


def _moves(chain: Plays, chances: Array) -> Array:
    """[runs, state before, state after]."""
    before, after, runs, _ = _columns(chain)
    moves = np.zeros((MOST_ON_A_PLAY + 1, STATES, STATES + 1))
    np.add.at(moves, (runs, before, after), chances)
    return moves


def _visits(moves: Array) -> Array:
    """The expected number of visits to each state from each, by these moves alone."""
    return np.linalg.inv(np.eye(STATES) - moves[:, :STATES]).astype(np.float64)


@lru_cache(maxsize=8)
def _log_rates(chain: Plays) -> Array:
    """Of runs in nine innings, at each of `_TILTS`."""
    rates = []
    for tilt in _TILTS:
        moves = _moves(chain, _tilted(chain, tilt))
        runs_a_play = np.arange(MOST_ON_A_PLAY + 1) @ moves.sum(axis=2)
        rates.append(INNINGS * _visits(moves.sum(axis=0))[0] @ runs_a_play)
    return np.log(np.array(rates, dtype=np.float64))


@lru_cache(maxsize=4 * len(_TILTS))
def _solved(chain: Plays, tilt_number: int) -> HalfInning:
    chances = _tilted(chain, _TILTS[tilt_number])
    moves = _moves(chain, chances)
    home_runs = _moves(chain, chances * _columns(chain)[-1]).sum(axis=2)  # [runs, state]
    scoreless = _visits(moves[0])
    visits = np.zeros((RUNS, STATES, STATES))  # [runs so far, first state, state]
    visits[0] = scoreless
    for so_far in range(1, RUNS):
        scored = range(1, min(so_far, MOST_ON_A_PLAY) + 1)
        visits[so_far] = sum(visits[so_far - runs] @ moves[runs, :, :STATES] for runs in scored) @ scoreless
    ends, walk_offs = np.zeros((STATES + 1, RUNS)), np.zeros((STATES + 1, RUNS, MOST_ON_A_PLAY - 1))
    ends[ENDED, 0] = 1.0
    for runs in range(MOST_ON_A_PLAY + 1):
        ends[:STATES, runs:] += (visits[: RUNS - runs] @ moves[runs, :, ENDED]).T
        for margin in range(2, runs + 1):
            behind = runs - margin  # as the home run is hit
            walk_offs[:STATES, behind:, margin - 2] += (visits[: RUNS - behind] @ home_runs[runs]).T
    return HalfInning(ends / ends.sum(axis=1, keepdims=True), walk_offs)
