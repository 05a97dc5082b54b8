"""Turns games' evidence rows into weights, one for each sport, venue, ground and speed of score feed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import median
from typing import Final, NamedTuple

from msgspec.structs import replace

from models.rows import EvidenceRow
from models.weights.posterior import GAMES_NEEDED, LEAST_TESTED, Estimate, estimate
from models.weights.priors import CROSS_VENUE
from models.weights.table import EarnedWeight, Weight, Weights, describe_lag, prior_weight

_LEAST_FEED_GAMES: Final = 5  # fewer games at an odd lag are taken for errors of measurement
LEAST_APART_S: Final = 15.0  # two feeds' lags differ by this, and by several times their scatter
_SCATTERS_APART: Final = 8.0
LEAST_EXTRA: Final = 0.05  # new and lasting gaps get weights of their own if they differ by this
_STEPS: Final = 8


class Step(NamedTuple):
    """A weight as it stood after the first so many games."""

    games: int
    weight: float
    low: float
    high: float
    tested: bool


class EvidenceSummary(NamedTuple):
    """One row of `inplay evidence`."""

    earned: EarnedWeight
    estimate: Estimate | None  # None if no game counts
    left_out: dict[str, int]  # games that are no evidence, by the reason
    building: tuple[Step, ...]


def fit_weights(rows: Iterable[EvidenceRow]) -> Weights:
    return Weights(tuple(summary.earned for summary in summarise(rows, steps=0) if summary.estimate))


def summarise(rows: Iterable[EvidenceRow], steps: int = _STEPS) -> list[EvidenceSummary]:
    """Fit each weight, and trace it at up to `steps` points on the way. A game's later row replaces its earlier."""
    by_key: dict[tuple[str, str, str], dict[tuple[str, float | None], EvidenceRow]] = defaultdict(dict)
    for row in rows:
        by_key[row.sport, row.venue, row.ground][row.game, row.score_shift] = row
    summaries = []
    for (sport, venue, ground), games in sorted(by_key.items()):
        left_out = dict(Counter(row.excluded for row in games.values() if row.excluded))
        feeds = _by_feed([row for row in games.values() if not row.excluded and row.gap > 0])
        if not feeds:
            shares = [row.pool_gap / row.gap for row in games.values() if row.gap > 0]
            weight = prior_weight(ground, round(median(shares or [0.0]), 3))
            summaries.append(EvidenceSummary(EarnedWeight(sport, venue, ground, weight), None, left_out, ()))
        for feed in feeds:
            found, lag_s = estimate(ground, feed), _lag_of(feed)
            weight = _weight(ground, found, len(feed), lag_s)
            earned = EarnedWeight(
                sport=sport,
                venue=venue,
                ground=ground,
                weight=weight,
                score_lag_s=lag_s,
                share=round(found.share, 3),
                until_ns=max(row.ts_ns for row in feed),
                move_slope=round(found.move.value, 3),
                move_error=round(found.move.error, 3),
            )
            summaries.append(EvidenceSummary(earned, found, left_out, _trace(ground, feed, steps)))
            left_out = {}
    return summaries


def _by_feed(rows: Sequence[EvidenceRow]) -> list[list[EvidenceRow]]:
    """Group games, in time order, by the speed of their score feed. One that was not timed joins the largest group."""
    by_shift: dict[float | None, list[EvidenceRow]] = defaultdict(list)
    for row in rows:
        by_shift[row.score_shift].append(row)
    feeds = []
    for games in by_shift.values():
        timed = sorted((row for row in games if row.score_lag is not None), key=lambda row: row.score_lag or 0.0)
        groups = _split(timed)
        max(groups, key=len).extend(row for row in games if row.score_lag is None)
        feeds += [sorted(group, key=lambda row: (row.ts_ns, row.game)) for group in groups]
    return sorted(feeds, key=lambda feed: _lag_of(feed) or 0.0)


def _split(ordered: list[EvidenceRow]) -> list[list[EvidenceRow]]:
    """Cut games in order of lag where the parts are most alike within themselves, and keep the cuts that are clear."""
    lags, count = [row.score_lag or 0.0 for row in ordered], len(ordered)
    whole, below, best, cut = sum(lags), 0.0, 0.0, 0
    for size, lag in enumerate(lags[:-1], 1):
        below += lag
        between = size * (count - size) * ((whole - below) / (count - size) - below / size) ** 2
        if between > best and min(size, count - size) >= _LEAST_FEED_GAMES:
            best, cut = between, size
    if not cut:
        return [ordered]
    (*fastest, faster), (slower, *slowest) = _split(ordered[:cut]), _split(ordered[cut:])
    return [*fastest, *([faster, slower] if _apart(faster, slower) else [faster + slower]), *slowest]


def _apart(faster: Sequence[EvidenceRow], slower: Sequence[EvidenceRow]) -> bool:
    """Whether two groups' lags are far apart with next to no games between them. One feed's errors have a long tail."""
    groups = [[row.score_lag or 0.0 for row in group] for group in (faster, slower)]
    low, high = (median(lags) for lags in groups)
    scatter = max(median(abs(lag - middle) for lag in lags) for lags, middle in zip(groups, (low, high), strict=True))
    between = sum(abs(lag - (low + high) / 2) < (high - low) / 5 for lags in groups for lag in lags)
    return high - low > max(LEAST_APART_S, _SCATTERS_APART * scatter) and 5 * between < min(len(faster), len(slower))


def _lag_of(feed: Sequence[EvidenceRow]) -> float | None:
    """The feed's usual lag; failing that, the shift that its scores were given."""
    lags = [row.score_lag for row in feed if row.score_lag is not None]
    return round(median(lags), 1) if lags else feed[0].score_shift or None


def _weight(ground: str, found: Estimate, games: int, lag_s: float | None) -> Weight:
    seen = f"{games} game{'s' * (games != 1)}" + ("" if lag_s is None else f" with {describe_lag(lag_s)}")
    figures = f"the weight is {found.weight:.2f} (90% interval {found.low:.2f} to {found.high:.2f})"
    if found.tested:
        text = f"Tested on {seen}: {figures}."
    elif found.bound is None:
        text = f"Untested after {seen}, of at least {GAMES_NEEDED} needed: {figures}."
    else:
        text = f"Untested after {seen}: {figures}, and the games alone don't yet put it above {LEAST_TESTED}."
    if ground == CROSS_VENUE:
        text += f" That is at the other venues' usual share of the precision, {found.share:.2f}."
    weight = Weight(found.weight, found.low, found.high, found.tested, games, text)
    if not found.tested or abs(found.new_extra) < LEAST_EXTRA:
        return weight
    weight = replace(weight, lasting_share=round(found.lasting_share, 3), new_extra=round(found.new_extra, 3))
    new, lasting = (weight.on_gap(1.0, share).value for share in (0.0, 1.0))
    return replace(
        weight, evidence=f"{text} It is {new:.2f} on a gap that is new, and {lasting:.2f} on one that has lasted."
    )


def _trace(ground: str, feed: Sequence[EvidenceRow], steps: int) -> tuple[Step, ...]:
    counts = sorted({-(-len(feed) * step // steps) for step in range(1, steps + 1)})
    found = [estimate(ground, feed[:count]) for count in counts]
    return tuple(Step(count, e.weight, e.low, e.high, e.tested) for count, e in zip(counts, found, strict=True))
