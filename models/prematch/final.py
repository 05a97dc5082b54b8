"""The model to keep: fitted on every game, with the weight that it earned walking forward."""

import numpy as np

from models.errors import NoEstimate
from models.outcomes import Array
from models.prematch.features import Inputs
from models.prematch.learners import predict, train
from models.prematch.learners.training import TrainingData
from models.prematch.opinion import League, SavedPrematch
from models.prematch.ratings import ABSENT_DAYS, LAST_DAY
from models.prematch.walk import Dataset, Recipe, Walk
from models.weights import Weight
from models.weights.posterior import estimate_from_results

GAMES_NEEDED = 50
NO_EVIDENCE = Weight(
    0.0, 0.0, 0.0, False, 0, f"Untested: it needs {GAMES_NEEDED} later games with closing odds, so the weight is 0."
)


def earned_weight(walk: Walk) -> Weight:
    """The weight on home against away, or 0 unless it is tested. Prices from before the close are no evidence.

    Removing an overround can leave a market too sure of its favourites, and then even a constant forecast improves it.
    So the weight is the smaller of those earned against the market as it stands and against it recalibrated.
    """
    games = walk.data.games
    rows = walk.tested & ~np.isnan(games.closing[:, 0]) & walk.data.priced & (games.margin != 0)
    if rows.sum() < GAMES_NEEDED:
        return NO_EVIDENCE
    market, model = (_home_or_away(chances[rows]) for chances in (walk.data.market, walk.selected(0).at_close))
    sign = np.sign(games.margin[rows])
    prices = Inputs(np.empty((len(sign), 0))).with_market(market)
    training = TrainingData(
        inputs=prices, happened=np.column_stack((sign > 0, sign < 0)), market=market, weight=abs(sign)
    )
    recalibrated = predict(train("logistic", training), prices)

    def against(rival: Array) -> Weight:
        found = estimate_from_results(zip(rival[:, 0].tolist(), model[:, 0].tolist(), (sign > 0).tolist(), strict=True))
        value = found.weight if found.tested else 0.0
        verdict = f"the weight is {value:.2f}" if value else "no gain over the market is shown, so the weight is 0"
        seen = f"best estimate {found.result.value:.2f}, standard error {found.result.error:.2f}"
        text = f"{'Tested' if found.tested else 'Untested'} on {len(sign)} games: {verdict} ({seen})."
        return Weight(value, found.low, found.high, found.tested, len(sign), text)

    return min(map(against, (market, recalibrated)), key=lambda weight: weight.value)


def final_model(
    data: Dataset, label: str, recipe: Recipe, gamma: float, weight: Weight, seed: int = 0
) -> SavedPrematch:
    games, ratings = data.games, data.ratings
    last_day = int(games.day[-1])
    leagues = {name: League(home_advantage=value, teams={}) for name, value in ratings.latest_advantage.items()}
    for (league, team), row in zip(ratings.teams.tolist(), ratings.latest, strict=True):
        if last_day - row[LAST_DAY] <= ABSENT_DAYS:
            leagues[league].teams[team] = row.tolist()
    players = data.latest_players if recipe.learner == "network" else {}
    if recipe.learner == "network" and not players:
        raise NoEstimate("the box scores end over a year before the results; import later ones, or stop with --to")
    return SavedPrematch(
        sport=games.sport, label=label, learner=recipe.learner, with_odds=recipe.with_odds, three_way=games.three_way,
        gamma=gamma, first_day=int(games.day[0]), last_day=last_day, games=len(games), weight=weight.value,
        evidence=weight.evidence, calibrated=data.fit(recipe, 0, last_day + 1, seed),
        decorrelated=data.fit(recipe, gamma, last_day + 1, seed), leagues=leagues,
        players={team: top.tolist() for team, top in players.items()},
    )  # fmt: skip


def _home_or_away(chances: Array) -> Array:
    shares: Array = chances[:, [0, -1]] / chances[:, [0, -1]].sum(axis=1, keepdims=True)
    return shares
