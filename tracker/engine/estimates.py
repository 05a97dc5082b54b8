"""The row that sums a game up at one tick: the market's view of the result, the model's, and the fair one between."""

from collections.abc import Sequence

from models.markets import THREE_WAY, TWO_WAY, Pick, pick_of
from models.pooling import log_pool
from models.rows import EstimateRow
from models.strategy import Basis
from tracker.engine.context import Context
from tracker.engine.situation import Situation


def estimate_row(context: Context) -> EstimateRow:
    situation = context.situation
    valuation, state, books = situation.valuation, situation.state, situation.market
    three_way = books.quotes_draw
    market = _market_result(situation)
    if valuation is None or not situation.playable:
        home, draw = _shown(market, three_way)
        return EstimateRow(
            situation.now_ns, situation.listing.game, state.elapsed_s, home, draw, indicative=books.indicative
        )
    draws = three_way or situation.sport.can_draw
    model: Sequence[float] | None = valuation.model_result
    fair = market
    if market and model and context.passes(Basis.MODEL):
        home_win = pick_of(THREE_WAY if three_way else TWO_WAY, "home", ())
        fair = log_pool(market, model, context.model_weight(home_win, market[0], model[0]))
    market_home, market_draw = _shown(market, draws)
    model_home, model_draw = _shown(model or (market if state.status == "pre" else None), draws)
    fair_home, fair_draw = _shown(fair, draws)
    implied = valuation.estimates()
    return EstimateRow(
        ts_ns=situation.now_ns,
        game=situation.listing.game,
        elapsed=state.elapsed_s,
        market_home=market_home,
        market_draw=market_draw,
        model_home=model_home,
        model_draw=model_draw,
        fair_home=fair_home,
        fair_draw=fair_draw,
        decorrelated_home=_shown(valuation.decorrelated_result, draws)[0],
        implied_vol=implied.implied_vol,
        implied_vol_raw=implied.implied_vol_raw,
        implied_vol_se=implied.implied_vol_se,
        rate_home=implied.rate_home,
        rate_away=implied.rate_away,
        rate_home_se=implied.rate_home_se,
        rate_away_se=implied.rate_away_se,
        margin=implied.margin,
        serve_home=implied.serve_home,
        serve_away=implied.serve_away,
        indicative=books.indicative,
    )


def _market_result(situation: Situation) -> Sequence[float] | None:
    """Home, draw and away: from the moneyline, or else from the fit of the game's other markets."""
    quoted, valuation = situation.market.result, situation.valuation
    if quoted and (quoted.draw or not (valuation and situation.sport.can_draw)):
        return quoted.home, quoted.draw, quoted.away
    if valuation is None or not situation.market.priced:
        return None
    chances = [valuation.market_probability(Pick(THREE_WAY, side)) for side in THREE_WAY.sides]
    return None if None in chances else [chance or 0.0 for chance in chances]


def _shown(result: Sequence[float] | None, draws: bool) -> tuple[float | None, float | None]:
    """The chances of a home win and a draw. Where no draw is quoted, it is left out as a push is."""
    if result is None:
        return None, None
    home, draw, away = result
    return (home, draw) if draws else (home / (home + away) if home + away else 0.5, None)
