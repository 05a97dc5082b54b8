"""Decides whether a feed's listing is a game that is already known."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

from msgspec import Struct

from feeds.live.reading import HOUR_NS, iso_time
from models.events import GameListed
from models.teams import Aliases, Likeness, likeness, team_key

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


def start_of(listing: GameListed) -> int:
    return listing.start_ns or listing.ts_ns


def game_id(listing: GameListed, aliases: Aliases) -> str:
    """League, UTC date and teams: `nba-2027-01-02-celtics-v-76ers`, home side first."""
    home, away = (team_key(name, aliases, listing.sport)[:40] for name in (listing.home, listing.away))
    return re.sub(r"\W+", "-", f"{listing.league or listing.sport} {iso_time(start_of(listing))[:10]} {home} v {away}")


def find_match(new: GameListed, known: Iterable[GameListed], aliases: Aliases) -> Match:
    """Join only if both teams fit one game better than any other. Evidence short of that is a doubt."""
    fits: list[tuple[int, Match]] = []
    doubt = ""
    for old in known:
        apart_ns = abs(start_of(old) - start_of(new))
        if (old.sport, old.league) != (new.sport, new.league) or apart_ns > NEAR_START_NS:
            continue
        for flipped in (False, True):
            worse, better = sorted(_compare(new, old, flipped, aliases))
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


def _compare(new: GameListed, old: GameListed, flipped: bool, aliases: Aliases) -> Iterable[Likeness]:
    theirs = [(old.home, old.home_aliases), (old.away, old.away_aliases)]
    ours = [(new.home, new.home_aliases), (new.away, new.away_aliases)]
    for (name, others), (old_name, old_others) in zip(ours, reversed(theirs) if flipped else theirs, strict=True):
        # A feed's other names are weak evidence, and are never compared with each other: many teams are "Tigers".
        pairs = [(other, old_name) for other in others] + [(name, other) for other in old_others]
        fit = likeness(name, old_name, aliases, new.sport)
        if not fit and any(likeness(a, b, aliases, new.sport) is Likeness.SAME for a, b in pairs):
            fit = Likeness.ALIKE
        yield fit
