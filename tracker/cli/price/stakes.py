"""The Kelly calculator."""

import argparse
from typing import TYPE_CHECKING

from models.errors import InputError
from models.events import Terms
from models.markets import BTTS, SCORE, THREE_WAY, Pick, parse_score, settle, spread, total
from models.prices.fees import net_odds, payoff
from models.prices.odds import parse_odds
from tracker.cli.options import add_staking_options
from tracker.cli.price.options import Rows, line, number, score, share
from tracker.settings import load_settings

if TYPE_CHECKING:
    from models.outcomes import Array


def add_kelly(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Examples: inplay price kelly 2.2 3.5 3.5 -p 0.50 0.28 0.22;  "
        "inplay price kelly --rates 1.6 1.1 --bet home 2.2 --bet 'over 2.5' 2.1"
    )
    parser.add_argument("prices", nargs="*", metavar="ODDS", help="of one selection, or of several in one market")
    belief = parser.add_mutually_exclusive_group(required=True)
    belief.add_argument(
        "-p", "--probability", nargs="+", type=share, metavar="P", help="one for each price; with --bet, home draw away"
    )
    belief.add_argument("--rates", nargs=2, type=number, metavar=("HOME", "AWAY"), help="goals to come, for --bet")
    parser.add_argument(
        "--bet",
        nargs=2,
        action="append",
        default=[],
        metavar=("PICK", "ODDS"),
        help="a soccer bet: home, draw, 'away +0.25', 'over 2.5', 'btts yes', 2-1 or 'lay home'; repeats",
    )
    parser.add_argument("--lay", action="store_true", help="lay one selection; the stake shown is the liability")
    parser.add_argument("--score", type=score, default=(0, 0), metavar="H-A", help="the score now, with --rates")
    parser.add_argument("--commission", type=share, metavar="SHARE", help="on winnings, such as 5%%")
    add_staking_options(parser)


def kelly(args: argparse.Namespace) -> Rows:
    settings = load_settings(args)
    terms = Terms(commission=settings.commission or 0.0)
    if bool(args.prices) == bool(args.bet):
        raise InputError("give either ODDS and --probability, or a --bet for each bet on one game")
    if args.lay and len(args.prices) != 1:
        raise InputError("--lay takes one price; for several lays, write each as --bet 'lay home' ODDS")
    rows: Rows = []
    for name, odds, edge, full in _game(args, terms) if args.bet else _market(args, terms):
        stake = full * settings.kelly_fraction
        sizes = {"full_kelly": round(full, 6), "stake": round(stake, 6), "amount": round(stake * settings.bankroll, 2)}
        rows.append({"bet": name, "odds": odds, "edge": round(edge, 6), **sizes})
    return rows


def _market(args: argparse.Namespace, terms: Terms) -> list[tuple[str, float, float, float]]:
    from models import staking

    if args.rates:
        raise InputError("--rates needs each bet named: --bet home 2.2")
    prices, chances = [parse_odds(text) for text in args.prices], args.probability
    stakes = staking.kelly_market(chances, prices, commission=terms.commission)
    if args.lay:
        stakes = [staking.kelly(chances[0], prices[0], commission=terms.commission, lay=True)]
    return [
        ("lay" if args.lay else "back", odds, (1 - p if args.lay else p) * net_odds(odds, terms, args.lay) - 1, stake)
        for p, odds, stake in zip(chances, prices, stakes, strict=True)
    ]


def _game(args: argparse.Namespace, terms: Terms) -> list[tuple[str, float, float, float]]:
    import numpy as np

    from models.staking import portfolio

    names, prices = [" ".join(name.lower().split()) for name, _ in args.bet], [parse_odds(o) for _, o in args.bet]
    chances, grades = _scenarios([_pick(name.removeprefix("lay ")) for name in names], args)
    lays = [name.startswith("lay ") for name in names]
    bets = zip(grades.T, prices, lays, strict=True)
    returns = np.array([payoff(grade, net_odds(odds, terms, lay), lay) for grade, odds, lay in bets]).T
    return list(zip(names, prices, (chances @ returns).tolist(), portfolio(chances, returns).tolist(), strict=True))


def _scenarios(picks: list[Pick], args: argparse.Namespace) -> "tuple[Array, Array]":
    import numpy as np

    from models.skellam import score_grid

    if args.rates:
        return score_grid(args.rates[0], args.rates[1], 0.0, *args.score).scenarios(picks)
    if len(args.probability) != 3 or abs(sum(args.probability) - 1) > 1e-6:
        raise InputError("with --bet, --probability takes the chances of home, draw and away, which must sum to 1")
    for market, selection, _ in picks:
        if market.kind not in ("moneyline", "spread") or abs(market.line or 0) > 0.5:
            raise InputError(f"home, draw and away do not settle {market.describe(selection)}: give --rates")
    grades = [settle(pick.market, pick.selection, np.array([1, 0, -1]), 0) for pick in picks]
    return np.array(args.probability), np.array(grades).T


def _pick(name: str) -> Pick:
    match name.split():
        case ["home" | "draw" | "away" as side]:
            return Pick(THREE_WAY, side)
        case ["home" | "away" as side, handicap]:
            return Pick(spread(side, line(handicap)), side)
        case ["over" | "under" as side, goals]:
            return Pick(total(line(goals)), side)
        case ["btts", "yes" | "no" as side]:
            return Pick(BTTS, side)
        case [final] if len(final) <= 5 and parse_score(final):
            return Pick(SCORE, final)
    raise InputError(f"{name[:40]!r} is not a bet such as home, 'away +0.25', 'over 2.5', 'btts yes' or 2-1")
