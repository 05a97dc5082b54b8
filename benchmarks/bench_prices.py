"""The pricing maths beside penaltyblog, shin and scipy, and `inplay price` as a whole process."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle

import numpy as np
import shin
from penaltyblog.betting import multiple_kelly_criterion
from penaltyblog.implied import calculate_implied
from scipy.optimize import minimize

from benchmarks.measure import INPLAY, Row, per_call, whole_process
from models.brownian import fit_margin
from models.events import Quote
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, Market, Pick, Priced, spread, total
from models.outcomes import fair_probability
from models.prices.book import read_book
from models.prices.overround import remove_overround
from models.skellam import USUAL_DEPENDENCE, fit_goals, score_grid
from models.sports import NBA
from models.staking import growth, kelly_market, payoff, portfolio

BOOKS = ([1.5, 4.2, 7.0], [2.6, 3.3, 2.8], [1.2, 7.0, 15.0], [4.8, 3.7, 1.75])
PEER_METHODS = {
    "power": "power",
    "proportional": "multiplicative",
    "additive": "additive",
    "shin": "shin",
    "odds-ratio": "odds_ratio",
}


def each(function: Callable, cases: Sequence) -> float:
    """The time for one call, averaged over the cases."""
    return per_call(lambda: [function(case) for case in cases], repeats=3) / len(cases)


def overrounds() -> Iterator[Row]:
    """Every method on 1X2 books, and Shin's, whose peer is compiled, on shorter and longer ones too."""
    others = [("shin", [[1.9, 1.95], [1.25, 4.2]]), ("shin", [[3, 4, 6, 9, 12, 15, 26, 41]])]
    for method, books in [*((method, BOOKS) for method in PEER_METHODS), *others]:
        their_name = PEER_METHODS[method]
        ours = partial(remove_overround, method=method)
        peers = {"penaltyblog": lambda odds, name=their_name: calculate_implied(odds, name).probabilities}
        if method == "shin":
            peers["shin"] = shin.calculate_implied_probabilities
        for peer in peers.values():
            assert all(np.allclose(ours(odds).probabilities, peer(odds), atol=1e-5) for odds in books)
        theirs, name = min((each(peer, books), name) for name, peer in peers.items())
        yield Row(f"overround, {method}, {len(books[0])} outcomes", each(ours, books), name, theirs, 2)


def one_market() -> Row:
    def peer(case: tuple[list[float], list[float]]) -> list[float]:
        with warnings.catch_warnings(action="ignore"):
            return multiple_kelly_criterion(case[1], case[0]).stakes

    cases = [([0.5, 0.28, 0.22], [2.2, 3.5, 3.5]), ([0.7, 0.2, 0.1], BOOKS[0]), ([0.3, 0.28, 0.42], BOOKS[1])]
    assert all(np.allclose(kelly_market(*case), peer(case), atol=2e-3) for case in cases)
    return Row(
        "Kelly, one market", each(lambda case: kelly_market(*case), cases), "penaltyblog", each(peer, cases), 100
    )


def picks_of(markets: Sequence[Market]) -> list[Pick]:
    return [Pick(market, side) for market in markets for side in market.sides]


def slsqp(case: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The peer at its best: exact gradients, and a start at no stakes."""
    chances, returns = case
    size = returns.shape[1]

    def loss(stakes: np.ndarray) -> tuple[float, np.ndarray]:
        wealth = np.maximum(1 + returns @ stakes, 1e-12)
        return -chances @ np.log(wealth), -(chances / wealth) @ returns

    budget = {"type": "ineq", "fun": lambda stakes: 1 - stakes.sum(), "jac": lambda _: -np.ones(size)}
    bounds, options = [(0, 1)] * size, {"ftol": 1e-10}
    return minimize(
        loss, np.zeros(size), jac=True, method="SLSQP", bounds=bounds, constraints=budget, options=options
    ).x


def correlated(picks: list[Pick], margin: float) -> Row:
    """A venue whose rates are a little wrong quotes every pick, with a margin."""
    truth, cases = score_grid(1.6, 1.1), []
    for rates in ((1.4, 1.1), (1.5, 0.95), (1.45, 1.15), (1.7, 1.25)):
        odds = np.array([1 + (1 / fair_probability(score_grid(*rates), pick) - 1) * (1 - margin) for pick in picks])
        chances, grades = truth.scenarios(picks)
        cases.append((chances, payoff(grades, odds)))
    assert all(abs(growth(*case, portfolio(*case)) - growth(*case, slsqp(case))) < 1e-7 for case in cases)
    ours = each(lambda case: portfolio(*case), cases)
    return Row(f"Kelly, {len(picks)} correlated bets", ours, "scipy SLSQP", each(slsqp, cases), 5)


def live_fits() -> Iterator[Row]:
    """The work of one tick, on prices that move a little each time."""
    lines = [total(goals + 0.5) for goals in range(7)] + [spread("home", quarter / 4) for quarter in range(-16, 15)]
    picks = picks_of([THREE_WAY, BTTS, *lines]) + [Pick(SCORE, f"{i}-{j}") for i in range(4) for j in range(4)]
    grids = [score_grid(1.6 - tick / 200, 1.1, USUAL_DEPENDENCE) for tick in (0, 1, 2, 1)]
    ticks = cycle([[Priced(pick, fair_probability(grid, pick), 0.01) for pick in picks] for grid in grids])
    last = [fit_goals(next(ticks))]
    yield Row(
        f"joint goal fit, {len(picks)} prices", per_call(lambda: last.append(fit_goals(next(ticks), start=last.pop())))
    )
    book = [Quote(TWO_WAY, "home", 1.5, 1.52), Quote(TWO_WAY, "away", 2.9, 3.0)]
    yield Row("reading a two-way exchange book", per_call(lambda: read_book(book, exchange=True)))
    priced = [*read_book(book, exchange=True).priced, Priced(Pick(spread("home", -3.5), "home"), 0.51, 0.01)]
    yield Row("margin fit, moneyline and spread", per_call(lambda: fit_margin(priced, NBA, lead=2, left=0.5, drift=3)))


def rows() -> Iterator[Row]:
    yield from overrounds()
    yield one_market()
    yield correlated([Pick(THREE_WAY, "home"), Pick(total(2.5), "over"), Pick(spread("home", -1.5), "home")], 0.02)
    markets = [
        THREE_WAY,
        BTTS,
        *(total(goals + 0.5) for goals in range(5)),
        *(spread("home", q / 4) for q in range(-6, 3)),
    ]
    yield correlated(picks_of(markets[:5]), 0.05)
    yield correlated(picks_of(markets), 0.05)
    yield from live_fits()
    yield Row("inplay price overround, 3 prices", whole_process(*INPLAY, "price", "overround", *BOOKS[0]))
    cells = [f"{i}-{j}={0.8 / p:.2f}" for (i, j), p in np.ndenumerate(score_grid(1.6, 1.1).p[:8, :8])]
    yield Row("inplay price rates, 64 scores", whole_process(*INPLAY, "price", "rates", *cells))
