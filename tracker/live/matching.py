"""Decides whether a feed's listing is a game that is already known."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from feeds.live.reading import iso_time
from models.events import GameListed
from models.teams import Aliases, Likeness, likeness, team_key
from models.times import HOUR_NS

SAME_START_NS: Final = 6 * HOUR_NS  # feeds differ by hours on a start that was moved or is only estimated
NEAR_START_NS: Final = 18 * HOUR_NS  # beyond this, two teams can be meeting again


class KnownGame(Struct, frozen=True):
    """A game as the history names it. A run remembers recent ones, so that their ids and sides outlast a restart."""

    listing: GameListed
    over: bool = False  # it has its result, and no bet is waiting for one


class Match(NamedTuple):
    game: str = ""  # empty for a game that is not known
    flipped: bool = False
    doubt: str = ""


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
    fits: list[tuple[int, Match]] = []
    doubt, sport = "", new.listing.sport
    for fixture in known:
        old, apart_ns = fixture.listing, abs(fixture.start_ns - new.start_ns)
        if (old.sport, old.league) != (sport, new.listing.league) or apart_ns > NEAR_START_NS:
            continue
        for flipped in (False, True):
            worse, better = _fits(new, fixture, flipped=flipped)
            if worse and apart_ns <= SAME_START_NS:
                fits.append((worse + better, Match(old.game, flipped)))
            elif worse:
                doubt = f"may be {old.game}, but the start times are {apart_ns / HOUR_NS:.0f} hours apart"
            elif better is Likeness.SAME and apart_ns <= SAME_START_NS:
                doubt = f"may be {old.home} v {old.away}, but only one team's name fits; add an alias"
    fits.sort(key=lambda fit: -fit[0])
    # Two games with the very same teams are one that was listed twice before an alias was added. Either will do.
    if len(fits) > 1 and fits[0][0] == fits[1][0] < 2 * Likeness.SAME:
        return Match(doubt=f"the names fit {fits[0][1].game} in more than one way or game; add an alias")
    return fits[0][1] if fits else Match(doubt=doubt)


def is_flipped(new: GameListed, old: GameListed) -> bool:
    """Whether two listings that are known to be of one game have its teams the other way round."""
    straight, crossed = _fit_each_way(new, old)
    return crossed > straight


def shares_a_team(new: GameListed, old: GameListed) -> bool:
    return any(_fit_each_way(new, old))


def _fit_each_way(new: GameListed, old: GameListed) -> list[int]:
    sport = old.sport or new.sport
    one, other = (Fixture.of(replace(listing, sport=sport), {}) for listing in (new, old))
    return [sum(_fits(one, other, flipped=flipped)) for flipped in (False, True)]


def _fits(new: Fixture, old: Fixture, *, flipped: bool) -> list[Likeness]:
    """How well each of the two teams fits, the worse first."""
    home, away = (old.away, old.home) if flipped else (old.home, old.away)
    return sorted((_fit(new.home, home, new.listing.sport), _fit(new.away, away, new.listing.sport)))


def _fit(a: Team, b: Team, sport: str) -> Likeness:
    """A feed's other names are weak evidence, and are never compared with each other: many teams are "Tigers"."""
    if fit := likeness(a.key, b.key, None, sport):
        return fit
    return Likeness.ALIKE if a.key in b.others or b.key in a.others else Likeness.DIFFERENT
