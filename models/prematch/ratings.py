"""Team ratings and form, brought forward a day at a time so that a game sees only earlier days.

Every figure is in standard deviations of its league's recent games, so one set of constants serves every sport.
Leagues are rated apart. A newcomer starts at the level that the league's earlier newcomers proved to have.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np

from models.outcomes import Array
from models.prematch.games import STATS, Games, Mask, Names, Whole, runs

# The columns of a team's row.
LAST_DAY, PLAYED, SINCE_BREAK, REST = range(4)
POINTS, SCORED, CONCEDED, SCORED_SQUARED, CLEAN_SHEETS = range(4, 9)
ELO, PI_HOME, PI_AWAY = range(9, 12)
CHANNELS: Final = 2 * len(STATS)  # each statistic is rated at a slow pace and at a fast one
FORM: Final = slice(POINTS, ELO)
ATTACK: Final = slice(12, 12 + CHANNELS)
DEFENCE: Final = slice(ATTACK.stop, ATTACK.stop + CHANNELS)
STRENGTH: Final = slice(ELO, DEFENCE.stop)
WIDTH: Final = DEFENCE.stop

ABSENT_DAYS: Final = 400  # away for longer than this, a team returns as a newcomer
BREAK_DAYS: Final = 72  # a longer gap is a close season
SETTLED_GAMES: Final = 25  # by then a newcomer has shown its level
LEAGUE_GAMES: Final = 800  # how many games make a league's averages
FORM_RATE: Final = 0.25
ELO_K: Final = 20.0
PI_RATE: Final = 0.05
PI_CROSS: Final = 0.7  # how much a home result says of away strength, and the reverse
PACE: Final = np.repeat([0.02, 0.1], len(STATS))
KEPT_OVER_BREAK: Final = np.concatenate(([0.8, 0.9, 0.9], np.tile(np.repeat([0.95, 0.7], len(STATS)), 2)))


@dataclass(frozen=True, slots=True)
class Ratings:
    before: Array  # [games, home and away, WIDTH]: each side's row as the game began
    home_advantage: Array  # [games]: the league's recent mean margin; 0 at a neutral ground
    teams: Names  # [teams, league and name]
    latest: Array  # [teams, WIDTH]: after the last game
    latest_advantage: dict[str, float]

    @property
    def elo(self) -> Array:
        """[games, home and away], centred on 1000."""
        return centred_elo(self.before)


def centred_elo(rows: Array) -> Array:
    """Elo at a quarter of its usual spread, so that a ratio of two ratings can bear a power of up to 25."""
    return 1000 + rows[..., ELO] / 4


def rate(games: Games) -> Ratings:
    leagues, league = np.unique(games.league, return_inverse=True)
    names, name = np.unique(games.teams, return_inverse=True)
    pairs, team = np.unique(league[:, None] * len(names) + name.reshape(-1, 2), return_inverse=True)
    team = team.reshape(-1, 2)

    scores, margin, advantage = np.empty(games.stats.shape), np.empty(len(games)), np.empty(len(games))
    latest_advantage = {}
    for number, title in enumerate(leagues.tolist()):
        rows = league == number
        scores[rows], margin[rows], known = _standardise(games.stats[rows], games.neutral[rows])
        first_of_day = np.searchsorted(games.day[rows], games.day[rows])
        advantage[rows], latest_advantage[title] = known[first_of_day], float(known[-1])
    advantage[games.neutral] = 0

    table = np.zeros((len(pairs), WIDTH))
    table[:, LAST_DAY] = -1e6
    before = _run(table, team, league, games.day, _Evidence.of(games, scores, margin, advantage))
    teams = np.column_stack((leagues[pairs // len(names)], names[pairs % len(names)]))
    return Ratings(before, advantage, teams, table, latest_advantage)


def rested(rows: Array, day: int) -> Array:
    """Teams' rows as they stand on a later day."""
    rows = rows.copy()
    rows[..., REST] = day - rows[..., LAST_DAY]
    returning = rows[..., REST] > BREAK_DAYS
    if returning.any():
        rows[returning, STRENGTH] *= KEPT_OVER_BREAK
        rows[returning, FORM] *= 0.5
        rows[returning, SINCE_BREAK] = 0
    return rows


