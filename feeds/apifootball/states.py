"""Reads a match's score, clock and red cards from a fixture."""

from typing import Final

from msgspec.structs import replace

from feeds.apifootball.wire import Fixture, Goals
from models.events import GameState, Status

SOURCE: Final = "apifootball"

_STATUSES: Final[dict[str | None, Status]] = {
    **dict.fromkeys(("TBD", "NS"), "pre"),
    **dict.fromkeys(("1H", "2H", "LIVE"), "live"),
    **dict.fromkeys(("PST", "CANC", "ABD", "AWD", "WO"), "void"),
    "HT": "break",
    "FT": "final",
}
_BEYOND_NINETY: Final = ("ET", "BT", "P", "AET", "PEN")
_HALVES: Final[dict[str | None, int]] = {"1H": 1, "HT": 1, "2H": 2, "FT": 2}
_SENT_OFF: Final = ("red card", "second yellow card")


def read_state(fixture: Fixture, ts_ns: int) -> GameState:
    """The leading side is already marked as `winner`, so only the status says that a match is over."""
    clock, key = fixture.fixture.status, str(fixture.fixture.id)
    if clock.short in _BEYOND_NINETY:  # markets settle on 90 minutes, so the match is over, at the score it had then
        return GameState(ts_ns, key, "final", *_score(fixture.score.fulltime or Goals()), 2, source=SOURCE)
    status = _STATUSES.get(clock.short, "suspended")
    if status in ("pre", "void"):
        return GameState(ts_ns, key, status, source=SOURCE, ending="postponed" if clock.short == "PST" else None)
    half = _HALVES.get(clock.short)
    elapsed_s = 60.0 * (clock.elapsed + (clock.extra or 0)) if half and clock.elapsed is not None else None
    state = GameState(ts_ns, key, status, *_score(fixture.goals), half, elapsed_s, source=SOURCE)
    if fixture.events is None:
        return state
    # A second yellow card can be listed together with the red one that follows it.
    off = {
        (card.team.id, card.player.id or card.player.name or place)
        for place, card in enumerate(fixture.events)
        if card.type == "Card" and (card.detail or "").lower() in _SENT_OFF
    }
    teams = [team for team, _ in off]
    return replace(state, home_reds=teams.count(fixture.teams.home.id), away_reds=teams.count(fixture.teams.away.id))


def _score(goals: Goals) -> tuple[int | None, int | None]:
    return (None, None) if goals.home is None or goals.away is None else (goals.home, goals.away)
