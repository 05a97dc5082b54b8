"""Three ways to grow a `Forest` on the decorrelation loss. Each imports its library only when it is asked for."""

import json
from typing import Any, Final

import numpy as np

from models.outcomes import Array
from models.prematch.learners.forest import Forest, Tree, as_stored
from models.prematch.learners.training import TrainingData

ROUNDS: Final = 100
RATE: Final = 0.05
DEPTH: Final = 2
LEAF_GAMES: Final = 40
RIDGE: Final = 10.0
GAME_SHARE: Final = 0.6
FEATURE_SHARE: Final = 0.4


def gradient_boosting(training: TrainingData) -> Forest:
    """Friedman's algorithm on scikit-learn's trees, whose own boosters take no custom loss."""
    from sklearn.tree import DecisionTreeRegressor

    table, base = as_stored(training.inputs.table), training.base_logits()
    logits = np.tile(base, (len(table), 1))
    random, trees = np.random.default_rng(training.seed), []
    for _ in range(ROUNDS):
        gradient, hessian = training.derivatives(logits)
        rows = random.random(len(table)) < GAME_SHARE
        grower = DecisionTreeRegressor(
            max_depth=DEPTH + 1,
            min_samples_leaf=LEAF_GAMES,
            max_features=FEATURE_SHARE,
            random_state=int(random.integers(2**31)),
        )
        nodes = grower.fit(table[rows], -gradient[rows]).tree_
        splits = nodes.feature.tolist(), nodes.threshold.tolist()
        children = nodes.children_left.tolist(), nodes.children_right.tolist()
        leaf = grower.apply(table)
        for outcome in range(len(base)):
            slope, bend = (
                np.bincount(leaf[rows], part[rows, outcome], nodes.node_count) for part in (gradient, hessian)
            )
            value = -RATE * slope / (bend + RIDGE)
            logits[:, outcome] += value[leaf]
            trees.append(Tree(outcome, *splits, *children, value.tolist()))
    return Forest(base.tolist(), trees)


def xgboost(training: TrainingData) -> Forest:
    import xgboost as library

    base = training.base_logits()
    settings = {
        "num_class": len(base), "base_score": 0.0, "eta": RATE, "max_depth": DEPTH, "lambda": RIDGE,
        "subsample": GAME_SHARE, "colsample_bynode": FEATURE_SHARE, "max_bin": 64, "seed": training.seed, "nthread": 1,
        "disable_default_eval_metric": True,
    }  # fmt: skip
    games = library.DMatrix(training.inputs.table, label=training.happened.argmax(axis=1))
    booster = library.train(settings, games, ROUNDS, obj=lambda scores, _: training.derivatives(scores + base))
    return Forest(base.tolist(), xgboost_trees(booster))


def xgboost_trees(booster: Any) -> list[Tree]:
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = []
    for outcome, nodes in zip(model["tree_info"], model["trees"], strict=True):
        figures = np.array(nodes["split_conditions"], dtype=np.float32)  # a threshold, or at a leaf its value
        at_most = np.nextafter(figures, np.float32(-np.inf))  # XGBoost goes left only below the threshold
        children = nodes["left_children"], nodes["right_children"]
        trees.append(Tree(outcome, nodes["split_indices"], at_most.tolist(), *children, value=figures.tolist()))
    return trees


def lightgbm(training: TrainingData) -> Forest:
    import lightgbm as library

    base = training.base_logits()

    def objective(scores: Array, _: object) -> tuple[Array, Array]:
        return training.derivatives(scores + base)

    settings = {
        "objective": objective, "num_class": len(base), "learning_rate": RATE, "num_leaves": 2**DEPTH,
        "min_data_in_leaf": LEAF_GAMES, "lambda_l2": RIDGE, "bagging_fraction": GAME_SHARE, "bagging_freq": 1,
        "feature_fraction_bynode": FEATURE_SHARE, "max_bin": 63, "use_missing": False, "seed": training.seed,
        "num_threads": 1, "verbosity": -1,
    }  # fmt: skip
    games = library.Dataset(as_stored(training.inputs.table), label=training.happened.argmax(axis=1))
    return Forest(base.tolist(), lightgbm_trees(library.train(settings, games, ROUNDS)))


def lightgbm_trees(booster: Any) -> list[Tree]:
    model, trees = booster.dump_model(), []
    for number, grown in enumerate(model["tree_info"]):
        nodes, left = [grown["tree_structure"]], []
        for node in nodes:  # the list grows as it is read, which numbers the nodes level by level
            left.append(len(nodes) if "left_child" in node else -1)
            nodes.extend(node[side] for side in ("left_child", "right_child") if side in node)
        feature, threshold, value = (
            [n.get(key, 0) for n in nodes] for key in ("split_feature", "threshold", "leaf_value")
        )
        right = [child + 1 if child >= 0 else -1 for child in left]
        trees.append(Tree(number % model["num_tree_per_iteration"], feature, threshold, left, right, value))
    return trees
