"""The one list of checks. Their names are the `reason` and `failed` columns of the history."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from models.books import Problem
from models.books.book import LEAST_STALE_S, MOST_STALE_S, STALE_GAPS
from models.checks import consistency
from models.checks.consistency import Verdict
from models.events import SECOND_NS, GameListed, GameState
from models.money import risk_on_offer
from models.prices.book import MAX_SPREAD
from models.rules import END_GAME, FROZEN_AFTER, OVER, Sport
from models.signals.policy import Staking
from models.signals.signal import Signal
from models.sports import SPORTS
from models.state import Score
from models.strategy import Basis
from models.valuation import Valuation

LARGEST_GAP: Final = 0.25  # between opinion and market, in probability
LARGEST_ODDS_RATIO: Final = 4.0
LARGEST_EDGE: Final = 0.3
LARGEST_ARBITRAGE: Final = 0.1
LONG_SHOT: Final = 0.04
LEAST_STAKE: Final = 0.0005  # of the bankroll

COVERED: Final = "covered or capped"  # the one check that sizing makes
_DOUBTFUL: Final = "doubtful data"
_CONTRADICTED: Final = "prices contradict score"
_JUMPED: Final = "unexplained price jump"
GONE: Final = "gone"  # not a check: the last row of a signal that has ended


class GameFacts(Struct, frozen=True, gc=False):
    """What the checks are told of one game at one tick."""

    now_ns: int
    listing: GameListed
    sport: Sport
    state: GameState
    playable: bool  # the state is known well enough to model
    score: Score
    scored_ns: int  # the last change of score or cards, reported or inferred
    doubts: Mapping[str, str]  # that feeds have raised, by topic
    valuation: Valuation | None
    verdict: Verdict


@dataclass(frozen=True)
class Check:
    """One reason to refuse a stake.

    A check on the game gives the least `Basis` that its failure covers, so it binds every strategy that uses that
    data. A check on a signal says whether that one bet fails.
    """

    name: str
    meaning: str
    thresholds: Mapping[str, object] = field(default_factory=dict)
    on_game: Callable[[GameFacts], Basis | None] | None = None
    on_signal: Callable[[Signal, Staking], bool] | None = None
    doubts_data: bool = True  # False where the price and the opinion are sound, and only the stake is wanting


def _thin(signal: Signal, staking: Staking) -> bool:
    offer = signal.offer
    if offer.problem:
        return offer.problem is Problem.THIN
    money = risk_on_offer(offer.quote, signal.lay)
    return offer.priced is None or (money is not None and money < LEAST_STAKE * staking.bankroll)


def _unsure(game: GameFacts) -> Basis | None:
    state, start_ns = game.state, game.listing.start_ns
    if state.status == "pre":
        unsure = start_ns is not None and game.now_ns > start_ns
    else:
        unsure = state.inferred or game.score.unsure or game.score.disagree or not game.playable
    return Basis.STATE if unsure else None


def _contradicted(game: GameFacts) -> Basis | None:
    discord = game.valuation is not None and game.valuation.discord
    return Basis.STATE if game.verdict.fault or game.verdict.mirrored or discord else None


def _jumped(game: GameFacts) -> Basis | None:
    """Some venues may still be catching up with a jump, and their old prices would not be honoured."""
    if not game.verdict.jumped_ns:
        return None
    return Basis.PRICES if game.now_ns - game.verdict.jumped_ns < consistency.SETTLING_NS else Basis.STATE


def _just_scored(game: GameFacts) -> Basis | None:
    return Basis.PRICES if game.now_ns - game.scored_ns < game.sport.cooling_s * SECOND_NS else None


def _too_large(signal: Signal, _: Staking) -> bool:
    if signal.is_leg:
        return signal.edge > LARGEST_ARBITRAGE
    low, high = (signal.market, signal.opinion) if signal.market < signal.opinion else (signal.opinion, signal.market)
    odds_apart = high * (1 - low) > LARGEST_ODDS_RATIO * low * (1 - high) and not _long_shot(signal, _)
    return high - low > LARGEST_GAP or signal.edge > LARGEST_EDGE or odds_apart


def _long_shot(signal: Signal, _: Staking) -> bool:
    middling = LONG_SHOT <= signal.market <= 1 - LONG_SHOT and LONG_SHOT <= signal.opinion <= 1 - LONG_SHOT
    return not (signal.is_leg or middling)


CHECKS: Final = (
    Check(
        Problem.SUSPENDED.value,
        "the market or the game is suspended",
        on_signal=lambda signal, _: signal.offer.problem is Problem.SUSPENDED,
    ),
    Check(
        Problem.STALE.value,
        "the price is too old, is older than the score, or has not moved with the game",
        {"usual_gaps": STALE_GAPS, "least_s": LEAST_STALE_S, "most_s": MOST_STALE_S, "frozen_after": FROZEN_AFTER},
        on_signal=lambda signal, _: signal.offer.problem is Problem.STALE or not signal.confirmed,
    ),
    Check(
        Problem.THIN.value,
        "there is no firm price: too little is on offer, or the book is one-sided, wide, crossed or only last trades",
        {"widest_spread": MAX_SPREAD, "least_stake": LEAST_STAKE},
        on_signal=_thin,
    ),
    Check(
        _DOUBTFUL,
        "a feed is unsure which game this is, which side is which, or what its score or clock means",
        on_game=lambda game: Basis.PRICES if game.doubts else None,
    ),
    Check(
        _CONTRADICTED,
        "the prices fit the score better with the sides exchanged, or fit no score at all",
        {"gap": consistency.CONTRADICTION, "fault_after_s": consistency.FAULT_NS / SECOND_NS},
        on_game=_contradicted,
    ),
    Check(
        "just after a score",
        "prices are still settling after a score or a card",
        {"seconds": {name: sport.cooling_s for name, sport in SPORTS.items()}},
        on_game=_just_scored,
    ),
    Check(
        _JUMPED,
        "the prices jumped and the game's state does not say why: there may be a score or a card not yet reported",
        {"jump": consistency.JUMP, "back_within": consistency.BACK},
        on_game=_jumped,
    ),
    Check(
        "score or clock unsure",
        "the score or the clock is missing, guessed or out of date, or two feeds disagree",
        on_game=_unsure,
    ),
    Check(
        "end game",
        "the last minutes turn on added time, fouls and time-outs, which the feed does not show",
        {"share_played": END_GAME},
        on_game=lambda game: Basis.STATE if game.sport.is_end_game(game.state) else None,
    ),
    Check(
        "hindsight",
        "the pre-match model was fitted on this game or later ones",
        on_game=lambda game: Basis.MODEL if game.valuation and game.valuation.hindsight else None,
    ),
    Check(
        "too large to believe",
        "an edge this large is far more often a fault in the data than a bargain",
        {"gap": LARGEST_GAP, "odds_ratio": LARGEST_ODDS_RATIO, "edge": LARGEST_EDGE, "arbitrage": LARGEST_ARBITRAGE},
        on_signal=_too_large,
    ),
    Check(
        "long shot",
        "neither prices nor models are exact enough this far into the tail",
        {"probability": LONG_SHOT},
        on_signal=_long_shot,
    ),
    Check(
        "no edge after fees",
        "at the weight that this opinion has, the price does not cover the fees and your least edge",
        on_signal=lambda signal, staking: signal.edge <= staking.min_edge,
        doubts_data=False,
    ),
    Check(
        "not your venue",
        "this venue is not among those you can use",
        on_signal=lambda signal, staking: not staking.allows(signal.offer.venue),
        doubts_data=False,
    ),
    Check(COVERED, "open bets or the caps leave no room for it", {"least_stake": LEAST_STAKE}, doubts_data=False),
)

_ON_GAME: Final = tuple((check.name, check.on_game) for check in CHECKS if check.on_game)
_MEANINGS: Final = {check.name: check.meaning for check in CHECKS} | {GONE: "the disagreement has ended"}


def meaning_of(name: str) -> str:
    """A reason in words. One that an earlier release stored stands for itself."""
    return _MEANINGS.get(name, name)


def failed_on_game(game: GameFacts) -> dict[str, Basis]:
    """The checks on the game's data that fail, each with the least basis that it covers."""
    return {name: basis for name, on_game in _ON_GAME if (basis := on_game(game))}


