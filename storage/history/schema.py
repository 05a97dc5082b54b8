"""The tables and their columns, as `models.rows` defines them."""

from functools import cache
from typing import Any, Final, NamedTuple, get_args

from msgspec import NODEFAULT
from msgspec.structs import FieldInfo, fields

from models.rows import Rows

TIME: Final = "TIMESTAMPTZ"
_SQL_TYPES: Final = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN"}


class Column(NamedTuple):
    """A row's field, as it is stored."""

    field: str
    name: str
    type: str
    default: Any  # its value in segments that were written before it was added


TABLES: Final[dict[str, Any]] = {table: get_args(rows)[0] for table, rows in Rows.__annotations__.items()}
GAME_TABLES: Final = tuple(table for table, row in TABLES.items() if "game" in row.__struct_fields__)

IMPORTED: Final = {
    "results": "date DATE, league VARCHAR, home VARCHAR, away VARCHAR, home_score BIGINT, away_score BIGINT",
    "player_box": "date DATE, team VARCHAR, player VARCHAR",
}
"""The columns that an imported table has while it is empty. An import brings its own."""


@cache
def columns(table: str) -> tuple[Column, ...]:
    return tuple(map(_column, fields(TABLES[table])))


def _column(field: FieldInfo) -> Column:
    default = None if field.default is NODEFAULT else field.default
    if field.name.endswith("_ns"):
        return Column(field.name, field.name.removesuffix("_ns"), TIME, None)
    kind = field.type
    while get_args(kind):  # `float | None`, or a `Literal` of strings
        kind = get_args(kind)[0]
    bases = (kind if isinstance(kind, type) else type(kind)).__mro__
    return Column(field.name, field.name, next(_SQL_TYPES[base] for base in bases if base in _SQL_TYPES), default)


def column_names(table: str) -> list[str]:
    return [column.name for column in columns(table)]
