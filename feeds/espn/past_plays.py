"""Reads the plays of a finished game's summary. Each kind of game has them in its own place and form."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from feeds.espn.decoder import SOURCE
from feeds.espn.wire import Count
from feeds.live.leagues import rules_of
from feeds.live.reading import countdown_s, time_ns
from feeds.past.games import PastGame, Reason, Skipped
from feeds.past.plays import Play, as_known_then, timed_states, with_game_clock
from models.events import SECOND_NS, GameState, Side
from models.rules import Sport
from models.times import MINUTE_NS

_REVIEWED: Final = re.compile(r"review|challeng|reversed|overturned", re.IGNORECASE)
_HALVES: Final[dict[str, Literal["top", "bottom"]]] = {"top": "top", "bottom": "bottom"}
_BASES: Final = {"onFirst": 1, "onSecond": 2, "onThird": 4}
_KICK_OFFS: Final = ("kickoff", "start-2nd-half")
_WHISTLES: Final = ("halftime", "end-regular-time", "end-2nd-half", "end-match")
_SENDINGS_OFF: Final = ("red-card", "yellow-red-card", "second-yellow-card")
_LONGEST_HALF_NS: Final = 65 * MINUTE_NS


class Named(Struct):
    """A team, a kind of play or a player's part in one."""

    id: str | int = ""
    type: str = ""


class Period(Struct):
    number: Count = 0
    type: str = ""  # baseball: Top, Mid, Bottom or End


class Clock(Struct, rename="camel"):
    display_value: str | None = None


class Spot(Struct, rename="camel"):
    """Where the ball is after a football play."""

    down: int | None = None
    distance: int | None = None
    yards_to_endzone: int | None = None
    team: Named = field(default_factory=Named)


class LoggedPlay(Struct, rename="camel", omit_defaults=True):
    wallclock: str | None = None
    type: Named = field(default_factory=Named)
    text: str | None = None
    period: Period = field(default_factory=Period)
    clock: Clock = field(default_factory=Clock)
    home_score: Count | None = None
    away_score: Count | None = None
    scoring_play: bool = False
    shootout: bool = False
    team: Named | None = None
    participants: list[Named] | None = None
    end: Spot | None = None
    outs: int | None = None
    on_first: Any = None
    on_second: Any = None
    on_third: Any = None


class Drive(Struct):
    plays: list[LoggedPlay] | None = None


class Drives(Struct):
    previous: list[Drive] | None = None


class Competitor(Struct, rename="camel"):
    home_away: Side
    team: Named = field(default_factory=Named)


class Competition(Struct):
    competitors: list[Competitor] = field(default_factory=list)


class Header(Struct):
    competitions: list[Competition] = field(default_factory=list)


class Summary(Struct, rename="camel"):
    header: Header = field(default_factory=Header)
    plays: list[LoggedPlay] | None = None
    drives: Drives | None = None
    key_events: list[LoggedPlay] | None = None

    def side_of(self, team: Named | None) -> Side | None:
        teams = (one for game in self.header.competitions for one in game.competitors)
        return next((one.home_away for one in teams if team and str(one.team.id) == str(team.id)), None)


def read_plays(summary: Summary, game: PastGame, final: GameState) -> list[GameState]:
    sport = rules_of(game.listing.sport)
    blank = GameState(0, game.listing.game, "live", source=SOURCE, playoff=final.playoff)
    return timed_states(READERS[sport.family](summary, blank, sport), game, final)


def _play(logged: LoggedPlay, blank: GameState, **known: Any) -> Play:
    """A reviewed play's row holds the final ruling, which came minutes after its stamp."""
    scores = {"home_score": logged.home_score, "away_score": logged.away_score}
    state = replace(blank, period=logged.period.number or None, **scores, **known)
    return Play(time_ns(logged.wallclock), state, held=bool(_REVIEWED.search(logged.text or "")))


def _scored(log: Sequence[LoggedPlay] | None) -> list[LoggedPlay]:
    return [logged for logged in log or () if logged.home_score is not None and logged.away_score is not None]


def _clocked(summary: Summary, blank: GameState, sport: Sport) -> Sequence[Play]:
    """Basketball, hockey and football, whose plays are grouped in drives."""
    drives = summary.drives.previous or () if summary.drives else ()
    log = _scored([logged for drive in drives for logged in drive.plays or ()] or summary.plays)
    plays = [_play(logged, blank, **_ball(logged.end, summary)) for logged in log]
    shown_s = [countdown_s(logged.clock.display_value or "") for logged in log]
    return as_known_then(with_game_clock(plays, shown_s, sport), sport)


