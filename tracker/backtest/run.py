"""Runs a backtest from its arguments to its results."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, Final

from msgspec.structs import replace

from models.errors import InputError
from models.identity import free_name
from models.times import MINUTE_NS
from tracker.backtest.games import GameFilter, arranged, game_by_game, stored_recordings, without_hindsight
from tracker.backtest.observers import Betting, TestedGame
from tracker.backtest.playing import Outcome, Player
from tracker.backtest.results import Backtest, Result
from tracker.backtest.sweep import HoldsOpinions
from tracker.backtest.variants import Variant, variants_of
from tracker.engine import EngineSetup, load_setup
from tracker.engine.strategies import Failure
from tracker.replay import Recording, open_recordings
from tracker.replay.discovery import AnyPath
from tracker.replay.parallel import play_recording
from tracker.replay.summary import Summary
from tracker.settings import Settings, load_settings
from tracker.strategies.allowance import end_idle_watchdog

SAME_START_NS: Final = 90 * MINUTE_NS  # the same teams, starting closer than this, are one game


def backtest(
    strategy: AnyPath | Iterable[AnyPath],
    recordings: AnyPath | Iterable[AnyPath] = (),
    *,
    params: Mapping[str, Sequence[Any]] | None = None,
    state: AnyPath | None = None,
    leagues: Sequence[str] = (),
    first: date | None = None,
    last: date | None = None,
    score_lag_s: float | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    settings: Settings | None = None,
    day_first: bool | None = None,
    price_format: str | None = None,
) -> Backtest:
    """Test a strategy's file or name, or several, on recordings: by default, all that is recorded or downloaded.

    `params` gives each parameter's values to try. The rest are the options of `inplay backtest`. Raises `InputError`
    if there are no games, or no strategy that ran properly.
    """
    settings = settings or load_settings()
    variants = variants_of(_several(strategy), params or {}, settings.staking)
    wanted = GameFilter.of([leagues] if isinstance(leagues, str) else leagues, first, last)
    recording = open_recordings(
        _several(recordings) or stored_recordings(settings.data_path, wanted),
        state,
        score_lag_s=score_lag_s,
        day_first=day_first,
        price_format=price_format,
        scratch_dir=settings.data_path if cluster else None,
    )
    warnings = list(recording.warnings)
    recording = arranged(recording, wanted)
    setup, left_out = without_hindsight(load_setup(settings), recording)
    plan = _Plan(recording, setup, wanted, jobs, cluster)
    outcomes = plan.play(variants)
    games, repeats = _each_once(outcomes, recorded=any(part.journal for part in recording.parts))
    if not games:
        cause = "fit --league, --from and --to" if wanted else "were found" + "".join(f" ({w})" for w in warnings[:1])
        raise InputError(f"no games {cause}")
    damage = Summary()
    for outcome in outcomes:
        damage.add_summary(outcome.damage)
    warnings += damage.damage_lines() + left_out
    if repeats:
        warnings.append(f"{repeats:,} of the games were recorded more than once; only the fullest account is used")
    results, failures, void = _sound_results(variants, games, outcomes)
    if not results:
        raise InputError(void[0])
    return Backtest(results, len(variants), warnings + failures, bool(void), plan.at_lag)


@dataclass(frozen=True)
class _Plan:
    """The games as they were read, to be played any number of times."""

    recording: Recording
    setup: EngineSetup
    wanted: GameFilter
    jobs: int | None
    cluster: str | None

    def play(self, variants: Sequence[Variant]) -> list[Outcome]:
        if len(variants) > 1 and all(one.file and one.staking == variants[0].staking for one in variants):
            with suppress(HoldsOpinions):
                return self._play(game_by_game(self.recording), variants, together=True)
        return self._play(self.recording, variants, together=False)

    def at_lag(self, variant: Variant, lag_s: float) -> Result:
        recording = self.recording.with_score_lag(lag_s)
        outcomes = self._play(recording, [variant], together=False)
        return Result.of(variant, _each_once(outcomes, recorded=any(part.journal for part in recording.parts))[0], 0)

    def _play(self, recording: Recording, variants: Sequence[Variant], *, together: bool) -> list[Outcome]:
        end_idle_watchdog()
        new_player = partial(Player, variants, self.wanted, together)
        return play_recording(recording, self.setup, new_player, Player.outcome, jobs=self.jobs, cluster=self.cluster)


def _several(given: AnyPath | Iterable[AnyPath]) -> list[AnyPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _each_once(outcomes: Iterable[Outcome], *, recorded: bool) -> tuple[list[TestedGame], int]:
    """The games in order of their start, and how many were repeats. A later game with a used id is numbered.

    Files that hold one game have been joined already. Only a journal can repeat another, or a download.
    """
    kept: dict[object, list[tuple[int, TestedGame]]] = {}  # by id and by teams; each with the outcome that it is from
    found = [(place, game) for place, outcome in enumerate(outcomes) for game in outcome.games]
    games = []
    for place, game in sorted(found, key=lambda pair: -pair[1].updates):
        row = game.row
        keys = [row.game, *([(row.sport, frozenset((row.home, row.away)))] if row.home and row.away else [])]
        others = (other for key in keys for source, other in kept.get(key, ()) if source != place)
        if not (recorded and any(abs(other.start_ns - game.start_ns) < SAME_START_NS for other in others)):
            games.append(game)
            for key in keys:
                kept.setdefault(key, []).append((place, game))
    named: dict[str, TestedGame] = {}
    for game in sorted(games, key=lambda game: (game.start_ns, game.row.game)):
        name = free_name(game.row.game, named)
        named[name] = game if name == game.row.game else _renamed(game, name)
    return list(named.values()), len(found) - len(games)


def _renamed(game: TestedGame, name: str) -> TestedGame:
    def moved(rows: list[Any]) -> list[Any]:
        return [replace(row, game=name) for row in rows]

    betting = [
        Betting(moved(bets), moved(orders), {check: one._replace(bets=moved(one.bets)) for check, one in by.items()})
        for bets, orders, by in game.betting
    ]
    return replace(game, row=replace(game.row, game=name), betting=betting)


def _sound_results(
    variants: Sequence[Variant], games: Sequence[TestedGame], outcomes: Sequence[Outcome]
) -> tuple[list[Result], list[str], list[str]]:
    """The results that stand, a line for each failure, and the lines of those that leave a variant without a result.

    A strategy that raises on some ticks has done what it would do live. One that was cut short, asked for what can't
    be, or never got as far as a bet, has not been tested.
    """
    results, lines, void = [], dict[object, str](), []
    for place, variant in enumerate(variants):
        result, failures = Result.of(variant, games, place), Summary()
        for outcome in outcomes:
            failures.add_summary(outcome.failures[place])
        acted = any(betting.orders or betting.refused for betting in result.betting)
        fatal = [case for case, _ in failures.damage.values() if case.cause != Failure.RAISED or not acted]
        which = f"with {variant.label}: " if variant.chosen and len(variants) > 1 else ""
        for case, count in failures.damage.values():
            lines.setdefault((case.source, case.cause, case.line), which + case.describe(count))
        void += [which + case.describe() for case in fatal]
        if not fatal:
            results.append(result)
    return results, list(lines.values()), void
