"""Charts as plotly figures, written as plain data. All text is escaped here, so callers pass it as it is.

Colours are names of the page's CSS variables, which its script looks up for the light or dark theme.
"""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Chart: TypeAlias = dict[str, Any]
Style: TypeAlias = Literal["line", "step", "dash", "guide", "dots", "rings", "bars", "area"]

COLOURS: Final = 8
GREY: Final = COLOURS - 1
_STYLES: Final[dict[Style, dict[str, Any]]] = {
    "line": {"mode": "lines"},
    "step": {"mode": "lines", "line": {"shape": "hv"}},
    "dash": {"mode": "lines", "line": {"dash": "dot"}},
    "guide": {"mode": "lines", "line": {"width": 1}, "opacity": 0.45, "showlegend": False, "hoverinfo": "skip"},
    "area": {"mode": "lines", "line": {"shape": "hv"}, "fill": "tozeroy"},
    "dots": {"mode": "markers", "marker": {"size": 8}},
    "rings": {"mode": "markers", "marker": {"size": 10, "symbol": "diamond-open", "line": {"width": 2}}},
    "bars": {"type": "bar", "opacity": 0.6},
}


@dataclass(frozen=True)
class Series:
    """One line, or set of dots or bars. `x` holds numbers, labels or times; None or NaN in `y` leaves a gap."""

    name: str
    x: Any
    y: Any
    style: Style = "line"
    colour: int | None = None  # a place in the palette; by default, the series' place in the chart
    band: tuple[Any, Any] | None = None  # low and high: shaded behind a line, whiskers on dots and bars
    notes: Sequence[str] | None = None  # shown when the pointer is over each point


class Mark(NamedTuple):
    """A labelled vertical rule, such as a goal."""

    x: Any
    label: str


def times(ts_ns: ArrayLike) -> Any:
    """Nanoseconds since the epoch as values for a time axis, in UTC."""
    return np.asarray(ts_ns, dtype=np.int64).astype("datetime64[ns]")[()]


def line(
    series: Sequence[Series],
    *,
    x_title: str = "",
    y_title: str = "",
    y_format: str = "",
    y_range: tuple[float, float] | None = None,
    log: bool = False,
    marks: Sequence[Mark] = (),
) -> Chart:
    """Any series on shared axes. `y_format` is a d3 format, such as ".0%"."""
    traces = [trace for place, one in enumerate(series) for trace in _with_strays(_traces(one, place))]
    rules = _values([mark.x for mark in marks])
    layout: dict[str, Any] = {
        "xaxis": _axis(x_title) | {"showgrid": False, "showline": True},
        "yaxis": _axis(y_title) | {"tickformat": y_format, "hoverformat": ".1%" if "%" in y_format else ",.4~r"},
        "showlegend": len(series) > 1,
        "hovermode": "closest" if any(one.notes for one in series) else "x unified",
        "shapes": [_rule(x) for x in rules],
        "annotations": [_label(x, mark.label, i) for i, (x, mark) in enumerate(zip(rules, marks, strict=True))],
    }
    layout["yaxis"] |= ({"range": y_range} if y_range else {}) | ({"type": "log"} if log else {})
    return {"data": traces, "layout": layout}


def bankroll(curves: Mapping[str, tuple[Any, Any]], *, x_title: str = "", log: bool = False) -> Chart:
    """Each strategy's x values and its bankroll at each."""
    series = [Series(name, x, y, "step") for name, (x, y) in curves.items()]
    return line(series, x_title=x_title, y_title="Bankroll", log=log)


def drawdown(curves: Mapping[str, tuple[Any, Any]], *, x_title: str = "") -> Chart:
    """Each strategy's x values and its fall from the peak at each, as a share of the peak."""
    style: Style = "area" if len(curves) == 1 else "step"
    series = [Series(name, x, -np.abs(y), style) for name, (x, y) in curves.items()]
    return line(series, x_title=x_title, y_title="Below the peak", y_format=".1~%")


def calibration(bins: Mapping[str, tuple[Any, Any, Any]]) -> Chart:
    """Each forecaster's bins: the mean forecast, the share that came true, and the count."""
    series = [
        Series(
            name, forecast, observed, "rings" if place % 2 else "dots", place, notes=[f"n = {n:,.0f}" for n in counts]
        )
        for place, (name, (forecast, observed, counts)) in enumerate(bins.items())
    ]
    chart = line(
        [*series, Series("Perfect", [0, 1], [0, 1], "dash", GREY)],
        x_title="Forecast",
        y_title="Came true",
        y_format=".0%",
        y_range=(-0.04, 1.04),
    )
    chart["layout"]["xaxis"] |= {"tickformat": ".0%", "range": (-0.04, 1.04)}
    return chart


