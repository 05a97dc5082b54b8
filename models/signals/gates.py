"""Why a flagged price gets no stake. These strings are the `reason` column of the history."""

from typing import Final

# The quote
SUSPENDED: Final = "suspended"
STALE: Final = "stale quote"
FROZEN: Final = "frozen market"
INDICATIVE: Final = "indicative price"
NO_SIZE: Final = "too little on offer"
OTHER_VENUE: Final = "not your venue"

# The game
DATA_FAULT: Final = "data fault"
DOUBT: Final = "doubtful data"
SOURCES_DISAGREE: Final = "scores disagree"
MIRRORED: Final = "prices contradict score"
DISCORD: Final = "markets disagree"
JUMP: Final = "unexplained price jump"
JUST_SCORED: Final = "just after a score"
NO_STATE: Final = "score or clock unsure"
HINDSIGHT: Final = "hindsight"
END_GAME: Final = "end game"

# The edge
TOO_LARGE: Final = "too large to believe"
SCORE_MAY_LAG: Final = "score may be late"
VENUE_MAY_LAG: Final = "other venues may be late"
UNCONFIRMED: Final = "not yet confirmed"
TAIL: Final = "long shot"
WRONG_SIDE: Final = "decorrelated model disagrees"
TUNING: Final = "untested tuning"
WITHIN_ERROR: Final = "within its error"
NO_WEIGHT: Final = "no weight earned"
NO_EDGE: Final = "no edge after fees"
COVERED: Final = "covered or capped"
GONE: Final = "gone"

STILL_EVIDENCE: Final = frozenset({NO_SIZE, OTHER_VENUE, TUNING, WITHIN_ERROR, NO_WEIGHT, NO_EDGE, COVERED})
"""Refusals that cast no doubt on the data, so the disagreement still counts when weights are fitted."""

MEANINGS: Final = {
    SUSPENDED: "the market or the game is suspended",
    STALE: "the price is older than this feed's pace allows, or older than the score",
    FROZEN: "the feed repeats this market's prices, but they have not moved with the clock or the score",
    INDICATIVE: "the venue shows trades, not prices on offer",
    "one-sided": "the book has no price on one side, so it gives no probability",
    "crossed": "the book's back and lay prices cross",
    "wide": "back and lay are too far apart to give a probability",
    "incomplete": "the book lacks an outcome",
    "decided": "the score has already settled this market",
    NO_SIZE: "the amount on offer is too small to matter",
    OTHER_VENUE: "this venue is not among those you can use",
    DATA_FAULT: "score and prices have contradicted each other, and the score has not been corrected",
    DOUBT: "a feed has raised a doubt about this game",
    SOURCES_DISAGREE: "two sources give different scores",
    MIRRORED: "the prices fit the score better with the sides exchanged",
    DISCORD: "no scoring rates fit the prices at this score, so some of the data is wrong",
    JUMP: "the prices jumped and nothing in the game state explains it: a score or card we have not heard of",
    JUST_SCORED: "prices are still settling after a score or card",
    NO_STATE: "the score or clock is missing, inferred or out of date",
    HINDSIGHT: "the pre-match model was fitted on this game or later ones",
    END_GAME: "the last minutes turn on added time, fouls and timeouts, which the feed does not show",
    TOO_LARGE: "an edge this large is far more often a data fault than a bargain",
    SCORE_MAY_LAG: "the market agreed with the model moments ago, so it may know of a score that we do not",
    VENUE_MAY_LAG: "this venue has just moved, so it may be the others that are behind",
    UNCONFIRMED: "the edge has not yet outlasted the venue's bet delay",
    TAIL: "the model is not trusted this far into the tail",
    WRONG_SIDE: "the decorrelated model does not favour this side",
    TUNING: "the textbook model does not see this edge, and ours has yet to be tested against this venue",
    WITHIN_ERROR: "the edge is no larger than its own error",
    NO_WEIGHT: "this ground has added nothing to the market on past games",
    NO_EDGE: "at the stake probability, the price does not cover the fees and the least edge",
    COVERED: "open positions or the caps leave no room for it",
    GONE: "the disagreement has ended",
}
