"""Brings the saved weights up to date with new evidence."""

from collections.abc import Collection
from math import hypot
from typing import NamedTuple

from models.sports import sport_named
from models.weights import MODEL, EarnedWeight, Weight, Weights
from models.weights.fitting import LEAST_APART_S


class WeightChange(NamedTuple):
    """What became of one weight. `before` is what a run on such a feed would have staked at."""

    earned: EarnedWeight
    before: Weight
    note: str = ""


def merge_weights(saved: Weights, found: Weights, renewed: Collection[str]) -> tuple[Weights, list[WeightChange]]:
    """New evidence replaces old from a feed as fast, unless it is too thin to say otherwise.

    `renewed` names the forecasters that have been refitted. What the models that they replace had earned goes.
    """
    kept = [old for old in saved.earned if old.ground != MODEL or sport_named(old.sport).forecaster not in renewed]
    changes, added = [], []
    for new in found.earned:
        rivals = [old for old in kept if _same_feed(old, new)]
        before = saved.get(new.sport, new.venue, new.ground, new.score_lag_s, new.share)
        if stronger := next((old for old in rivals if _stands(old, new)), None):
            changes.append(
                WeightChange(stronger, before, f"Unchanged: {new.weight.games} games are too few to replace it.")
            )
        else:
            kept = [old for old in kept if old not in rivals]
            added.append(new)
            changes.append(WeightChange(new, before))
    merged = Weights(tuple(sorted(kept + added, key=_order)), saved.first_format)
    for old in saved.earned:
        if not any(_same_feed(old, earned) for earned in merged.earned):
            now = merged.get(old.sport, old.venue, old.ground, old.score_lag_s)
            note = "It was earned by the model that has been replaced."
            changes.append(WeightChange(EarnedWeight(old.sport, old.venue, old.ground, now), old.weight, note))
    return merged, sorted(changes, key=lambda change: _order(change.earned))


def _same_feed(one: EarnedWeight, other: EarnedWeight) -> bool:
    if (one.sport, one.venue, one.ground) != (other.sport, other.venue, other.ground):
        return False
    if one.score_lag_s is None or other.score_lag_s is None:
        return one.score_lag_s == other.score_lag_s
    return abs(one.score_lag_s - other.score_lag_s) <= LEAST_APART_S


def _stands(old: EarnedWeight, new: EarnedWeight) -> bool:
    """A weight outlasts fewer games, unless they test it anew or the market now follows the opinion less."""
    fallen = old.move_slope - new.move_slope > 2 * hypot(old.move_error, new.move_error)
    return new.weight.games < old.weight.games and not new.weight.tested and not fallen


def _order(earned: EarnedWeight) -> tuple[str, str, str, float]:
    return earned.sport, earned.venue, earned.ground, earned.slowest_lag_s