def _ball(spot: Spot | None, summary: Summary) -> dict[str, Any]:
    side = summary.side_of(spot.team) if spot else None
    if not spot or not side or spot.down not in range(1, 5) or spot.yards_to_endzone not in range(1, 100):
        return {}
    to_go = spot.distance if spot.distance in range(100) else None
    return {"possession": side, "down": spot.down, "to_go": to_go, "yards_to_goal": spot.yards_to_endzone}


def _baseball(summary: Summary, blank: GameState, sport: Sport) -> Sequence[Play]:
    """Only results are read: a pitch's row can hold the outs and runs with which its at-bat ended."""
    plays = []
    for logged in _scored(summary.plays):
        half = _HALVES.get(logged.period.type.lower())
        if half and logged.type.type in ("start-inning", "play-result"):
            runners = {"onFirst": logged.on_first, "onSecond": logged.on_second, "onThird": logged.on_third}
            taken = {base for base, runner in runners.items() if runner} | {
                one.type for one in logged.participants or ()
            }
            outs = 0 if logged.type.type == "start-inning" else logged.outs if logged.outs in range(4) else None
            bases = 0 if outs == 3 else sum(value for base, value in _BASES.items() if base in taken)
            unlisted_runner = logged.type.type == "start-inning" and logged.period.number > sport.periods
            situation = {"half": half, "outs": outs, "bases": None if unlisted_runner else bases}
            plays.append(_play(logged, blank, status="break" if outs == 3 else "live", **situation))
    return as_known_then(plays, sport)


def _soccer(summary: Summary, blank: GameState, sport: Sport) -> Sequence[Play]:
    """Key events have no running score, so goals and cards are counted. Markets settle on the two halves."""
    state = replace(blank, home_score=0, away_score=0, home_reds=0, away_reds=0)
    plays: list[Play] = []
    for half in range(1, sport.periods + 1):
        log = [logged for logged in summary.key_events or () if logged.period.number == half and not logged.shootout]
        if not log:
            raise Skipped(Reason.NO_PLAYS)
        began_ns, ended_ns = (
            next((time_ns(logged.wallclock) for logged in log if logged.type.type in kinds), None)
            for kinds in (_KICK_OFFS, _WHISTLES)
        )
        if not began_ns or not ended_ns or not began_ns < ended_ns < began_ns + _LONGEST_HALF_NS:
            raise Skipped(Reason.BAD_TIMES, f"half {half} has no start or end")
        changes = []
        state = opening = replace(state, period=half)
        for logged in log:
            if (after := _counted(state, logged, summary.side_of(logged.team))) != state:
                changes.append(Play(time_ns(logged.wallclock), state := after))
        plays += _half(opening, changes, began_ns, ended_ns, (half - 1) * sport.period_s)
    return plays


def _counted(state: GameState, logged: LoggedPlay, side: Side | None) -> GameState:
    """A goal's team is the one that gains it. A card that names no player may be a coach's."""
    sent_off = logged.type.type in _SENDINGS_OFF and logged.participants
    if side is None or not (logged.scoring_play or sent_off):
        return state
    name = f"{side}_score" if logged.scoring_play else f"{side}_reds"
    return replace(state, **{name: getattr(state, name) + 1})


def _half(state: GameState, changes: list[Play], began_ns: int, ended_ns: int, played_s: float) -> Iterator[Play]:
    """A half's goals and cards, with the running clock each minute between them, as a live feed would give it."""
    states = dict.fromkeys(range(began_ns, ended_ns, MINUTE_NS), None) | dict[int, GameState | None]()
    latest_ns = began_ns
    for change in changes:
        if not change.stamp_ns or not latest_ns <= change.stamp_ns <= ended_ns:
            raise Skipped(Reason.BAD_TIMES, "a goal or a red card")
        latest_ns = change.stamp_ns
        states[latest_ns] = change.state
    for ts_ns in sorted({*states, ended_ns}):
        state = states.get(ts_ns) or state
        status: Literal["live", "break"] = "break" if ts_ns == ended_ns else "live"
        yield Play(ts_ns, replace(state, status=status, elapsed_s=played_s + (ts_ns - began_ns) / SECOND_NS))


READERS: Final[dict[str, Callable[[Summary, GameState, Sport], Sequence[Play]]]] = {  # by the sport's family
    "basketball": _clocked,
    "football": _clocked,
    "hockey": _clocked,
    "baseball": _baseball,
    "soccer": _soccer,
}
