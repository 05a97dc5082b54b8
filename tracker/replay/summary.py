"""What a run found in each game, counted from its rows."""

import shutil
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from operator import attrgetter, itemgetter
from typing import Final

from msgspec import Struct, field
from msgspec.structs import replace

from models.checks import GONE
from models.events import Damage
from models.identity import free_name
from models.rows import USER, BetRow, GameRow, Rows
from models.sports import SPORTS
from tracker.engine import Engine
from tracker.output import print_rows, printable, warn

COLUMNS: Final = (
    "game",
    "sport",
    "teams",
    "score",
    "status",
    "ticks",
    "estimates",
    "staked",
    "refused",
    "bets",
    "profit",
)
WIDE_COLUMNS: Final = 120
_DETAILS: Final = ("sport", "ticks", "estimates", "refused")  # left out in a narrower terminal
MOST_WARNINGS: Final = 40
TEAM_CHARS: Final = 24

_game_of: Final = attrgetter("game")
_tick_of: Final = attrgetter("game", "ts_ns")


class Summary(Struct):
    """Give it each batch of drained rows with `add`, and each engine that has finished with `add_engine`."""

    games: dict[str, GameRow] = field(default_factory=dict)
    ticks: Counter[str] = field(default_factory=Counter)  # by game: the ticks that changed something
    estimates: Counter[str] = field(default_factory=Counter)
    staked: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    bets: dict[tuple[str, str], BetRow] = field(default_factory=dict)
    damage: dict[tuple[str, str], tuple[Damage, int]] = field(default_factory=dict)

    def add(self, rows: Rows) -> None:
        self.games.update((row.game, row) for row in rows.games)
        ticks = {*map(_tick_of, rows.quotes), *map(_tick_of, rows.states), *map(_tick_of, rows.estimates)}
        self.ticks.update([game for game, _ in ticks])
        self.estimates.update(map(_game_of, rows.estimates))
        for signal in rows.signals:
            if signal.reason is None:
                self.staked[signal.game] += 1
            elif signal.reason != GONE:
                self.refused[signal.game] += 1
                self.reasons[signal.reason] += 1
        self.bets.update(((bet.game, bet.bet), bet) for bet in rows.bets)

    def add_engine(self, engine: Engine) -> None:
        for damaged in engine.damage.values():
            self.add_damage(damaged.first, damaged.count)

    def add_damage(self, damage: Damage, count: int = 1) -> None:
        first, before = self.damage.get((damage.source, damage.cause), (damage, 0))
        first = min(first, damage, key=lambda case: case.line or 0)
        self.damage[damage.source, damage.cause] = (first, before + count)

    def add_summary(self, other: "Summary", reused_ids: Collection[str] = ()) -> None:
        """A later game with one of the `reused_ids` is numbered, as the history numbers it."""
        names = {name: name for name in other.games}
        for name in (name for name in other.games if name in reused_ids):
            names[name] = free_name(name, self.games)
        self.games.update((names[name], replace(row, game=names[name])) for name, row in other.games.items())
        for column in ("ticks", "estimates", "staked", "refused"):
            getattr(self, column).update({names.get(name, name): n for name, n in getattr(other, column).items()})
        self.reasons.update(other.reasons)
        for (name, bet), row in other.bets.items():
            self.bets[names.get(name, name), bet] = replace(row, game=names.get(name, name))
        for damage, count in other.damage.values():
            self.add_damage(damage, count)

    def damage_lines(self) -> list[str]:
        cases = sorted(self.damage.values(), key=lambda case: (case[0].source, case[0].line or 0))
        return [damage.describe(count) for damage, count in cases]

    def print(self, style: str = "table") -> None:
        """A row for each game on standard output, and the damage on standard error."""
        warn_all(self.damage_lines())
        bets: dict[str, list[BetRow]] = {}
        for bet in self.bets.values():
            if bet.ground != USER:
                bets.setdefault(bet.game, []).append(bet)
        games = sorted(self.games.values(), key=lambda row: (row.start_ns or row.ts_ns, row.game))
        if style != "table":
            print_rows((*COLUMNS, "fault"), ((*self._row(game, bets), game.fault) for game in games), style)
            return
        if not games:
            print("No games.")
            return
        narrow = sys.stdout.isatty() and shutil.get_terminal_size().columns < WIDE_COLUMNS
        shown = itemgetter(*(place for place, name in enumerate(COLUMNS) if not (narrow and name in _DETAILS)))
        print_rows(shown(COLUMNS), (shown(self._row(game, bets, TEAM_CHARS)) for game in games))
        notes = [f"Data fault in {game.game}: {game.fault}" for game in games if game.fault]
        modelled = [name for name, sport in SPORTS.items() if sport.has_model]
        if unmodelled := sorted({game.sport or "a game with no sport" for game in games if game.sport not in modelled}):
            notes.append(f"No model for {', '.join(unmodelled[:5])}. The modelled sports are {', '.join(modelled)}.")
        print("", *map(printable, notes + self._totals([bet for placed in bets.values() for bet in placed])), sep="\n")

    def _row(self, game: GameRow, bets: dict[str, list[BetRow]], team_chars: int | None = None) -> tuple[object, ...]:
        name, placed = game.game, bets.get(game.game, [])
        return (
            name,
            game.sport,
            " v ".join(_shortened(team, team_chars) for team in (game.home, game.away) if team),
            None if game.home_score is None else f"{game.home_score}-{game.away_score}",
            game.status + (" (inferred)" if game.inferred else ""),
            self.ticks[name],
            self.estimates[name],
            self.staked[name],
            self.refused[name],
            len(placed),
            round(_profit(placed), 2) if any(bet.profit is not None for bet in placed) else None,
        )

    def _totals(self, bets: list[BetRow]) -> list[str]:
        signals = f"Signals: {self.staked.total():,} staked, {self.refused.total():,} refused"
        commonest = sorted(self.reasons.items(), key=lambda item: (-item[1], item[0]))[:3]
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in commonest)
        lines = [f"{signals} ({reasons})." if reasons else f"{signals}."]
        if bets:
            settled = [bet for bet in bets if bet.profit is not None]
            staked = sum(bet.stake * bet.bankroll for bet in settled)
            lines.append(
                f"Paper bets: {len(settled):,} settled, {len(bets) - len(settled):,} open; "
                f"profit {_profit(settled):+,.2f} on {staked:,.2f} staked."
            )
        return lines


def warn_all(lines: list[str]) -> None:
    for line in lines[:MOST_WARNINGS]:
        warn(line)
    if len(lines) > MOST_WARNINGS:
        warn(f"and {len(lines) - MOST_WARNINGS:,} more warnings")


def _shortened(name: str, chars: int | None) -> str:
    return name if chars is None or len(name) <= chars else f"{name[: chars - 1]}…"


def _profit(bets: Iterable[BetRow]) -> float:
    return sum((bet.profit or 0.0) * bet.bankroll for bet in bets)
