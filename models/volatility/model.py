"""The stochastic volatility models, with h the log of the variance:

    y[t]     = drift + exp(h[t] / 2) e[t] + J[t] Z[t]
    h[t + 1] = level + persistence (h[t] - level) + vol_of_vol (leverage e[t] + sqrt(1 - leverage²) n[t]) + K[t] W[t]

e and n are standard normal, J and K are 0 or 1, W is exponential, and Z is normal about jump_mean + jump_link K W.
SV has neither jump, SVJ has J, SVCJ has K = J, and SVIJ has J and K independent, with no link.
"""

from dataclasses import dataclass
from math import exp, sqrt
from typing import Final, Literal, TypeAlias

import numpy as np

from models.outcomes import Array

Model: TypeAlias = Literal["sv", "svj", "svcj", "svij"]

_SV: Final = ("drift", "level", "persistence", "vol_of_vol", "leverage")
_SVJ: Final = (*_SV, "jump_rate", "jump_mean", "jump_sd")
PARAMETERS: Final[dict[Model, tuple[str, ...]]] = {
    "sv": _SV,
    "svj": _SVJ,
    "svcj": (*_SVJ, "vol_jump_mean", "jump_link"),
    "svij": (*_SVJ, "vol_jump_mean", "vol_jump_rate"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Parameters:
    """Per step. The defaults resemble a share's daily returns."""

    drift: float = 0.0003
    level: float = -9.2
    persistence: float = 0.95
    vol_of_vol: float = 0.2
    leverage: float = -0.4
    jump_rate: float = 0.015
    jump_mean: float = -0.02
    jump_sd: float = 0.06
    vol_jump_mean: float = 1.0
    vol_jump_rate: float = 0.01
    jump_link: float = -0.01


@dataclass(frozen=True, slots=True)
class Simulated:
    returns: Array
    volatility: Array
    jumps: Array  # each step's jump in the price, mostly 0


def simulate(model: Model, p: Parameters, steps: int, seed: int = 0) -> Simulated:
    random = np.random.default_rng(seed)
    shock, own, size = random.standard_normal((3, steps))
    jumped = (random.random(steps) < p.jump_rate) & (model != "sv")
    lifted = jumped if model == "svcj" else (random.random(steps) < p.vol_jump_rate) & (model == "svij")
    lifts = lifted * random.exponential(p.vol_jump_mean, steps)
    jumps = jumped * (p.jump_mean + p.jump_link * lifts * (model == "svcj") + p.jump_sd * size)
    pushes = p.vol_of_vol * (p.leverage * shock + sqrt(1 - p.leverage**2) * own) + lifts
    volatility = np.empty(steps)
    above = random.standard_normal()
    for t in range(steps):
        volatility[t] = exp((p.level + above) / 2)
        above = p.persistence * above + pushes[t]
    return Simulated(p.drift + volatility * shock + jumps, volatility, jumps)
