"""Reads a game's score and clock from Kalshi's live data, whose fields are undocumented and all optional."""

import re
from typing import Final

from msgspec.structs import replace

from feeds.common.states import postponed, retired, walkover, with_inning, with_runners, with_sets
from feeds.kalshi.game import KalshiGame
from feeds.kalshi.terms import VENUE
from feeds.kalshi.wire import Details, Incident
from feeds.live.leagues import Scoring, league_named, rules_of, scoring_of
from feeds.live.reading import countdown_s, match_clock_s, played_s
from models.events import GameState, Side, Status

_STATUSES: Final[dict[str, Status]] = {
    **dict.fromkeys(("pre", "none", "scheduled", "created", "not_started"), "pre"),
    **dict.fromkeys(("live", "inprogress", "started"), "live"),
    **dict.fromkeys(("finished", "final", "closed", "ended", "complete", "retired", "defaulted"), "final"),
    **dict.fromkeys(("cancelled", "canceled", "postponed", "abandoned", "walkover"), "void"),
    **dict.fromkeys(("delayed", "interrupted", "suspended"), "suspended"),
    "halftime": "break",
}
_EXTRA_TIME: Final = re.compile(r"extra|overtime|\bpen|\b(a?et|ot)\d?\b")
_HALF_INNINGS: Final = {"1": "top", "2": "bottom"}


def read_state(details: Details, game: KalshiGame, ts_ns: int) -> GameState | None:
    """None if the status is not one that we know, or the report is not to be believed."""
    widget, own, match = (
        (word or "").lower() for word in (details.widget_status, details.status, details.match_status)
    )
    status, special = _STATUSES.get(widget), _STATUSES.get(match if match in ("retired", "walkover") else own)
    if special in ("void", "suspended", "break") or status in (None, "pre") or match == "retired":
        status = special or status
    if status is None:
        return None
    state, scoring, words = (
        GameState(ts_ns, game.key, status, source=VENUE),
        scoring_of(game.listing.sport),
        {own, match},
    )
    sides: dict[str | None, Side] = {game.teams.home.id: "home", game.teams.away.id: "away"}
    if status == "void":
        called_off = postponed(state) if "postponed" in words else state
        return walkover(state, sides.get(details.winner)) if "walkover" in words else called_off
    if scoring is Scoring.SETS:
        state = _tennis(state, details, game, sides)
        return retired(state, sides.get(details.winner)) if words & {"retired", "defaulted"} else state
    if status == "pre" or scoring is Scoring.UNREAD:
        return state
    if scoring is Scoring.HALVES:
        extra_time = league_named(game.listing.league).extra_time
        if extra_time and game.state.status == "final" and len(details.period_scores or ()) < 2:
            return None  # a later score could include extra time
        state = _soccer(state, details, extra_time)
    else:
        state = _scored(state, details.home_points, details.away_points)
        state = _innings(state, details) if scoring is Scoring.INNINGS else _countdown(state, details, game)
    unplaced = replace(state, home_score=None, away_score=None, home_reds=None, away_reds=None)
    return state if game.teams.stated else unplaced


def _countdown(state: GameState, details: Details, game: KalshiGame) -> GameState:
    period, shown = details.period or details.quarter or None, details.period_remaining_time or details.clock or ""
    left_s = 0.0 if state.status in ("break", "final") else countdown_s(shown)
    elapsed_s = played_s(rules_of(game.listing.sport), period, left_s) if period and left_s is not None else None
    return replace(state, period=period, elapsed_s=elapsed_s)


def _innings(state: GameState, details: Details) -> GameState:
    half = _HALF_INNINGS.get(str(details.inning_half), str(details.inning_half))
    state = with_inning(replace(state, period=details.inning or None), f"{half} {details.inning}")
    return with_runners(state, details.outs, details.bases)


def _tennis(state: GameState, details: Details, game: KalshiGame, sides: dict[str | None, Side]) -> GameState:
    """Competitors are placed by id. At advantage both have 40."""
    state = replace(state, best_of=game.match_format.best_of, final_set=game.match_format.final_set)
    first, second = sides.get(details.competitor1_id), sides.get(details.competitor2_id)
    if state.status == "pre" or not first or not second or first == second:
        return state
    order = 1 if first == "home" else -1
    home, away = (details.competitor1_round_scores or [], details.competitor2_round_scores or [])[::order]
    if len(home) != len(away):
        return state
    games = [(ours.score, theirs.score) for ours, theirs in zip(home, away, strict=True)]
    state = with_sets(state, games, winner=sides.get(details.winner))
    if state.status == "final" or state.sets is None:
        return state
    state = replace(state, server=sides.get(details.server))
    home_points, away_points = (details.competitor1_current_round_score, details.competitor2_current_round_score)[
        ::order
    ]
    if home_points is None or away_points is None:
        return state
    ahead = sides.get(details.advantage) if home_points == away_points == 40 else None
    return replace(
        state,
        home_points="AD" if ahead == "home" else str(home_points),
        away_points="AD" if ahead == "away" else str(away_points),
    )


def _soccer(state: GameState, details: Details, extra_time: bool) -> GameState:
    half, clock, periods = (details.half or "").lower(), details.time or "", details.period_scores or []
    regular = [period for period in periods if period.type == "regular_period"]
    minute_s = match_clock_s(clock.partition("+")[0]) or 0
    too_late = minute_s > 60 * (105 if half.startswith("2") else 90) and extra_time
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
