"""What a learner is shown of a game: the two sides' ratings, their players, and the odds if asked."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from models.outcomes import Array
from models.prematch import ratings as r
from models.prematch.games import BOX_STATS, STATS, BoxScores, Games, Mask, Whole, runs

TOP_PLAYERS: Final = 10
PLAYER_RATE: Final = 0.04  # a player's averages follow about the last 25 games
ROTATION_RATE: Final = 0.3  # and who plays, about the last three


@dataclass(frozen=True, slots=True)
class Inputs:
    table: Array  # [games, features]
    players: Array | None = None  # [games, home and away, TOP_PLAYERS, BOX_STATS]
    offset: Array | None = None  # [games, outcomes]: logits that the model adds its own to

    def where(self, rows: Mask) -> "Inputs":
        return Inputs(self.table[rows], *(None if part is None else part[rows] for part in (self.players, self.offset)))

    def with_market(self, market: Array) -> "Inputs":
        """Add the odds as features. A model of teams also starts from them, so that its penalty pulls toward them."""
        logs = np.log(np.maximum(market, 1e-6))
        table = np.column_stack((self.table, logs[:, :-1] - logs[:, -1:]))
        return Inputs(table, self.players, np.asfortranarray(logs) if self.players is None else None)

    def shifted(self, logits: Array, rows: Whole | slice = slice(None)) -> Array:
        return logits if self.offset is None else logits + self.offset[rows]


def team_features(rows: Array, home_advantage: Array) -> dict[str, Array]:
    """Named columns from the sides' rating rows, [games, home and away, WIDTH]. Most are home minus away."""
    home, away = rows[:, 0], rows[:, 1]
    lead, both = home - away, home + away
    strength = lead[:, r.ATTACK] + lead[:, r.DEFENCE]
    openness = both[:, r.ATTACK] - both[:, r.DEFENCE]
    channels = [f"{stat}_{pace}" for pace in ("slow", "fast") for stat in STATS]
    return {
        **context_features(rows, home_advantage),
        "elo": lead[:, r.ELO],
        "pi": home[:, r.PI_HOME] - away[:, r.PI_AWAY],
        "strength": strength.mean(axis=1),
        "mismatch": abs(strength.mean(axis=1) + home_advantage),
        **dict(zip(channels, strength.T, strict=True)),
        "openness": openness.mean(axis=1),
        "form": lead[:, r.POINTS],
        "scored": lead[:, r.SCORED],
        "conceded": lead[:, r.CONCEDED],
        "score_variance": (rows[..., r.SCORED_SQUARED] - rows[..., r.SCORED] ** 2).sum(axis=1),
        "clean_sheets": lead[:, r.CLEAN_SHEETS],
        "newcomer": np.exp(home[:, r.PLAYED] / -r.SETTLED_GAMES) - np.exp(away[:, r.PLAYED] / -r.SETTLED_GAMES),
    }


def context_features(rows: Array, home_advantage: Array) -> dict[str, Array]:
    rest = np.log(np.clip(rows[..., r.REST], 1, 7))
    return {"home_advantage": home_advantage, "rest": rest[:, 0] - rest[:, 1]}


def inputs(rows: Array, home_advantage: Array, players: Array | None = None) -> Inputs:
    """With players, the table holds only the setting, so that a team's strength has to come from its players."""
    columns = (team_features if players is None else context_features)(rows, home_advantage)
    return Inputs(np.column_stack(list(columns.values())), players)


def line_ups(games: Games, box: BoxScores) -> tuple[Array, dict[str, Array]]:
    """The averages of each side's ten most used players before each game, and each team's after the last.

    Who played in the game itself is not used: a full bench gives away a rout. A side is NaN if it has no box score in
    the time that ratings last, or if the game is more than two days after the last box score of any team.
    """
    teams, team = np.unique(np.concatenate((games.teams.ravel(), box.team)), return_inverse=True)
    sides, employer = team[: games.teams.size].reshape(-1, 2), team[games.teams.size :]
    names, player = np.unique(box.player, return_inverse=True)
    count = len(names) + TOP_PLAYERS  # the spare rows fill a short roster with zeros
    averages, appearances = np.zeros((count, len(BOX_STATS))), np.zeros(count)
    minutes, last_day = np.zeros((len(teams), count)), np.full(len(teams), -np.inf)
    minutes[:, len(names) :] = 1e-9
    stats = np.nan_to_num(box.stats)

    def top(which: np.ndarray[tuple[int, ...], np.dtype[np.intp]]) -> Array:
        return averages[np.argsort(-minutes[which], axis=-1, kind="stable")[..., :TOP_PLAYERS]]

    before = np.full((len(games), 2, TOP_PLAYERS, len(BOX_STATS)), np.nan)
    days = runs(box.day)
    # Each day of box scores is followed by the games that are after it and no later than the next such day.
    edges = np.searchsorted(games.day, [*(box.day[rows.start] for rows in days), box.day[-1] + 2], side="right")
    for number, rows in enumerate(days):
        who, playing = player[rows], np.unique(employer[rows])
        appearances[who] += 1
        averages[who] += np.maximum(1 / (appearances[who] + 1), PLAYER_RATE)[:, None] * (stats[rows] - averages[who])
        kept = minutes[employer[rows], who]
        minutes[:, who] = 0  # a traded player leaves his old team
        minutes[employer[rows], who] = kept
        minutes[playing, : len(names)] *= 1 - ROTATION_RATE
        minutes[employer[rows], who] += ROTATION_RATE * stats[rows, 0]
        last_day[playing] = box.day[rows.start]
        following = slice(edges[number], edges[number + 1])
        known = games.day[following, None] - last_day[sides[following]] <= r.ABSENT_DAYS
        before[following] = np.where(known[..., None, None], top(sides[following]), np.nan)
    current = np.flatnonzero(last_day >= games.day[-1] - r.ABSENT_DAYS)
    return before, dict(zip(teams[current].tolist(), top(current), strict=True))
