"""Puts innings, sets and unusual endings into a `GameState`, the same way for every feed."""

import re
from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

from msgspec.structs import replace

from models.events import GameState, Side

ORDINALS: Final = ("first", "second", "third", "fourth", "fifth")
GAMES: Final = "games"  # the period of a tennis market on the games of the whole match; "full" counts sets

_INNING: Final = re.compile(r"\b(top|mid|bot|end)[a-z]* ?(\d{1,2})", re.IGNORECASE)
_SLAM: Final = re.compile(r"australian open|french open|roland.garros|wimbledon|\bu\.?s\.? open", re.IGNORECASE)
_ODD_FORMAT: Final = re.compile(r"next ?gen|laver cup|hopman|exhibition|six kings|\buts\b", re.IGNORECASE)
_MENS_TOUR: Final = "atp"


class MatchFormat(NamedTuple):
    """How long a singles match is. None is unknown, which keeps a model off it."""

    best_of: int | None = None
    final_set: Literal["tiebreak7", "tiebreak10"] | None = None


def match_format(league: str, tournament: str) -> MatchFormat:
    """What a tournament's name, with its round if known, says of the format."""
    if not tournament or _ODD_FORMAT.search(tournament):
        return MatchFormat()
    if not _SLAM.search(tournament):
        return MatchFormat(3, "tiebreak7")
    if league != _MENS_TOUR:
        return MatchFormat(3, "tiebreak10")
    if "qualif" not in tournament.lower():
        return MatchFormat(5, "tiebreak10")
    # Wimbledon's last qualifying round alone is played over five sets.
    return MatchFormat(None if "wimbledon" in tournament.lower() else 3, "tiebreak10")


def set_period(number: float | None) -> str | None:
    """The period of a market on one set."""
    return f"{ORDINALS[int(number) - 1]}_set" if number and number in range(1, 6) else None


def postponed(state: GameState) -> GameState:
    return replace(state, status="void", ending="postponed")


def walkover(state: GameState, winner: Side | None = None) -> GameState:
    return replace(state, status="void", ending="walkover", winner=winner)


def retired(state: GameState, winner: Side | None = None) -> GameState:
    """The sets that were won don't say who goes through, so there is no score to settle on."""
    return replace(state, status="final", home_score=None, away_score=None, ending="retired", winner=winner)


def with_sets(state: GameState, games: Sequence[tuple[int, int]], *, winner: Side | None = None) -> GameState:
    """Take each set's games so far, home first. A match that ends before anyone has won it is a retirement."""
    playing = games[-1] if games and not _is_won(*games[-1]) else None
    done = tuple(games[:-1] if playing else games)
    if not all(_is_won(*one) for one in done):
        return state
    home = sum(home > away for home, away in done)
    away = len(done) - home
    state = replace(state, home_score=home, away_score=away, sets=done, period=len(done) + 1)
    if state.status == "final" and max(home, away) > (state.best_of or 3) // 2:
        return replace(state, period=len(done))
    home_games, away_games = playing or (0, 0)
    state = replace(state, home_games=home_games, away_games=away_games)
    return retired(state, winner) if state.status == "final" else state


def _is_won(home: int, away: int) -> bool:
    by_tie_break = {home, away} == {7, 6}
    return by_tie_break or (max(home, away) >= 6 and abs(home - away) >= 2)


def with_inning(state: GameState, text: str) -> GameState:
    """Read `Top 9th` or `Bot 5th`. `Mid 8th` and `End 5` are the half that has just ended, with three out."""
    found = _INNING.search(text)
    if not found:
        return state
    word = found[1].lower()
    state = replace(state, period=int(found[2]) or None, half="top" if word in ("top", "mid") else "bottom")
    if word in ("top", "bot") or state.status == "final":
        return state
    return replace(state, status="break" if state.status == "live" else state.status, outs=3, bases=0)


def with_runners(state: GameState, outs: int | None, occupied: Sequence[object] | None) -> GameState:
    """`occupied` is first, second and third base."""
    if state.half is None or state.outs == 3 or state.status == "final" or outs not in range(4):
        return state
    if outs == 3:
        return replace(state, outs=3, bases=0)
    known = occupied is not None and len(occupied) == 3
    return replace(state, outs=outs, bases=sum(1 << n for n, on in enumerate(occupied or ()) if on) if known else None)
