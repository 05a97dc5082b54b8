"""What every sport has to say about itself. Each folder of `models.sports` fills it in for one sport.

`Sport` as it stands is the plain rules of a game of which nothing is known: two sides, a score and no clock.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import Final, Literal, NamedTuple

from msgspec.structs import replace

from models.events import SECOND_NS, GameState, Side
from models.markets import FULL_TIME, THREE_WAY, TWO_WAY, Market

SIDES: Final[tuple[Side, Side]] = ("home", "away")
OVER: Final = ("final", "void")
REGULATION: Final = "regulation"
EITHER_WAY: Final = "_either_way"  # after a period's name in the results: its score, but not which side had which
END_GAME: Final = 0.96  # of regulation; after it, fouls and time-outs that no feed shows decide too much
FROZEN_AFTER: Final = 0.08  # of regulation: prices move with the clock, so a book that stands this long is stuck
MISSED_SCORE_NS: Final = 180 * SECOND_NS  # a book that last moved this long before a score was reported has missed it
WAIT_S: Final = 600  # how far ahead a what-if with no score looks

BEFORE_PLAY: Final = GameState(0, "", "pre")

_OTHER_SIDE: Final[dict[Side | None, Side]] = {"home": "away", "away": "home"}


def score_of(state: GameState) -> tuple[int, int] | None:
    """Home and away, or None if unknown. A game that has not started is 0-0."""
    if state.home_score is None or state.away_score is None:
        return (0, 0) if state.status == "pre" else None
    return state.home_score, state.away_score


def other_side(side: Side) -> Side:
    return _OTHER_SIDE[side]


class Incident(NamedTuple):
    """Something that happened between two states."""

    kind: Literal["goal", "red", "correction", "period"]
    label: str  # the new score, "red (home)", or the period and the score at its start
    side: Side | None = None  # who scored, or was sent off
    notable: bool = True  # news in itself, which one basket among many is not


class WhatIf(NamedTuple):
    """A thing that may happen next, and the state that would follow."""

    side: Side | None  # to whom it happens
    label: str
    state: GameState


@dataclass(frozen=True)
class Unfinished:
    """How a game ended without being played out, for each venue to settle by its own rule."""

    endings: tuple[str, ...]  # which of the `Sport.odd_endings` it was; several where that is not known
    winner: Side | None = None  # who goes through
    maybe_finished: tuple[str, ...] = ()  # each `Market.period` that may have been played out, at an unknown score
    # By `Market.period`, the scores that were still possible; none for a period not begun. One left out is unknown.
    possible: Mapping[str, frozenset[tuple[int, int]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Sport:
    """A sport's figures and rules. Variants, such as college games, are `dataclasses.replace` of one another."""

    name: str
    family: str = ""  # the folder, which variants share; for a feed's table of how it reports each kind of game
    model: str = ""  # the kind of model, as shown to a user; empty for a sport with none
    forecaster: str = ""  # the sport under whose name its fitted in-play coefficients are saved
    model_class: str = ""  # "module:Class" of its `models.forecast.GameModel`, imported when first needed
    match_maker: str = ""  # "module:Class" of its `models.simulation.Match`, which generates games
    demo: str = ""  # "module:function" that gives its built-in game, if it has one
    modelled_periods: tuple[str, ...] = (FULL_TIME,)  # each `Market.period` that its model prices
    unit: str = "points"  # what the margin and the total count
    periods: int = 0
    period_s: float = 0.0  # 0 for a sport with no clock
    counts_down: bool = False  # how the scoreboard shows the clock
    clock_runs_on: bool = False  # the clock does not stop, so it can be carried forward between reports
    overtime_s: float = 0.0  # 0 where a level game stands as a draw
    playoff_overtime_s: float = 0.0  # where that differs
    sudden_death: bool = False  # the first score in overtime ends the game
    can_draw: bool = False  # draws are so common that the usual moneyline has three ways
    away_first: bool = False  # fixtures are written "away at home"
    lasts_s: float = 3 * 3600.0  # real time from start to end, usually
    margin_sd: float = 0.0  # of the final margin around the pre-game spread
    mean_total: float = 0.0
    total_sd: float = 0.0  # of the final total around the pre-game line
    volatility_is_remaining: bool = False  # implied volatility covers the rest of the game, not a whole one
    poisson_scores: bool = True  # where prices are read as two scoring rates, those give a grid of exact scores
    by_serve: bool = False  # prices are read as two serve strengths, and the score counts sets
    axis_title: str = "Share of the game played"  # of a chart along `progress`, in a sport with no clock
    margin_per_log_odds: float = 0.0  # the margin that a moneyline implies, where no spread is quoted
    grain: float = 0.0  # points by which a line may be off a smooth curve, as scores come in lumps
    cooling_s: float = 0.0  # how long prices need to settle after a score; 0 where the next one comes as soon
    big_score: int = 1  # the least score that is news in itself; 0 where scores are too frequent for any to be
    odd_endings: tuple[str, ...] = ("tied",)  # unusual ways of its own to end, as `models.money.Ending` names them
    has_conversions: bool = False  # a score is followed, about a minute later, by a try for more
    hidden_news_lasts: bool = False  # unreported news may be a sending-off, which no later score explains

    @cached_property
    def has_model(self) -> bool:
        return bool(self.model_class)

    @cached_property
    def has_clock(self) -> bool:
        return self.period_s > 0

    @property
    def borrowed(self) -> bool:
        """Whether its model was fitted on another sport's games."""
        return self.name != self.forecaster

    @cached_property
    def regulation_s(self) -> float:
        return self.periods * self.period_s

    @property
    def headline(self) -> Market:
        """The market on who wins."""
        return THREE_WAY if self.can_draw else TWO_WAY

    # Where the game stands

    def progress(self, state: GameState) -> float | None:
        """The share of regulation played, which passes 1 in added time and overtime. None if unknown."""
        if state.status == "pre":
            return 0.0
        if state.elapsed_s is None or not self.has_clock:
            return None
        return state.elapsed_s / self.regulation_s

    def remember(self, old: GameState, new: GameState) -> GameState:
        """A source's new report, with whatever follows from it and from that source's last one filled in."""
        return new

    def market_score(self, state: GameState) -> tuple[int, int] | None:
        """The score in the units that settle totals and handicaps."""
        return score_of(state)

    def past_full_time(self, state: GameState) -> bool:
        """Whether play goes on that full-time markets do not count."""
        return self.has_clock and not self.overtime_s and (state.period or 0) > self.periods

    def playable(self, state: GameState) -> bool:
        """Whether the state is known well enough to model, and full time is still to come."""
        if state.status in OVER or self.past_full_time(state):
            return False
        return score_of(state) is not None and self.progress(state) is not None

    def before_play(self, state: GameState) -> GameState:
        """The state in which to read closing prices: not started, with whatever `state` says of the game's format."""
        return BEFORE_PLAY

    def can_infer(self, state: GameState) -> bool:
        """Whether the state lacks something that the sport's model can work out from prices."""
        return False

    def is_end_game(self, state: GameState) -> bool:
        return self.has_clock and (state.elapsed_s or 0.0) > END_GAME * self.regulation_s

    def score_stuck(self, last_scored: GameState, now: GameState) -> bool:
        """Whether a score has stood for so much play that the feed must have stopped updating it."""
        return False

    # What prices mean

    def market_meant(self, market: Market) -> Market:
        """What a file or a user means by a market that names no period."""
        return market

    def is_modelled(self, market: Market) -> bool:
        return market.period in self.modelled_periods and market.kind != "other"

    def outdates(self, quoted: GameState, now: GameState) -> bool:
        """Whether a price last confirmed in the state `quoted` says nothing in the state `now`."""
        before, after = score_of(quoted), score_of(now)
        return self.has_model and before is not None and after is not None and before != after

    def frozen(self, moved: GameState, now: GameState, *, moved_ns: int, scored_ns: int) -> bool:
        """Whether a book that last moved at `moved_ns`, in the state `moved`, should have moved again by `now`."""
        return self.has_clock and (now.elapsed_s or 0.0) - (moved.elapsed_s or 0.0) > FROZEN_AFTER * self.regulation_s

    def valid_market(self, market: Market, state: GameState, *, counts_from_now: bool = False) -> bool:
        """Whether a market's prices can be read as bets on the final score of its period.

        `counts_from_now` says that the venue's in-play handicaps ignore the score so far, which makes them the same
        bet only while it is level.
        """
        if counts_from_now and market.kind == "spread" and state.status != "pre":
            score = score_of(state)
            if score is None or score[0] != score[1]:
                return False
        return not (market.period == FULL_TIME and market.kind != "other" and self.past_full_time(state))

    # Results

    @cached_property
    def parts(self) -> Mapping[str, tuple[int, int]]:
        """The first and last period of each part of a game that markets name. The whole game is not among them."""
        if not self.has_clock:
            return {}
        half = self.periods // 2
        parts = {REGULATION: (1, self.periods)}
        if not self.periods % 2:
            parts["first_half"] = (1, half)
        if self.periods == 4:
            parts |= {f"{nth}_quarter": (n, n) for n, nth in enumerate(("first", "second", "third"), 1)}
        return parts

    def results_so_far(self, state: GameState) -> Mapping[str, tuple[int, int]]:
        """The results of finished periods that a state itself gives, by `Market.period`."""
        return {}

    def endings_ahead(self, state: GameState) -> tuple[str, ...]:
        """The unusual endings that can still happen. Any game can be called off until it starts."""
        return ("called_off", *self.odd_endings) if state.status == "pre" else self.odd_endings

    def unfinished(self, state: GameState) -> Unfinished | None:
        """None unless the game has ended in a retirement or a walkover."""
        return None

    def final_results(self, final: GameState) -> Mapping[str, tuple[int, int]]:
        """The results that the final state gives, by `Market.period`."""
        score = score_of(final)
        return {} if score is None else {FULL_TIME: score}

    # Showing and imagining

    def period_name(self, period: int) -> str:
        if not self.periods:
            return f"P{period}"
        if period > self.periods:
            return "OT" if self.overtime_s else "ET"
        return f"{ {2: 'H', 4: 'Q'}.get(self.periods, 'P') }{period}"

    def period_end_s(self, period: int) -> float:
        """The game clock at the end of a period."""
        return min(period, self.periods) * self.period_s + max(period - self.periods, 0) * (self.overtime_s or 900.0)

    @property
    def axis_ticks(self) -> tuple[tuple[float, str], ...]:
        """The marks on a chart's axis of `progress`, with their labels: the start of each period."""
        return tuple((done / self.periods, self.period_name(done + 1)) for done in range(self.periods))

    def show_progress(self, share: float) -> str:
        """The label of any point on that axis."""
        return f"{share * self.regulation_s / 60:.0f}'" if self.has_clock else f"{share:.0%}"

    def situation(self, state: GameState) -> str:
        """What the score and the clock leave out, such as "3rd & 4, 20 to goal"; empty if there is nothing."""
        return ""

    def show_score(self, state: GameState) -> str:
        """Home first; empty before the start, or if unknown."""
        score = None if state.status == "pre" else score_of(state)
        return f"{score[0]}-{score[1]}" if score else ""

    def show_clock(self, state: GameState) -> str:
        """Where the game stands, as its scoreboard shows it."""
        if state.status == "pre" or state.status in OVER:
            return state.status.capitalize()
        elapsed_s = state.elapsed_s
        if not self.has_clock or (elapsed_s is None and not state.period):
            return "Break" if state.status == "break" else "In play"
        period = state.period or min(max(ceil((elapsed_s or 0) / self.period_s), 1), self.periods + 1)
        name = self.period_name(period)
        if state.status == "break":
            return "Half" if 2 * period == self.periods else f"End {name}"
        if elapsed_s is None:
            return name
        end_s = self.period_end_s(period)
        if self.counts_down:
            minutes, seconds = divmod(int(max(end_s - elapsed_s, 0)), 60)
            return f"{name} {minutes}:{seconds:02}"
        minute, last = int(elapsed_s // 60) + 1, int(end_s // 60)
        return f"{minute}'" if minute <= last else f"{last}+{minute - last}'"

    def incidents(self, before: GameState, after: GameState) -> list[Incident]:
        """What happened between two states."""
        old, new = score_of(before), score_of(after)
        if old is None or new is None or old == new or before.status == "pre":
            return []
        home, away = new[0] - old[0], new[1] - old[1]
        if home >= 0 and away >= 0:
            side: Side | None = None if home and away else "home" if home else "away"
            return [Incident("goal", self.show_score(after), side, 0 < self.big_score <= home + away)]
        return [Incident("correction", f"back to {self.show_score(after)}", None, self.big_score > 0)]

    def is_news(self, before: GameState, after: GameState) -> bool:
        """Whether a viewer who skips ahead would want to stop here."""
        return any(incident.notable for incident in self.incidents(before, after))

    def flip(self, state: GameState) -> GameState:
        """The same state, from a source that has home and away the other way round."""
        return replace(
            state,
            home_score=state.away_score,
            away_score=state.home_score,
            home_reds=state.away_reds,
            away_reds=state.home_reds,
            possession=_OTHER_SIDE.get(state.possession),
            home_games=state.away_games,
            away_games=state.home_games,
            home_points=state.away_points,
            away_points=state.home_points,
            server=_OTHER_SIDE.get(state.server),
            sets=state.sets and tuple((away, home) for home, away in state.sets),
            winner=_OTHER_SIDE.get(state.winner),
        )

    def what_ifs(self, state: GameState) -> list[WhatIf]:
        """What may happen next, the most telling first."""
        return []

    def under_way(self, state: GameState) -> GameState:
        """The state itself, or the opening state of a game that has not started."""
        if state.status != "pre":
            return state
        elapsed_s = 0.0 if self.has_clock else None
        return replace(state, status="live", home_score=0, away_score=0, period=1, elapsed_s=elapsed_s)

    def after_score(self, state: GameState, side: Side, points: int) -> GameState:
        if side == "home":
            return replace(state, home_score=(state.home_score or 0) + points)
        return replace(state, away_score=(state.away_score or 0) + points)

    def after_wait(self, state: GameState, label: str) -> list[WhatIf]:
        """Ten minutes on with the same score, or less if regulation ends first; nothing once it has."""
        elapsed_s = state.elapsed_s or 0.0
        if elapsed_s >= self.regulation_s:
            return []
        later_s = min(elapsed_s + WAIT_S, self.regulation_s)
        period = max(min(int(later_s // self.period_s) + 1, self.periods), state.period or 1)
        later = replace(state, status="live", elapsed_s=later_s, period=period)
        later = replace(later, possession=None, down=None, to_go=None, yards_to_goal=None)
        return [WhatIf(None, f"{label} in {(later_s - elapsed_s) / 60:.0f} min", later)]
