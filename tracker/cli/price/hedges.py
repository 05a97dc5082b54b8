"""The hedge calculator."""

import argparse

from models.errors import InputError
from models.events import Quote, Terms
from models.markets import TWO_WAY, Pick
from models.prices.fees import net_odds
from models.prices.odds import parse_odds
from tracker.cli.options import add_staking_options
from tracker.cli.price.options import Rows, number, share
from tracker.settings import load_settings

_PICK = Pick(TWO_WAY, "home")
_EXCHANGE = "exchange"


def add_hedge(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Examples: inplay price hedge --odds 3.0 --stake 100 --now 2.0 --commission 5%;  "
        "inplay price hedge --odds 57c --stake 285 --now 81c --venue kalshi"
    )
    add = parser.add_argument
    add("--odds", required=True, metavar="O", help="the price that you took")
    add("--stake", required=True, type=number, metavar="S", help="what you staked; with --lay, the liability")
    add("--now", required=True, metavar="O2", help="the price to lay at now; with --lay, to back at")
    add("--commission", type=share, metavar="C", help="on net winnings in the market, such as 5%%")
    add("--venue", metavar="NAME", help="use this venue's fees, as for kalshi or polymarket")
    add("--elsewhere", action="store_true", help="the first bet is at a bookmaker, so only the hedge pays fees")
    add("--lay", action="store_true", help="the first bet was a lay")
    how_much = parser.add_mutually_exclusive_group()
    how_much.add_argument("--share", type=share, default=1.0, help="hedge only this much of it, such as 50%%")
    how_much.add_argument("-p", "--probability", type=share, metavar="P", help="hedge as Kelly would at this chance")
    add_staking_options(parser)


def hedge(args: argparse.Namespace) -> Rows:
    from msgspec.structs import replace

    from feeds.venues import terms_of
    from models.books import Offer
    from models.money import Position
    from models.money.hedging import kelly_hedge, level
    from models.money.holdings import cents, holdings

    settings, odds, now = load_settings(args), parse_odds(args.odds), parse_odds(args.now)
    if not args.stake > 0:
        raise InputError(f"--stake is {args.stake:g}; it must be above 0")
    terms = settings.terms(replace(terms_of(args.venue or ""), exchange=True))
    venue, first_terms = ("bookmaker", Terms()) if args.elsewhere else (_EXCHANGE, terms)
    (holding,) = holdings([Position.at(venue, _PICK, args.lay, odds, args.stake, first_terms)])
    offer = Offer(
        venue=_EXCHANGE,
        pick=_PICK,
        quote=Quote(TWO_WAY, _PICK.selection, back=now, lay=now),
        terms=terms,
        back_net=net_odds(now, terms),
        lay_net=net_odds(now, terms, lay=True),
        priced=None,
        problem=None,
    )
    found = level(holding, [offer])
    if found is None:
        raise InputError("no bet at that price levels this one")
    found = found.part(args.share)
    if args.probability is not None:
        chances = {"home": args.probability, "away": 1 - args.probability}
        found = kelly_hedge(found, chances, settings.bankroll, settings.kelly_fraction)
    after, contracts = found.profit_by_winner, sum(bet.contracts for bet in found.bets)
    money = {
        "stake": contracts / now,
        "profit": min(after.values()),
        "risked": sum(bet.cost for bet in found.bets),
        "contracts": contracts,
        "fee": sum(bet.fee for bet in found.bets),
        "if_it_wins": after["home"],
        "if_it_loses": after["away"],
    }
    shown = {
        name: cents(amount) for name, amount in money.items() if terms.contracts or name not in ("contracts", "fee")
    }
    return [{"side": "back" if args.lay else "lay", "odds": round(now, 6), **shown}]
