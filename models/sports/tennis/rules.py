"""Tennis's figures and rules. Its score is the sets won."""

from collections.abc import Mapping
from dataclasses import dataclass
from dataclasses import replace as variant
from typing import Final

from msgspec.structs import replace

from models.events import GameState
from models.markets import FULL_TIME, Market
from models.rules import OVER, SIDES, Incident, Sport, Unfinished, WhatIf, score_of
from models.sports.tennis.memory import LONGEST, remembered
from models.sports.tennis.scoring import (
    AWAY,
    GAMES,
    HOME,
    LOVE,
    SET_PERIODS,
    Pair,
    Standing,
    format_of,
    games_of,
    known_sets,
    plus_one,
    possible_ends,
    possible_set_scores,
    standing_of,
    total_games,
)

FROZEN_GAMES: Final = 3  # a book that stands through more games than this is stuck
MOST_SETS: Final = 5
_FULL_SET: Final = 13  # games, with a tie-break
_SET_AXIS: Final = 3  # sets in the whole of `progress`, so that a fourth and a fifth pass 1 as overtime does


def _games_played(state: GameState) -> int:
    """About how many, counting each finished set in full."""
    return _FULL_SET * sum(score_of(state) or LOVE) + sum(games_of(state) or LOVE)


@dataclass(frozen=True, kw_only=True)
class Tennis(Sport):
    """There is no clock and no draw, every point moves the price, and a player may retire."""

    # Where the match stands

    def remember(self, old: GameState, new: GameState) -> GameState:
        return remembered(old, new)

    def progress(self, state: GameState) -> float | None:
        if state.status == "pre":
            return 0.0
        sets = score_of(state)
        if sets is None:
            return None
        standing = standing_of(state, LONGEST)
        points = min(sum(standing.points or LOVE), 6) / 7 if standing else 0.0
        into_set = min((sum(games_of(state) or LOVE) + points) / _FULL_SET, 0.99) if state.status != "final" else 0.0
        return (sum(sets) + into_set) / _SET_AXIS

    def playable(self, state: GameState) -> bool:
        standing = None if state.status in OVER else standing_of(state)
        return standing is not None and not standing.over

    def before_play(self, state: GameState) -> GameState:
        return GameState(0, "", "pre", best_of=state.best_of, final_set=state.final_set)

    def is_end_game(self, state: GameState) -> bool:
        """A tie-break turns on single points, so it can't be judged without them, nor a last one from a late feed."""
        standing = standing_of(state)
        if standing is None or not standing.in_tie_break:
            return False
        return standing.points is None or sum(standing.sets) == standing.format.best_of - 1

    # What prices mean

    def market_meant(self, market: Market) -> Market:
        """A line that no match's sets could reach is a line of games."""
        too_long = abs(market.line or 0) > (MOST_SETS if market.kind == "total" else MOST_SETS / 2)
        return replace(market, period=GAMES) if market.modelled and too_long else market

    def outdates(self, quoted: GameState, now: GameState) -> bool:
        parts = (score_of(quoted), score_of(now)), (games_of(quoted), games_of(now)), (_calls(quoted), _calls(now))
        return any(before and after and before != after for before, after in parts)

    def frozen(self, moved: GameState, now: GameState, *, moved_ns: int, scored_ns: int) -> bool:
        if score_of(moved) is None or score_of(now) is None:
            return False
        if score_of(moved) != score_of(now):
            return sum(games_of(now) or LOVE) > 0
        return games_of(moved) is not None and _games_played(now) - _games_played(moved) > FROZEN_GAMES

    # Results

    def results_so_far(self, state: GameState) -> Mapping[str, Pair]:
        return dict(zip(SET_PERIODS, known_sets(state, format_of(state) or LONGEST) or (), strict=False))

    def final_results(self, final: GameState) -> Mapping[str, Pair]:
        sets = known_sets(final, format_of(final) or LONGEST)
        return {**super().final_results(final), **({GAMES: total_games(sets)} if sets else {})}

    def endings_ahead(self, state: GameState) -> tuple[str, ...]:
        if state.status == "pre":
            return super().endings_ahead(state)
        return ("retired",) if sum(score_of(state) or LOVE) else ("retired_early", "retired")

    def unfinished(self, state: GameState) -> Unfinished | None:
        if state.ending == "walkover":
            return Unfinished(("walkover",), state.winner)
        if state.ending != "retired":
            return None
        done = len(state.sets) if state.sets is not None else state.period - 1 if state.period else None
        endings = ("retired_early", "retired") if done is None else ("retired",) if done else ("retired_early",)
        unknown = SET_PERIODS if state.sets is None else SET_PERIODS[len(self.results_so_far(state)) : done]
        return Unfinished(endings, state.winner, unknown, _still_possible(state) if self.has_model else {})

    # Showing and imagining

    def period_name(self, period: int) -> str:
        return f"Set {period}"

    @property
    def axis_ticks(self) -> tuple[tuple[float, str], ...]:
        return tuple((done / _SET_AXIS, self.period_name(done + 1)) for done in range(MOST_SETS))

    def show_progress(self, share: float) -> str:
        return self.period_name(min(int(share * _SET_AXIS), MOST_SETS - 1) + 1)

    def show_clock(self, state: GameState) -> str:
        sets, games = score_of(state), games_of(state)
        if state.ending:
            return state.ending.capitalize()
        if state.status == "pre" or state.status in OVER or sets is None:
            return super().show_clock(state)
        return f"S{sum(sets) + 1}" + (f" {games[HOME]}-{games[AWAY]}" if games else "")

    def situation(self, state: GameState) -> str:
        parts = [" ".join(f"{home}-{away}" for home, away in state.sets or ())]
        if state.status != "pre" and state.status not in OVER:
            parts += ["-".join(_calls(state) or ()), f"{state.server} to serve" if state.server else ""]
            if self.has_model and score_of(state) and format_of(state) is None:
                parts.append("no model: number of sets unknown")
        return ", ".join(filter(None, parts))

    def incidents(self, before: GameState, after: GameState) -> list[Incident]:
        """Sets, and breaks of serve where the server is known."""
        old, found = standing_of(before, LONGEST), super().incidents(before, after)
        if found or old is None or old.server is None or old.in_tie_break:
            return found
        games = plus_one(old.games, 1 - old.server)
        label = f"break {games[HOME]}-{games[AWAY]}"
        return [Incident("goal", label, SIDES[1 - old.server], notable=False)] if games_of(after) == games else []

    def flip(self, state: GameState) -> GameState:
        points = state.service_points
        return replace(super().flip(state), service_points=points and (points[2], points[3], points[0], points[1]))

    def what_ifs(self, state: GameState) -> list[WhatIf]:
        standing = standing_of(state)
        if standing is None or standing.over:
            return []
        game = "tie-break" if standing.in_tie_break else "game"
        cases = [(player, f"wins {game}", standing.after_game(player)) for player in (HOME, AWAY)]
        if state.status != "pre" and standing.points is not None:
            cases += [(player, "wins point", standing.after_point(player)) for player in (HOME, AWAY)]
        if not standing.in_tie_break:
            cases += [(player, "wins set", _after_set(standing, player)) for player in (HOME, AWAY)]
        return [WhatIf(SIDES[player], label, after.shown_in(state)) for player, label, after in cases]


