"""The user's own alerts, each written as a short sentence: `Chiefs price above 2.5`."""

import re
from enum import StrEnum
from math import isfinite
from typing import Final

from msgspec import Struct

from models.errors import InputError
from models.markets import is_line
from models.prices.odds import parse_odds

LONGEST_RULE: Final = 200
MOST_RULES: Final = 200
USUAL_JUMP: Final = 0.2
EXAMPLES: Final = (
    "Chiefs price above 2.5",
    "Chiefs -3.5 probability below 40%",
    "Arsenal draw price below 3",
    "Lakers over 220.5 price above +110",
    "Chiefs position above 50",
    "volatility jumps 20%",
    "kalshi feed down",
)

_LEVEL: Final = re.compile(
    r"(?P<subject>.*?) ?\b(?P<kind>price|probability|position) (?P<way>above|below) (?P<level>\S+)"
)
_JUMP: Final = re.compile(r"(?P<subject>.*?) ?\bvolatility jumps(?: (?P<level>\S+))?")
_FEED: Final = re.compile(r"(?P<subject>.*?) ?\bfeed down")


class Watched(StrEnum):
    PRICE = "price"
    PROBABILITY = "probability"
    POSITION = "position"
    VOLATILITY = "volatility"
    FEED = "feed"


class Rule(Struct, frozen=True, kw_only=True):
    """One alert, as `parse_rule` reads it."""

    text: str  # as the user wrote it
    watched: Watched
    name: str = ""  # part of a team's, a runner's or a feed's name; empty for any
    selection: str = ""  # draw, over or under; empty for the named team
    line: float | None = None  # the team's handicap, or the total
    above: bool = True
    level: float = 0.0  # decimal odds, a probability, money, or a rise as a share
    in_cents: bool = False  # the level was written as a contract's price
    game: str = ""  # the one game that it was set on; empty for every game with that name


def parse_rule(text: str, game: str = "") -> Rule:
    text = " ".join(text.split())
    words = text.casefold().replace("−", "-")
    try:
        if len(text) > LONGEST_RULE:
            raise InputError(f"it is over {LONGEST_RULE} characters long")
        if found := _FEED.fullmatch(words):
            return Rule(text=text, watched=Watched.FEED, name=found["subject"])
        if found := _JUMP.fullmatch(words):
            rise = _share(found["level"], most=10.0) if found["level"] else USUAL_JUMP
            return Rule(text=text, watched=Watched.VOLATILITY, name=found["subject"], level=rise, game=game)
        if found := _LEVEL.fullmatch(words):
            return _level_rule(text, found, game)
        raise InputError(f"write one such as {EXAMPLES[0]!r}, {EXAMPLES[4]!r}, {EXAMPLES[5]!r} or 'feed down'")
    except InputError as error:
        raise InputError(f"{text[:60]!r} is not an alert: {error}") from None


def _level_rule(text: str, found: re.Match[str], game: str) -> Rule:
    watched, above, written = Watched(found["kind"]), found["way"] == "above", found["level"]
    if watched is Watched.POSITION:
        return Rule(text=text, watched=watched, name=found["subject"], above=above, level=_number(written), game=game)
    in_cents = watched is Watched.PRICE and _is_contract_price(written)
    level = parse_odds(written) if watched is Watched.PRICE else _share(written, most=1.0)
    team, selection, line = _selection(found["subject"])
    return Rule(
        text=text,
        watched=watched,
        name=team,
        selection=selection,
        line=line,
        above=above != in_cents,  # a dearer contract is shorter odds
        level=level,
        in_cents=in_cents,
        game=game,
    )


def _selection(subject: str) -> tuple[str, str, float | None]:
    """The team, the word after it and the line. A number with no sign is part of the name, as in `Schalke 04`."""
    *rest, last = subject.split() or [""]
    if last == "draw":
        return " ".join(rest), "draw", None
    if last in ("over", "under"):
        raise InputError(f"give the total, as in '{last} 2.5'")
    is_total = bool(rest) and rest[-1] in ("over", "under")
    if not (is_total or last.startswith(("+", "-"))):
        return subject, "", None
    if not is_line(line := _number(last)):
        raise InputError(f"{last} is not a line")
    return (" ".join(rest[:-1]), rest[-1], line) if is_total else (" ".join(rest), "", line)


def _is_contract_price(written: str) -> bool:
    return written.endswith(("%", "¢", "c")) or (written.startswith(("0.", ".")) and "/" not in written)


def _number(written: str) -> float:
    try:
        if isfinite(number := float(written)):
            return number
    except ValueError:
        pass
    raise InputError(f"{written!r} is not a number")


def _share(written: str, most: float) -> float:
    share = _number(written[:-1]) / 100 if written.endswith("%") else _number(written)
    if not 0 < share < most or (share >= 1 and not written.endswith("%")):
        raise InputError(f"{written!r} is not a percentage between 0% and {most:.0%}")
    return share
