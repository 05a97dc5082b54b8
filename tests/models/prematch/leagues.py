"""Generated leagues, whose true chances are known."""

import numpy as np
import pandas as pd
from scipy.stats import norm, skellam

from models.prematch.games import BOX_STATS, STATS, BoxScores, Games

CLUBS = [
    "Arsenal", "Burnley", "Chelsea", "Everton", "Fulham", "Leeds", "Liverpool", "Man City", "Norwich", "Watford",
    "West Ham", "Wolves",
]  # fmt: skip


def league_table(sport="soccer", seasons=5, market_noise=0.0, seed=1):
    """Seasons of 180 games in the documented layout. The market sees each game's truth through `market_noise`."""
    random = np.random.default_rng(seed)
    strength = np.linspace(0.5, -0.5, len(CLUBS))
    rounds = [(year, week) for year in range(2015, 2015 + seasons) for week in range(30)]
    pairs = np.concatenate([random.permutation(len(CLUBS)).reshape(-1, 2) for _ in rounds])
    days = [np.datetime64(f"{year}-09-01") + np.timedelta64(week, "W") for year, week in rounds]
    edge = strength[pairs[:, 0]] - strength[pairs[:, 1]] + 0.15
    seen = edge + market_noise * random.standard_normal(len(edge))
    table = {"date": np.repeat(days, len(CLUBS) // 2), "home": np.take(CLUBS, pairs[:, 0])}
    table["away"] = np.take(CLUBS, pairs[:, 1])
    if sport == "soccer":
        scores = random.poisson(1.3 * np.exp([edge, -edge]))
        goals = skellam(1.3 * np.exp(seen), 1.3 * np.exp(-seen))
        chances = {"home": goals.sf(0), "draw": goals.pmf(0), "away": goals.cdf(-1)}
    else:
        scores = np.round(random.normal([100 + 7 * edge, 100 - 7 * edge], 12.4 / 2**0.5)).astype(int)
        chances = {"home": norm.cdf(14 * seen / 12.4), "away": norm.cdf(-14 * seen / 12.4)}
        table["home_line"] = np.round(28 * seen) / 2
    table |= {f"odds_{way}": np.maximum(p**-0.96, 1.01).round(2) for way, p in chances.items()}
    return pd.DataFrame(table | {"home_score": scores[0], "away_score": scores[1], "sport": sport, "league": "Test"})


def league_games(sport="soccer", **options):
    table = league_table(sport, **options)
    stats = np.full((len(table), 2, len(STATS)), np.nan)
    stats[:, :, 0] = table[["home_score", "away_score"]]
    odds = table.filter(like="odds_").to_numpy(copy=True)
    return Games(
        sport=sport, three_way=sport == "soccer", day=table.date.to_numpy("datetime64[D]").astype(np.int64),
        league=table.league.to_numpy(str), season=(table.date.dt.year - (table.date.dt.month < 7)).to_numpy(),
        teams=table[["home", "away"]].to_numpy(str), stats=stats, neutral=np.zeros(len(table), bool), closing=odds,
        early=odds * np.nan, line=np.array(table.get("home_line", odds[:, 0] * np.nan)),
    )  # fmt: skip


def box_scores(games, squad=11):
    """Players whose points and plus-minus follow their team's score and margin."""
    stats = np.random.default_rng(2).poisson(3, (len(games), 2, squad, len(BOX_STATS))).astype(float)
    stats[..., BOX_STATS.index("seconds")] += 2400 - 200 * np.arange(squad)
    stats[..., BOX_STATS.index("pts")] += games.stats[:, :, :1] / squad
    stats[..., BOX_STATS.index("plus_minus")] += (games.margin[:, None] * [1, -1])[..., None]
    team = games.teams.ravel().repeat(squad)
    player = np.char.add(team, np.tile(np.arange(squad), games.teams.size).astype(str))
    return BoxScores(day=games.day.repeat(2 * squad), team=team, player=player, stats=stats.reshape(len(team), -1))
