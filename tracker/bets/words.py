"""A bet as its venue would put it: contracts and cents, or stakes and odds."""

from feeds.venues import terms_of
from models.events import Terms
from models.money import Position
from models.money.holdings import Holding
from models.names import Teams, selection_name
from models.prices.odds import format_odds


def price_text(odds: float, terms: Terms, odds_format: str = "decimal") -> str:
    return f"{round(100 / odds, 1):g}¢" if terms.contracts else format_odds(odds, odds_format)


def describe_bet(position: Position, teams: Teams, odds_format: str = "decimal") -> str:
    """Such as `Buy 500 Chiefs at 57¢ on kalshi` or `Lay Everton for 150.00 (risking 225.00) at 2.50 on betfair`."""
    terms, name = terms_of(position.venue), selection_name(position.pick.market, position.pick.selection, teams)
    if terms.contracts:
        what = f"{'Sell' if position.lay else 'Buy'} {round(position.contracts, 2):,.12g} {name}"
    elif position.lay:
        what = f"Lay {name} for {position.contracts / position.odds:,.2f} (risking {position.cost:,.2f})"
    else:
        what = f"Back {name} for {position.cost:,.2f}"
    return f"{what} at {price_text(position.odds, terms, odds_format)} on {position.venue}"


def in_contracts(holding: Holding) -> bool:
    """Whether all of its venues speak in contracts and cents."""
    return all(terms_of(venue).contracts for venue in holding.venues)


def describe_net(holding: Holding, teams: Teams, odds_format: str = "decimal") -> str:
    """What a holding comes to once its bets cancel, at the average price, such as `500 Chiefs at 57¢`."""
    terms = Terms(contracts=in_contracts(holding))
    parts = []
    for net in holding.nets:
        name = selection_name(holding.market, net.pick.selection, teams)
        if terms.contracts:
            what = f"{'Short ' * net.lay}{round(net.contracts, 2):,.12g} {name}"
        else:
            what = f"Lay {name} risking {net.stake:,.2f}" if net.lay else f"Back {name} for {net.stake:,.2f}"
        parts.append(f"{what} at {price_text(net.odds, terms, odds_format)}")
    first = holding.positions[0].pick
    return ", ".join(parts) or f"Level on {selection_name(first.market, first.selection, teams)}"
