"""One HTML page that holds its own style, script and data, and makes no request. All text is escaped here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Final, Literal

import msgspec

from tracker.output import open_output
from tracker.reports.charts import Chart

_NUMBER: Final = re.compile(r"[-+−<±(\[]*[\d.](?!\d{3}-\d\d-).{0,30}")  # but not a date
_POLICY: Final = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"


class Page:
    """Add blocks from top to bottom, then `write`."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title = title
        self._blocks = [f"<header><h1>{escape(title)}</h1><p>{escape(subtitle)}</p></header>"]
        self._charts: list[Chart] = []

    def heading(self, text: str) -> None:
        self._blocks.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._blocks.append(f"<p>{escape(text)}</p>")

    def warning(self, text: str) -> None:
        self._blocks.append(f'<p class="warning" role="note">{escape(text)}</p>')

    def figures(self, figures: Mapping[str, str | tuple[str, str]]) -> None:
        """Headline numbers by label, each with an optional line of small print."""
        cards = []
        for label, figure in figures.items():
            value, note = (figure, "") if isinstance(figure, str) else figure
            cards.append(f"<div><dt>{escape(label)}</dt><dd>{escape(value)}<small>{escape(note)}</small></dd></div>")
        self._blocks.append(f"<dl>{''.join(cards)}</dl>")

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Columns of numbers are set to the right, whether or not they are already formatted."""
        body = [[_cell(value) for value in row] for row in rows]
        kinds = [_column_kind([row[i] for row in body]) for i in range(len(columns))]

        def row_of(tag: str, cells: Sequence[str]) -> str:
            parts = (f'<{tag} class="{kind}">{_folded(cell)}</{tag}>' for cell, kind in zip(cells, kinds, strict=True))
            return f"<tr>{''.join(parts)}</tr>"

        lines = "\n".join(row_of("td", row) for row in body)
        table = f"<table><thead>{row_of('th', columns)}</thead><tbody>{lines}</tbody></table>"
        self._blocks.append(f'<div class="table" tabindex="0">{table}</div>')

    def chart(
        self, chart: Chart, title: str = "", caption: str = "", width: Literal["full", "half", "third"] = "full"
    ) -> None:
        """Narrow charts share a row where the screen has room."""
        self._charts.append(chart)
        label = f"<figcaption><h3>{escape(title)}</h3><p>{escape(caption)}</p></figcaption>"
        self._blocks.append(f'<figure class="{width}">{label}<div class="chart"></div></figure>')

    def html(self) -> str:
        data = msgspec.json.encode(self._charts).decode().replace("<", "\\u003c")
        scripts = (
            _asset("plotly", "package_data/plotly.min.js"),
            f"const charts = {data};",
            _asset(__package__, "page.js"),
        )
        return "\n".join(
            (
                '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                f'<title>{escape(self._title)}</title><link rel="icon" href="data:,">',
                f"<style>{_asset(__package__, 'page.css')}</style></head><body><main>",
                *self._blocks,
                "<footer>Made by inplay. Times are UTC. Drag across a chart to zoom, and double-click to go back.",
                "</footer></main>",
                *(f"<script>{script}</script>" for script in scripts if self._charts),
                "</body></html>\n",
            )
        )

    def write(self, path: Path | str) -> None:
        page = self.html()
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open_output(path) as stream:
            stream.write(page)


def _asset(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def _folded(cell: str) -> str:
    """A long cell shows its start, and opens to show the rest."""
    start, stop, rest = cell[60:].partition(". ")
    if len(cell) < 200 or not rest:
        return escape(cell)
    return f"<details><summary>{escape(cell[:60] + start + stop)}</summary>{escape(rest)}</details>"


def _column_kind(cells: list[str]) -> str:
    if all(_NUMBER.fullmatch(cell) for cell in cells if cell):
        return "number"
    return "prose" if any(len(cell) > 40 for cell in cells) else "word"
