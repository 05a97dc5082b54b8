"""Files of past results and box scores. The layout and the kind of file are recognised from the content."""

from pathlib import Path

from feeds.files.results.columns import Columns
from feeds.files.results.layouts import ALIASES, BOX_COLUMNS, GAME_COLUMNS, Batch, Options, read_box, read_games
from feeds.files.results.sheets import as_text_table
from feeds.files.tables import Table
from models.errors import InputError

__all__ = ["Batch", "Options", "read_results"]


def read_results(path: Path, options: Options) -> Batch:
    """Read one file. Bad rows are left out and named in the batch; a file that can't be used raises `InputError`."""
    with as_text_table(path) as (source, place):
        try:
            table, read = Table(source, GAME_COLUMNS, aliases=ALIASES), read_games
        except InputError as complaint:
            try:
                table, read = Table(source, BOX_COLUMNS, aliases=ALIASES), read_box
            except InputError:
                raise complaint from None
        if "fthg" in table.columns:  # football-data.co.uk's rows can run on beyond the header
            table = Table(source, GAME_COLUMNS, aliases=ALIASES, extra_cells=True)
        return read(Columns(table, place), options)
