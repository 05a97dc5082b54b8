"""Opens a tick file, which is read once and then played from a scratch copy."""

import os
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Final

from msgspec.structs import replace

from feeds.files.merging import merge_ticks
from feeds.files.sources import Scratch, Source
from feeds.files.tables import Table
from feeds.files.ticks.columns import ALIASES, STATE_COLUMNS
from feeds.files.units import PRICE_FORMATS
from models.errors import InputError
from models.events import Damage, Tick

_DAMAGE_AT_ONCE: Final = 10_000


class TickFile:
    """Iterate it for ticks, any number of times. A bad row gives a `Damage` event, and rows may come in any order.

    `price_format` is one of `PRICE_FORMATS`. Raises `InputError` for a table that is no tick file, and for one whose
    prices make no sense as odds. Its rows are kept in `scratch`, or else in a temporary file of its own.
    """

    def __init__(
        self,
        file: str | os.PathLike[str] | Source,
        *,
        day_first: bool | None = None,
        price_format: str | None = None,
        scratch: Scratch | None = None,
    ) -> None:
        if price_format not in (None, *PRICE_FORMATS):
            raise InputError(f"unknown price format {price_format!r}: choose from {', '.join(PRICE_FORMATS)}")
        table = Table(file, ("ts", "game"), aliases=ALIASES, day_first=day_first)
        header = f"{table.name}, line {table.header_line}"
        if not table.columns.keys() & {"odds", "lay", "probability", "payout", *STATE_COLUMNS}:
            raise InputError(f"{header}: no column of odds or of game state")
        from feeds.files.ticks.assembly import Assembly  # numpy is loaded only once there is a tick file to read
        from feeds.files.ticks.loading import Loader

        self.name = table.name
        loader = Loader(table, price_format)
        assembly = Assembly(loader, scratch or Scratch(), format_given=price_format is not None)
        self.games = assembly.games  # in order of their first rows
        # Rows that belong to no game: each with its count, since beyond the first thousand they are only counted.
        self.damage = [(damage, 1) for named in loader.damage.values() for damage in named[:-1]]
        self.damage += [
            (named[-1], loader.damage_counts[cause] - len(named) + 1) for cause, named in loader.damage.items()
        ]
        self.damage.sort(key=lambda counted: counted[0].line or 0)
        if "market" in table.columns and not (
            table.columns.keys() & {"odds", "probability", "payout"} or assembly.has_exchange
        ):
            raise InputError(f"{header}: there is a market column but no odds column")
        if not self.games and (bad := [damage for damage, _ in self.damage if damage.cause in ("bad ts", "bad game")]):
            raise InputError(f"{table.name}, line {bad[0].line}: {bad[0].detail} ({bad[0].cause}); no row can be used")

    def __iter__(self) -> Iterator[Tick]:
        start_ns = self.games[0].start_ns if self.games else 0
        ticks = merge_ticks((game.start_ns, game.ticks()) for game in self.games)
        return chain(damage_ticks(self.damage, start_ns), ticks)


def damage_ticks(damage: list[tuple[Damage, int]], ts_ns: int) -> Iterator[Tick]:
    """An event for each row that was skipped."""
    events = chain.from_iterable(repeat(replace(first, ts_ns=ts_ns), count) for first, count in damage)
    while tick := list(islice(events, _DAMAGE_AT_ONCE)):
        yield tick
