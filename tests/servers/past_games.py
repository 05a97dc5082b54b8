"""Made-up finished games: what happened in each, and what the market thought at each moment."""

import random
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

MINUTE_S, HOUR_S = 60, 3600
PLAYS_A_PERIOD = 12


class Rules(NamedTuple):
    periods: int
    period_s: int
    points: tuple[int, ...]  # what a play may score
    sd: float  # of the margin
    total: float


RULES = {
    "nba": Rules(4, 720, (2, 3, 4, 5, 7), 13.0, 200.5),
    "nfl": Rules(4, 900, (0,) * 8 + (3, 7), 13.0, 44.5),
    "nhl": Rules(3, 1200, (0,) * 5 + (1,), 2.4, 5.5),
    "mlb": Rules(9, 0, (0,) * 11 + (1,), 4.0, 8.5),
    "epl": Rules(2, 2700, (0,) * 7 + (1,), 1.7, 2.5),
    "atp": Rules(3, 0, (0,) * 17 + (1,), 1.5, 22.5),
}


class Team(NamedTuple):
    code: str
    city: str
    nickname: str

    @property
    def name(self):
        return f"{self.city} {self.nickname}"


class Moment(NamedTuple):
    """A play, and the score after it."""

    at_s: int
    period: int
    played_s: int  # of the period
    home: int
    away: int


TEAMS = [
    Team("ALT", "Alton", "Ants"), Team("BRI", "Brill", "Bees"), Team("COR", "Corby", "Crows"),
    Team("DIS", "Diss", "Drakes"), Team("ELY", "Ely", "Eels"), Team("FRO", "Frome", "Foxes"),
]  # fmt: skip


@dataclass
class Match:
    league: str
    start: datetime
    home: Team
    away: Team
    seed: int = 0
    payout: float | None = None  # to the home side, in place of the result's
    settled: bool = True
    fees: dict = field(default_factory=dict)  # Polymarket's own fields

    @property
    def start_s(self):
        return int(self.start.timestamp())

    @property
    def day(self):
        return (self.start - timedelta(hours=5)).date()

    @property
    def id(self):
        return f"{self.start_s}{self.seed}"

    @cached_property
    def moments(self):
        """A play every two minutes from ten past the start, with a rest after each period. Only soccer ends level."""
        rules, rng, home, away, moments = RULES[self.league], random.Random(self.seed), 0, 0, []
        gap_s = 225 if self.league == "epl" else 120
        for period in range(rules.periods):
            for play in range(PLAYS_A_PERIOD + 1):
                points = rng.choice(rules.points) if 0 < play < PLAYS_A_PERIOD else 0
                last_chance = (period, play) == (rules.periods - 1, PLAYS_A_PERIOD - 1)
                to_home = rng.random() < 0.5
                if last_chance and self.league != "epl":
                    points = max(rules.points) if home == away else 0
                home, away = home + points * to_home, away + points * (not to_home)
                at_s = self.start_s + 600 + period * (PLAYS_A_PERIOD * gap_s + 300) + play * gap_s
                moments.append(Moment(at_s, period + 1, play * rules.period_s // PLAYS_A_PERIOD, home, away))
        return moments

    @property
    def end(self):
        return self.moments[-1]

    @property
    def close_s(self):
        return self.end.at_s + 10 * MINUTE_S

    def chance(self, selection, at_s):
        """What the market thinks, knowing each play at once."""
        rules, seen = RULES[self.league], [moment for moment in self.moments if moment.at_s <= at_s]
        left = 1 - len(seen) / len(self.moments)
        home, away = (seen[-1].home, seen[-1].away) if seen else (0, 0)
        sd = rules.sd * sqrt(left) + 0.01
        if selection == "over":
            return 1 - NormalDist(home + away + (rules.total + 0.1 * sd) * left, sd).cdf(rules.total)
        margin, edge = NormalDist(home - away + 0.2 * rules.sd * left, sd), 0.5 * (self.league == "epl")
        wins, loses = 1 - margin.cdf(edge), margin.cdf(-edge)
        return {"home": wins, "away": loses, "draw": 1 - wins - loses}[selection]

    def paid(self, selection):
        if self.payout is not None and selection != "over":
            return self.payout if selection == "home" else 1 - self.payout
        return round(self.chance(selection, self.close_s))


def week_of_games(league="nba", first=date(2026, 4, 6), a_day=2):
    """Evening games, which start on the next day in UTC."""
    games = []
    for day in range(7):
        for number in range(a_day):
            start = datetime(first.year, first.month, first.day, tzinfo=UTC) + timedelta(days=day + 1, hours=number)
            home, away = (TEAMS[(day + 2 * number + side) % len(TEAMS)] for side in (0, 1))
            games.append(Match(league, start, home, away, seed=len(games)))
    return games
