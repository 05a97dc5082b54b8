"""Do the prices and the game state tell the same story?

The market hears of goals and cards before any score feed does, and a feed can be late, silent or the wrong way round.
Each looks like a large edge. This watches the gap between what the market expects and what the model expects from the
reported state, in goals or points.
"""

from collections.abc import Mapping
from math import exp
from statistics import NormalDist
from typing import Final, NamedTuple

from models.events import SECOND_NS
from models.signals import gates

BASELINE_S: Final = 180.0  # the usual gap is averaged over about this long
FALSE_ALARM_NS: Final = 240 * SECOND_NS  # a jump that reverses this soon, such as a missed penalty, is forgiven
EXPLAINED_NS: Final = 300 * SECOND_NS  # and so is one that goes within this long of a reported score or card
FAULT_NS: Final = 100 * SECOND_NS  # a contradiction that outlasts any ordinary lag is a fault
_SURE: Final = 0.015  # beyond this, a price no longer says how large the lead is
_NORMAL: Final = NormalDist()


class Gap(NamedTuple):
    """Market minus model, in units of the least move that suggests unreported news."""

    size: float
    error: float


class Sides(NamedTuple):
    """How far the market's margin is from the model's, with the score as reported and with its sides exchanged."""

    reported: float
    exchanged: float
    noticeable: float
    glaring: float  # too far for any difference of opinion


def result_margin(home: float, away: float, sd: float) -> float:
    """The expected margin that the two sides' chances of winning suggest, where margins have this spread."""
    z_home, z_away = (_NORMAL.inv_cdf(min(max(p, _SURE), 1 - _SURE)) for p in (home, away))
    return sd * (z_home - z_away) / 2


class _Watch:
    """Notices one gap jumping, and holds that until the gap closes for a reason."""

    def __init__(self) -> None:
        self.jumped_ns = 0
        self._baseline = 0.0  # the model set out from the market's own prices
        self._seen_ns = 0

    def observe(self, gap: Gap, now_ns: int, scored_ns: int) -> None:
        moved = abs(gap.size - self._baseline) - gap.error
        if self.jumped_ns:
            explained = now_ns - self.jumped_ns < FALSE_ALARM_NS or now_ns - scored_ns < EXPLAINED_NS
            if explained and min(moved, abs(gap.size)) < 0.6:
                self.jumped_ns, self._baseline = 0, gap.size
        elif moved > 1:
            self.jumped_ns = now_ns
        else:
            keep = exp(-max(now_ns - self._seen_ns, 0) / SECOND_NS / BASELINE_S)
            self._baseline = keep * self._baseline + (1 - keep) * gap.size
        self._seen_ns = now_ns


class Consistency:
    """The state of that comparison for one game."""

    def __init__(self) -> None:
        self.fault: str | None = None
        self._mirrored = False
        self._watches: dict[str, _Watch] = {}
        self._contradicted_ns = 0
        self._corrected_ns = 0

    @property
    def reason(self) -> str | None:
        """Why nothing that rests on the score may be staked."""
        if self.fault:
            return gates.DATA_FAULT
        if any(watch.jumped_ns for watch in self._watches.values()):
            return gates.JUMP
        return gates.MIRRORED if self._mirrored else None

    def settling(self, now_ns: int) -> bool:
        """Whether prices jumped so lately that some venues may still be catching up."""
        return any(watch.jumped_ns and now_ns - watch.jumped_ns < FALSE_ALARM_NS for watch in self._watches.values())

    def observe(
        self, gaps: Mapping[str, Gap], sides: Sides | None, now_ns: int, scored_ns: int, corrected_ns: int
    ) -> None:
        """`sides` is None where the score is level. The last two are when the score last changed, and last fell."""
        if corrected_ns > self._corrected_ns:
            self._corrected_ns, self._contradicted_ns, self.fault = corrected_ns, 0, None
        for name, gap in gaps.items():
            self._watches.setdefault(name, _Watch()).observe(gap, now_ns, scored_ns)
        self._mirrored = sides is not None and max(sides.exchanged / 0.6, sides.noticeable) < sides.reported
        if not (sides and self._mirrored and sides.reported > sides.glaring):
            self._contradicted_ns = 0
        elif not self._contradicted_ns:
            self._contradicted_ns = now_ns
        elif now_ns - self._contradicted_ns >= FAULT_NS:
            self.fault = "score and prices are on opposite sides"
