"""Finds which of a file's results are games that the history already has.

Results have no id in common, so the evidence is the teams, the day, the score, the league and the odds. Two games are
kept apart unless it says that they are one.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Final, NamedTuple

import pandas as pd

from feeds.files.results.layouts import has_doubleheaders
from models.identity import Sides, compare_sides
from models.teams import Likeness, alike_names, likeness

SAME_ODDS: Final = 0.04  # two sources' probabilities for one game are usually this close
OTHER_ODDS: Final = 0.15  # and hardly ever this far apart
FEWEST_TO_LINK: Final = 3  # games that two leagues must share before their overlap counts as evidence
_WEEKLY_SPORTS: Final = ("soccer", "nfl", "ncaaf", "afl")  # two teams never meet on successive days
_OTHER_SQUADS: Final = re.compile(
    r"wom[ae]n|ladies|frauen|f[eé]m[ei]n|\bn?wsl\b|\bwnba\b|\baflw\b|\bncaaw|\bw\b|\bu-?\d\d\b|youth"
)


class Result(NamedTuple):
    """What identifies one row of results."""

    place: int  # in its frame
    sport: str
    league: str
    day: int
    home: str
    away: str
    score: tuple[float, float]
    home_shares: tuple[float, ...]  # of the two sides' chances, by its closing and early odds
    source: str


class Match(NamedTuple):
    """A row of a file, and the stored game that it is."""

    new: Result
    old: Result
    turned: bool  # the file has home and away the other way round

    @property
    def same_score(self) -> bool:
        return self.new.score == (self.old.score[::-1] if self.turned else self.old.score)

    @property
    def same_league(self) -> bool:
        return self.new.league == self.old.league

    @property
    def same_names(self) -> bool:
        return {self.new.home, self.new.away} == {self.old.home, self.old.away}

    @property
    def days_apart(self) -> int:
        return abs(self.new.day - self.old.day)

    @property
    def odds_apart(self) -> float:
        """NaN if either has no odds."""
        theirs = [1 - share if self.turned else share for share in self.old.home_shares]
        return min((abs(a - b) for a in self.new.home_shares for b in theirs), default=math.nan)


def match_results(new_rows: pd.DataFrame, known_rows: pd.DataFrame) -> list[Match]:
    """Each row has at most one match, and each stored game too."""
    new, known = _results(new_rows), _results(known_rows)
    candidates = list(_candidates(new, known))
    linked = _linked_leagues([one for one in candidates if one.same_score], new, known)
    accepted = [one for one in candidates if _is_one_game(one, (one.new.league, one.old.league) in linked)]
    accepted.sort(
        key=lambda one: (not one.same_score, one.days_apart, not one.same_league, not one.same_names, one.turned)
    )
    matches, new_taken, old_taken = [], set(), set()
    for one in accepted:
        if one.new.place not in new_taken and one.old.place not in old_taken:
            matches.append(one)
            new_taken.add(one.new.place)
            old_taken.add(one.old.place)
    return matches


def _is_one_game(match: Match, linked: bool) -> bool:
    """`linked` says that the two leagues share many games, so that they are two accounts of one competition."""
    new, old = match.new, match.old
    if match.same_league and match.same_names and not match.days_apart:
        # Another score is a correction, unless other odds show the second game of a doubleheader.
        return match.same_score or not (has_doubleheaders(old.sport) and match.odds_apart > 0.005)
    if not match.same_score or new.source == old.source == "football-data":  # whose files never differ over a name
        return False
    if _is_other_squads(new.league) != _is_other_squads(old.league):
        return linked
    if linked or (match.same_league and old.sport in _WEEKLY_SPORTS):
        return True
    if not match.days_apart:
        return not match.odds_apart > OTHER_ODDS
    # A day apart is another time zone, or else the next game of a series, which one source would write in one way.
    one_source = match.same_league and match.same_names and new.source == old.source
    return match.odds_apart <= SAME_ODDS and not one_source


def _is_other_squads(league: str) -> bool:
    """Whether its clubs' names stand for their women's or youth sides."""
    return bool(_OTHER_SQUADS.search(league.lower()))


def _candidates(new: Sequence[Result], known: Sequence[Result]) -> Iterator[Match]:
    """Games of like teams within a day. They are looked up by team and day, so the work grows only with the rows."""
    days = {row.day + shift for row in new for shift in (-1, 0, 1)}
    playing: dict[tuple[str, int], list[Result]] = defaultdict(list)
    names_in: dict[str, set[str]] = defaultdict(set)
    for old in known:
        for team in (old.home, old.away) if old.day in days else ():
            playing[team, old.day].append(old)
            names_in[old.sport].add(team)
    in_file = {team for row in new for team in (row.home, row.away)}
    stored_as = {name: {name} for name in in_file}
    for sport, names in names_in.items():
        for name, other in alike_names(in_file, names - in_file, sport):
            stored_as[name].add(other)

    @cache
    def fit(name: str, other: str, sport: str) -> Likeness:
        """Two names that one file tells apart are two teams."""
        return Likeness.DIFFERENT if name != other and other in in_file else likeness(name, other, None, sport)

    for row in new:
        teams = stored_as[row.home] | stored_as[row.away]
        near = {old for team in teams for shift in (-1, 0, 1) for old in playing.get((team, row.day + shift), ())}
        for old in sorted(near):
            same_time = (row.league, row.day) == (old.league, old.day)
            sides = compare_sides(
                (row.home, row.away), (old.home, old.away), partial(fit, sport=old.sport), same_time=same_time
            )
            if sides is not Sides.DIFFERENT:
                yield Match(row, old, sides is Sides.TURNED)


def _linked_leagues(alike: Sequence[Match], new: Sequence[Result], known: Sequence[Result]) -> set[tuple[str, str]]:
    """The pairs of leagues in which, while both have games, most of the smaller one's look like the other's."""
    new_days, old_days = _games_by_day(new), _games_by_day(known)
    linked = set()
    for (ours, theirs), shared in Counter((one.new.league, one.old.league) for one in alike).items():
        counts = new_days[ours], old_days[theirs]
        first, last = max(map(min, counts)) - 1, min(map(max, counts)) + 1
        fewer = min(sum(games for day, games in one.items() if first <= day <= last) for one in counts)
        if shared >= max(FEWEST_TO_LINK, fewer / 2):
            linked.add((ours, theirs))
    return linked


def _games_by_day(results: Sequence[Result]) -> dict[str, Counter[int]]:
    found: dict[str, Counter[int]] = defaultdict(Counter)
    for result in results:
        found[result.league][result.day] += 1
    return found


def _results(frame: pd.DataFrame) -> list[Result]:
    def share(kind: str) -> list[float]:
        home, away = (frame[f"{kind}_{side}"].astype(float) for side in ("home", "away"))
        return (away / (home + away)).tolist()

    days = frame.date.to_numpy("datetime64[D]").astype(int).tolist()
    scores = zip(frame.home_score.astype(float).tolist(), frame.away_score.astype(float).tolist(), strict=True)
    both = zip(share("odds"), share("early"), strict=True)
    shares = (tuple(one for one in pair if not math.isnan(one)) for pair in both)
    sport, league, home, away, source = (frame[name].tolist() for name in ("sport", "league", "home", "away", "source"))
    return list(map(Result, range(len(frame)), sport, league, days, home, away, scores, shares, source))
