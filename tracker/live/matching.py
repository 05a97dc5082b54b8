"""Decides whether a feed's listing is a game that is already known."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from feeds.live.leagues import same_start_ns
from feeds.live.reading import iso_time
from models.events import GameListed
from models.teams import Aliases, Likeness, likeness, team_key
from models.times import HOUR_NS, MINUTE_NS

SAME_START_NS: Final = 6 * HOUR_NS  # feeds differ by hours on a start that was moved or is only estimated
NEAR_START_NS: Final = 18 * HOUR_NS  # beyond this, two teams can be meeting again
CLEARLY_NEARER_NS: Final = 30 * MINUTE_NS  # of a doubleheader's two games, the nearer must be so by this much


class KnownGame(Struct, frozen=True):
    """A game as the history names it. A run remembers recent ones, so that their ids and sides outlast a restart."""

    listing: GameListed
    over: bool = False  # it has its result, and no bet is waiting for one


class Match(NamedTuple):
    game: str = ""  # empty for a game that is not known
    flipped: bool = False
    doubt: str = ""


class _Fit(NamedTuple):
    """A known game that a listing may be."""

    likeness: int  # of both teams' names
    apart_ns: int  # of the two starts
    match: Match


class Team(NamedTuple):
    key: str
    others: frozenset[str]  # the keys of the feed's other names for it


class Fixture(NamedTuple):
    """A listing, with its teams' names made ready for comparing."""

    listing: GameListed
    home: Team
    away: Team

    @classmethod
    def of(cls, listing: GameListed, aliases: Aliases) -> "Fixture":
        def team(*names: str) -> Team:
            key, *others = (team_key(name, aliases, listing.sport) for name in names)
            return Team(key, frozenset(others))

        return cls(listing, team(listing.home, *listing.home_aliases), team(listing.away, *listing.away_aliases))

    @property
    def start_ns(self) -> int:
        return self.listing.start_ns or self.listing.ts_ns

    @property
    def name(self) -> str:
        """League, UTC date and teams: `nba-2027-01-02-celtics-v-76ers`, home side first."""
        league, day = self.listing.league or self.listing.sport, iso_time(self.start_ns)[:10]
        return re.sub(r"\W+", "-", f"{league} {day} {self.home.key[:40]} v {self.away.key[:40]}")


def find_match(new: Fixture, known: Iterable[Fixture]) -> Match:
    """Join only if both teams fit one game better than any other. Evidence short of that is a doubt."""
    fits: list[_Fit] = []
    doubt, sport = "", new.listing.sport
    same_ns, near_ns = same_start_ns(sport) or SAME_START_NS, same_start_ns(sport) or NEAR_START_NS
    for fixture in known:
        old, apart_ns = fixture.listing, abs(fixture.start_ns - new.start_ns)
        if (old.sport, old.league) != (sport, new.listing.league) or apart_ns > near_ns:
            continue
        for flipped in (False, True):
            worse, better = _fits(new, fixture, flipped=flipped)
            if worse and apart_ns <= same_ns:
                fits.append(_Fit(worse + better, apart_ns, Match(old.game, flipped)))
            elif worse:
                doubt = f"may be {old.game}, but the start times are {apart_ns / HOUR_NS:.0f} hours apart"
            elif better is Likeness.SAME and apart_ns <= min(same_ns, SAME_START_NS):
                doubt = f"may be {old.home} v {old.away}, but only one team's name fits; add an alias"
    if not fits:
        return Match(doubt=doubt)
    best, *others = sorted(fits, key=lambda fit: (-fit.likeness, fit.apart_ns))
    rival = next((fit for fit in others if fit.likeness == best.likeness), None)
    twice_a_day = same_ns < SAME_START_NS
    if rival is None or (twice_a_day and rival.apart_ns - best.apart_ns >= CLEARLY_NEARER_NS):
        return best.match
    if twice_a_day and rival.match.game != best.match.game:
        return Match(doubt=f"may be {best.match.game} or {rival.match.game}, as both start at about that time")
    # Two games with the very same teams are one that was listed twice before an alias was added. Either will do.
    if best.likeness < 2 * Likeness.SAME:
        return Match(doubt=f"the names fit {best.match.game} in more than one way or game; add an alias")
    return best.match


def find_by_teams(named: GameListed, known: Iterable[Fixture], aliases: Aliases) -> Match:
    """For a listing that has no league or start: the earliest of the games that both its teams fit best."""
    fits: list[tuple[_Fit, frozenset[str]]] = []
    for fixture in known:
        new = Fixture.of(replace(named, sport=fixture.listing.sport), aliases)
        for flipped in (False, True) if named.sport in ("", fixture.listing.sport) else ():
            worse, better = _fits(new, fixture, flipped=flipped)
            if worse:
                fit = _Fit(worse + better, fixture.start_ns, Match(fixture.listing.game, flipped))
                fits.append((fit, frozenset((fixture.listing.league, fixture.home.key, fixture.away.key))))
    best = max((fit.likeness for fit, _ in fits), default=0)
    if len({teams for fit, teams in fits if fit.likeness == best}) != 1:
        return Match()
    return min(fit for fit, _ in fits if fit.likeness == best).match


def is_flipped(new: GameListed, old: GameListed) -> bool:
    """Whether two listings that are known to be of one game have its teams the other way round."""
    one, other = (Fixture.of(replace(listing, sport=old.sport or new.sport), {}) for listing in (new, old))
    return sum(_fits(one, other, flipped=True)) > sum(_fits(one, other, flipped=False))


def _fits(new: Fixture, old: Fixture, *, flipped: bool) -> list[Likeness]:
    """How well each of the two teams fits, the worse first."""
    home, away = (old.away, old.home) if flipped else (old.home, old.away)
    return sorted((_fit(new.home, home, new.listing.sport), _fit(new.away, away, new.listing.sport)))


def _fit(a: Team, b: Team, sport: str) -> Likeness:
    """A feed's other names are weak evidence, and are never compared with each other: many teams are "Tigers"."""
    if fit := likeness(a.key, b.key, None, sport):
        return fit
    return Likeness.ALIKE if a.key in b.others or b.key in a.others else Likeness.DIFFERENT
