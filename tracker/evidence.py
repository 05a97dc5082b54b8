"""The evidence for the weights, as the history holds it and as `inplay evidence` and the dashboard show it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from models.rows import EvidenceRow
from models.sports import sport_named
from models.weights import MODEL, EvidenceSummary, Exclusion
from storage.fitted import load_model
from storage.history import connect, read_rows

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_BARS: Final = "▁▂▃▄▅▆▇█"


class EvidenceLine(NamedTuple):
    """One weight. The fields are the columns of `inplay evidence`."""

    sport: str
    venue: str
    ground: str
    games: int
    weight: float
    low: float
    high: float
    tested: bool
    score_lag: float | None  # seconds by which the score trailed the prices in these games
    bound: float | None  # the least that the weight can be, by the games alone
    move_slope: float | None  # of the market's next move on the gap between opinion and market
    move_error: float | None
    result_slope: float | None  # of the whole way to the result
    result_error: float | None
    building: str  # the weight as the games came in, as `games:weight`
    left_out: str  # games that are no evidence, and why
    evidence: str


def evidence_table(summaries: Iterable[EvidenceSummary]) -> list[EvidenceLine]:
    return [_line(summary) for summary in summaries]


def _line(summary: EvidenceSummary) -> EvidenceLine:
    earned, found = summary.earned, summary.estimate
    return EvidenceLine(
        sport=earned.sport,
        venue=earned.venue,
        ground=earned.ground,
        games=earned.weight.games,
        weight=earned.weight.value,
        low=earned.weight.low,
        high=earned.weight.high,
        tested=earned.weight.tested,
        score_lag=earned.score_lag_s,
        bound=round(found.bound, 3) if found and found.bound is not None else None,
        move_slope=round(found.move.value, 3) if found else None,
        move_error=round(found.move.error, 3) if found else None,
        result_slope=round(found.result.value, 3) if found else None,
        result_error=round(found.result.error, 3) if found else None,
        building=" ".join(f"{step.games}:{step.weight:.2f}" for step in summary.building),
        left_out="; ".join(f"{why} ({count})" for why, count in sorted(summary.left_out.items())),
        evidence=earned.weight.evidence,
    )


def building_bars(summary: EvidenceSummary) -> str:
    """The weight as the games came in, drawn from 0 to 1."""
    return "".join(_BARS[round(step.weight * (len(_BARS) - 1))] for step in summary.building)


class _FittedOn(Struct):
    fitted_on: tuple[str, ...] = ()


class SavedLive(Struct):
    """All that is needed here of the saved in-play models."""

    sports: dict[str, _FittedOn] = {}


def stored_evidence(data_dir: Path) -> list[EvidenceRow]:
    """The history's rows. Games that the saved in-play model was fitted on are marked as no evidence for it."""
    saved = load_model(data_dir, "live", SavedLive) or SavedLive()
    with connect(data_dir, catalogued=False) as connection:
        return read_evidence(connection, {name: model.fitted_on for name, model in saved.sports.items()})


def read_evidence(connection: "DuckDBPyConnection", fitted_on: dict[str, tuple[str, ...]]) -> list[EvidenceRow]:
    """`fitted_on` has the games that each forecaster was fitted on."""
    seen = {(forecaster, own_id(game)) for forecaster, games in fitted_on.items() for game in games}
    return [
        replace(row, excluded=row.excluded or Exclusion.FITTED_ON.value)
        if row.ground == MODEL and (sport_named(row.sport).forecaster, own_id(row.game)) in seen
        else row
        for row in read_rows(connection, EvidenceRow)
    ]


def own_id(game: str) -> str:
    """A game's id without the number that tells it from others of that id, which differs between histories."""
    return re.sub(r"#\d+$", "", game)
