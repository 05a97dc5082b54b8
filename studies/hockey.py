"""Fits hockey's `Pace`, and scores the model on later games: `python -m studies.hockey`.

The games before 2019 are fitted, and those from January to April 2019 scored. The baseline is Poisson at constant
rates, solved from the same closing moneyline and total, with an overtime that gives one side one goal.
"""

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import duckdb
import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.stats import poisson

from benchmarks.measure import DATA
from models.estimates import Moment
from models.events import GameState
from models.forecast import shipped
from models.markets import REGULATION, TWO_WAY, Pick, Priced, Prior, spread, total
from models.outcomes import Array, fair_probabilities
from models.rules import BEFORE_PLAY
from models.scoring import bootstrap_interval
from models.sports import NHL
from models.sports.hockey.law import law_at
from models.sports.hockey.model import HockeyModel, guess_of
from models.sports.hockey.pace import Pace

SCORED_FROM: Final = "2019-01-01"
STEP_S: Final = 30
LAST_S: Final = 300
LEADS: Final = np.arange(-4, 5)
PRIOR_SD: Final = 0.5  # of each figure's logarithm, around `START`
START: Final = Pace(pulled_three_behind=0.3)
MEASURES: Final = {  # by their places among the picks of `forecasts`
    "moneyline": [0],
    "60-minute home win": [1],
    "both puck lines": [2, 3],
    "home -1.5": [2],
    "the closing puck line": [4],
    "live total": [5],
}
_GOALS: Final = np.arange(20)


class Game(NamedTuple):
    date: str
    final: tuple[int, int]
    regulation: tuple[int, int]
    closing: list[Priced]  # the home moneyline, the over and the home puck line
    scores: np.ndarray  # home and away, after each second of regulation from 0


def load() -> list[Game]:
    folder = DATA / "history" / "nhl"
    goals: dict[int, list[tuple[int, int]]] = {}
    query = f"select game_id, elapsed_s, side from '{folder}/states.parquet' where event = 'goal' and period <= 3"
    for game, second, side in duckdb.sql(query).fetchall():
        goals.setdefault(game, []).append((second, side))
    games = []
    for row in duckdb.sql(f"from '{folder}/games.parquet' order by date, game_id").df().to_dict("records"):
        scores = np.zeros((3601, 2), np.int64)
        for second, side in goals.get(row["game_id"], ()):
            scores[max(second, 1) :, int(side < 0)] += 1
        covers = row["away_spread_odds"] / (row["home_spread_odds"] + row["away_spread_odds"])
        closing = [
            Priced(Pick(TWO_WAY, "home"), row["p_home"], 0.005),
            Priced(Pick(total(row["total_line"]), "over"), row["p_over"], 0.005),
            Priced(Pick(spread("home", row["home_spread"]), "home"), covers, 0.005),
        ]
        final, regulation = (row["home_score"], row["away_score"]), (row["home_reg"], row["away_reg"])
        games.append(Game(row["date"], final, regulation, closing, scores))
    return games


def model_with(pace: Pace) -> HockeyModel:
    model = HockeyModel(NHL, shipped())
    model.pace = pace
    return model


def prior_of(model: HockeyModel, priced: Sequence[Priced]) -> Prior:
    fit = model.fit(Moment(priced, BEFORE_PLAY, 1.0, None))
    assert fit is not None
    return model.closing(fit, None)


def fit_pace(games: Sequence[Game]) -> Pace:
    """Maximum likelihood of each second's goals, given each side's closing rate under the last round's figures."""
    pace = START
    for _ in range(2):
        model = model_with(pace)
        exposure, scored = np.zeros((2, len(LEADS), 3600))
        for game in games:
            prior, lead = prior_of(model, game.closing[:2]), (game.scores[:-1, 0] - game.scores[:-1, 1]).clip(-4, 4)
            for side, (rate, own) in enumerate(((prior.home, lead), (prior.away, -lead))):
                exposure[own + 4, np.arange(3600)] += rate / 3600
                scored[own + 4, np.arange(3600)] += np.diff(game.scores[:, side])
        pace = _scaled(_likeliest(exposure, scored))
    return pace


def _likeliest(exposure: Array, scored: Array) -> Pace:
    exposure, scored = (table.reshape(len(LEADS), -1, 5).sum(axis=2) for table in (exposure, scored))
    start, left_s = np.log(np.hstack(START)), np.arange(3597.5, 0, -5)

    def loss(logs: Array) -> float:
        pace = _pace_of(np.exp(logs)).at(LEADS[:, None], left_s)
        return float((exposure * pace - scored * np.log(pace)).sum() + ((logs - start) ** 2).sum() / 2 / PRIOR_SD**2)

    return _pace_of(np.exp(minimize(loss, start, method="L-BFGS-B").x))


def _pace_of(values: Array, tidy: Callable[[float], float] = float) -> Pace:
    figures = map(tidy, values.tolist())
    return Pace._make(tuple(next(figures) for _ in one) if isinstance(one, tuple) else next(figures) for one in START)


