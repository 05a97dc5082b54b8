"""How a Betfair market's runners fall into our markets and selections, and how its result grades them."""

import re
from collections.abc import Mapping, Sequence
from typing import Final

from feeds.betfair.fixtures import Fixture
from feeds.betfair.wire import Definition, RunnerDefinition
from feeds.common.states import GAMES, ORDINALS
from feeds.live.leagues import Scoring, rules_of, scoring_of
from models.markets import FULL_TIME, Market, spread, total
from models.teams import find_team

RunnerKey = int | tuple[int, float]
Layout = dict[Market, dict[str, RunnerDefinition]]
"""For each of our markets, the runner behind each selection."""

_DRAW_ID: Final = 58805
_SCORE_IDS: Final = ((1, 4, 9, 16), (2, 3, 8, 15), (5, 6, 7, 14), (10, 11, 12, 13))  # [home goals][away goals]
_UNDER_IDS: Final = (5851482, 1221385, 47972, 1222344, 1222347, 1485567, 2542448, 1485572, 2407528, 7044483)
_OVER_IDS: Final = (5851483, 1221386, 47973, 1222345, 1222346, 1485568, 2542449, 1485573, 2407529, 7044482)
_SELECTION_OF_ID: Final = {
    **{runner: f"{home}-{away}" for home, row in enumerate(_SCORE_IDS) for away, runner in enumerate(row)},
    **dict.fromkeys(_UNDER_IDS, "under"),
    **dict.fromkeys(_OVER_IDS, "over"),
    9063254: "other_home", 9063255: "other_away", 9063256: "other_draw", 4316861: "other", 4506345: "other",
    30246: "yes", 110503: "no",
}  # fmt: skip
_SELECTION_OF_NAME: Final = {
    "any other home win": "other_home", "any other away win": "other_away", "any other draw": "other_draw",
    "any unquoted": "other", "yes": "yes", "no": "no",
}  # fmt: skip
_FIXED_PERIODS: Final = {
    "HALF_TIME": ("MATCH_ODDS", "first_half"),
    "HALF_TIME_SCORE": ("CORRECT_SCORE", "first_half"),
    "SET_BETTING": ("SET_BETTING", FULL_TIME),
    "RT_MATCH_ODDS": ("MATCH_ODDS", "regulation"),
}


def runner_key(runner_id: int, handicap: float | None) -> RunnerKey:
    """Handicap lines share a runner id, and the line 0 may come with no handicap at all."""
    return (runner_id, handicap) if handicap else runner_id


def known_layout(market_id: str, definition: Definition, fixture: Fixture, sides: dict[int, str]) -> Layout:
    """The layout of a market of a known kind, or none. `sides` holds the side of each team's id, and is added to."""
    kind, period = _kind_and_period(market_id, definition)
    runners = sorted(definition.runners or (), key=lambda runner: runner.sort_priority or 0)
    ladder = definition.betting_type == "ASIAN_HANDICAP_DOUBLE_LINE"
    rules, pairs = rules_of(fixture.sport), list[tuple[Market, str | None]]()
    if ladder and period == FULL_TIME and scoring_of(fixture.sport) is Scoring.SETS:
        period = FULL_TIME if re.search(r"\bsets?\b", definition.name or "", re.IGNORECASE) else GAMES
    if kind in ("MATCH_ODDS", "MONEY_LINE", "DRAW_NO_BET") and len(runners) in (2, 3):
        three_way = len(runners) == 3
        if three_way and period == FULL_TIME and rules.overtime_s:
            period = "regulation"
        if not three_way and kind == "MATCH_ODDS" and rules.can_draw:
            return {}
        teams = _team_sides(runners, fixture, sides)
        pairs = [(Market("moneyline", None, period, three_way), teams.get(runner.id, "draw")) for runner in runners]
    elif kind in ("ASIAN_HANDICAP", "HANDICAP") and ladder and len({runner.id for runner in runners}) == 2:
        teams = _team_sides(runners, fixture, sides)
        pairs = [(spread(teams.get(r.id, ""), r.hc or 0.0, period), teams.get(r.id)) for r in runners]
    elif kind in ("ALT_TOTAL_GOALS", "COMBINED_TOTAL") and ladder:
        pairs = [(total(abs(runner.hc or 0.0), period), _selection(runner)) for runner in runners]
    elif match := re.fullmatch(r"OVER_UNDER_(\d{1,3}5)", kind):
        pairs = [(total(int(match[1]) / 10, period), _selection(runner)) for runner in runners]
    elif kind == "CORRECT_SCORE" and rules.can_draw and not fixture.away_first:
        pairs = [(Market("score", period=period), _selection(runner)) for runner in runners]
    elif kind == "SET_BETTING":
        pairs = [(Market("score"), _sets_won(runner, fixture)) for runner in runners]
    elif kind == "BOTH_TEAMS_TO_SCORE":
        pairs = [(Market("btts", period=period), _selection(runner)) for runner in runners]
    layout: Layout = {}
    for runner, (market, selection) in zip(runners, pairs, strict=False):
        if selection is None or not _belongs(selection, market) or selection in layout.setdefault(market, {}):
            return {}
        layout[market][selection] = runner
    return layout


