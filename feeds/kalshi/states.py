"""Reads a game's score and clock from Kalshi's live data, whose fields are undocumented and all optional."""

import re
from typing import Final

from msgspec.structs import replace

from feeds.common.games import EXTRA_TIME_LEAGUES
from feeds.kalshi.wire import Details, Incident
from feeds.live.reading import countdown_s, match_clock_s, played_s
from models.events import GameListed, GameState, Status
from models.sports import SPORTS

SOURCE: Final = "kalshi"

_STATUSES: Final[dict[str, Status]] = {
    **dict.fromkeys(("pre", "none", "scheduled", "created", "not_started"), "pre"),
    **dict.fromkeys(("live", "inprogress"), "live"),
    **dict.fromkeys(("finished", "final", "closed", "ended", "complete"), "final"),
    **dict.fromkeys(("cancelled", "canceled", "postponed", "abandoned"), "void"),
    **dict.fromkeys(("delayed", "interrupted", "suspended"), "suspended"),
    "halftime": "break",
}
_EXTRA_TIME: Final = re.compile(r"extra|overtime|\bpen|\b(a?et|ot)\d?\b")


def read_state(details: Details, listing: GameListed, ts_ns: int) -> GameState | None:
    """None if the status is not one that we know."""
    widget, own = (_STATUSES.get((word or "").lower()) for word in (details.widget_status, details.status))
    status = own if own in ("void", "suspended", "break") or widget in (None, "pre") else widget
    if (status := status or widget) is None:
        return None
    state = GameState(ts_ns, listing.game, status, source=SOURCE)
    if status in ("pre", "void"):
        return state
    if listing.sport == "soccer":
        return _soccer(state, details, listing.league)
    sport, period = SPORTS[listing.sport], details.period or details.quarter or None
    left_s = 0.0 if status in ("break", "final") else countdown_s(details.period_remaining_time or details.clock or "")
    elapsed_s = played_s(sport, period, left_s) if period and left_s is not None else None
    return _scored(replace(state, period=period, elapsed_s=elapsed_s), details.home_points, details.away_points)


def _soccer(state: GameState, details: Details, league: str) -> GameState:
    half, clock, periods = (details.half or "").lower(), details.time or "", details.period_scores or []
    regular = [period for period in periods if period.type == "regular_period"]
    minute_s = match_clock_s(clock.partition("+")[0]) or 0
    too_late = minute_s > 60 * (105 if half.startswith("2") else 90) and league in EXTRA_TIME_LEAGUES
    if too_late or _EXTRA_TIME.search(half) or len(periods) > 2:
        # Markets settle on 90 minutes, so the match is over, at the score that it had then.
        state = replace(state, status="final", period=2)
        goals = sum(period.home_score for period in regular), sum(period.away_score for period in regular)
        return _scored(state, *goals) if len(regular) == 2 else state
    interval = half in ("ht", "halftime", "half time", "half-time")
    period = 1 if interval or half.startswith("1") else 2 if half.startswith(("2", "ft")) else None
    state = replace(
        state,
        status="break" if interval and state.status == "live" else state.status,
        period=period,
        elapsed_s=match_clock_s(clock) if period else None,
        home_reds=_reds(details.home_significant_events),
        away_reds=_reds(details.away_significant_events),
    )
    return _scored(state, details.home_same_game_score, details.away_same_game_score)


def _scored(state: GameState, home: int | None, away: int | None) -> GameState:
    return state if home is None or away is None else replace(state, home_score=home, away_score=away)


def _reds(incidents: list[Incident] | None) -> int | None:
    return None if incidents is None else sum("red" in (one.event_type or "").split("_") for one in incidents)
