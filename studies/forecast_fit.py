"""Refit the shipped in-play models on every season: `python -m studies.forecast_fit` rewrites shipped.json."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from random import Random

import msgspec
from msgspec.structs import replace

import models.forecast
from models.forecast.parameters import LiveModels
from models.forecast.training import PlayedGame, fit_sport
from models.sports import AFL, NBA, NFL, SOCCER
from studies import forecast_games as real

QUOTED_SEASON = 2021  # of the NBA's live quotes; never fitted on, so that scores against them are out of sample
EVERY_SEASON = dict.fromkeys(("soccer", "nfl", "nba", "afl"), 9999)


def fit(last: Mapping[str, int]) -> LiveModels:
    """Fit each sport on the seasons up to its `last`. States are drawn by the clock, more thickly near the end."""
    random = Random(0)
    soccer = real.soccer(lambda: [random.randint(a + 1, b) for a, b in pairwise((0, 25, 50, 70, 82, 90))])
    nba = real.nba(lambda: [random.uniform(a, b) for a, b in pairwise((2880, 2160, 1440, 720, 300, 120, 30, 0))])
    del nba[QUOTED_SEASON]
    nfl = {season: [_some_plays(game, random) for game in games] for season, games in real.nfl().items()}
    fitted = LiveModels(real.goal_curve(last["soccer"], recent=99), {})
    for sport, seasons in ((SOCCER, soccer), (NFL, nfl), (NBA, nba), (AFL, real.afl())):
        fitted = fitted.with_sport(sport.name, fit_sport(fitted, sport, real.between(seasons, 0, last[sport.name])))
    # How basketball's points fall through a game has changed, so its totals come from the last three seasons alone.
    # Few states drawn at random lie near a break, so the breaks are added.
    newest = max(season for season in nba if season <= last["nba"])
    breaks = {game.game: game.states for game in real.between(real.nba(lambda: (2160, 1440, 720)), newest - 2, newest)}
    games = [game._replace(states=[*game.states, *breaks[game.game]]) for game in real.between(nba, newest - 2, newest)]
    model, recent = fitted.sports["nba"], fit_sport(fitted, NBA, games).coefficients
    totals = {shape: recent[shape] for shape in ("points", "scatter", "no points", "skew")}
    fitted = fitted.with_sport("nba", replace(model, coefficients=model.coefficients | totals))
    return replace(fitted, curve=real.goal_curve(last["soccer"], recent=2))


def _some_plays(game: PlayedGame, random: Random) -> PlayedGame:
    """A quarter of the plays, and all in the last five minutes. One in ten has its possession hidden, as feeds do."""
    plays = [state for state in game.states if (state.elapsed_s or 0) > 3300 or random.random() < 0.25]
    return game._replace(states=[play if random.random() > 0.1 else replace(play, possession=None) for play in plays])


if __name__ == "__main__":
    path = Path(models.forecast.__file__).with_name("shipped.json")
    text = msgspec.json.encode(fit(EVERY_SEASON))
    msgspec.json.decode(text, type=LiveModels)  # a failed fit must not replace a good one
    path.write_bytes(msgspec.json.format(text, indent=1) + b"\n")
    print(f"wrote {path}")
