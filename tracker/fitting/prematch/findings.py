"""The result of a test as tables, which go to the terminal, to JSON or onto a page."""

import json
import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from models.scoring import Interval
from tracker.output import print_rows, printable

if TYPE_CHECKING:
    from tracker.reports.page import Page


class Figure(NamedTuple):
    """A number or an interval, with the format to show it in."""

    amount: float | Interval | None
    style: str = ".4f"

    def __str__(self) -> str:
        if not isinstance(self.amount, Interval):
            return "" if self.data is None else format(self.amount, self.style)
        value, low, high = (format(part, self.style) for part in self.amount)
        return f"{value} ({low.rstrip('%')} to {high.rstrip('%')})" if math.isfinite(self.amount.low) else value

    @property
    def data(self) -> object:
        if isinstance(self.amount, Interval):
            return {name: Figure(part).data for name, part in self.amount._asdict().items()}
        return float(self.amount) if self.amount is not None and math.isfinite(self.amount) else None


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    columns: Sequence[str]
    rows: list[list[object]]
    note: str = ""

    def shown(self) -> list[list[object]]:
        return [[str(cell) if isinstance(cell, Figure) else cell for cell in row] for row in self.rows]

    def records(self) -> list[dict[str, object]]:
        rows = ([cell.data if isinstance(cell, Figure) else cell for cell in row] for row in self.rows)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


@dataclass(frozen=True, slots=True)
class Findings:
    title: str
    sections: dict[str, Section]
    verdict: list[str] = field(default_factory=list)

    def print(self, style: str = "table") -> None:
        if style == "json":
            tables = {name: section.records() for name, section in self.sections.items()}
            print(json.dumps({"title": self.title, "verdict": self.verdict, **tables}, ensure_ascii=False, indent=1))
            return
        print(_wrapped(self.title))
        for section in self.sections.values():
            print(f"\n{_wrapped(f'{section.title}. {section.note}')}")
            print_rows(section.columns, section.shown())
        if self.verdict:
            print("", *map(_wrapped, self.verdict), sep="\n")

    def add_to(self, page: "Page", *names: str) -> None:
        for section in (self.sections[name] for name in names if name in self.sections):
            page.heading(section.title)
            if section.note:
                page.text(section.note)
            page.table(section.columns, section.shown())


def model_name(*parts: str) -> str:
    """A name that is safe for a file, such as `prematch-soccer-e0`."""
    return "-".join(dict.fromkeys(re.sub(r"\W+", "-", part.lower())[:40] for part in parts))


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), 100, break_long_words=False, break_on_hyphens=False)
