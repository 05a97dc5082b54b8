"""The real games in ../shared/data/history, by season, as the in-play models take them.

Priors come from closing prices through the engine's own fits.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

import duckdb
import numpy as np

from benchmarks.measure import DATA
from models.brownian import fit_margin
from models.events import GameState, Quote
from models.forecast.parameters import GoalCurve
from models.forecast.training import PlayedGame
from models.markets import THREE_WAY, TWO_WAY, Market, Priced, Prior, spread, total
from models.prices.book import read_book
from models.prices.odds import from_american
from models.prices.overround import remove_overround
from models.skellam import fit_goals
from models.sports import AFL, NBA, NFL, SOCCER, Sport

Seasons: TypeAlias = dict[int, list[PlayedGame]]

_EVEN = (1.909, 1.909)

CLOSES: dict[Sport, list[tuple[Prior, float]]] = defaultdict(list)
"""Each prior fitted so far, with the chance of a home win in the moneyline that it was fitted to."""


def between(seasons: Seasons, first: int, last: int) -> list[PlayedGame]:
    return [game for season in sorted(seasons) if first <= season <= last for game in seasons[season]]


def soccer(minutes: Callable[[], Iterable[int]]) -> Seasons:
    """Each match at the end of the minutes given. Minute 45 is half-time."""
    events = _by_game("select match_id, minute, added, side, kind like '%goal' from 'soccer/events'")
    seasons: Seasons = defaultdict(list)
    for game, season, home, away, prior in _soccer_priors():
        states = []
        for minute in minutes():
            seen = [(side, goal) for at, added, side, goal in events[game] if at <= minute and (at < 90 or not added)]
            score, reds = ([seen.count((side, goal)) for side in ("home", "away")] for goal in (True, False))
            states.append(
                GameState(0, game, "break" if minute == 45 else "live", *score, 1 + (minute > 45), 60.0 * minute, *reds)
            )
        seasons[season].append(PlayedGame(game, prior, home, away, 2, states))
    return seasons


def goal_curve(last_season: int, recent: int) -> GoalCurve:
    """Goals by five minutes. Added time has grown, so its share comes from the `recent` last seasons alone."""
    goals = _query(
        "select season, minute, added from 'soccer/events' join 'soccer/matches' using (match_id) "
        f"where kind like '%goal' and season <= {last_season} and minute between 1 and 90"
    )
    season, minute, added = np.array(goals).T
    extra = [float(np.mean(((minute == end) & (added > 0))[season > season.max() - recent])) for end in (45, 90)]
    counts = np.bincount((minute[added == 0] - 1) // 5)
    halves = (counts / counts.sum() * (1 - sum(extra))).round(5).reshape(2, -1)
    return GoalCurve(
        tuple(map(tuple, halves.tolist())), (round(extra[0], 5), round(1 - extra[0] - float(halves.sum()), 5))
    )


@cache
def nfl() -> Seasons:
    """Every play."""
    plays = _by_game(
        "select game_id, seconds_left, overtime, home_score, away_score, home_has_ball, down, yards_to_go, "
        "yards_to_goal from 'nfl/plays' order by seq"
    )
    seasons: Seasons = defaultdict(list)
    for game, season, home, away, overtime, line, points, *prices in _query(
        "select game_id, season, home_score, away_score, overtime, spread_line, total_line, home_moneyline, "
        "away_moneyline, home_spread_odds, away_spread_odds from 'nfl/results' where season >= 2019 order by gameday, 1"
    ):
        states = [
            GameState(0, game, "live", h, a, *_clock(NFL, left, extra), None, None, "home" if ball else "away", *drive)
            for left, extra, h, a, ball, *drive in plays[game]
        ]
        if states:
            prior = _prior(NFL, line, points, _decimal(prices[:2]), _decimal(prices[2:]) or _EVEN)
            seasons[season].append(PlayedGame(game, prior, home, away, 4 + int(overtime), states))
    return seasons


def nba(seconds_left: Callable[[], Iterable[float]]) -> Seasons:
    """Each game at the times given. Scores are rebuilt from the margin, which hides baskets traded in one second."""
    changes = _by_game(
        "select game_id, period, seconds_left, home_margin from read_parquet('nba/timelines', file_row_number=true) "
        "order by file_row_number"
    )
    seasons: Seasons = defaultdict(list)
    for game, (season, prior, home, away, _) in _nba_games().items():
        period, left, margin = np.array([(1, 2880, 0), *changes[game]]).T
        steps = np.diff(margin, prepend=0)
        homes, aways = np.maximum(steps, 0).cumsum(), np.maximum(-steps, 0).cumsum()
        if margin[-1] == home - away and home - homes[-1] <= 10 and homes[-1] <= home:
            home, away = int(homes[-1]), int(aways[-1])
            states = []
            for now in seconds_left():
                at = np.flatnonzero((period <= 4) & (left >= now))[-1]
                states.append(GameState(0, game, "live", int(homes[at]), int(aways[at]), *_clock(NBA, now)))
            seasons[season].append(PlayedGame(game, prior, home, away, int(period.max()), states))
    return seasons


def nba_quoted(method: str = "proportional") -> list[PlayedGame]:
    """The games with live moneylines, in date order: each quote in regulation whose state is confirmed."""
    quotes = _by_game(
        "select game_id, seconds_left, home_score, away_score, home_moneyline, away_moneyline from 'nba/inplay_quotes' "
        "where state_ok and period <= 4 and seconds_left > 0 and home_moneyline is not null order by date, game_id, seq"
    )
    games = []
    for game, rows in quotes.items():
        _, prior, home, away, overtime = _nba_games()[game]
        states = [GameState(0, game, "live", h, a, *_clock(NBA, left)) for left, h, a, *_ in rows]
        market = [(remove_overround(_decimal(row[3:]), method).probabilities[0], 0.0) for row in rows]
        games.append(PlayedGame(game, prior, home, away, 4 + overtime, states, market))
    return games


def afl() -> Seasons:
    """The three breaks. There are no closing totals, so the prior's is the mean of the two sides' last ten games."""
    seasons: Seasons = defaultdict(list)
    totals: dict[str, list[int]] = defaultdict(list)
    for day, first, second, line, *scores in _query(
        "select date, home, away, home_line, home_q1, away_q1, home_q2, away_q2, home_q3, away_q3, home_final, "
        "away_final from 'afl/quarters' where year(date) != 2020 order by 1, 2"  # quarters were shorter in 2020
    ):
        game, recent = f"{day} {first}", totals[first][-10:] + totals[second][-10:]
        if line is not None and recent:
            states = [GameState(0, game, "break", *scores[2 * q - 2 : 2 * q], q, q * AFL.period_s) for q in (1, 2, 3)]
            prior = _prior(AFL, line, round(float(np.mean(recent))) + 0.5, (), _EVEN)
            seasons[day.year].append(PlayedGame(game, prior, *scores[6:], 4, states))
        for team in (first, second):
            totals[team].append(sum(scores[6:]))
    return seasons


@cache
def _soccer_priors() -> list[tuple[str, int, int, int, Prior]]:
    matches = []
    for game, season, home, away, *odds in _query(
        "select match_id, season, home_goals, away_goals, odds_home, odds_draw, odds_away, odds_over25, odds_under25 "
        "from 'soccer/matches' order by date, 1"
    ):
        priced = _book(THREE_WAY, odds[:3]) + _book(total(2.5), odds[3:])
        if len(priced) == 5:
            fit = fit_goals(priced, expected=(SOCCER.mean_total * 0.55, SOCCER.mean_total * 0.45))
            prior = Prior(fit.rate_home, fit.rate_away, fit.dependence)
            matches.append((game, season, home, away, prior))
            CLOSES[SOCCER].append((prior, priced[0].probability))
    return matches


@cache
def _nba_games() -> dict[str, tuple[int, Prior, int, int, int]]:
    return {
        game: (season, _prior(NBA, line, points, _decimal(prices), _EVEN), home, away, int(overtime))
        for game, season, home, away, overtime, line, points, *prices in _query(
            "select game_id, season, home_score, away_score, coalesce(home_ot + away_ot > 0, false), home_line, "
            "total_line, home_moneyline, away_moneyline from 'nba/games' "
            "where season between 2016 and 2024 and game_id is not null and home_line is not null order by date, 1"
        )
    }


def _prior(sport: Sport, line: float, points: float, moneyline: Sequence[float], handicap: Sequence[float]) -> Prior:
    winner = _book(TWO_WAY, moneyline)
    fit = fit_margin(winner + _book(spread("home", -line), handicap) + _book(total(points), _EVEN), sport)
    prior = Prior((fit.total + fit.mean) / 2, (fit.total - fit.mean) / 2, 0.0, fit.sd)
    if winner:
        CLOSES[sport].append((prior, winner[0].probability))
    return prior


def _book(market: Market, odds: Sequence[float | None]) -> tuple[Priced, ...]:
    quotes = [Quote(market, side, price) for side, price in zip(market.sides, odds, strict=False)]
    return read_book(quotes, exchange=False).priced


def _decimal(american: Sequence[int | None]) -> list[float]:
    return [from_american(price) for price in american if price] if all(american) else []


def _clock(sport: Sport, seconds_left: float, overtime: bool = False) -> tuple[int, float]:
    if overtime:
        return 5, sport.regulation_s + sport.overtime_s - min(seconds_left, sport.overtime_s)
    elapsed = sport.regulation_s - seconds_left
    return min(int(elapsed // sport.period_s) + 1, 4), float(elapsed)


def _query(sql: str) -> list[tuple[Any, ...]]:
    """Run SQL in which a quoted name such as 'nba/games' is that Parquet file."""
    for path in (DATA / "history").glob("*/*.parquet"):
        sql = sql.replace(f"'{path.parent.name}/{path.stem}'", "'" + str(path).replace("'", "''") + "'")
    return duckdb.execute(sql).fetchall()


def _by_game(sql: str) -> dict[str, list[Any]]:
    games: dict[str, list[Any]] = defaultdict(list)
    for game, *row in _query(sql):
        games[game].append(row)
    return games
