"""Refits the in-play models and the stake weights to the user's own games."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace as with_fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple, TypeAlias

import msgspec
from msgspec.structs import replace

from models.errors import InputError
from models.forecast import LiveModels, shipped
from models.forecast.parameters import SportModel
from models.forecast.sides import QUOTED_GAMES_NEEDED, fit_sides
from models.forecast.training import PlayedGame, fit_sport, game_losses
from models.scoring import bootstrap_interval
from models.signals.grounds import MODEL
from models.signals.weights import Weight, Weights, fit_weights
from models.sports import SPORTS, Sport
from storage.history import HistoryWriter, connect
from tracker.engine import EngineSetup
from tracker.fitting.lessons import Lessons
from tracker.replay import Recording
from tracker.replay.batches import replay_to_history
from tracker.replay.headless import play

REFIT_GAMES_NEEDED: Final = 200
SHIPPED_GAMES: Final = 300  # the shipped coefficients count as this many of the user's games

Source: TypeAlias = Callable[[LiveModels], AbstractContextManager[Lessons]]
"""Opens the games, with the signals of these models where it can make them anew."""


class Change(NamedTuple):
    sport: str
    part: str
    venue: str | None
    ground: str | None
    before: float | None
    after: float | None
    games: int
    evidence: str


class Refit(NamedTuple):
    models: LiveModels
    weights: Weights
    changes: list[Change]


@contextmanager
def stored(data_dir: Path) -> Iterator[Lessons]:
    with connect(data_dir) as connection:
        yield Lessons(connection)


@contextmanager
def replayed(
    recording: Recording, setup: EngineSetup, models: LiveModels, on_damage: Callable[[list[str]], None]
) -> Iterator[Lessons]:
    """Replay into a scratch history. Nothing that was learnt from earlier signals may choose which ones are made."""
    for name, model in shipped().sports.items():
        own = models.sports.get(name, model)
        models = models.with_sport(name, replace(own, gamma=model.gamma, decorrelation=model.decorrelation))
    fitted = {name: saved for name, saved in setup.fitted.items() if name != "weights"}
    setup = replace(setup, fitted=fitted | {"live": msgspec.to_builtins(models)})
    with TemporaryDirectory(prefix="inplay-fit-") as scratch:
        files = with_fields(recording, parts=[part for part in recording.parts if not part.journal])
        summary = replay_to_history(files, setup, Path(scratch))
        for journal in (part for part in recording.parts if part.journal):  # under these models, not its recorded ones
            with HistoryWriter(Path(scratch), live=False) as writer:
                summary.add_summary(play(journal.open()[1], setup, writer.write))
        on_damage(summary.damage_lines())
        with stored(Path(scratch)) as lessons:
            yield lessons


def refit(source: Source, models: LiveModels, weights: Weights) -> Refit:
    """Refit what there are games enough for, and leave the rest as it was."""
    before, changes = models, []
    with source(models) as lessons:
        if not lessons.finished:
            raise InputError(
                f"nothing to fit on: of {lessons.stored} games, none is a finished game of a modelled sport with a "
                "reported score and no data fault. Record games with `inplay record`, or name tick files"
            )
        for name in sorted(lessons.finished.keys() & shipped().sports.keys()):
            games = lessons.games(SPORTS[name])
            for step in (_refit_forecast, _refit_sides):
                model, change = step(models, SPORTS[name], games)
                models = models.with_sport(name, model)
                changes.append(change)
        evidence = list(lessons.evidence())
    renewed = {name for name, model in models.sports.items() if model.coefficients != before.sports[name].coefficients}
    if renewed:
        with source(models) as lessons:
            evidence = list(lessons.evidence())
    seen = {(name, _id_of(game)) for name, model in models.sports.items() for game in model.fitted_on}
    found = fit_weights(row for row in evidence if row.ground != MODEL or (row.sport, _id_of(row.game)) not in seen)
    merged, weight_changes = _merge(weights, found, renewed)
    return Refit(models, merged, changes + weight_changes)


def _id_of(game: str) -> str:
    """A game's name without the number that `apart` gives it, which changes as others with its id are stored."""
    return re.sub(r"#\d+$", "", game)


def _refit_forecast(models: LiveModels, sport: Sport, games: list[PlayedGame]) -> tuple[SportModel, Change]:
    """Fit on the earlier half of the games, and keep the fit only if it clearly beats the model in use on the rest."""
    current = models.sports[sport.name]
    earlier, seen = games[: len(games) // 2], set(map(_id_of, current.fitted_on))
    later = [game for game in games[len(earlier) :] if _id_of(game.game) not in seen]
    change = Change(sport.name, "model", None, None, None, None, len(games), "")
    if len(later) < REFIT_GAMES_NEEDED // 2:
        text = f"Unchanged: a refit needs {REFIT_GAMES_NEEDED} real games with closing prices, score and clock."
        return current, change._replace(evidence=text)
    fitted = fit_sport(shipped(), sport, earlier, SHIPPED_GAMES)
    fitted = replace(current, coefficients=fitted.coefficients, games=fitted.games)
    fitted = replace(fitted, fitted_on=tuple(game.game for game in earlier))
    old, new = game_losses(models, sport, later), game_losses(models.with_sport(sport.name, fitted), sport, later)
    states = [len(game.states) for game in later]
    gain = bootstrap_interval(old - new, per=states)
    text = (
        f"{'Refitted' if gain.low > 0 else 'Unchanged'}: a fit on the first {len(earlier)} games changes the log loss "
        f"on {len(later)} later ones by {-gain.value:+.4f} (95% interval {-gain.high:+.4f} to {-gain.low:+.4f})."
    )
    was, kept = (round(float(losses.sum()) / sum(states), 4) for losses in (old, new if gain.low > 0 else old))
    return fitted if gain.low > 0 else current, change._replace(before=was, after=kept, evidence=text)


def _refit_sides(models: LiveModels, sport: Sport, games: list[PlayedGame]) -> tuple[SportModel, Change]:
    model, sweep = fit_sides(models, sport, games)
    text = f"Unchanged: choosing γ needs {QUOTED_GAMES_NEEDED} real games with live prices, score and clock."
    if sweep:
        gains = ", ".join(f"{gain.value:+.4f} at {gamma:g}" for gamma, gain in sweep.items())
        text = f"Gain per quote on later games, at fair prices, by γ: {gains}."
    quoted = sum(any(game.market) for game in games)
    return model, Change(sport.name, "gamma", None, None, models.sports[sport.name].gamma, model.gamma, quoted, text)


def _merge(old: Weights, found: Weights, renewed: set[str]) -> tuple[Weights, list[Change]]:
    """New evidence replaces old, unless it is too thin to test. What a replaced model earned goes with it."""
    kept: dict[tuple[str, str, str], Weight] = {}
    changes: dict[tuple[str, str, str], Weight] = {}
    for sport, venue, ground, weight in old.rows():
        if ground == MODEL and sport in SPORTS and SPORTS[sport].forecaster in renewed:
            changes[sport, venue, ground] = Weights().get(sport, venue, ground)
        else:
            kept[sport, venue, ground] = weight
    for sport, venue, ground, weight in found.rows():
        key = (sport, venue, ground)
        if key in kept and kept[key].tested and not weight.tested:
            text = f"Unchanged: {weight.games} games are too few to replace it. {kept[key].evidence}"
            changes[key] = replace(kept[key], evidence=text)
        else:
            changes[key] = kept[key] = weight
    return Weights.of(kept), [
        Change(key[0], "weight", *key[1:], old.get(*key).value, weight.value, weight.games, weight.evidence)
        for key, weight in sorted(changes.items())
    ]
