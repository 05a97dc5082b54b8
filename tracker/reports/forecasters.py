"""The venues and models in the history, read as forecasters."""

from collections import defaultdict
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np

from models.simulation.ticks import GENERATED
from models.sports import SPORTS
from models.tipsters.forecasters import Forecasts
from storage.history import connect

# One forecast a minute from each, from ten minutes before play to the end of each sound, finished game. A venue is read
# when its price changes, so that a price left up through a suspension is not held against it. Games as good as decided
# are left out: there the scores would measure only the smallest price on offer. Generated games are read only if
# there is no real one.
_FINISHED: Final = """
CREATE TEMP TABLE sound AS WITH spans AS (
    SELECT game, min(ts) FILTER (status = 'live') - INTERVAL 10 MINUTE AS began,
        max(ts) FILTER (status = 'final') AS ended
    FROM states GROUP BY game
), finished AS (
    SELECT game, list_contains($can_draw, sport) AS can_draw, began, ended, home_score > away_score AS home_won,
        games.ts AS finished_at, generated OR league IS NOT DISTINCT FROM $generated AS made_up
    FROM games LEFT JOIN spans USING (game)
    WHERE status = 'final' AND fault IS NULL AND ($sport IS NULL OR sport = $sport)
        AND (home_score <> away_score OR can_draw AND home_score = away_score)
    QUALIFY made_up = bool_and(made_up) OVER ()
)
SELECT *, row_number() OVER (ORDER BY finished_at, game) AS number FROM finished
"""
_GAMES_AT_ONCE: Final = 250  # bounds the memory that the database needs
_FORECASTS: Final = """
WITH finished AS (
    FROM sound WHERE number BETWEEN $first AND $last
), consensus AS (
    SELECT game, ts, last(COLUMNS('_home$')) FROM estimates SEMI JOIN finished USING (game) GROUP BY game, ts
), forecasts AS (
    SELECT forecaster, game, ts, chance, market_home FROM consensus UNPIVOT (chance FOR forecaster IN (
        model_home AS 'model', fair_home AS 'stake probability', decorrelated_home AS 'decorrelated model'))
    UNION ALL
    SELECT 'venue ' || venue, game, quotes.ts, probability, market_home
    FROM quotes JOIN finished USING (game) ASOF JOIN consensus USING (game, ts)
    WHERE market = 'moneyline' AND period = 'full' AND selection = 'home' AND three_way = can_draw
)
SELECT forecaster, number::INT, arg_min(chance, ts) AS chance, arg_min(market_home, ts) AS market, home_won
FROM forecasts JOIN finished USING (game)
WHERE chance IS NOT NULL AND market_home BETWEEN 0.01 AND 0.99
    AND ts >= coalesce(began, ts) AND ts <= coalesce(ended, ts)
GROUP BY forecaster, number, home_won, date_trunc('minute', ts)
ORDER BY forecaster, number, min(ts)
"""


class Forecasters(NamedTuple):
    forecasts: dict[str, Forecasts]
    generated: bool  # the games were


def load_forecasters(data_dir: Path, sport: str | None = None) -> Forecasters:
    can_draw = [name for name, rules in SPORTS.items() if rules.can_draw]
    parts: dict[str, list[Forecasts]] = defaultdict(list)
    with connect(data_dir, frugal=True) as connection:
        connection.execute(_FINISHED, {"sport": sport, "can_draw": can_draw, "generated": GENERATED})
        ((games, made_up),) = connection.execute("SELECT count(*), bool_or(made_up) FROM sound").fetchall()
        for first in range(1, games + 1, _GAMES_AT_ONCE):
            table = connection.execute(_FORECASTS, {"first": first, "last": first + _GAMES_AT_ONCE - 1}).fetchnumpy()
            names, *columns = (np.asarray(column) for column in table.values())
            for name in dict.fromkeys(names):
                own = names == name
                game, chance, market, home_won = (column[own] for column in columns)
                parts[name].append(Forecasts(game, chance, market, home_won.astype(np.float32)))
    forecasts = {name: Forecasts(*map(np.concatenate, zip(*parts.pop(name), strict=True))) for name in sorted(parts)}
    return Forecasters(forecasts, bool(made_up))
