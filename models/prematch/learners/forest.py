"""Boosted trees as plain data, the same for every library that grows them."""

import numpy as np
from msgspec import Struct

from models.outcomes import Array
from models.prematch.features import Inputs


class Tree(Struct, frozen=True):
    """A list entry per node, with the root first. A game goes left where its feature is at most the threshold."""

    outcome: int  # whose logit it adds to
    feature: list[int]
    threshold: list[float]
    left: list[int]  # -1 at a leaf
    right: list[int]
    value: list[float]

    def __post_init__(self) -> None:
        for children in (self.left, self.right):
            if any(not node < child < len(self.value) for node, child in enumerate(children) if self.left[node] >= 0):
                raise ValueError("a tree's branches must lead to later nodes")

    def leaves(self, table: Array) -> np.ndarray[tuple[int, ...], np.dtype[np.intp]]:
        feature, threshold, left, right = map(np.array, (self.feature, self.threshold, self.left, self.right))
        games, node = np.arange(len(table)), np.zeros(len(table), dtype=np.intp)
        while (inner := left[node] >= 0).any():
            goes_left = table[games, np.maximum(feature[node], 0)] <= threshold[node]
            node = np.where(inner, np.where(goes_left, left[node], right[node]), node)
        return node


class Forest(Struct, frozen=True, tag="forest"):
    base: list[float]
    trees: list[Tree]

    def logits(self, inputs: Inputs) -> Array:
        table = as_stored(inputs.table)
        logits = np.tile(self.base, (len(table), 1))
        for tree in self.trees:
            logits[:, tree.outcome] += np.array(tree.value)[tree.leaves(table)]
        return logits


def as_stored(table: Array) -> Array:
    """Round to the single precision in which the libraries compare features."""
    return table.astype(np.float32).astype(np.float64)
