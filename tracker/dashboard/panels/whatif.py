"""The model's fair prices if either side scores now, or if nothing happens for ten minutes."""

from collections.abc import Iterator
from typing import Final

from msgspec.structs import replace

from models.events import GameState, Side
from models.markets import THREE_WAY, TWO_WAY, Pick
from models.outcomes import fair_probability
from models.sports import Sport
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, notice
from tracker.dashboard.marks import flawed

WAIT_S: Final = 600
KICK_RETURN: Final = 70  # yards to goal
_SCORES: Final = {
    "soccer": ((1, "score"),),
    "nfl": ((7, "touchdown"), (3, "field goal")),
    "nba": ((3, "three"), (2, "two")),
    "afl": ((6, "goal"), (1, "behind")),
}
_SIDES: Final[tuple[Side, Side]] = ("home", "away")

Scenario = tuple[str, str, GameState]  # who, what, and the state that follows


def scenarios(state: GameState, sport: Sport, teams: tuple[str, str]) -> Iterator[Scenario]:
    """The most telling first."""
    yield "Now", "", state
    if state.status == "pre":
        state = replace(state, status="live", home_score=0, away_score=0, period=1, elapsed_s=0.0)
    (points, name), *lesser = _SCORES[sport.forecaster]
    for side, team in zip(_SIDES, teams, strict=True):
        yield team, name, _scored(state, sport, side, points)
    elapsed_s = state.elapsed_s or 0.0
    if elapsed_s < sport.regulation_s:
        later_s = min(elapsed_s + WAIT_S, sport.regulation_s)
        period = max(min(int(later_s // sport.period_s) + 1, sport.periods), state.period or 1)
        later = replace(
            state, status="live", elapsed_s=later_s, period=period,
            possession=None, down=None, to_go=None, yards_to_goal=None,
        )  # fmt: skip
        yield "Same lead" if sport.model == "brownian" else "No goal", f"in {(later_s - elapsed_s) / 60:.0f} min", later
    for side, team in zip(_SIDES, teams, strict=True):
        for points, name in lesser:
            yield team, name, _scored(state, sport, side, points)
        if sport.model == "skellam":
            yield team, "red card", replace(state, **{f"{side}_reds": (getattr(state, f"{side}_reds") or 0) + 1})


def _scored(state: GameState, sport: Sport, side: Side, points: int) -> GameState:
    state = replace(state, **{f"{side}_score": (getattr(state, f"{side}_score") or 0) + points})
    other: Side = "away" if side == "home" else "home"
    if sport.forecaster == "nfl":
        return replace(state, possession=other, down=1, to_go=10, yards_to_goal=KICK_RETURN)
    return replace(state, possession=other if state.possession else None)


def what_if(display: GameDisplay, width: int, height: int) -> Panel:
    game, view, title = display.game, display.view, "What if"
    if game.sport is None or display.analyst is None or display.model is None:
        why = "The game is over." if display.over else "The model needs a score, a clock and prices to start from."
        return Panel(title, notice(why, width, height))
    if display.warning:
        return Panel(title, notice(f"Withheld: {display.warning}.", width, height))
    market, total = THREE_WAY if game.sport.model == "skellam" else TWO_WAY, display.main_line("total")
    picks = {side.capitalize(): Pick(market, side) for side in market.sides}
    if total and width > 40 + 9 * len(picks):
        picks[f"Over {total.line:g}"] = Pick(total, "over")
    both = width >= 24 + 15 * len(picks) and view.odds_format != "probability"
    size = 13 if both else 6
    table = Table([Column("If", 10, grow=22), *(Column(name, max(size, len(name)), ">") for name in picks)], width)
    lines: list[Line] = [table.header({"If": ""})]
    for who, what, state in list(scenarios(game.state, game.sport, words.sides(display.teams)))[: height - 1]:
        outcomes = display.analyst.estimator.predict(state).outcomes
        label = f"{words.short_name(who, table.widths['If'] - len(what) - 1)} {what}"
        cells: dict[str, Cell] = {"If": label}
        for name, pick in picks.items():
            chance = fair_probability(outcomes, pick)
            price = flawed(words.fair_odds(chance, view.odds_format), display.model_flaw, "model")
            cells[name] = [price, Span(f" {words.percent(chance):>5}", "dim")] if both else price
        lines.append(table.row(cells, "" if what else "bold"))
    return Panel(title, lines, ["the model's fair prices"])
