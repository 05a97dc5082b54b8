"""Refits the in-play models and the stake weights to the user's own games."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace as with_fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple, TypeAlias

import msgspec
from msgspec.structs import replace

from models.errors import InputError
from models.forecast import LiveModels, model_of, shipped
from models.forecast.parameters import SportModel
from models.forecast.training import PlayedGame, fit_habit, fit_sport, game_losses
from models.scoring import bootstrap_interval
from models.sports import Sport, sport_named
from models.weights import EvidenceSummary, Weights, summarise
from storage.history import HistoryWriter, connect
from tracker.engine import EngineSetup
from tracker.evidence import evidence_table, own_id, read_evidence
from tracker.fitting.training_data import TrainingData
from tracker.fitting.weights import WeightChange, merge_weights
from tracker.replay import Recording
from tracker.replay.batches import replay_to_history
from tracker.replay.headless import play

REFIT_GAMES_NEEDED: Final = 200
LEAST_GAIN: Final = 0.002  # in log loss: a smaller one is not worth the weights that the old model has earned
SHIPPED_GAMES: Final = 300  # the shipped coefficients count as this many of the user's games

Source: TypeAlias = Callable[[LiveModels], AbstractContextManager[TrainingData]]
"""Opens the games, with the evidence of these models where it can make that anew."""


class Change(NamedTuple):
    """What a fit did to one model or weight. The fields are the columns of `inplay fit live`."""

    sport: str
    part: str
    venue: str | None
    ground: str | None
    before: float | None
    after: float | None
    games: int
    evidence: str


class Refit(NamedTuple):
    """The models and weights to save, and an account of them."""

    models: LiveModels
    weights: Weights
    changes: list[Change]
    left_out: list[str]  # games that are no evidence, a line for each weight


@contextmanager
def stored(data_dir: Path) -> Iterator[TrainingData]:
    with connect(data_dir, frugal=True) as connection:
        yield TrainingData(connection)


@contextmanager
def replayed(
    recording: Recording, setup: EngineSetup, models: LiveModels, on_damage: Callable[[list[str]], None]
) -> Iterator[TrainingData]:
    """Replay into a scratch history, under these models."""
    fitted = {name: saved for name, saved in setup.fitted.items() if name != "weights"}
    setup = replace(setup, fitted=fitted | {"live": msgspec.to_builtins(models)})
    with TemporaryDirectory(prefix="inplay-fit-") as scratch:
        files = with_fields(recording, parts=[part for part in recording.parts if not part.journal])
        summary = replay_to_history(files, setup, Path(scratch))
        for journal in (part for part in recording.parts if part.journal):  # under these models, not its recorded ones
            with HistoryWriter(Path(scratch), live=False) as writer:
                shifted = replace(setup, score_shift_s=journal.score_shift_s)
                summary.add_summary(play(journal.open()[1], shifted, writer.write))
        on_damage(summary.damage_lines())
        with stored(Path(scratch)) as data:
            yield data


def refit(source: Source, models: LiveModels, weights: Weights) -> Refit:
    """Refit what there are games enough for, and leave the rest as it was."""
    before, changes = models, []
    with source(models) as data:
        for sport in map(sport_named, sorted(data.finished)):
            if sport.borrowed or not sport.has_model:
                continue
            games = data.games(sport)
            has_coefficients = bool(list(model_of(models, sport).lessons([])))
            for step in (_refit_forecast, _refit_usual_price) if has_coefficients else (_refit_usual_price,):
                model, change = step(models, sport, games)
                models = models.with_sport(sport.name, model)
                changes.append(change)
        summaries = _summaries(data, models)
        if not (changes or summaries):
            raise InputError(
                f"nothing to fit on: of {data.stored} games, none is finished, free of data faults, and of a modelled "
                "sport or with an opinion on it. Record games with `inplay record`, or name tick files"
            )
    old = {name: model.coefficients for name, model in before.sports.items()}
    renewed = {name for name, model in models.sports.items() if model.coefficients != old.get(name, {})}
    if renewed:
        with source(models) as data:
            summaries = _summaries(data, models)
    found = Weights(tuple(summary.earned for summary in summaries if summary.estimate))
    merged, weight_changes = merge_weights(weights, found, renewed)
    left_out = [
        f"{line.sport} {line.ground} at {line.venue}: {line.left_out}"
        for line in evidence_table(summaries)
        if line.left_out
    ]
    return Refit(models, merged, changes + [_as_change(change) for change in weight_changes], left_out)


def _summaries(data: TrainingData, models: LiveModels) -> list[EvidenceSummary]:
    fitted_on = {name: model.fitted_on for name, model in models.sports.items()}
    return summarise(read_evidence(data.connection, fitted_on), steps=0)


def _as_change(change: WeightChange) -> Change:
    earned, weight = change.earned, change.earned.weight
    return Change(
        sport=earned.sport,
        part="weight",
        venue=earned.venue,
        ground=earned.ground,
        before=change.before.value,
        after=weight.value,
        games=weight.games,
        evidence=f"{change.note} {weight.evidence}".strip(),
    )


def _refit_forecast(models: LiveModels, sport: Sport, games: list[PlayedGame]) -> tuple[SportModel, Change]:
    """Fit on the earlier half of the games, and keep the fit only if it clearly beats the model in use on the rest."""
    current = model_of(models, sport).saved
    earlier, seen = games[: len(games) // 2], set(map(own_id, current.fitted_on))
    later = [game for game in games[len(earlier) :] if own_id(game.game) not in seen]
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
    better = gain.low > 0 and gain.value > LEAST_GAIN
    text = (
        f"{'Refitted' if better else 'Unchanged'}: a fit on the first {len(earlier)} games changes the log loss "
        f"on {len(later)} later ones by {-gain.value:+.4f} (95% interval {-gain.high:+.4f} to {-gain.low:+.4f})."
    )
    was, kept = (round(float(losses.sum()) / sum(states), 4) for losses in (old, new if better else old))
    return fitted if better else current, change._replace(before=was, after=kept, evidence=text)


def _refit_usual_price(models: LiveModels, sport: Sport, games: list[PlayedGame]) -> tuple[SportModel, Change]:
    """The regression of live prices on state, from which the decorrelated model leans away."""
    fit = fit_habit(models, sport, games)
    before, after = (None if miss is None else round(miss, 4) for miss in (fit.before, fit.after))
    return fit.model, Change(sport.name, "usual price", None, None, before, after, fit.games, fit.evidence)
