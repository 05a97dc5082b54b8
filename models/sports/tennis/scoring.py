"""How points make games, games make sets and sets make a match. Every pair is home and then away."""

from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias

from msgspec.structs import replace

from models.events import GameState
from models.rules import SIDES, score_of

Pair: TypeAlias = tuple[int, int]

HOME: Final = 0
AWAY: Final = 1
LOVE: Final = (0, 0)
GAMES: Final = "games"  # the `Market.period` that counts the whole match's games; "full" counts its sets
SET_PERIODS: Final = ("first_set", "second_set", "third_set", "fourth_set", "fifth_set")
GAME_POINTS: Final = 4
SET_GAMES: Final = 6
LONGEST_SET: Final = 22  # a set with no tie-break is taken to end two games after both players have this many

_USUAL_SET: Final = 10  # games
_TIE_BREAKS: Final = {"tiebreak7": 7, "tiebreak10": 10, "advantage": 0}
_CALLS: Final = ("0", "15", "30", "40", "AD")


def plus_one(pair: Pair, player: int) -> Pair:
    return (pair[0] + 1, pair[1]) if player == HOME else (pair[0], pair[1] + 1)


def leader(pair: Pair) -> int:
    return HOME if pair[0] > pair[1] else AWAY


def race_won(pair: Pair, target: int) -> bool:
    """First to `target`, by two."""
    return max(pair) >= target and abs(pair[0] - pair[1]) >= 2


def set_won(games: Pair, tie_break: int) -> bool:
    return race_won(games, SET_GAMES) or (tie_break > 0 and max(games) > SET_GAMES)


def is_set_score(games: Pair, tie_break: int) -> bool:
    """Whether a set can end at these games."""
    most, least = max(games), min(games)
    if most == SET_GAMES:
        return least <= most - 2
    return (most == 7 and least in (5, 6)) if tie_break else (most > SET_GAMES and most - least == 2)


def serve_changed(points_played: int) -> bool:
    """Whether a tie-break's next point is served by the player who did not begin it."""
    return points_played % 4 in (1, 2)


class Format(NamedTuple):
    """How long a match is."""

    best_of: int = 3
    last_tie_break: int = 7  # the points that win the last set's tie-break; 0 if it has none

    def tie_break(self, sets_played: int) -> int:
        """The points that win the next set's tie-break; 0 if it has none."""
        return self.last_tie_break if sets_played == self.best_of - 1 else 7

    def won(self, sets: Pair) -> bool:
        return max(sets) > self.best_of // 2


def format_of(state: GameState) -> Format | None:
    """None unless the match is known to be the best of three or five."""
    if state.best_of not in (3, 5):
        return None
    return Format(state.best_of, _TIE_BREAKS[state.final_set or "tiebreak7"])


def games_of(state: GameState) -> Pair | None:
    """In the set being played."""
    return None if state.home_games is None or state.away_games is None else (state.home_games, state.away_games)


def total_games(sets: tuple[Pair, ...]) -> Pair:
    return sum(home for home, _ in sets), sum(away for _, away in sets)


class Tally(NamedTuple):
    """The points that each player has won and lost on serve."""

    home_won: int = 0
    home_lost: int = 0
    away_won: int = 0
    away_lost: int = 0

    def plus(self, server: int, winner: int, points: int = 1) -> "Tally":
        counts, place = list(self), 2 * server + (winner != server)
        counts[place] = max(counts[place] + points, 0)
        return Tally(*counts)


