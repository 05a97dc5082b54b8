"""The tables and their columns, as `models.rows` defines them."""

from functools import cache
from typing import Any, Final, NamedTuple, get_args

from msgspec import Struct

from models.rows import Rows

TIME: Final = "TIMESTAMPTZ"
_SQL_TYPES: Final = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN"}


class Cover(Struct, gc=False):
    """A stretch of time for which a run has rows. It decides which run is shown where two hold the same thing."""

    game: str  # empty for the `feeds` table
    series: str  # one selection's quotes at one venue; empty for all of the game's rows
    first_ns: int
    last_ns: int


class Column(NamedTuple):
    field: str
    name: str
    type: str


TABLES: Final[dict[str, Any]] = {
    **{table: get_args(rows)[0] for table, rows in Rows.__annotations__.items()},
    "covers": Cover,
}

IMPORTED: Final = {
    "results": "date DATE, league VARCHAR, home VARCHAR, away VARCHAR, home_score BIGINT, away_score BIGINT",
    "player_box": "date DATE, team VARCHAR, player VARCHAR",
}
"""The columns that an imported table has while it is empty. An import brings its own."""


@cache
def columns(table: str) -> tuple[Column, ...]:
    return tuple(_column(field, kind) for field, kind in TABLES[table].__annotations__.items())


def _column(field: str, kind: type) -> Column:
    if field.endswith("_ns"):
        return Column(field, field.removesuffix("_ns"), TIME)
    first, *_ = get_args(kind) or (kind,)  # `float | None`, or a `Literal` of strings
    return Column(field, field, _SQL_TYPES[first if isinstance(first, type) else type(first)])