def warnings_on(game: GameFacts) -> tuple[str, ...]:
    """What is wrong with a game's data, in words, the worst first. The ordinary pauses are left out."""
    found = [f"data fault: {game.verdict.fault}"] if game.verdict.fault else []
    if game.state.status not in OVER:
        found += [f"{_DOUBTFUL}: {reason}" for reason in game.doubts.values()]
        found += [name for name in failed_on_game(game) if name in (_CONTRADICTED, _JUMPED) and not game.verdict.fault]
        found += ["scores disagree"] if game.score.disagree else []
        found += [game.valuation.closing_problem] if game.valuation and game.valuation.closing_problem else []
    return tuple(found)


def checked(signal: Signal, on_game: Mapping[str, Basis], staking: Staking) -> Signal:
    """The signal with every check that it fails, in the list's order."""
    failed: list[str] = []
    believable = True
    for check in CHECKS:
        if check.on_signal:
            fails = check.on_signal(signal, staking)
        else:
            fails = check.name in on_game and signal.basis >= on_game[check.name]
        if fails:
            believable = believable if failed else not check.doubts_data
            failed.append(check.name)
    return replace(signal, failed=tuple(failed), believable=believable) if failed else signal


def checked_together(legs: Sequence[Signal], on_game: Mapping[str, Basis], staking: Staking) -> list[Signal]:
    """An arbitrage fails every check that any of its legs does."""
    legs = [checked(leg, on_game, staking) for leg in legs]
    failed = tuple([check.name for check in CHECKS if any(check.name in leg.failed for leg in legs)])
    return [replace(leg, failed=failed, believable=all(leg.believable for leg in legs)) for leg in legs]
