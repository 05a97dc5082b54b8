"""`inplay positions`: open bets, what they are worth at the last stored prices, and how to get out."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from models.books import MarketView
from models.money import Ending, Position
from models.money.hedging import LEVEL_WITHIN, Hedge
from models.money.holdings import Holding, OutcomeTable, cents, holdings, profit_by_outcome
from models.money.settlement import OPEN
from models.rows import USER
from models.times import to_datetime
from tracker.bets import RealBets, describe_bet, describe_net
from tracker.bets.exits import Exits
from tracker.bets.recorded import Moment, RecordedGame
from tracker.cli.options import add_data_dir_option, add_format_option, add_staking_options
from tracker.cli.price.options import share
from tracker.lookup import title
from tracker.output import print_rows, printable, warn
from tracker.settings import Settings, load_settings

_COLUMNS = (
    "game", "ground", "market", "period", "line", "position", "venues", "selection", "side", "contracts", "stake",
    "odds", "cost", "fee", "at_risk", "value", "profit", "priced", "outcomes", "hedge", "hedge_venue",
    "hedge_selection", "hedge_side", "hedge_odds", "hedge_stake", "hedge_risked", "hedge_share", "kelly_share", "bets",
)  # fmt: skip


class _Standing(NamedTuple):
    """One holding, and the ways out of it."""

    holding: Holding
    priced_ns: int | None
    hedge: Hedge | None
    kelly: Hedge | None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="only games with this team or id")
    parser.add_argument("--share", type=share, default=1.0, help="show a hedge of only this much, such as 50%%")
    parser.add_argument("--paper", action="store_true", help="show the open paper bets, and not your own")
    add_staking_options(parser)
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    with RealBets(settings) as bets:
        rows = bets.paper() if args.paper else [row for row in bets.all() if row.result == OPEN]
        games = bets.recorded.games({row.game for row in rows})
        markets = bets.recorded.markets(games, {Moment(row.game, row.market) for row in rows})
    held: dict[str, list[Position]] = defaultdict(list)
    for row in rows:
        held[row.game].append(Position.of(row))
    found = []
    for name, positions in held.items():
        game = games.get(name) or RecordedGame.unlisted(name)
        if all(word.casefold() in f"{name} {title(game.row)}".casefold() for word in args.words):
            views = (
                (one, None if game.over else markets.get(Moment(name, one.market.label))) for one in holdings(positions)
            )
            found.append((game, [_standing(holding, market, args.share, settings) for holding, market in views]))
    if args.format != "table":
        records = (_record(game, one, settings, args.format) for game, standings in found for one in standings)
        print_rows(_COLUMNS, ([record.get(name) for name in _COLUMNS] for record in records), args.format)
    elif found:
        print("\n\n".join("\n".join(map(printable, _lines(game, standings, settings))) for game, standings in found))
    else:
        warn("no open paper bets" if args.paper else "no open bets; record one with `inplay bet add`")
    return 0


def _standing(holding: Holding, market: MarketView | None, wanted: float, settings: Settings) -> _Standing:
    exits = Exits(holding, market, settings)
    if market is None or exits.hedge is None:
        return _Standing(holding, None, None, None)
    return _Standing(holding, market.now_ns, exits.hedge.part(wanted), exits.kelly)


def _outcomes(game: RecordedGame, positions: list[Position]) -> list[OutcomeTable]:
    return profit_by_outcome(positions, game.teams, can_tie=Ending.TIED in game.sport.odd_endings)


def _lines(game: RecordedGame, standings: list[_Standing], settings: Settings) -> Iterator[str]:
    row = game.row
    score = f" {row.home_score}-{row.away_score}" if row.home_score is not None and row.status != "pre" else ""
    yield f"{title(row)}  ({row.game}, {row.status}{score})"
    for holding, priced_ns, hedge, kelly in standings:
        whose = "" if holding.ground == USER else f" (paper, {holding.ground})"
        yield f"  {describe_net(holding, game.teams, settings.odds_format)} on {', '.join(holding.venues)}{whose}"
        if abs(holding.at_risk - holding.cost - holding.fees) < LEVEL_WITHIN:
            yield f"    Cost    {holding.cost:,.2f}" + f" and {holding.fees:,.2f} in fees" * bool(holding.fees)
        else:
            yield f"    At risk {holding.at_risk:,.2f}, net of {len(holding.positions)} bets and their fees"
        if hedge is None or priced_ns is None:
            yield f"    Value   unknown: {'waiting for a result' if game.over else 'no price to close it at'}"
        elif not hedge.whole:
            yield f"    Profit  {hedge.profit_now:+,.2f}, locked in"
        else:
            priced = f"at the prices of {to_datetime(priced_ns):%Y-%m-%d %H:%M} UTC"
            yield f"    Value   {hedge.value:,.2f} ({hedge.profit_now:+,.2f}) {priced}"
            for number, bet in enumerate(hedge.bets):
                label = "and" if number else "Close" if hedge.share == 1 else "Hedge"
                yield f"    {label:<8}{describe_bet(bet, game.teams, settings.odds_format)}"
            if hedge.share < 1:
                after = hedge.profit_by_winner.values()
                why = ", all that is on offer" * (hedge.share == hedge.most)
                yield f"            {hedge.share:.0%} of it{why}; leaves {min(after):+,.2f} to {max(after):+,.2f}"
            if kelly:
                yield f"    Kelly   {f'would hedge {kelly.share:.0%} of it' if kelly.share else 'would not hedge'}"
    for table in _outcomes(game, [position for one in standings for position in one.holding.positions]):
        yield f"  Profit by {table.title}"
        width = max(map(len, table.profits))
        for outcome, profit in table.profits.items():
            yield f"    {outcome:<{width}}  {'up to the venue' if profit is None else f'{profit:>+10,.2f}'}"


def _record(game: RecordedGame, standing: _Standing, settings: Settings, style: str) -> dict[str, object]:
    holding, priced_ns, hedge, kelly = standing
    (table,) = _outcomes(game, list(holding.positions))
    outcomes = {name: None if profit is None else cents(profit) for name, profit in table.profits.items()}
    record: dict[str, object] = {
        "game": game.row.game,
        "ground": holding.ground,
        "market": holding.market.label,
        "period": holding.market.period,
        "line": holding.market.line,
        "position": describe_net(holding, game.teams, settings.odds_format),
        "venues": ", ".join(holding.venues),
        "cost": cents(holding.cost),
        "fee": cents(holding.fees),
        "at_risk": cents(holding.at_risk),
        "outcomes": outcomes if style == "json" else "; ".join(f"{name}: {p}" for name, p in outcomes.items()),
        "kelly_share": kelly and round(kelly.share, 4),
        "bets": " ".join(position.bet for position in holding.positions),
    }
    if len(holding.nets) == 1:
        (net,) = holding.nets
        record |= {"selection": net.pick.selection, "side": "lay" if net.lay else "back", "odds": round(net.odds, 6)}
        record |= {"contracts": cents(net.contracts), "stake": cents(net.stake)}
        record["line"] = holding.market.line_of(net.pick.selection)
    if hedge and priced_ns:
        record |= {"value": cents(hedge.value), "profit": cents(hedge.profit_now), "priced": to_datetime(priced_ns)}
        record["hedge"] = "; ".join(describe_bet(bet, game.teams, settings.odds_format) for bet in hedge.bets) or None
        record["hedge_share"] = round(hedge.share, 4)
    if hedge and len(hedge.bets) == 1:
        (bet,) = hedge.bets
        record |= {"hedge_venue": bet.venue, "hedge_selection": bet.pick.selection, "hedge_odds": bet.odds}
        record |= {"hedge_side": "lay" if bet.lay else "back", "hedge_stake": cents(bet.contracts / bet.odds)}
        record["hedge_risked"] = cents(bet.cost)
    return record
