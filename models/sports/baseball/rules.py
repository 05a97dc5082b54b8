"""Baseball's figures and rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from msgspec.structs import replace

from models.events import GameState, Side
from models.markets import SHORTENED
from models.rules import MISSED_SCORE_NS, OVER, SIDES, Sport, WhatIf, score_of

INNINGS: Final = 9
OUTS: Final = 6 * INNINGS  # in regulation, both sides'
OFFICIAL_FROM: Final = 5  # a game stopped in this inning or later can stand
FIRST, SECOND, THIRD = 1, 2, 4  # in `GameState.bases`
BLIND_END_GAME: Final = 7  # the inning from which a score without outs and runners says too little to bet on
FROZEN_OUTS: Final = 10  # prices move with every out, so a book that stands through this many is stuck

_BASE_NAMES: Final = {FIRST: "1st", SECOND: "2nd", THIRD: "3rd"}


def half_is_over(state: GameState) -> bool:
    """A break names the half just ended, unless it gives no outs, as the half to come has."""
    return state.half is not None and (state.outs == 3 or (state.status == "break" and state.outs != 0))


def outs_made(state: GameState) -> int | None:
    """The fewest outs that both sides can have made so far. None without an inning."""
    if not state.period or state.period < 1:
        return None
    in_half = 3 if half_is_over(state) else (state.outs or 0) if state.half else 0
    return 6 * (state.period - 1) + 3 * (state.half == "bottom") + in_half


def has_extra_runner(state: GameState) -> bool:
    """Whether each extra half-inning starts with a runner on second, as it does in the regular season."""
    return not state.playoff


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


@dataclass(frozen=True, kw_only=True)
class Baseball(Sport):
    """Nine innings and no clock, so a game is measured in outs. The away side bats in the top half."""

    def progress(self, state: GameState) -> float | None:
        outs = 0 if state.status == "pre" else outs_made(state)
        return None if outs is None else outs / OUTS

    def remember(self, old: GameState, new: GameState) -> GameState:
        """Where a feed does not say if it is a play-off, the start of an extra inning shows which rule applies."""
        if new.playoff is not None:
            return new
        score = score_of(new)
        opens = (new.period or 0) > INNINGS and new.half == "top" and new.outs == 0 and score and score[0] == score[1]
        playoff = new.bases == 0 if opens and new.bases in (0, SECOND) else old.playoff
        if old.playoff and old.period == new.period and old.bases != 0:
            playoff = True  # the runner on second got there by batting
        return new if playoff is None else replace(new, playoff=playoff)

    def is_end_game(self, state: GameState) -> bool:
        """From the ninth, much turns on who is left to pitch and to bat; and sooner, on unreported outs and runners."""
        seen = None not in (state.half, state.outs, state.bases)
        return (state.period or 0) >= (INNINGS if seen else BLIND_END_GAME)

    def outdates(self, quoted: GameState, now: GameState) -> bool:
        """Every out and every runner moves the price. A feed that only says more, or less, of one play does not."""
        if super().outdates(quoted, now):
            return True
        before, after = outs_made(quoted), outs_made(now)
        if before is None or after is None:
            return False
        if quoted.outs is None or now.outs is None:
            halves = 3 if quoted.half and now.half else 6
            return before // halves != after // halves
        same_half = not (half_is_over(quoted) or half_is_over(now))
        return before != after or (same_half and None not in (quoted.bases, now.bases) and quoted.bases != now.bases)

    def frozen(self, moved: GameState, now: GameState, *, moved_ns: int, scored_ns: int) -> bool:
        before, after = 0 if moved.status == "pre" else outs_made(moved), outs_made(now)
        stood = before is not None and after is not None and after - before >= FROZEN_OUTS
        return stood or moved_ns < scored_ns - MISSED_SCORE_NS

    def final_results(self, final: GameState) -> Mapping[str, tuple[int, int]]:
        """A game that ended before the ninth has a winner if it was official, and each venue's rule for the rest."""
        score = score_of(final)
        if score is None or not final.period or final.period >= INNINGS:
            return super().final_results(final)
        return {SHORTENED: score} if final.period >= OFFICIAL_FROM else {}

    def period_name(self, period: int) -> str:
        return _ordinal(period)

    def show_progress(self, share: float) -> str:
        inning, bottom = divmod(round(share * OUTS) // 3, 2)
        return f"{'Bot' if bottom else 'Top'} {_ordinal(inning + 1)}"

    def show_clock(self, state: GameState) -> str:
        if state.status == "pre" or state.status in OVER or not state.period:
            return super().show_clock(state)
        words = {"top": "Mid ", "bottom": "End "} if half_is_over(state) else {"top": "Top ", "bottom": "Bot "}
        return words.get(state.half or "", "") + _ordinal(state.period)

    def situation(self, state: GameState) -> str:
        if state.status != "live" or state.outs is None or half_is_over(state):
            return ""
        occupied = [name for base, name in _BASE_NAMES.items() if base & (state.bases or 0)]
        runners = "bases loaded" if len(occupied) == 3 else f"on {' and '.join(occupied)}"
        return f"{state.outs} out" + ("" if state.bases is None else f", {runners if occupied else 'bases empty'}")

    def under_way(self, state: GameState) -> GameState:
        return replace(super().under_way(state), half="top", outs=0, bases=0) if state.status == "pre" else state

    def what_ifs(self, state: GameState) -> list[WhatIf]:
        """The next batter's, where the outs and runners are known; and otherwise a run, or an inning with none."""
        state = self._next_half(self.under_way(state))
        if state.half is None or state.outs is None or state.bases is None:
            runs = [WhatIf(side, "run", self.after_score(state, side, 1)) for side in SIDES]
            if not state.period or state.period >= INNINGS:
                return runs
            return [*runs, WhatIf(None, "No run this inning", replace(state, period=state.period + 1))]
        side: Side = "home" if state.half == "bottom" else "away"
        bases = state.bases
        home_run = replace(self.after_score(state, side, 1 + bases.bit_count()), bases=0)
        forced = bases | (bases + 1)  # a walk fills the first empty base, or else home
        walk = replace(self.after_score(state, side, forced >> 3), bases=forced & 7)
        single = self.after_score(state, side, (bases & (SECOND | THIRD)).bit_count())
        single = replace(single, bases=FIRST | (SECOND if bases & FIRST else 0))
        return [
            WhatIf(side, "home run", home_run),
            WhatIf(side, "single", single),
            WhatIf(side, "out", replace(state, outs=state.outs + 1)),
            WhatIf(side, "walk", walk),
            *([WhatIf(None, "No run this half", replace(state, outs=3, bases=0))] if state.outs < 2 else []),
        ]

    def _next_half(self, state: GameState) -> GameState:
        """The start of the next half if this one is over, and otherwise the state itself."""
        if not (state.period and half_is_over(state)):
            return state
        inning = state.period + (state.half == "bottom")
        bases = SECOND if inning > INNINGS and has_extra_runner(state) else 0
        return replace(
            state, status="live", period=inning, half="bottom" if state.half == "top" else "top", outs=0, bases=bases
        )


MLB: Final = Baseball(
    name="mlb",
    family="baseball",
    model="base-out",
    forecaster="mlb",
    model_class="models.sports.baseball.model:BaseballModel",
    match_maker="models.sports.baseball.generated:BaseballMatch",
    demo="models.sports.baseball.generated:demo_match",
    unit="runs",
    periods=INNINGS,
    away_first=True,
    lasts_s=170 * 60,
    margin_sd=4.4,
    mean_total=8.9,
    total_sd=4.4,
    volatility_is_remaining=True,
    poisson_scores=False,
    axis_title="Inning",
    cooling_s=45,
    odd_endings=("shortened",),
)
