"""How far a stake moves from the market toward an opinion, and the evidence for it.

A game's `EvidenceLog` records how the market moved after each opinion. `fit_weights` turns many games' rows into
`Weights`, which a run then stakes at.
"""

from models.weights.fitting import EvidenceSummary, fit_weights, summarise
from models.weights.gaps import LastingGaps, Sample
from models.weights.lag import ScoreLag
from models.weights.log import EvidenceLog, Exclusion
from models.weights.priors import ARBITRAGE, CROSS_MARKET, CROSS_VENUE, MODEL
from models.weights.table import EarnedWeight, Weight, Weights, chosen_weight

__all__ = [
    "ARBITRAGE",
    "CROSS_MARKET",
    "CROSS_VENUE",
    "MODEL",
    "EarnedWeight",
    "EvidenceLog",
    "EvidenceSummary",
    "Exclusion",
    "LastingGaps",
    "Sample",
    "ScoreLag",
    "Weight",
    "Weights",
    "chosen_weight",
    "fit_weights",
    "summarise",
]
