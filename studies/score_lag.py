"""The built-in model's backtest on tick-level NBA prices, at each score lag. It redraws the chart in the manual.

python -m studies.score_lag FOLDER     (with nba_moves.prices.csv.gz and nba_moves.plays.csv.gz)
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tracker.backtest import backtest
from tracker.output import print_rows
from tracker.reports.backtest_tables import lag_table
from tracker.settings import Settings

CHART = Path(__file__).resolve().parents[1] / "docs" / "images" / "score_lag.svg"
WEIGHT = 0.5
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 420, 56, 400, 40, 240


def panel(title: str, lags: Sequence[float], lines: Sequence[Sequence[float]], step: float) -> Iterator[str]:
    """The first of `lines` is drawn. Two more are the edges of a band. `step` is the gap between grid lines."""
    values = [0.0, *(value for line in lines for value in line)]
    low, high = int(min(values) // step), -int(-max(values) // step)

    def x(lag: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (lag - lags[0]) / (lags[-1] - lags[0]), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value / step - low) / (high - low), 1)

    def points(line: Sequence[float]) -> list[str]:
        return [f"{x(lag)},{y(value)}" for lag, value in zip(lags, line, strict=True)]

    yield f'<text x="{LEFT}" y="22" font-weight="bold">{title}</text>'
    for level in (number * step for number in range(low, high + 1)):
        yield f'<path d="M{LEFT} {y(level)}H{RIGHT}" stroke="{"#ddd" if level else "#666"}"/>'
        yield f'<text x="{LEFT - 6}" y="{y(level) + 4}" text-anchor="end">{level:g}</text>'
    for lag in range(-30, 61, 15):
        yield f'<text x="{x(lag)}" y="{BOTTOM + 18}" text-anchor="middle">{lag}</text>'
    yield f'<text x="{x(15)}" y="{BOTTOM + 38}" text-anchor="middle">Score lag in seconds (ESPN: about 45)</text>'
    if lines[1:]:
        yield f'<polygon points="{" ".join(points(lines[1]) + points(lines[2])[::-1])}" fill="#2b6cb0" opacity=".15"/>'
    yield f'<polyline points="{" ".join(points(lines[0]))}" fill="none" stroke="#2b6cb0" stroke-width="2"/>'
    for lag, value in zip(lags, lines[0], strict=True):
        yield f'<circle cx="{x(lag)}" cy="{y(value)}" r="3" fill="#2b6cb0"/>'


def draw(rows: Sequence[dict[str, float]]) -> None:
    lags = [row["score_lag"] for row in rows]
    returns = [[100 * row[name] for row in rows] for name in ("return", "return_low", "return_high")]
    moves = [[100 * row["move_1m"] for row in rows]]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * WIDTH} 290" style="font: 13px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        *panel("Return in %, with its 95% interval", lags, returns, 10),
        f'<g transform="translate({WIDTH})">',
        *panel("Price move a minute after the bet, in points", lags, moves, 1),
        "</g></svg>",
    ]
    CHART.write_text("\n".join(parts) + "\n", encoding="utf-8")


def main(folder: Path) -> None:
    prices, plays = (folder / f"nba_moves.{part}.csv.gz" for part in ("prices", "plays"))
    with tempfile.TemporaryDirectory() as empty:
        test = backtest("model", prices, state=plays, score_lag_s=45, settings=Settings(data_dir=empty))
        print(f"At its starting weight, with scores 45 s late, the model places {len(test.chosen.bets)} bets.")
        weighted = Settings(data_dir=empty, model_weight=WEIGHT)
        rows = backtest("model", prices, state=plays, settings=weighted).lag_rows()
    print_rows(list(rows[0]), [list(row.values()) for row in rows], "json")
    print_rows(*lag_table(rows)[2:])
    draw(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
