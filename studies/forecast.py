"""Score the in-play models on seasons later than those fitted: `python -m studies.forecast`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from models.brownian import win_probability
from models.decorrelation import decorrelate
from models.events import GameState
from models.forecast import LiveModels, forecast
from models.forecast.training import PlayedGame, fit_habit
from models.markets import TWO_WAY, Pick, total
from models.outcomes import Array, Result, fair_probability
from models.scoring import bootstrap_interval, brier, calibration_error, log_loss
from models.skellam import score_grid
from models.sports import AFL, NBA, NFL, SOCCER, Sport
from studies import forecast_games as real
from studies.forecast_fit import fit
from tracker.output import print_rows

LAST_FITTED = {"soccer": 2021, "nfl": 2022, "nba": 2020, "afl": 2021}
MINUTES = (15, 30, 45, 60, 75, 85)
GAMMAS = (0.0, 0.2, 0.4, 0.6, 0.8)
BASELINE_S = 95 * 60  # constant rates must last through added time, or they are beaten by the clock alone

Line = tuple[str, str, float, str]


class Scored(NamedTuple):
    """A row for each state."""

    states: list[tuple[PlayedGame, GameState]]
    chances: Array  # home, draw, away
    result: Array
    game: Array
    elapsed: Array
    over: Array  # the chance of going over the line that the prior's pace would set, and whether it did
    went_over: Array

    @property
    def home(self) -> Array:
        return self.chances[:, 0] / (self.chances[:, 0] + self.chances[:, 2])


def score(models: LiveModels, sport: Sport, games: Sequence[PlayedGame]) -> Scored:
    states, rows = [], []
    for index, game in enumerate(games):
        for state in game.states:
            outcomes = forecast(models, sport, game.prior, state).outcomes
            left = 1 - state.elapsed_s / sport.regulation_s
            line = state.home_score + state.away_score + int((game.prior.home + game.prior.away) * left) + 0.5
            over = fair_probability(outcomes, Pick(total(line), "over"))
            result = 1 - np.sign(game.home - game.away)
            rows.append((Result.of(outcomes), result, index, state.elapsed_s, over, game.home + game.away > line))
            states.append((game, state))
    return Scored(states, *map(np.array, zip(*rows, strict=True)))


def calibration(sport: str, what: str, chances: Array, result: Array, game: Array) -> Line:
    """The classwise error, and the most that a perfectly calibrated model would show 95% of the time.

    Each game's surprises are summed by class and bin. Games are resampled with the mean surprise taken out, which
    makes the model perfectly calibrated and keeps the dependence between the states of a game.
    """
    table = np.column_stack((1 - chances, chances)) if chances.ndim == 1 else chances
    games, classes = int(game.max()) + 1, table.shape[1]
    cells = (game[:, None] * classes + np.arange(classes)) * 10 + np.minimum(table * 10, 9).astype(int)
    surprise = np.eye(classes)[result.astype(int)] - table
    sums = np.bincount(cells.ravel(), surprise.ravel(), games * classes * 10).reshape(games, -1)
    draws = np.random.default_rng(0).multinomial(games, np.full(games, 1 / games), 2000)
    limit = np.quantile(abs((draws - 1) @ sums).sum(axis=1) / surprise.size, 0.95)
    return sport, f"calibration error, {what}", calibration_error(chances, result), f"band: up to {limit:.4f}"


def ratio(sport: str, what: str, ours: Array, theirs: Array, game: Array) -> Line:
    found = bootstrap_interval(ours, game, per=theirs)
    note = f"{found.low:.3f} to {found.high:.3f}; {ours.mean():.4f} over {theirs.mean():.4f}; {len(set(game))} games"
    return sport, what, found.value, note


def stern(sport: Sport, scored: Scored) -> Array:
    return np.array(
        [
            win_probability(
                lead=state.home_score - state.away_score,
                drift=game.prior.home - game.prior.away,
                volatility=sport.margin_sd,
                left=1 - state.elapsed_s / sport.regulation_s,
            )
            for game, state in scored.states
        ]
    )


def soccer(models: LiveModels) -> Iterator[Line]:
    games = real.between(real.soccer(lambda: MINUTES), LAST_FITTED["soccer"] + 1, 9999)
    ours = score(models, SOCCER, games)
    constant = []
    for game, state in ours.states:
        left = 1 - state.elapsed_s / BASELINE_S
        grid = score_grid(game.prior.home * left, game.prior.away * left, 0, state.home_score, state.away_score)
        constant.append(Result.of(grid))
    losses, plain, late = log_loss(ours.chances, ours.result), log_loss(constant, ours.result), ours.elapsed == 5100
    yield ratio("soccer", "log loss over constant rates", losses, plain, ours.game)
    yield ratio("soccer", "the same, minute 85", losses[late], plain[late], ours.game[late])
    blind = [game._replace(states=[replace(s, home_reds=None, away_reds=None) for s in game.states]) for game in games]
    losses = log_loss(score(models, SOCCER, blind).chances, ours.result)
    yield ratio("soccer", "the same, all minutes, cards hidden", losses, plain, ours.game)
    yield calibration("soccer", "1X2", ours.chances, ours.result, ours.game)
    yield calibration("soccer", "totals", ours.over, ours.went_over, ours.game)


def nfl(models: LiveModels) -> Iterator[Line]:
    games = [game for game in real.between(real.nfl(), LAST_FITTED["nfl"] + 1, 9999) if game.home != game.away]
    ours = score(models, NFL, [game._replace(states=[s for s in game.states if s.elapsed_s < 3600]) for game in games])
    won, late = ours.result == 0, ours.elapsed >= 3300
    errors, plain = brier(ours.home, won), brier(stern(NFL, ours), won)
    yield ratio("nfl", "Brier over plain Stern", errors, plain, ours.game)
    yield ratio("nfl", "the same, last five minutes", errors[late], plain[late], ours.game[late])
    yield calibration("nfl", "winner", ours.home, won, ours.game)
    yield calibration("nfl", "totals", ours.over, ours.went_over, ours.game)


def nba(models: LiveModels) -> Iterator[Line]:
    games = real.nba_quoted()
    ours = score(models, NBA, games)
    won, market = ours.result == 0, np.array([home for game in games for home, _ in game.market])
    theirs = brier(market, won)
    yield ratio("nba", "Brier over the bookmaker's", brier(ours.home, won), theirs, ours.game)
    yield calibration("nba", "winner, quoted games", ours.home, won, ours.game)
    gaps = np.log(ours.home / market * (1 - market) / (1 - ours.home + 1e-12) + 1e-12)[abs(market - 0.5) < 0.4]
    yield "nba", "sd of log-odds, model less bookmaker", float(gaps.std()), "where the price is from 0.1 to 0.9"
    yield from decorrelation(models)
    later = score(models, NBA, real.between(real.nba(lambda: (2520, 2160, 1440, 720, 360, 120, 30)), 2022, 9999))
    won = later.result == 0
    yield ratio("nba", "Brier over plain Stern", brier(later.home, won), brier(stern(NBA, later), won), later.game)
    yield calibration("nba", "winner", later.home, won, later.game)
    yield calibration("nba", "totals", later.over, later.went_over, later.game)
    yield "nba", "Brier of totals", float(brier(later.over, later.went_over).mean()), "0.25 for a coin"
    for elapsed_s in np.unique(later.elapsed):
        then = later.elapsed == elapsed_s
        surprise = bootstrap_interval(later.went_over[then] - later.over[then], later.game[then])
        what = f"overs less their forecast, {NBA.regulation_s - elapsed_s:.0f} s left"
        yield "nba", what, surprise.value, f"{surprise.low:.3f} to {surprise.high:.3f}"


def decorrelation(models: LiveModels) -> Iterator[Line]:
    """Profit per quote at the fair price, on the later half of the quoted games, beside a rule that needs no model."""
    games = real.nba_quoted("power")
    earlier, later = games[: len(games) // 2], games[len(games) // 2 :]
    habit = fit_habit(models, NBA, earlier)
    yield "nba", "miss of the live price by its regression", habit.after or 0.0, habit.evidence
    quotes = [(n, game, state) for n, game in enumerate(later) for state in game.states]
    which, price = np.array([n for n, _, _ in quotes]), np.array([home for game in later for home, _ in game.market])
    home_profit = np.array([game.home > game.away for _, game, _ in quotes]) - price
    underdog = home_profit * np.array([np.sign(game.prior.away - game.prior.home) for _, game, _ in quotes])

    def line(rule: str, profits: Array) -> Line:
        found, beyond = bootstrap_interval(profits, which), bootstrap_interval(profits - underdog, which)
        note = f"{found.low:.3f} to {found.high:.3f}; less the underdog's, {beyond.low:.3f} to {beyond.high:.3f}"
        return "nba", f"profit per quote, {rule}", found.value, f"{note}; {len(later)} games"

    yield line("the pre-game underdog", underdog)
    for name, used in (("textbook", models), ("regression", models.with_sport(NBA.name, habit.model))):
        views = (forecast(used, NBA, game.prior, state) for _, game, state in quotes)
        chances = [(view.result.home, view.habit.home) for view in views]
        for gamma in GAMMAS:
            picked = np.sign(np.array([decorrelate(p, usual, gamma) for p, usual in chances]) - price)
            yield line(f"γ = {gamma} against the {name}", picked * home_profit)


def afl(models: LiveModels) -> Iterator[Line]:
    games = [game for game in real.between(real.afl(), LAST_FITTED["afl"] + 1, 9999) if game.home != game.away]
    ours = score(models, AFL, games)
    won = ours.result == 0
    yield ratio("afl", "Brier over plain Stern", brier(ours.home, won), brier(stern(AFL, ours), won), ours.game)
    yield calibration("afl", "winner", ours.home, won, ours.game)
    yield calibration("afl", "totals", ours.over, ours.went_over, ours.game)


def kick_off(models: LiveModels) -> Iterator[Line]:
    """How far the forecast at the start lies from the closing moneyline that its prior was fitted to."""
    start = GameState(0, "", "live", 0, 0, 1, 0.0)
    for sport, closes in real.CLOSES.items():
        pick = Pick(replace(TWO_WAY, three_way=sport is SOCCER), "home")
        gaps = [abs(fair_probability(forecast(models, sport, prior, start).outcomes, pick) - p) for prior, p in closes]
        note = f"95% under {np.quantile(gaps, 0.95):.4f}; {len(gaps)} games"
        yield sport.name, "mean gap to the closing moneyline at the start", float(np.mean(gaps)), note


if __name__ == "__main__":
    fitted = fit(LAST_FITTED)
    lines = [line for part in (soccer, nfl, nba, afl, kick_off) for line in part(fitted)]
    print_rows(("sport", "measure", "value", "95% interval by game, and notes"), lines)
