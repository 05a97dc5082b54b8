"""Spreads a day's share of a service's quota over the games that are still to be played that day."""

from collections.abc import Iterable
from typing import Final

from feeds.common.games import WARM_UP_NS, Game
from feeds.live.leagues import rules_of
from feeds.live.link import Link
from feeds.live.protocols import Refused
from models.events import SECOND_NS
from models.times import DAY_NS, MINUTE_NS

_OVERRUN_NS: Final = 15 * MINUTE_NS  # a game that is still on may go on for this much longer
_RESULTS_SHARE: Final = 0.1  # of what is left, kept out of the pace for lists and final scores


def count_of(text: str | None) -> int | None:
    """A header's or a setting's count, such as `480` or `480.0`. None if it isn't one."""
    whole = (text or "").strip().partition(".")[0]
    return int(whole) if whole.isdecimal() and len(whole) < 12 else None


def playing_s(games: Iterable[Game], now_ns: int) -> float:
    """For how much of the rest of the UTC day at least one of these games will be on."""
    midnight_ns = now_ns - now_ns % DAY_NS + DAY_NS
    covered_ns, reached_ns = 0, now_ns
    for game in sorted((game for game in games if not game.ended_ns), key=lambda game: game.start_ns):
        lasts_ns = int(rules_of(game.listing.sport).lasts_s) * SECOND_NS
        end_ns = min(max(game.start_ns + lasts_ns, now_ns + _OVERRUN_NS), midnight_ns)
        covered_ns += max(end_ns - max(game.start_ns - WARM_UP_NS, reached_ns), 0)
        reached_ns = max(reached_ns, end_ns)
    return covered_ns / SECOND_NS


class Budget:
    """The user's limit for each UTC day, or else `share` of the quota that is left when the day or the run begins."""

    def __init__(self, link: Link, *, share: float, free_quota: int) -> None:
        text = link.setting("BUDGET")
        self._limit = count_of(text)
        if text and not self._limit:
            raise Refused(f"{link.variable('BUDGET')} is {text!r}; set it to a whole number above 0")
        self._link, self._share = link, share
        self._free_quota = free_quota  # assumed until a reply states the quota
        self._day = self._spent = 0

    @property
    def left(self) -> int:
        """What may still be spent today."""
        if (day := self._link.clock.now_ns() // DAY_NS) != self._day:
            self._day, self._spent = day, 0
        quota = self._link.quota_left
        at_dawn = self._free_quota if quota is None else quota + self._spent
        allowed = self._limit or int(self._share * at_dawn)
        return max(allowed - self._spent if quota is None else min(allowed - self._spent, quota), 0)

    def affords(self, cost: int) -> bool:
        return cost <= self.left

    def can_spare(self, cost: int) -> bool:
        """Whether an extra fits in the first half of the day's budget."""
        return self.left - cost >= self._spent + cost

    def spend(self, cost: int, quota_header: str | None) -> None:
        """Count a reply. The fall in the stated quota is what counts, as it includes requests that were cut off."""
        before, after = self._link.quota_left, count_of(quota_header)
        if before is not None:
            after = max(before - cost, 0) if after is None else after
            cost = max(cost, before - after)
        self._spent += cost
        self._link.quota_left = after

    def pace_s(self, cost: int, busy_s: float, fastest_s: float, slowest_useful_s: float) -> float:
        """The wait between polls of this cost that lasts through `busy_s`. The feed warns if that is too slow."""
        pace_s = max(fastest_s, cost * busy_s / max(self.left * (1 - _RESULTS_SHARE), 1))
        remedy = f"choose fewer leagues, or set {self._link.variable('BUDGET')}"
        if not self.affords(cost):
            no_quota = self._link.quota_left is not None and self._link.quota_left < cost
            self._link.warning = "the quota is spent" if no_quota else f"today's budget is spent; {remedy}"
        elif pace_s > slowest_useful_s:
            self._link.warning = f"the budget allows a poll only every {max(round(pace_s / 60), 1)} min; {remedy}"
        else:
            self._link.warning = ""
        return pace_s
