"""A runner's offers, kept up to date from the stream's changes."""

from math import inf

from feeds.betfair.wire import RunnerChange

Best = tuple[float | None, float | None, float | None, float | None]
"""The best back and lay prices, then the size at each."""

NO_OFFERS: Best = (None, None, None, None)
_Levels = dict[int, tuple[float, float]]


class Ladders:
    """Full-depth ladders are keyed by price, the others by level. Sizes are absolute, and size 0 removes an entry."""

    __slots__ = ("_back", "_backs", "_lay", "_lays", "_levels")

    def __init__(self) -> None:
        self._backs: dict[float, float] = {}
        self._lays: dict[float, float] = {}
        self._back = 0.0
        self._lay = inf
        self._levels: tuple[_Levels, _Levels, _Levels, _Levels] | None = None

    def update(self, change: RunnerChange) -> bool:
        """Apply a change, and say whether it can have touched a best offer."""
        touched = False
        if change.atb:
            ladder, best = self._backs, self._back
            for price, size in change.atb:
                if size and price > 1.0:
                    ladder[price] = size
                    if price >= best:
                        best, touched = price, True
                elif ladder.pop(price, None) and price == best:
                    touched = True
            if touched:
                self._back = best if best in ladder else max(ladder, default=0.0)
        if change.atl:
            ladder, best = self._lays, self._lay
            for price, size in change.atl:
                if size and price > 1.0:
                    ladder[price] = size
                    if price <= best:
                        best, touched = price, True
                elif ladder.pop(price, None) and price == best:
                    touched = True
            if touched:
                self._lay = best if best in ladder else min(ladder, default=inf)
        if change.batb or change.batl or change.bdatb or change.bdatl:
            return self._update_levels(change) or touched
        return touched

    def best(self) -> Best:
        """From the full ladder where there is one, else the displayed levels, else the raw levels."""
        back = lay = back_size = lay_size = None
        if self._backs:
            back = self._back
            back_size = self._backs[back]
        elif self._levels and (levels := self._levels[0] or self._levels[1]):
            back, back_size = levels[min(levels)]
        if self._lays:
            lay = self._lay
            lay_size = self._lays[lay]
        elif self._levels and (levels := self._levels[2] or self._levels[3]):
            lay, lay_size = levels[min(levels)]
        return back, lay, back_size, lay_size

    def _update_levels(self, change: RunnerChange) -> bool:
        if self._levels is None:
            self._levels = ({}, {}, {}, {})
        for ladder, entries in zip(self._levels, (change.bdatb, change.batb, change.bdatl, change.batl), strict=True):
            if entries:
                for level, price, size in entries:
                    if size and price > 1.0:
                        ladder[level] = (price, size)
                    else:
                        ladder.pop(level, None)
        return not (self._backs and self._lays)