@dataclass(frozen=True, slots=True)
class _Evidence:
    """What each game showed, seen from each side: [games, home and away, ...]."""

    channels: Array
    form: Array
    won: Array
    margin: Array
    advantage: Array
    elo_step: Array

    @classmethod
    def of(cls, games: Games, scores: Array, margin: Array, advantage: Array) -> "_Evidence":
        sides = np.array([1.0, -1.0])
        won = np.sign(games.margin)[:, None] * sides / 2
        scored = scores[:, :, 0]
        form = np.stack((won, scored, scored[:, ::-1], scored**2 - 1, games.stats[:, ::-1, 0] == 0), axis=2)
        step = ELO_K * np.sqrt(1 + 2 * abs(margin))[:, None]
        return cls(np.tile(scores, 2), form, won, margin[:, None] * sides, advantage[:, None] * sides, step)


def _run(table: Array, team: Whole, league: Whole, days: Whole, seen: _Evidence) -> Array:
    before = np.empty((len(days), 2, WIDTH))
    entrant = np.zeros((league.max() + 1, WIDTH))
    for today in runs(days):
        day = int(days[today.start])
        rows = rested(table[team[today]], day)
        new = rows[..., REST] > ABSENT_DAYS
        if new.any():
            rows[new] = entrant[league[today][new.nonzero()[0]]]
            rows[new, REST] = BREAK_DAYS
        before[today] = rows
        _learn(rows, seen, today)
        rows[..., LAST_DAY] = day
        table[team[today]] = rows
        for game, side in zip(*(rows[..., PLAYED] == SETTLED_GAMES).nonzero(), strict=True):
            level = entrant[league[today][game], STRENGTH]
            level += 0.1 * (rows[game, side, STRENGTH] - level)
    return before


def _learn(rows: Array, seen: _Evidence, today: slice) -> None:
    rivals = rows[:, ::-1]
    advantage = seen.advantage[today]
    expected = np.tanh((rows[..., ELO] - rivals[..., ELO] + 240 * advantage) * (np.log(10) / 800)) / 2
    rows[..., ELO] += seen.elo_step[today] * (seen.won[today] - expected)

    # Constantinou and Fenton's pi ratings: a home and an away rating, moved by a damped error in the margin.
    at_venue = rows[:, [0, 1], [PI_HOME, PI_AWAY]]
    miss = seen.margin[today] - advantage - (at_venue - at_venue[:, ::-1])
    step = PI_RATE * np.sign(miss) * np.log1p(abs(miss))
    rows[..., PI_HOME : PI_AWAY + 1] += step[..., None] * np.array([[1, PI_CROSS], [PI_CROSS, 1]])

    unsure = 1 + 0.5 * np.exp(rows[..., SINCE_BREAK] / -8) + 0.5 * np.exp(rows[..., PLAYED] / -20)
    surprise = seen.channels[today] - (rows[..., ATTACK] - rivals[..., DEFENCE])
    pace = unsure[..., None] * PACE
    rows[..., ATTACK] += pace * surprise
    rows[..., DEFENCE] -= pace * surprise[:, ::-1]

    rows[..., FORM] += FORM_RATE * (seen.form[today] - rows[..., FORM])
    rows[..., PLAYED : SINCE_BREAK + 1] += 1


def _standardise(stats: Array, neutral: Mask) -> tuple[Array, Array, Array]:
    """One league's statistics and margins against its games so far, and its home advantage before each game."""
    by_side = _trailing_mean(stats)
    gap = stats - np.where(neutral[:, None, None], by_side.mean(axis=1, keepdims=True), by_side)
    scores = gap / np.maximum(np.sqrt(_trailing_mean(gap**2).mean(axis=1, keepdims=True)), 1e-9)
    scores = np.where(np.isnan(scores), scores[..., :1], scores)  # the score stands in for what a file lacks
    margin = stats[:, 0, 0] - stats[:, 1, 0]
    margin = margin / np.maximum(np.sqrt(_trailing_mean(margin**2)), 1e-9)
    advantage = _trailing_mean(np.where(neutral, np.nan, margin), prior_games=20)
    return np.clip(scores, -3, 3), np.clip(margin, -3, 3), np.concatenate(([0.0], advantage))


def _trailing_mean(values: Array, prior_games: float = 1e-9) -> Array:
    """The mean of the known values in each row and those just before it, shrunk toward 0 by `prior_games`."""
    sums = np.cumsum(np.stack((np.nan_to_num(values), ~np.isnan(values)), axis=1), axis=0)
    sums[LEAGUE_GAMES:] -= sums[:-LEAGUE_GAMES].copy()
    means: Array = sums[:, 0] / (sums[:, 1] + prior_games)
    return means