def _scaled(pace: Pace) -> Pace:
    """So that two average sides' rates are the goals that they score in 60 minutes."""
    scale = 3.0 / law_at(pace, 0, 3600.0, 0.0).rates(guess_of(Prior(3.0, 3.0), 3600.0))[0]
    rates = ("periods", "empty_net", "extra_attacker")
    scaled = pace._replace(**{name: tuple(scale * one for one in getattr(pace, name)) for name in rates})
    return _pace_of(np.hstack(scaled), lambda figure: float(f"{figure:.3g}"))


def baseline(rates: Sequence[float], score: Sequence[int], left: float, picks: Sequence[Pick]) -> list[float]:
    """Written apart from the product. The picks are home sides and overs."""
    chances = np.outer(poisson.pmf(_GOALS, rates[0] * left), poisson.pmf(_GOALS, rates[1] * left))
    home, away = score[0] + _GOALS[:, None], score[1] + _GOALS[None, :]
    found = []
    for market, _, _ in picks:
        won = lost = 0.0
        for winner in (1, -1):
            decider = (home == away) * (market.period == "full")
            margin, goals = home - away + winner * decider, home + away + decider
            clear = goals - (market.line or 0) if market.kind == "total" else margin + (market.line or 0)
            won, lost = won + chances[clear > 0].sum(), lost + chances[clear <= -(not market.three_way) / 4].sum()
        found.append(won / (won + lost))
    return found


def baseline_rates(game: Game) -> Array:
    picks, prices, _ = zip(*game.closing[:2], strict=True)
    return np.exp(least_squares(lambda logs: np.subtract(baseline(np.exp(logs), (0, 0), 1, picks), prices), (1, 1)).x)


def forecasts(model: HockeyModel, game: Game) -> Array:
    """By time and pick: the model's chance, the baseline's, and what happened.

    The live total is the half goal nearest to what the baseline expects, which late on is the goals so far plus 0.5.
    """
    prior, rates, rows = prior_of(model, game.closing[:2]), baseline_rates(game), []
    margin, goals = game.final[0] - game.final[1], sum(game.final)
    in_time = game.regulation[0] - game.regulation[1]
    for second in range(0, 3600, STEP_S):
        score, left = game.scores[second].tolist(), 1 - second / 3600
        line, handicap = int(sum(score) + rates.sum() * left) + 0.5, game.closing[2].pick.market.line or 0.0
        markets = (TWO_WAY, REGULATION, *(spread("home", one) for one in (-1.5, 1.5, handicap)))
        picks = (*(Pick(market, "home") for market in markets), Pick(total(line), "over"))
        state = GameState(0, "", "live", *score, period=second // 1200 + 1, elapsed_s=float(second))
        happened = (margin > 0, in_time > 0, margin > 1.5, margin > -1.5, margin > -handicap, goals > line)
        modelled = fair_probabilities(model.forecast(prior, state).outcomes, picks)
        rows.append(np.array([modelled, baseline(rates, score, left, picks), happened], np.float64).T)
    return np.array(rows)


def print_ratios(model: HockeyModel, games: Sequence[Game]) -> None:
    """Print each loss over the baseline's, with a 95% interval from resampling games."""
    table = np.array([forecasts(model, game) for game in games])
    chances, happened = table[..., :2].clip(1e-6, 1 - 1e-6), table[..., 2:]
    losses = {"Brier": (chances - happened) ** 2, "log loss": -np.log(1 - np.abs(chances - happened))}
    for span, first in (("whole game", 0), ("last five minutes", -LAST_S // STEP_S)):
        for market, columns in MEASURES.items():
            for name, loss in losses.items():
                ours, theirs = loss[:, first:, columns].sum(axis=(1, 2)).T
                ratio = bootstrap_interval(ours, per=theirs)
                print(f"{span:18}{market:22}{name:9}{ratio.value:.3f} ({ratio.low:.3f} to {ratio.high:.3f})")


def main() -> None:
    games = load()
    earlier, later = ([game for game in games if (game.date >= SCORED_FROM) == late] for late in (False, True))
    model = model_with(fit_pace(earlier))
    print(f"fitted on {len(earlier)} games, scored on {len(later)} later ones: {model.pace}")
    print_ratios(model, later)

    gaps, level = [], []
    for game in later:
        outcomes = model.forecast(prior_of(model, game.closing[:2]), BEFORE_PLAY).outcomes
        covers, draw = outcomes.chances((game.closing[2].pick, Pick(REGULATION, "draw")))[0]
        gaps.append((covers - game.closing[2].probability) * -np.sign(game.closing[2].pick.market.line or 0))
        level.append((draw, game.regulation[0] == game.regulation[1]))
    print("level after 60 minutes: forecast {:.1%}, happened {:.1%}".format(*np.mean(level, axis=0)))
    print(f"the favourite's -1.5, model less closing price: mean {np.mean(gaps):+.3f}, sd {np.std(gaps):.3f}")
    hindsight = model_with(fit_pace(later))
    for title, scored in (("themselves, as the best that could be done", later), ("the earlier ones", earlier)):
        print(f"fitted on the later games, scored on {title}")
        print_ratios(hindsight, scored)
    print(f"to ship, fitted on all {len(games)} games: {fit_pace(games)}")


if __name__ == "__main__":
    main()
