"""The Skellam calculator: goal rates from a soccer match's prices."""

import argparse
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Final

from models.errors import InputError, NoEstimate
from models.markets import BTTS, SCORE, THREE_WAY, Pick, Priced, parse_score, spread, total
from models.prices.odds import parse_odds
from models.sports import SOCCER
from tracker.cli.price.options import Rows, add_method, line, read_market, read_sides, score, share
from tracker.settings import load_settings

if TYPE_CHECKING:
    from models.outcomes import ScoreGrid
    from models.skellam import GoalFit

_LEAST_SHOWN: Final = 0.001
# A 1X2 tells the total only through its draw price, which in a mismatch says little and implies too many goals. So
# before kick-off it is joined by a usual total, whose error was chosen on seven European leagues before 2020/21.
_USUAL_TOTAL: Final = Priced(Pick(total(2.5), "over"), 0.52, 0.15)
_MISMATCH: Final = 0.75  # the favourite's chance


def add_rates(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: inplay price rates --1x2 2.1 3.4 3.8 --total 2.5 1.95 1.95"
    parser.add_argument(
        "matrix", nargs="*", metavar="MATRIX", help="a CSV of correct-score odds, or cells: 1-0=13/2 ..."
    )
    parser.add_argument("--1x2", dest="result", nargs=3, metavar=("HOME", "DRAW", "AWAY"), help="match odds")
    for flag, sides in (("--total", ("OVER", "UNDER")), ("--spread", ("HOME", "AWAY"))):
        what = "a goal total" if flag == "--total" else "the home side's Asian handicap"
        parser.add_argument(
            flag, nargs=3, action="append", default=[], metavar=("LINE", *sides), help=f"{what}; repeats"
        )
    parser.add_argument("--btts", nargs=2, metavar=("YES", "NO"), help="both teams to score")
    parser.add_argument("--score", type=score, default=(0, 0), metavar="H-A", help="the score now (default: 0-0)")
    parser.add_argument("--left", type=share, metavar="SHARE", help="of the game to play, to show whole-game rates")
    parser.add_argument(
        "--fit",
        choices=("joint", "moments", "likelihood"),
        default="joint",
        help="every market at once (default), or the textbook Skellam fit to a matrix's goal differences",
    )
    parser.add_argument(
        "--differences", action="store_true", help="show the market against Skellam for each final goal difference"
    )
    add_method(parser)


def rates(args: argparse.Namespace) -> Rows:
    from models.skellam import rates_from_matrix, result_chances, score_grid

    method, matrix = load_settings(args).overround, _read_matrix(args.matrix)
    priced = _read_markets(args, method)
    if not matrix and not priced:
        raise InputError("give a score matrix, or --1x2, --total, --spread or --btts")
    if args.fit == "joint":
        priced += read_market(SCORE, matrix, method, args.score) if matrix else []
        fit = joint_fit(priced, args.score, args.left)
        home, away, vol, grid = fit.rate_home, fit.rate_away, fit.implied_vol, fit.outcomes
        details = {"se_home": fit.se_home, "se_away": fit.se_away, "dependence": fit.dependence, "misfit": fit.misfit}
        if args.differences:
            return _by_difference(grid, *_priced_differences(priced, grid))
    else:
        cells = {final: price for name, price in matrix.items() if (final := parse_score(name))}
        if priced or len(cells) < len(matrix):
            raise InputError(f'--fit {args.fit} takes correct scores alone, with no "any other" cell or other market')
        found = rates_from_matrix(cells, *args.score, fit=args.fit, overround=method)
        home, away, vol, details = found.rate_home, found.rate_away, found.implied_vol, {"margin": found.margin}
        grid = score_grid(home, away, 0.0, *args.score)
        if args.differences:
            lead = grid.home_score - grid.away_score
            return _by_difference(grid, {lead + change: chance for change, chance in found.differences.items()})
    row = {"rate_home": home, "rate_away": away, "implied_vol": vol}
    row |= dict(zip(THREE_WAY.sides, result_chances(grid), strict=True)) | details
    if args.left:
        row |= {"game_rate_home": home / args.left, "game_rate_away": away / args.left}
    return [{name: round(value, 5) for name, value in row.items()}]


def _by_difference(grid: "ScoreGrid", market: Mapping[int, float], covered: Mapping[int, float] | None = None) -> Rows:
    """`covered` is the fit's chance of just those scores that `market` sums. None if they stand for the whole book."""
    rows: Rows = []
    for margin, fitted in zip(*(values.tolist() for values in grid.margin_chances()), strict=True):
        difference = int(margin)
        quoted = market.get(difference)
        if quoted is None and fitted < _LEAST_SHOWN:
            continue
        unpriced = fitted if quoted is None else 0.0 if covered is None else max(fitted - covered[difference], 0.0)
        gap = None if quoted is None else quoted + unpriced - fitted
        chances = {"market": quoted, "unpriced": unpriced, "skellam": fitted, "gap": gap}
        rows.append({"difference": difference} | {k: v if v is None else round(v, 5) for k, v in chances.items()})
    return rows


def _priced_differences(priced: list[Priced], grid: "ScoreGrid") -> tuple[dict[int, float], dict[int, float]]:
    """By final goal difference, the market's and the fit's chances of the scores that have a price of their own."""
    market: dict[int, float] = defaultdict(float)
    covered: dict[int, float] = defaultdict(float)
    for one in priced:
        if one.pick.market == SCORE and (final := parse_score(one.pick.selection)):
            home, away = final
            market[home - away] += one.probability
            covered[home - away] += float(grid.chances((one.pick,))[0][0])
    return market, covered


def joint_fit(priced: list[Priced], goals: tuple[int, int] = (0, 0), left: float | None = None) -> "GoalFit":
    """The fit to every market at once. `left` is the share of the game to play, if that is known."""
    from models.skellam.fit import DISCORD, fit_goals

    markets = {one.pick.market for one in priced}

    def fit_to(prices: list[Priced]) -> "GoalFit":
        try:
            return fit_goals(prices, *goals)
        except NoEstimate:
            if THREE_WAY not in markets:
                raise
            # A lopsided 1X2 says little of the outsider's rate, so an ordinary one stands in.
            usual = SOCCER.mean_total / 2 * (left or 1)
            return fit_goals(prices, *goals, expected=(usual, usual))

    fit = fit_to(priced)
    if fit.misfit > DISCORD:
        raise NoEstimate(f"no goal rates fit these prices at this score: they miss by {fit.misfit:.0f} standard errors")
    mismatch = any(one.probability > _MISMATCH for one in priced if one.pick.selection != "draw")
    if markets == {THREE_WAY} and mismatch and goals == (0, 0) and left in (None, 1):
        return fit_to([*priced, _USUAL_TOTAL])
    return fit


def _read_markets(args: argparse.Namespace, method: str) -> list[Priced]:
    books = [(THREE_WAY, args.result), (BTTS, args.btts)]
    books += [(total(line(text)), prices) for text, *prices in args.total]
    books += [(spread("home", line(text)), prices) for text, *prices in args.spread]
    return [priced for market, prices in books if prices for priced in read_sides(market, prices, method, args.score)]


def _read_matrix(words: list[str]) -> dict[str, float]:
    if not words:
        return {}
    from feeds.files.matrix import read_matrix, score_selection

    if len(words) == 1:
        return read_matrix(words[0])
    odds: dict[str, float] = {}
    for word in words:
        name, equals, price = word.partition("=")
        if not equals:
            raise InputError(f"{word[:40]!r} is not a cell such as 1-0=13/2; give cells, or one file")
        if (selection := score_selection(name)) in odds:
            raise InputError(f"{selection} is priced twice")
        odds[selection] = parse_odds(price)
    return odds
