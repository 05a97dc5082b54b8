"""Generated games of baseball, and the demo's. Their plays follow a few plain rules, and not the model's figures."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, pairwise
from math import log
from typing import Final, NamedTuple, Self

import numpy as np

from models.events import GameState
from models.markets import TWO_WAY, Market, spread, total
from models.outcomes import Outcomes
from models.simulation.matches import Match
from models.sports.baseball.chain import Spot, play_out
from models.sports.baseball.innings import ENDED, STATES, Figures, Play, Plays, play_chances
from models.sports.baseball.outcomes import RunGrid
from models.sports.baseball.rules import FIRST, INNINGS, MLB, SECOND, THIRD

AT_BAT_S: Final = (40.0, 150.0)  # the least and most real time
BETWEEN_HALVES_S: Final = 130.0
LEAST_RATE: Final = 1.5
DEMO_SEED: Final = 104


def _plays_from(before: int) -> Iterator[Play]:
    outs, bases = divmod(before, 8)

    def play(chance: float, more_outs: int, runners: int, home_run: bool = False) -> Play:
        """`runners` is as `bases`, with a higher bit for each one who has come home."""
        if outs + more_outs >= 3:
            return Play(before, ENDED, 0, False, chance)
        return Play(before, 8 * (outs + more_outs) + runners % 8, (runners // 8).bit_count(), home_run, chance)

    yield play(0.50, 1, bases)
    yield play(0.10, 1, bases << 1)  # an out that moves the runners up
    yield play(0.07, 2, (bases - FIRST) << 1) if bases & FIRST else play(0.07, 1, bases)  # a double play, if one is on
    yield play(0.10, 0, bases | (bases + 1))  # a walk
    yield play(0.15, 0, FIRST | (bases & FIRST) << 1 | (bases & (SECOND | THIRD)) << 2)  # a single
    yield play(0.05, 0, SECOND | bases << 2)  # a double
    yield play(0.03, 0, (bases << 1 | 1) << 3, home_run=True)


@cache
def _figures() -> Figures:
    return Figures(Plays(tuple(play for before in range(STATES) for play in _plays_from(before))))


class Turn(NamedTuple):
    """How the game stood from one moment on."""

    wall_s: float
    home: int
    away: int
    inning: int
    bottom: bool
    base_out: int  # as `Play.after`


@dataclass(frozen=True)
class BaseballMatch(Match):
    """Batter by batter, with walk-offs and the extra-innings runner."""

    turns: tuple[Turn, ...] = ()

    def played(self, rng: np.random.Generator) -> Self:
        return replace(self, turns=tuple(self._draw_turns(rng)))

    def _draw_turns(self, rng: np.random.Generator) -> Iterator[Turn]:
        chain, score, wall_s = _figures().chain, [0, 0], 0.0
        befores = np.array([play.before for play in chain.plays])
        chances = [play_chances(chain, log(rate)) for rate in self._rates(self.margin)]
        for half in count():
            inning, bottom = half // 2 + 1, bool(half % 2)
            batting, base_out, last_chance = int(not bottom), SECOND * (inning > INNINGS), inning >= INNINGS
            yield Turn(wall_s, score[0], score[1], inning, bottom, base_out)
            while base_out != ENDED:
                play = chain.plays[rng.choice(len(befores), p=chances[batting] * (befores == base_out))]
                wall_s, base_out = wall_s + float(rng.uniform(*AT_BAT_S)), play.after
                score[batting] += play.runs
                walk_off = last_chance and bottom and score[0] > score[1]
                if walk_off and not play.home_run:
                    score[0] = score[1] + 1
                yield Turn(wall_s, score[0], score[1], inning, bottom, base_out)
                if walk_off:
                    return
            if last_chance and (score[0] < score[1] if bottom else score[0] > score[1]):
                return
            wall_s += BETWEEN_HALVES_S

    @property
    def end_s(self) -> float:
        return self.turns[-1].wall_s

    def state(self, ts_ns: int, wall_s: float) -> GameState:
        if wall_s < 0:
            return GameState(ts_ns, self.game, "pre")
        turn = self.turns[bisect_right(self.turns, wall_s, key=lambda turn: turn.wall_s) - 1]
        outs, bases = divmod(turn.base_out, 8)
        return GameState(
            ts_ns,
            self.game,
            "final" if wall_s >= self.end_s else "break" if turn.base_out == ENDED else "live",
            home_score=turn.home,
            away_score=turn.away,
            period=turn.inning,
            half="bottom" if turn.bottom else "top",
            outs=outs,
            bases=bases,
        )

    def truth(self, wall_s: float, tilt: float = 0.0) -> RunGrid:
        return play_out(_figures(), Spot.of(self.state(0, wall_s)), *self._rates(self.believed_margin(wall_s, tilt)))

    def markets(self, belief: Outcomes, *, ladder: bool, matrix: bool) -> list[Market]:
        assert isinstance(belief, RunGrid)
        line = (
            belief.home_score + belief.away_score + max(int(belief.moments.home + belief.moments.away - 0.5), 0) + 0.5
        )
        handicaps = (-2.5, -1.5, 1.5, 2.5) if ladder else (-1.5 if belief.result.home > 0.5 else 1.5,)
        lines = (line, line + 1) if ladder else (line,)
        return [TWO_WAY, *(spread("home", handicap) for handicap in handicaps), *map(total, lines)]

    def stoppages_s(self) -> list[float]:
        return [new.wall_s for old, new in pairwise(self.turns) if (old.home, old.away) != (new.home, new.away)]

    def _rates(self, margin: float) -> tuple[float, float]:
        return max((self.total + margin) / 2, LEAST_RATE), max((self.total - margin) / 2, LEAST_RATE)


def demo_match() -> BaseballMatch:
    """An invented game, in which the home side comes from behind to win with a walk-off."""
    match = BaseballMatch("demo-mlb", MLB, "Mariners", "Astros", margin=0.3, total=8.6)
    return match.played(np.random.default_rng(DEMO_SEED))
