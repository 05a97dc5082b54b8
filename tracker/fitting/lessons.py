"""What a history has to teach the in-play models and the stake weights."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from models.events import GameState
from models.forecast.training import PlayedGame
from models.markets import Prior, market_of, parse_score, settle
from models.signals.gates import STILL_EVIDENCE
from models.signals.weights import Evidence
from models.simulation.ticks import GENERATED
from models.sports import SOCCER, SPORTS, Sport
from tracker.engine.estimator import CLOSING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_GAMES: Final = 5000  # of one sport, the latest, that a model is refitted on

# Soccer's markets are settled before any extra time.
_FINISHED: Final = f"""
    CREATE OR REPLACE TEMP TABLE finished AS
    SELECT game, sport, league, coalesce(start, began) AS began, prior_home, prior_away, prior_dependence, prior_sd,
        prior_source, coalesce(last_period, 1) AS last_period,
        sport = '{SOCCER.name}' AND coalesce(last_period, 1) > {SOCCER.periods} AS extra_time,
        if(extra_time, full_time[1], home_score) AS home, if(extra_time, full_time[2], away_score) AS away
    FROM (SELECT * EXCLUDE (home, away) FROM apart('games')) LEFT JOIN (
        SELECT game, min(ts) AS began, max(period) AS last_period,
            arg_max([home_score, away_score], ts) FILTER (period <= {SOCCER.periods}) AS full_time
        FROM apart('states') GROUP BY game) USING (game)
    WHERE status = 'final' AND fault IS NULL AND NOT inferred AND home IS NOT NULL AND away IS NOT NULL"""

# The first state in each twelfth of a game, and more of them at the end, with the market's view at that moment.
_STATES: Final = """
    WITH chosen AS (
        SELECT *, elapsed / $regulation AS played FROM apart('states')
        WHERE game IN (SELECT game FROM finished WHERE sport = $sport) AND status IN ('live', 'break') AND NOT inferred
            AND elapsed IS NOT NULL AND home_score IS NOT NULL AND away_score IS NOT NULL
        QUALIFY row_number() OVER (
            PARTITION BY game, period, floor(played * 12), floor(greatest(played, 0.9) * 50) ORDER BY ts) = 1)
    SELECT s.game, if(s.ts - e.ts <= INTERVAL 60 SECOND AND NOT e.indicative, e.market_home, NULL),
        coalesce(e.market_draw, 0), status, home_score, away_score, period, s.elapsed, home_reds, away_reds,
        possession, down, to_go, yards_to_goal
    FROM chosen s ASOF LEFT JOIN apart('estimates') e ON s.game = e.game AND s.ts >= e.ts ORDER BY s.ts"""

# A pre-match model that was trained on a game says so in the explanation, and its signals there are no evidence.
_SIGNALS: Final = """
    SELECT sport, venue, ground, game, epoch_ns(ts), market, selection, line, three_way, market_prob, model_prob,
        home, away
    FROM apart('signals') JOIN finished USING (game)
    WHERE (reason IS NULL OR list_contains(?, reason)) AND market_prob IS NOT NULL
        AND market IN ('moneyline', 'spread', 'total', 'score', 'btts')
        AND NOT (ground = 'model' AND contains(explanation, 'benefit of hindsight'))"""


class Lessons:
    """The finished games of a history whose data was sound."""

    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self._connection = connection
        connection.execute(_FINISHED)
        counts = connection.execute("SELECT sport, count(*) FROM finished GROUP BY sport").fetchall()
        self.finished = {sport: count for sport, count in counts if sport in SPORTS}
        self.stored: int = connection.execute("SELECT count(*) FROM games").fetchall()[0][0]

    def games(self, sport: Sport) -> list[PlayedGame]:
        """In time order, the real ones that have closing prices and a reported score and clock."""
        states: dict[str, list[GameState]] = defaultdict(list)
        markets: dict[str, list[tuple[float, float] | None]] = defaultdict(list)
        rows = self._connection.execute(_STATES, {"sport": sport.name, "regulation": sport.regulation_s}).fetchall()
        for game, home, draw, *state in rows:
            states[game].append(GameState(0, game, *state))
            markets[game].append(None if home is None else (home, draw))
        rows = self._connection.execute(
            "SELECT game, home, away, last_period, prior_home, prior_away, coalesce(prior_dependence, 0), prior_sd "
            "FROM finished WHERE sport = ? AND prior_source = ? AND league IS DISTINCT FROM ? ORDER BY began, game",
            [sport.name, CLOSING, GENERATED],
        ).fetchall()
        return [
            PlayedGame(game, Prior(*prior), home, away, last_period, states[game], markets[game])
            for game, home, away, last_period, *prior in rows
            if game in states
        ][-MOST_GAMES:]

    def evidence(self) -> Iterator[Evidence]:
        """Each signal that was staked, or refused for a reason that casts no doubt on the data, with its grade."""
        rows = self._connection.execute(_SIGNALS, [sorted(STILL_EVIDENCE)]).fetchall()
        for sport, venue, ground, game, ts_ns, kind, selection, line, three_way, price, opinion, home, away in rows:
            if kind == "score" and not parse_score(selection):
                continue  # the row does not say which scores its "any other" leaves out
            market = market_of(kind, selection, line, three_way)
            grade = float(settle(market, selection, home - away, home + away))
            yield Evidence(sport, venue, ground, game, ts_ns, market.describe(selection), price, opinion, grade)