def other_layout(name: str, definition: Definition) -> Layout:
    """Track a market under its own names. Where several runners can win, each is a market of its own."""
    named: dict[str, RunnerDefinition] = {}
    for runner in definition.runners or ():
        label = (runner.name or "").strip() or str(runner.id)
        if (runner.hc and definition.betting_type != "ASIAN_HANDICAP_SINGLE_LINE") or (runner.hc and not runner.name):
            label = f"{label} {runner.hc:+g}"
        named[f"{label} {runner.id}" if label in named else label] = runner
    if definition.number_of_winners in (1, None):
        return {Market("other", name=name): named}
    return {Market("other", name=f"{name}: {label}"): {label: runner} for label, runner in named.items()}


def grades(market: Market, layout: Layout) -> tuple[tuple[str, float], ...]:
    """Each selection's result in a closed market, or none where the runners' statuses don't tell."""
    if market.line is not None and (market.line * 4) % 2 == 1:
        # Betfair shows a half win as a whole one, so take the two lines over which the stake is split.
        neighbours = (Market(market.kind, market.line + step + 0.0, market.period) for step in (-0.25, 0.25))
        below, above = (dict(grades(line, layout)) if line in layout else {} for line in neighbours)
        return tuple((name, (below[name] + above[name]) / 2) for name in below if name in above)
    statuses = {name: runner.status for name, runner in layout[market].items()}
    winners = sum(status in ("WINNER", "PLACED") for status in statuses.values())
    shared = dict(dead_heat(market, layout))
    # A pushed line shows both sides as losers.
    level = winners > 1 or (winners == 0 and market.kind in ("spread", "total") and len(statuses) == 2)
    grade = {"WINNER": 0.0 if level else 1.0, "LOSER": 0.0 if level and not winners else -1.0, "REMOVED": 0.0}
    return tuple((name, grade[status]) for name, status in statuses.items() if status in grade and name not in shared)


def dead_heat(market: Market, layout: Layout) -> tuple[tuple[str, float], ...]:
    """Where several runners win a market that has one winner, the share of a bet on each that is paid as a winner."""
    winners = [name for name, runner in layout[market].items() if runner.status == "WINNER"]
    return tuple((name, 1 / len(winners)) for name in winners) if len(winners) > 1 and market.line is None else ()


def _kind_and_period(market_id: str, definition: Definition) -> tuple[str, str]:
    kind = definition.market_type or ""
    if kind in _FIXED_PERIODS:
        return _FIXED_PERIODS[kind]
    if kind.startswith("FIRST_HALF_GOALS_"):
        return kind.replace("FIRST_HALF_GOALS", "OVER_UNDER"), "first_half"
    name = (definition.name or "").lower()
    unit, _, rest = kind.partition("_")
    if unit in ("HALF", "QUARTER", "SET"):
        kind, unit = "MATCH_ODDS" if rest == "WINNER" else rest, unit.lower()
    elif match := re.search(
        r"\b(half|quarter|period|innings?|set(?= \d)|(?<=(?:st|nd|rd|th) )set)\b", name
    ):  # a whole-game type, used for a part
        unit = match[1]
    else:
        return kind, "regulation" if re.search("regular time|60 min", name) else FULL_TIME
    which = [word for n, word in enumerate(ORDINALS, 1) if re.search(rf"\b({word}|{n}(st|nd|rd|th)?)\b", name)]
    return kind, f"{which[0]}_{unit}" if len(which) == 1 else f"{unit} {market_id}"


def _team_sides(runners: Sequence[RunnerDefinition], fixture: Fixture, sides: dict[int, str]) -> Mapping[int, str]:
    """Settle sides by team: from another market of the game, else by name, and only then by order."""
    names = {runner.id: (runner.name or "").strip().casefold() for runner in runners}
    teams = [team for team, name in names.items() if team != _DRAW_ID and name not in ("the draw", "draw", "tie")][:2]
    if len(teams) < 2:
        return {}
    first, second = teams
    home, away = fixture.home.casefold(), fixture.away.casefold()
    if first in sides or second in sides:
        swapped = sides.get(first) == "away" or sides.get(second) == "home"
    elif away and {home, away} & {names[first], names[second]}:
        swapped = names[first] == away or names[second] == home
    else:
        swapped = fixture.away_first
    found = {second: "home", first: "away"} if swapped else {first: "home", second: "away"}
    if not sides:
        sides.update(found)
    return found


def _selection(runner: RunnerDefinition) -> str | None:
    name = (runner.name or "").strip().lower()
    if match := re.fullmatch(r"(\d\d?) ?- ?(\d\d?)", name):
        return f"{int(match[1])}-{int(match[2])}"
    if name.startswith(("over", "under")):
        return "over" if name.startswith("over") else "under"
    return _SELECTION_OF_NAME.get(name) or _SELECTION_OF_ID.get(runner.id)


def _sets_won(runner: RunnerDefinition, fixture: Fixture) -> str | None:
    """Read `Ruud 2-1` as a score with the home side first."""
    found = re.fullmatch(r"(.+) (\d) ?- ?(\d)", (runner.name or "").strip())
    winner = find_team(found[1], (fixture.home, fixture.away), sport=fixture.sport) if found else None
    if not found or not winner:
        return None
    return f"{found[2]}-{found[3]}" if winner == fixture.home else f"{found[3]}-{found[2]}"


def _belongs(selection: str, market: Market) -> bool:
    return selection in market.sides if market.sides else selection[0].isdecimal() or selection.startswith("other")
