"""Chooses stored games by age, league or kind, and deletes them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from storage.history.catalogue import read_catalogue
from storage.history.damage import find_faults
from storage.history.reader import name_faults
from storage.history.rewriting import Edits
from storage.history.runs import FEEDS, Run, StoredGame
from storage.history.upkeep import changing, prepare


class Kind(StrEnum):
    """Where a stored game came from."""

    LIVE = "live"
    REPLAY = "replay"
    GENERATED = "generated"


@dataclass(frozen=True, kw_only=True)
class Choice:
    """What to delete. A game must meet every condition that is given."""

    before_ns: int | None = None  # its last row is older than this
    leagues: Collection[str] = ()  # or sports, in lower case
    kinds: Collection[Kind] = ()
    games: Collection[str] = ()
    runs: Collection[str] = ()


class Chosen(NamedTuple):
    """One run's rows of one game."""

    run: str
    game: str
    kind: Kind
    league: str
    last_ns: int


class Plan(NamedTuple):
    """What would be deleted, and the games that would be but for their real bets."""

    chosen: list[Chosen]
    kept_for_bets: set[str]


def plan(data_dir: Path, choice: Choice) -> Plan:
    """A run that is still going on is never chosen."""
    prepare(data_dir)
    with changing(data_dir) as change:
        runs = list(change.runs)
    name_faults(find_faults(data_dir, read_catalogue(data_dir)))
    latest_ns: dict[str, int] = {}
    for run in runs:
        for name, game in run.games.items():
            latest_ns[name] = max(game.last_ns, latest_ns.get(name, game.last_ns))
    chosen = [
        Chosen(run.run, name, _kind(run, game), game.league or game.sport, latest_ns[name])
        for run in runs
        for name, game in run.games.items()
        if name != FEEDS and _is_chosen(choice, run, name, latest_ns[name])
    ]
    bet_on = _with_real_bets(runs) & {one.game for one in chosen}
    return Plan([one for one in chosen if one.game not in bet_on], bet_on)


def delete(data_dir: Path, chosen: Iterable[Chosen]) -> None:
    """Delete these games' rows, all or none. A run's feed health and parameters go with its last game."""
    with changing(data_dir) as change:
        runs = list(change.runs)
        bet_on = _with_real_bets(runs)  # one may have been entered since the plan was made
        dropped = {(one.run, one.game) for one in chosen if one.game not in bet_on}
        for run in runs:
            games = run.games.keys() - {FEEDS}
            if games and all((run.run, game) in dropped for game in games):
                dropped.add((run.run, FEEDS))
        change.edit(Edits(dropped=dropped))


def _with_real_bets(runs: Iterable[Run]) -> set[str]:
    return {name for run in runs for name, game in run.games.items() if game.real_bets}


def _kind(run: Run, game: StoredGame) -> Kind:
    if game.generated or game.league == Kind.GENERATED:  # format 1 had only the league to say so
        return Kind.GENERATED
    return Kind.LIVE if run.live else Kind.REPLAY


def _is_chosen(choice: Choice, run: Run, name: str, latest_ns: int) -> bool:
    game = run.games[name]
    return (
        (choice.before_ns is None or latest_ns < choice.before_ns)
        and (not choice.leagues or (game.league or "").lower() in choice.leagues or game.sport in choice.leagues)
        and (not choice.kinds or _kind(run, game) in choice.kinds)
        and (not choice.games or name in choice.games)
        and (not choice.runs or run.run in choice.runs)
    )
