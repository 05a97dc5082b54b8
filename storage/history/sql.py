"""Running SQL that a user typed, which may read anything and write nothing."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, Final

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from models.errors import InputError
from storage.history.reader import connect, past_damage

_BATCH_ROWS: Final = 2048
_IN_MEMORY: Final = (StatementType.SELECT, StatementType.CREATE, StatementType.MULTI)  # MULTI is a PIVOT
_CATALOGUE: Final = re.compile(r"information_schema|duckdb_|pg_|pragma|show|describe", re.IGNORECASE)
_LOCKED_DOWN: Final = """SET enable_progress_bar = false; SET autoinstall_known_extensions = false;
    SET allow_persistent_secrets = false; SET lock_configuration = true"""
# Table functions that act instead of reading, and those that run text as SQL, which could hide one.
_ACTING: Final = re.compile(
    r"(en|dis)able_\w+|\w*checkpoint|\w+_(external_resource|extension)\w*|truncate_\w+|query|json_execute_\w+"
)
_CREATED: Final = re.compile(
    r"create (or replace )?(temp |temporary )?(recursive )?(table|view|macro|function|type|sequence|schema) "
)
_WORD: Final = re.compile(rb"""["']?(\w+)""")
_EXPLAIN: Final = re.compile(r"\s*explain\s+(analy[sz]e\s+)?", re.IGNORECASE)


@contextmanager
def run_query(data_dir: Path, sql: str) -> Iterator[tuple[list[str], Iterator[list[Any]]]]:
    """Give the last statement's column names, and its rows in constant memory."""
    with ExitStack() as held:

        def start() -> tuple[DuckDBPyConnection, list[Any]]:
            connection = held.enter_context(_guarded(data_dir, sql))
            return connection, connection.execute(sql).fetchmany(_BATCH_ROWS)  # so that most errors precede any output

        held.enter_context(_one_line_errors())
        connection, first = past_damage(data_dir, start)

        def rows(batch: list[Any]) -> Iterator[list[Any]]:
            while batch:
                yield from ([float(value) if type(value) is Decimal else value for value in row] for row in batch)
                batch = connection.fetchmany(_BATCH_ROWS)

        yield [column[0] for column in connection.description or ()], rows(first)


def export_parquet(data_dir: Path, sql: str, path: Path) -> None:
    def export() -> None:
        with _guarded(data_dir, sql) as connection:
            result = connection.sql(sql)
            if result is None:
                raise InputError("the SQL gives no rows; end it with a SELECT")
            result.write_parquet(str(path), compression="zstd")

    with _one_line_errors():
        past_damage(data_dir, export)


@contextmanager
def _guarded(data_dir: Path, sql: str) -> Iterator[DuckDBPyConnection]:
    """A connection that `sql` is fit to run on."""
    with connect(data_dir, catalogued=bool(_CATALOGUE.search(sql))) as connection:
        connection.execute(_LOCKED_DOWN)
        _refuse_writes(connection, sql)
        yield connection


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        raise InputError(_one_line(str(error))) from None


def _refuse_writes(connection: DuckDBPyConnection, sql: str) -> None:
    statements = connection.extract_statements(sql)
    if not statements:
        raise InputError("the SQL is empty; try: inplay query 'SHOW TABLES'")
    for statement in statements:
        if statement.type == StatementType.EXPLAIN and (prefix := _EXPLAIN.match(statement.query)):
            _refuse_writes(connection, statement.query[prefix.end() :])
        elif statement.type not in _IN_MEMORY or _may_write(statement.query):
            raise InputError("a query can only read the history; to save a result, use --format and redirect it")


def _may_write(sql: str) -> bool:
    """A COPY can stand inside a SELECT, some functions write files, and so does CREATE PERSISTENT SECRET."""
    text = sql.encode()
    tokens = [(start, kind) for start, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    words = [_WORD.match(text, start) for start, _ in tokens]
    spelt = [
        word[1].decode().lower() if word else chr(text[start]) for word, (start, _) in zip(words, tokens, strict=True)
    ]
    if spelt[:1] == ["create"] and not _CREATED.match(" ".join(spelt)):
        return True
    return any(
        (word == "copy" and kind == duckdb.token_type.keyword) or (following == "(" and _ACTING.fullmatch(word))
        for word, following, (_, kind) in zip(spelt, [*spelt[1:], ""], tokens, strict=True)
    )


def _one_line(message: str) -> str:
    """DuckDB's message, with the text that its caret points at in place of the drawing."""
    text, _, drawing = message.partition("\n\nLINE ")
    line, _, caret = f"LINE {drawing}".partition("\n")
    near = line[caret.index("^") :][:40].strip() if "^" in caret else ""
    return " ".join(text.split()) + (f" (line {drawing.partition(':')[0]}, at: {near})" if near else "")
