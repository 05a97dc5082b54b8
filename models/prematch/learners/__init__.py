"""Learners behind one interface: `train(learner, training)` gives a model, and `predict(model, inputs)` its chances.

A model is plain data. Predicting needs only numpy, whichever library trained it.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Final, TypeAlias

from models.decorrelation import probabilities
from models.errors import InputError
from models.outcomes import Array
from models.prematch.features import Inputs
from models.prematch.learners.forest import Forest
from models.prematch.learners.logistic import Logistic
from models.prematch.learners.network import Network
from models.prematch.learners.training import TrainingData

Model: TypeAlias = Logistic | Forest | Network

# name: its module, its training function, and the library that it needs from the `learners` extra
LEARNERS: Final = {
    "logistic": ("logistic", "train", None),
    "boosting": ("boosters", "gradient_boosting", "sklearn"),
    "xgboost": ("boosters", "xgboost", "xgboost"),
    "lightgbm": ("boosters", "lightgbm", "lightgbm"),
    "network": ("network", "train", None),
}


def check_learner(learner: str) -> None:
    if learner not in LEARNERS:
        raise InputError(f"there is no learner {learner!r}; choose from {', '.join(LEARNERS)}")
    library = LEARNERS[learner][2]
    if library and find_spec(library) is None:
        raise InputError(
            f"the {learner} learner needs {library}; install it with: pip install 'inplay-tracker[learners]'"
        )


def train(learner: str, training: TrainingData) -> Model:
    check_learner(learner)
    module, function, _ = LEARNERS[learner]
    model: Model = getattr(import_module(f"{__name__}.{module}"), function)(training)
    return model


def predict(model: Model, inputs: Inputs) -> Array:
    return probabilities(inputs.shifted(model.logits(inputs)))
