"""What real bets add up to: in all, and by sport, venue and market."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final, NamedTuple

from models.record import Record, grouped, summarise
from models.rows import BetRow

GROUPINGS: Final = ("sport", "venue", "market")


class Group(NamedTuple):
    """The bets of one sport, venue or market."""

    by: str
    name: str
    record: Record


def groups_of(bets: Sequence[BetRow], sports: Mapping[str, str], groupings: Iterable[str] = GROUPINGS) -> list[Group]:
    """All the bets, and then each group of them. `sports` is by game."""
    keys: dict[str, Callable[[BetRow], str]] = {
        "sport": lambda bet: sports.get(bet.game) or "unknown",
        "venue": lambda bet: bet.venue,
        "market": lambda bet: bet.market,
    }
    groups = [Group(by, name, record) for by in groupings for name, record in grouped(bets, keys[by]).items()]
    return [Group("all", "", summarise(bets)), *groups] if bets else []