def heat_map(
    cells: ArrayLike, x: Sequence[str], y: Sequence[str], *, x_title: str, y_title: str, signed: bool = False
) -> Chart:
    """A grid of shares, `cells[row of y, column of x]`, each printed as a percentage."""
    grid = np.asarray(cells, dtype=np.float64)
    reach = float(np.abs(np.nan_to_num(grid)).max()) or 1.0
    scale = ["var(--heat-low)", "var(--card)", "var(--heat-high)"] if signed else ["var(--card)", "var(--heat-high)"]
    trace = {
        "type": "heatmap",
        "x": _values(x),
        "y": _values(y),
        "z": grid.round(5).tolist(),
        "text": [[_percent(cell, signed) for cell in row] for row in grid],
        "texttemplate": "%{text}",
        "textfont": {"color": "var(--ink)", "size": 11},
        "hoverinfo": "skip",
        "colorscale": [[i / (len(scale) - 1), colour] for i, colour in enumerate(scale)],
        "zmin": -reach if signed else 0,
        "zmax": reach,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    cell_axis = {"type": "category", "showgrid": False, "zeroline": False, "fixedrange": True}
    return {"data": [trace], "layout": {"xaxis": _axis(x_title) | cell_axis, "yaxis": _axis(y_title) | cell_axis}}


def _percent(share: float, signed: bool) -> str:
    return f"{100 * share:{'+' if signed else ''}.1f}" if abs(share) >= 0.0005 else ""


def _text(text: str) -> str:
    """Plotly reads tags and entities in every string that it draws."""
    return html.escape(text, quote=False)


def _values(values: Any) -> list[Any]:
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return list(np.datetime_as_string(array, unit="ms").tolist())
    return [
        _text(value) if isinstance(value, str) else float(f"{value:.7g}") if isinstance(value, float) else value
        for value in array.tolist()
    ]


def _traces(series: Series, place: int) -> list[dict[str, Any]]:
    index = (place if series.colour is None else series.colour) % COLOURS
    colour, tint = f"var(--c{index})", f"var(--tint{index})"
    style = _STYLES[series.style]
    trace = style | {"name": _text(series.name), "x": _values(series.x), "y": _values(series.y)}
    trace |= {"legendgroup": str(place), "marker": {"color": colour, **style.get("marker", {})}}
    if "lines" in style.get("mode", ""):
        trace |= {"line": {"color": colour, "width": 2, **style.get("line", {})}, "fillcolor": tint}
    if series.notes is not None:
        trace["hovertext"] = [_text(note).replace("\n", "<br>") for note in series.notes]
    if series.band is None:
        return [trace]
    low, high = (np.asarray(edge, dtype=np.float64) for edge in series.band)
    if "line" not in trace:
        middle = np.asarray(series.y, dtype=np.float64)
        whiskers = {"array": _values(high - middle), "arrayminus": _values(middle - low), "color": "var(--ink)"}
        return [trace | {"error_y": whiskers | {"thickness": 1.2, "width": 4}}]
    known = np.isfinite(low + high)  # plotly would close the shading across the whole chart at a gap
    low, high = low[known], high[known]
    edge: Chart = {"x": _values(np.asarray(series.x)[known]), "mode": "lines", "legendgroup": str(place)}
    edge |= {"line": style.get("line", {}) | {"width": 0}, "showlegend": False, "hoverinfo": "skip"}
    return [edge | {"y": _values(low)}, edge | {"y": _values(high), "fill": "tonexty", "fillcolor": tint}, trace]


def _with_strays(traces: list[Chart]) -> list[Chart]:
    """A point between two gaps has no line to show it, so it gets a dot."""
    drawn = traces[-1]
    known = np.pad(np.isfinite(np.asarray(drawn["y"], dtype=np.float64)), 1)
    alone = np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:])
    if "line" not in drawn or not len(alone):
        return traces
    dots: Chart = {axis: [drawn[axis][i] for i in alone] for axis in "xy"}
    dots |= {"mode": "markers", "marker": drawn["marker"] | {"size": 3}, "legendgroup": drawn["legendgroup"]}
    return [*traces, dots | {"showlegend": False, "hoverinfo": "skip"}]


def _axis(title: str) -> dict[str, Any]:
    lines = {"gridcolor": "var(--rule)", "linecolor": "var(--axis)", "zerolinecolor": "var(--axis)"}
    return {"title": {"text": _text(title), "standoff": 8}, "automargin": True, **lines}


def _rule(x: Any) -> dict[str, Any]:
    stroke = {"color": "var(--axis)", "width": 1, "dash": "dash"}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": stroke, "layer": "below"}


def _label(x: Any, text: str, place: int) -> dict[str, Any]:
    """Labels take turns on two rows above the plot, so that neighbours don't overlap."""
    position = {"x": x, "yref": "paper", "y": 1, "yanchor": "bottom", "yshift": 14 * (place % 2)}
    return position | {"text": _text(text), "showarrow": False, "font": {"size": 11, "color": "var(--ink)"}}