class Standing(NamedTuple):
    """Where a match stands. None is unknown."""

    format: Format
    sets: Pair = LOVE
    games: Pair = LOVE
    points: Pair | None = LOVE  # as counts: deuce is 3-3
    server: int | None = None  # who serves this game, or served the first point of this tie-break
    earlier: tuple[Pair, ...] | None = ()  # the games of each set that is complete
    tally: Tally | None = None  # where most of the points were seen

    @property
    def tie_break(self) -> int:
        """The points that win this set's tie-break; 0 if it has none."""
        return self.format.tie_break(sum(self.sets))

    @property
    def in_tie_break(self) -> bool:
        return self.games == (SET_GAMES, SET_GAMES) and self.tie_break > 0

    @property
    def point_server(self) -> int | None:
        if self.server is None or not self.in_tie_break:
            return self.server
        return self.server ^ serve_changed(sum(self.points or LOVE))

    @property
    def over(self) -> bool:
        return self.format.won(self.sets)

    def after_point(self, winner: int) -> "Standing":
        points, server = plus_one(self.points or LOVE, winner), self.point_server
        tally = self.tally if self.tally is None or server is None else self.tally.plus(server, winner)
        if race_won(points, self.tie_break if self.in_tie_break else GAME_POINTS):
            return self._replace(tally=tally).after_game(winner)
        return self._replace(points=(3, 3) if points == (4, 4) and not self.in_tie_break else points, tally=tally)

    def after_game(self, winner: int) -> "Standing":
        games, server = plus_one(self.games, winner), None if self.server is None else 1 - self.server
        moved = self._replace(games=games, points=self.points and LOVE, server=server)
        if not set_won(games, self.tie_break):
            return moved
        earlier = None if self.earlier is None else (*self.earlier, games)
        return moved._replace(sets=plus_one(self.sets, winner), games=LOVE, earlier=earlier)

    def shown_in(self, state: GameState) -> GameState:
        """The state with this score in place of its own."""
        calls = self.points and [str(won) if self.in_tie_break else _CALLS[won] for won in self.points]
        server = self.point_server
        return replace(
            state,
            status="live",
            home_score=self.sets[HOME],
            away_score=self.sets[AWAY],
            period=sum(self.sets) + (not self.over),
            home_games=self.games[HOME],
            away_games=self.games[AWAY],
            home_points=calls[HOME] if calls else None,
            away_points=calls[AWAY] if calls else None,
            server=None if server is None else SIDES[server],
            sets=self.earlier,
            service_points=self.tally,
        )


@lru_cache(maxsize=512)
def standing_of(state: GameState, assumed: Format | None = None) -> Standing | None:
    """None if the format, the sets or the games are unknown, or are no tennis score."""
    form, sets, games = format_of(state) or assumed, score_of(state), games_of(state)
    if form and state.status == "pre":
        return Standing(form)
    if form is None or sets is None or games is None or sum(sets) > form.best_of or max(sets) > form.best_of // 2 + 1:
        return None
    standing = Standing(form, sets, games, earlier=known_sets(state, form))
    if set_won(games, standing.tie_break):
        return None
    points = _points(state, standing)
    server = None if state.server is None else SIDES.index(state.server)
    if standing.in_tie_break and server is not None:
        server = None if points is None else server ^ serve_changed(sum(points))
    played = sum(games) + (sum(total_games(standing.earlier)) if standing.earlier else _USUAL_SET * sum(sets))
    seen = state.service_points
    tally = Tally(*seen) if seen and sum(seen) >= GAME_POINTS * played else None
    return standing._replace(points=points, server=server, tally=tally)


def known_sets(state: GameState, form: Format) -> tuple[Pair, ...] | None:
    """The games of the completed sets, if they are set scores and agree with the sets won."""
    sets, won = state.sets, score_of(state)
    if sets is None:
        return () if won == LOVE else None
    home = sum(leader(games) == HOME for games in sets)
    sound = all(is_set_score(games, form.tie_break(played)) for played, games in enumerate(sets))
    return sets if sound and won in (None, (home, len(sets) - home)) else None


def _points(state: GameState, standing: Standing) -> Pair | None:
    home, away = state.home_points or "", state.away_points or ""
    if standing.in_tie_break:
        points = (int(home), int(away)) if home.isdecimal() and away.isdecimal() else None
        return None if points is None or race_won(points, standing.tie_break) else points
    if (home == "AD") != (away == "AD"):
        return (4, 3) if home == "AD" else (3, 4)
    return (_CALLS.index(home), _CALLS.index(away)) if {home, away} <= set(_CALLS[:4]) else None


class End(NamedTuple):
    """A way for a match to end: its sets, and each player's games from some set on."""

    home_sets: int
    away_sets: int
    home_games: int
    away_games: int


@lru_cache(maxsize=512)
def possible_ends(form: Format, sets: Pair = LOVE, games: Pair = LOVE) -> frozenset[End]:
    """Every way that the match can end, with its games counted from the start of this set."""
    if form.won(sets):
        return frozenset([End(*sets, 0, 0)])
    return frozenset(
        End(end.home_sets, end.away_sets, end.home_games + home, end.away_games + away)
        for home, away in possible_set_scores(games, form.tie_break(sum(sets)))
        for end in possible_ends(form, plus_one(sets, leader((home, away))))
    )


def possible_set_scores(games: Pair, tie_break: int) -> list[Pair]:
    counts = range(max(LONGEST_SET, *games) + 3)
    return [
        (home, away)
        for home in counts[games[HOME] :]
        for away in counts[games[AWAY] :]
        if is_set_score((home, away), tie_break)
    ]
