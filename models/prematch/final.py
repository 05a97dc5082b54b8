"""The model to keep: fitted on every game, with the weight that it earned walking forward."""

import numpy as np

from models.prematch.opinion import League, SavedPrematch
from models.prematch.ratings import ABSENT_DAYS, LAST_DAY
from models.prematch.walk import Dataset, Recipe, Walk
from models.signals.weights import GAMES_NEEDED, Evidence, Weight, fit_weights

NO_EVIDENCE = Weight(
    0.0, False, 0, f"Untested: it needs {GAMES_NEEDED} later games with closing odds, so the weight is 0."
)


def earned_weight(walk: Walk) -> Weight:
    """The live tracker's cautious estimate, on home against away. Prices from before the close are no evidence."""
    games = walk.data.games
    rows = walk.tested & ~np.isnan(games.closing[:, 0]) & walk.data.priced
    market, model = (p[rows, 0] / (p[rows, 0] + p[rows, -1]) for p in (walk.data.market, walk.selected(0).at_close))
    signals = zip(market.tolist(), model.tolist(), np.sign(games.margin[rows]).tolist(), strict=True)
    key = (games.sport, "close", "model")
    weight = fit_weights(Evidence(*key, str(game), 0, "home", *signal) for game, signal in enumerate(signals)).get(*key)
    return weight if weight.tested else NO_EVIDENCE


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
    return SavedPrematch(
        sport=games.sport, label=label, learner=recipe.learner, with_odds=recipe.with_odds, three_way=games.three_way,
        gamma=gamma, first_day=int(games.day[0]), last_day=last_day, games=len(games), weight=weight.value,
        evidence=weight.evidence, calibrated=data.fit(recipe, 0, last_day + 1, seed),
        decorrelated=data.fit(recipe, gamma, last_day + 1, seed), leagues=leagues,
        players={team: top.tolist() for team, top in players.items()},
    )  # fmt: skip