def _calls(state: GameState) -> tuple[str, str] | None:
    return (state.home_points, state.away_points) if state.home_points and state.away_points else None


def _after_set(standing: Standing, winner: int) -> Standing:
    """By games that are not known."""
    points = standing.points and LOVE
    return Standing(standing.format, plus_one(standing.sets, winner), points=points, earlier=None)


def _still_possible(retired: GameState) -> dict[str, frozenset[Pair]]:
    """By `Market.period`, the scores at which the match could have ended had it gone on, where that is known."""
    form, games = format_of(retired), games_of(retired)
    earlier = known_sets(retired, form) if form and retired.sets is not None else None
    if form is None or earlier is None:
        return {}
    home = sum(home > away for home, away in earlier)
    sets, (home_games, away_games) = (home, len(earlier) - home), total_games(earlier)
    if form.won(sets):
        return {}
    ends = possible_ends(form, sets, games or LOVE)
    possible = {FULL_TIME: frozenset((end.home_sets, end.away_sets) for end in ends)}
    possible |= dict.fromkeys(SET_PERIODS[len(earlier) + 1 :], frozenset())  # not begun, so nothing is decided
    if games is not None:
        possible[SET_PERIODS[len(earlier)]] = frozenset(possible_set_scores(games, form.tie_break(len(earlier))))
        possible[GAMES] = frozenset((home_games + end.home_games, away_games + end.away_games) for end in ends)
    return possible


TENNIS: Final = Tennis(
    name="tennis",
    family="tennis",
    model="markov",
    forecaster="tennis",
    model_class="models.sports.tennis.model:TennisModel",
    match_maker="models.sports.tennis.generated:TennisMatch",
    demo="models.sports.tennis.generated:demo_match",
    modelled_periods=(FULL_TIME, GAMES),
    unit="sets",
    by_serve=True,
    axis_title="Set",
    lasts_s=130 * 60,
    margin_sd=1.6,
    mean_total=2.35,
    total_sd=0.5,
    odd_endings=("walkover", "retired_early", "retired"),
)
DOUBLES: Final = variant(
    TENNIS, name="tennis doubles", model="", forecaster="", model_class="", match_maker="", demo=""
)
