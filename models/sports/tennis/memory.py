"""What follows from a source's earlier reports: the games of finished sets, who won each point, and a retirement."""

from typing import Final, Literal

from msgspec.structs import replace

from models.events import SECOND_NS, GameState
from models.rules import score_of
from models.sports.tennis.scoring import (
    AWAY,
    HOME,
    LOVE,
    Format,
    Pair,
    Standing,
    Tally,
    format_of,
    games_of,
    is_set_score,
    known_sets,
    leader,
    plus_one,
    standing_of,
)

MOST_UNSEEN_POINTS: Final = 3  # between two reports, for the points to be worked out
NO_ROOM_NS: Final = 90 * SECOND_NS  # too short to hide the end of one game and the whole of another
ONE_GAME_NS: Final = 480 * SECOND_NS  # a source that reports each game and is silent for longer may have missed one
LONGEST: Final = Format(5)  # which reads any match's first sets rightly


def remembered(old: GameState, new: GameState) -> GameState:
    """`new` with all that follows from `old`, which is the same source's last report as this function left it."""
    if (old.best_of and not new.best_of) or (old.final_set and not new.final_set):
        new = replace(new, best_of=new.best_of or old.best_of, final_set=new.final_set or old.final_set)
    if new.status in ("pre", "void"):
        return new
    if score_of(new) is None:
        return _ended_as_last_seen(old, new) if new.ending else new
    new = _with_sets(old, new)
    if new.status == "final":
        return _checked_final(new)
    return replace(new, service_points=_tally(old, new), every_game_seen=_every_game_seen(old, new))


def _ended_as_last_seen(old: GameState, new: GameState) -> GameState:
    """A retirement that is reported with no score came after the sets already won, and maybe after more."""
    won = score_of(old)
    return replace(new, period=new.period or (sum(won) + 1 if won and sum(won) else old.period if old.ending else None))


def _checked_final(final: GameState) -> GameState:
    """A match that is over before anyone has won it is a retirement, and its score does not say who goes through."""
    sets, games = score_of(final) or LOVE, games_of(final)
    if (format_of(final) or Format()).won(sets):
        return final
    uncounted = games is not None and is_set_score(games, 7)  # or it was won, and the last set is not yet counted
    ending: Literal["retired"] | None = None if uncounted else "retired"
    earlier = known_sets(final, format_of(final) or LONGEST)
    return replace(final, home_score=None, away_score=None, period=sum(sets) + 1, sets=earlier, ending=ending)


def _with_sets(old: GameState, new: GameState) -> GameState:
    form, won, before, shown = format_of(new) or LONGEST, score_of(new) or LOVE, score_of(old), games_of(new)
    if new.sets is not None or won == LOVE:
        return new
    earlier = known_sets(old, form)
    winner = next((player for player in (HOME, AWAY) if before and plus_one(before, player) == won), None)
    finished = shown is not None and is_set_score(shown, form.tie_break(sum(won) - 1))
    if winner is None:
        sets = None if earlier is None else known_sets(replace(new, sets=earlier[: sum(won)]), form)
        still_shown = finished and sets is not None and sets[-1] == shown and games_of(old) == LOVE
    else:
        still_shown = finished and shown is not None and leader(shown) == winner
        games = shown if still_shown else _last_games(old, new, form, winner)
        sets = None if earlier is None or games is None else (*earlier, games)
    if still_shown:  # the board shows the set that has just been counted
        new = replace(new, home_games=0, away_games=0)
    return replace(new, sets=sets)


def _last_games(old: GameState, new: GameState, form: Format, winner: int) -> Pair | None:
    """The games of the set that ended between two reports, unless a game might have gone unseen."""
    games, last = games_of(old), standing_of(old, LONGEST)
    if games and is_set_score(games, form.tie_break(sum(score_of(old) or LOVE))):
        return games if leader(games) == winner else None
    if last is None or (after := last.after_game(winner)).sets == last.sets:
        return None
    ended, since = plus_one(last.games, winner), games_of(new) or LOVE
    if last.in_tie_break:
        return ended
    now, gap_ns = standing_of(new, LONGEST) if new.status != "final" else None, new.ts_ns - old.ts_ns
    if sum(since) > 1 or (now and now.server is not None and after.server not in (None, now.server ^ sum(since))):
        return None
    closing = last
    for _ in range(MOST_UNSEEN_POINTS):
        closing = closing.after_point(winner)
    if closing.sets != last.sets and gap_ns <= NO_ROOM_NS:
        return ended
    on_course = closing.sets != last.sets or last.points in (None, LOVE)
    return ended if on_course and old.every_game_seen and gap_ns <= ONE_GAME_NS else None


def _every_game_seen(old: GameState, new: GameState) -> bool:
    before, games = games_of(old), games_of(new)
    if games is None or sum(games) <= 1:
        return games is not None
    next_game = before is not None and games in (before, plus_one(before, HOME), plus_one(before, AWAY))
    return old.every_game_seen and next_game and score_of(old) == score_of(new)


def _tally(old: GameState, new: GameState) -> Tally | None:
    """The old tally with the points since, or less those that a correction takes back."""
    before, now = standing_of(old, LONGEST), standing_of(new, LONGEST)
    tally = Tally(*old.service_points) if old.service_points else None
    if now is None or now.points is None or now.server is None:
        return tally
    tally = tally or Tally()
    if before is None or before.points is None or before.server is None:
        return tally
    for start, end, sign in ((before, now, 1), (now, before, -1)):
        if (points := _points_between(start, end)) is not None:
            for server, winner in points:
                tally = tally.plus(server, winner, sign)
            break
    return tally


def _points_between(start: Standing, end: Standing) -> list[Pair] | None:
    """The server and winner of each point on the shortest way from one score to another; None if it is long."""
    ways: list[tuple[Standing, list[Pair]]] = [(start, [])]
    for at, points in ways:
        if (at.sets, at.games, at.points) == (end.sets, end.games, end.points):
            return points
        if len(points) < MOST_UNSEEN_POINTS and not at.over:
            ways += [(at.after_point(who), [*points, (at.point_server or HOME, who)]) for who in (HOME, AWAY)]
    return None
