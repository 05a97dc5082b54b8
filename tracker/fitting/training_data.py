"""A history's finished games, in the form that the in-play models are fitted on."""

from collections import defaultdict
from typing import TYPE_CHECKING, Final

from models.events import GameState
from models.forecast.training import PlayedGame
from models.markets import Prior
from models.rules import Sport
from models.simulation.ticks import GENERATED
from models.valuation import CLOSING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_GAMES: Final = 5000  # of one sport, the latest, that a model is refitted on

_FINISHED: Final = """
    CREATE OR REPLACE TEMP TABLE finished AS
    SELECT game, sport, coalesce(start, ts) AS began, prior_home, prior_away, prior_sd,
        coalesce(prior_dependence, 0) AS dependence, home_score, away_score, full_home, full_away,
        prior_source = $closing AND NOT generated AND league IS DISTINCT FROM $generated AS trainable
    FROM games WHERE status = 'final' AND fault IS NULL AND NOT inferred AND home_score + away_score IS NOT NULL"""

_LATEST: Final = f"""
    CREATE OR REPLACE TEMP TABLE latest AS
    FROM finished WHERE sport = $sport AND trainable ORDER BY began DESC, game DESC LIMIT {MOST_GAMES}"""

_STATE_COLUMNS: Final = (
    "status", "home_score", "away_score", "period", "elapsed", "home_reds", "away_reds", "possession", "down", "to_go",
    "yards_to_goal", "half", "outs", "bases", "home_games", "away_games", "home_points", "away_points", "server",
    "best_of", "final_set",
)  # fmt: skip
# The first state in each stretch of a game. Grouping holds one state for each in memory.
_CHOSEN: Final = f"""
    CREATE OR REPLACE TEMP TABLE chosen AS
    SELECT game, min(ts) AS ts, arg_min(struct_pack({", ".join(_STATE_COLUMNS)}), ts) AS state
    FROM states SEMI JOIN latest USING (game)
    WHERE status IN ('live', 'break') AND NOT inferred AND {{known}} + home_score + away_score IS NOT NULL
    GROUP BY game, period, {{stretch}}"""
# With a clock, a stretch is a twelfth of the game, and less at the end. With none, it is ten minutes of real time.
_CHOSEN_BY_CLOCK: Final = _CHOSEN.format(
    known="elapsed", stretch="floor(elapsed / $regulation * 12), floor(greatest(elapsed / $regulation, 0.9) * 50)"
)
_CHOSEN_BY_TIME: Final = _CHOSEN.format(known="0", stretch="epoch_ms(ts) // 600000")

# The market's last view in the minute up to each state. Joining on the minute lets the estimates stream past.
_STATES: Final = """
    WITH quoted AS (
        SELECT s.game, s.ts, arg_max([market_home, coalesce(market_draw, 0)], e.ts) AS market
        FROM estimates e JOIN (SELECT game, ts, epoch_ms(ts) // 60000 - unnest([0, 1]) AS minute FROM chosen) s
            ON s.game = e.game AND s.minute = epoch_ms(e.ts) // 60000
        WHERE epoch_us(s.ts) - epoch_us(e.ts) BETWEEN 0 AND 60e6 AND market_home IS NOT NULL AND NOT indicative
        GROUP BY ALL)
    SELECT game, market, state FROM chosen LEFT JOIN quoted USING (game, ts) ORDER BY ts"""

_GAMES: Final = """
    SELECT game, home_score, away_score, full_home, full_away, coalesce(last_period, 1),
        prior_home, prior_away, dependence, prior_sd
    FROM latest JOIN (SELECT game, max(period) AS last_period FROM states GROUP BY game) USING (game)
    ORDER BY began, game"""


class TrainingData:
    """The finished games of a history whose data was sound. `finished` counts them by sport, of `stored` in all."""

    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self.connection = connection
        connection.execute(_FINISHED, {"closing": CLOSING, "generated": GENERATED})
        self.finished: dict[str, int] = dict(
            connection.execute("SELECT sport, count(*) FROM finished GROUP BY 1").fetchall()
        )
        self.stored: int = connection.execute("SELECT count(*) FROM games").fetchall()[0][0]

    def games(self, sport: Sport) -> list[PlayedGame]:
        """In time order, the latest real ones that have closing prices and a reported score, and a clock if any."""
        self.connection.execute(_LATEST, {"sport": sport.name})
        if sport.has_clock:
            self.connection.execute(_CHOSEN_BY_CLOCK, {"regulation": sport.regulation_s})
        else:
            self.connection.execute(_CHOSEN_BY_TIME)
        states: dict[str, list[GameState]] = defaultdict(list)
        markets: dict[str, list[tuple[float, float] | None]] = defaultdict(list)
        result = self.connection.execute(_STATES)
        while batch := result.fetchmany(2048):
            for game, market, state in batch:
                states[game].append(GameState(0, game, elapsed_s=state.pop("elapsed"), **state))
                markets[game].append(market and tuple(market))
        games = []
        for game, home, away, full_home, full_away, last_period, *prior in self.connection.execute(_GAMES).fetchall():
            if full_home is None and sport.past_full_time(GameState(0, game, "live", period=last_period)):
                continue  # the score that settled its markets was never seen
            score = (home, away) if full_home is None else (full_home, full_away)
            if game in states:
                games.append(PlayedGame(game, Prior(*prior), *score, last_period, states[game], markets[game]))
        return games
