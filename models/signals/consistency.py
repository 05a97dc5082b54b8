"""Do the prices and the game state tell the same story?

The market hears of goals and cards before any score feed does, and a feed can be late, silent or the wrong way round.
Each looks like a large edge. This watches the gap between what the market expects and what the model expects from the
reported state, in goals or points.
"""

from dataclasses import dataclass, field
from math import exp
from typing import Final, NamedTuple

from models.brownian.formulas import probit
from models.events import SECOND_NS
from models.outcomes import Result
from models.signals import gates
from models.sports import Sport

BASELINE_S: Final = 180.0  # the usual gap is averaged over about this long
FALSE_ALARM_NS: Final = 150 * SECOND_NS  # a jump that reverses this soon, such as a missed penalty, is forgiven
EXPLAINED_NS: Final = 300 * SECOND_NS  # and so is one that goes within this long of a reported score or card
WARY_NS: Final = 120 * SECOND_NS  # after prices have jumped and come back unexplained
MIRRORED_NS: Final = 600 * SECOND_NS  # after a tick or two that looked mirrored
REACTION: Final = 1.5  # a gap that opens at the start or with a reported goal is opinion up to this size; a card is 2
FAULT_NS: Final = 100 * SECOND_NS  # a contradiction that spans more than any ordinary lag is a fault,
FAULT_TICKS: Final = 3  # if it shows on this many ticks
FAULT: Final = "score and prices are on opposite sides"
_SURE: Final = 0.015  # beyond this, a price no longer says how large the lead is


class Gap(NamedTuple):
    """Market minus model, in units of the least move that suggests unreported news."""

    size: float
    error: float


@dataclass(slots=True)
class Evidence:
    """What one tick shows."""

    gaps: dict[str, Gap] = field(default_factory=dict)
    at_start: bool = False  # nothing can have happened yet
    mirrored: bool = False  # the prices fit the score better with its sides exchanged
    contradiction: bool = False  # and by too much for any difference of opinion
    leader_favoured: bool = False  # even so; then it may be one bad quote, and not the score
    agreed: bool = False  # one side leads clearly, and the prices say the same


def result_margin(result: Result, sd: float) -> float:
    """The expected margin that the two sides' chances of winning suggest, where margins have this spread."""
    z_home, z_away = (probit(min(max(p, _SURE), 1 - _SURE)) for p in (result.home, result.away))
    return sd * (z_home - z_away) / 2


class _Watch:
    """Notices one gap jumping, and holds that until the gap closes for a reason."""

    def __init__(self, cards: bool, baseline: float) -> None:
        self._cards = cards  # the jump may be a red card, which a goal long afterwards does not explain
        self.jumped_ns = 0
        self.wary_until_ns = 0
        self._baseline = baseline
        self._seen_ns = 0

    def observe(self, gap: Gap, now_ns: int, scored_ns: int) -> None:
        moved = abs(gap.size - self._baseline) - gap.error
        if self.jumped_ns:
            reported = now_ns - scored_ns < EXPLAINED_NS and not (
                self._cards and scored_ns - self.jumped_ns > EXPLAINED_NS
            )
            explained = reported or now_ns - self.jumped_ns < FALSE_ALARM_NS
            with_goal = self._cards and abs(scored_ns - self.jumped_ns) < FALSE_ALARM_NS
            if explained and min(moved, abs(gap.size)) < (REACTION if with_goal else 0.6):
                self.wary_until_ns = now_ns + WARY_NS if scored_ns < self.jumped_ns else 0
                self.jumped_ns, self._baseline = 0, gap.size
        elif moved > 1:
            self.jumped_ns = now_ns
        else:
            keep = exp(-max(now_ns - self._seen_ns, 0) / SECOND_NS / BASELINE_S)
            self._baseline = keep * self._baseline + (1 - keep) * gap.size
        self._seen_ns = now_ns


class Consistency:
    """The state of that comparison for one game."""

    def __init__(self, sport: Sport) -> None:
        self.fault: str | None = None  # it stands until the score is corrected, whatever the prices do
        self._sport = sport
        self._mirrored = 0  # ticks that have looked mirrored; a spell of them is not forgotten when the score is level
        self._watches: dict[str, _Watch] = {}
        self._mirrored_ns = self._contradicted_ns = self._contradictions = 0
        self._reversed = False  # in one of the contradictions, the side ahead was priced as the loser
        self._corrected_ns = 0

    def reason(self, now_ns: int) -> str | None:
        """Why nothing that rests on the score may be staked."""
        if self.fault:
            return gates.DATA_FAULT
        if any(watch.jumped_ns or now_ns < watch.wary_until_ns for watch in self._watches.values()):
            return gates.JUMP
        return gates.MIRRORED if self._mirrored or self._contradictions else None

    def settling(self, now_ns: int) -> bool:
        """Whether prices jumped so lately that some venues may still be catching up."""
        return any(watch.jumped_ns and now_ns - watch.jumped_ns < FALSE_ALARM_NS for watch in self._watches.values())

    def observe(self, evidence: Evidence, now_ns: int, scored_ns: int, corrected_ns: int) -> None:
        """The last two are when the score last changed, and when it last went down."""
        if corrected_ns > self._corrected_ns:
            self._corrected_ns, self._contradictions, self.fault = corrected_ns, 0, None
        soccer = self._sport.model == "skellam"
        for name, gap in evidence.gaps.items():
            if name not in self._watches:  # the model set out from the market, so a later gap may be unreported news
                self._watches[name] = _Watch(
                    soccer, gap.size if evidence.at_start and abs(gap.size) < REACTION else 0.0
                )
            self._watches[name].observe(gap, now_ns, scored_ns)
        if evidence.mirrored or evidence.contradiction:
            self._mirrored, self._mirrored_ns = self._mirrored + 1, now_ns
        elif evidence.agreed or (self._mirrored < FAULT_TICKS and now_ns - self._mirrored_ns > MIRRORED_NS):
            self._mirrored = 0
        if evidence.contradiction and not (soccer and now_ns - scored_ns < self._sport.cooling_s * SECOND_NS):
            self._contradicted_ns = self._contradicted_ns if self._contradictions else now_ns
            self._reversed = (self._reversed and self._contradictions > 0) or not evidence.leader_favoured
            self._contradictions += 1
            if self._reversed and self._contradictions >= FAULT_TICKS and now_ns - self._contradicted_ns >= FAULT_NS:
                self.fault = FAULT
        elif evidence.gaps and not soccer:
            # A late score can put the wrong side ahead for a while. In soccer that would take two goals.
            self._contradictions = 0
