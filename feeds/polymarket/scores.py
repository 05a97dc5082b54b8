"""Score and clock. Which way round the score is, and which way the clock runs, are checked against other evidence."""

import re
from typing import Any, Final

from msgspec.structs import replace

from feeds.common.games import EXTRA_TIME_LEAGUES, Doubts
from feeds.live.reading import countdown_s, match_clock_s, played_s
from feeds.polymarket.catalogue import side_of
from feeds.polymarket.wire import Report, ScoreFrame
from models.events import Event, GameListed, GameState, Status
from models.sports import SPORTS, Sport
from models.times import MINUTE_NS

SOURCE: Final = "polymarket"
LATE_START_NS: Final = 5 * MINUTE_NS

_SCORE: Final = re.compile(r"(\d{1,3}) ?- ?(\d{1,3})")
_PERIOD: Final = re.compile(r"(?:end )?(?:[qh]([1-4])|([1-4])[qh])")
_OVERTIME: Final = re.compile(r"(?:end )?(\d?)ot(\d?)")
_VOID: Final = {"canceled", "cancelled", "postponed", "forfeit", "awarded", "notnecessary", "can", "post"}
_STOPPED: Final = {"suspended", "delayed", "sus"}
_FINAL: Final = {"final", "finished", "f/ot", "ft", "vft", "ft ot"}
_BEYOND_NINETY: Final = {"et", "pk", "aet", "f/ot", "ft ot", "f/so", "penaltyshootout"}


class Scorekeeper:
    """One game's state."""

    def __init__(self, game: GameListed, away_first: bool) -> None:
        self.state: GameState | None = None
        self._game = game
        self._sport = SPORTS[game.sport]
        self._away_first = away_first
        self._pushed = False
        self._settled_at_ninety = False
        self._doubts = Doubts(game.game)
        self._clock: tuple[int, float] | None = None  # the last period and reading
        self._falls_needed = 0  # before a clock that rose is believed again

    @property
    def status(self) -> Status | None:
        return self.state.status if self.state else None

    @property
    def over(self) -> bool:
        return self.status in ("final", "void")

    @property
    def has_result(self) -> bool:
        return self.state is not None and self.over and (self.status == "void" or self.state.home_score is not None)

    @property
    def playing(self) -> bool:
        return self.status in ("live", "break")

    def push(self, frame: ScoreFrame, ts_ns: int) -> list[Event]:
        """Take a frame of the score socket."""
        inner = frame.event_state or Report()
        report = Report(*(_either(getattr(frame, name), getattr(inner, name)) for name in Report.__struct_fields__))
        state = self._read(report, ts_ns)
        if state is None or self._settled_at_ninety:
            return []
        self._pushed = True
        self._settled_at_ninety = self._beyond_ninety(report)
        state, clock_doubt = self._with_clock(state, report)
        sides = side_of(frame.home_team or "", self._game), side_of(frame.away_team or "", self._game)
        score_doubt = ""
        if sides[0] == "away" or sides[1] == "home":
            score_doubt = "Polymarket's score feed and its listing differ on which side is at home"
            state = replace(state, home_score=None, away_score=None)
        self.state = state
        return [state, *self._doubts.say(ts_ns, "score", score_doubt), *self._doubts.say(ts_ns, "clock", clock_doubt)]

    def read_listing(self, report: Report, ts_ns: int, winner: str) -> list[Event]:
        """Take the catalogue's copy, which can be minutes old. `winner` is the moneyline's, if it has resolved."""
        state = self._read(report, ts_ns)
        if state is None or self.has_result or self._settled_at_ninety:
            return []
        ended = state.status in ("final", "void")
        if not ended and (self._pushed or self.over or (state.status == "pre" and self.state)):
            return []
        if ended and state.home_score is not None and state.away_score is not None:
            lead = state.home_score - state.away_score
            implied = "home" if lead > 0 else "away" if lead < 0 else "draw"
            if winner != implied and (
                winner or self._game.league in EXTRA_TIME_LEAGUES
            ):  # turned round, or after extra time
                state = replace(state, home_score=None, away_score=None)
        self.state = state
        old = self.playing and state.home_score is not None
        reason = "the score is from Polymarket's listing, which can be 5 minutes old" if old else ""
        return [state, *self._doubts.say(ts_ns, "score", reason), *self._doubts.say(ts_ns, "clock", "")]

    def lose(self, ts_ns: int) -> list[Event]:
        self._clock = None
        return self._doubts.say(ts_ns, "score", "Polymarket's score feed was cut off") if self.playing else []

    def advance(self, ts_ns: int, start_ns: int) -> list[Event]:
        if self.status != "pre":
            return []
        late = ts_ns > start_ns + LATE_START_NS
        return self._doubts.say(
            ts_ns, "score", "the game is past its start, and Polymarket has no score" if late else ""
        )

    def _beyond_ninety(self, report: Report) -> bool:
        return self._sport.name == "soccer" and bool(_words(report) & _BEYOND_NINETY)

    def _read(self, report: Report, ts_ns: int) -> GameState | None:
        status = _status(report)
        if status is None:
            return None
        state = GameState(ts_ns, self._game.game, status, source=SOURCE)
        if status in ("pre", "void"):
            return state
        found = _SCORE.fullmatch((report.score or "").strip())
        if found:
            home, away = (found[2], found[1]) if self._away_first else (found[1], found[2])
            state = replace(state, home_score=int(home), away_score=int(away))
        if self._beyond_ninety(report):
            # Markets settle on 90 minutes, whose score is known only if the second half was seen to end on it.
            last = self.state
            same = (
                last and last.period == 2 and (last.home_score, last.away_score) == (state.home_score, state.away_score)
            )
            return replace(state, status="final") if same else GameState(ts_ns, state.game, "final", source=SOURCE)
        turn = side_of(report.turn, self._game) if report.turn and status == "live" else None
        return replace(state, period=_period((report.period or "").strip().lower(), self._sport), possession=turn)

    def _with_clock(self, state: GameState, report: Report) -> tuple[GameState, str]:
        sport, period, text = self._sport, state.period, str(report.elapsed or "")
        if period is None or state.status in ("final", "void"):
            return state, ""
        if state.status == "break":
            return replace(state, elapsed_s=played_s(sport, period, 0.0)), ""
        if not sport.counts_down:
            return replace(state, elapsed_s=match_clock_s(text)), ""
        left_s = countdown_s(text)
        if left_s is not None:
            if self._clock and self._clock[0] == period and left_s != self._clock[1]:
                self._falls_needed = 2 if left_s > self._clock[1] else max(self._falls_needed - 1, 0)
            self._clock = period, left_s
        if self._falls_needed:
            return state, "Polymarket's clock went up, and it is read as counting down"
        return replace(state, elapsed_s=None if left_s is None else played_s(sport, period, left_s)), ""


def _either(first: Any, second: Any) -> Any:
    return second if first in (None, "") else first


def _words(report: Report) -> set[str]:
    return {(word or "").strip().lower() for word in (report.status, report.period)}


def _status(report: Report) -> Status | None:
    """The words come first, since `live` has been true for a suspended game and `ended` for a cancelled one."""
    words = _words(report)
    if words & _VOID:
        return "void"
    if words & _STOPPED:
        return "suspended"
    if words & _FINAL or report.ended:
        return "final"
    if words & {"ns", "scheduled"}:
        return "pre"
    if words & {"ht", "break", "halftime"} or any(word.startswith("end ") for word in words):
        return "break"
    return "live" if report.live or "inprogress" in words else None


def _period(text: str, sport: Sport) -> int | None:
    if text in ("ht", "halftime"):
        return sport.periods // 2
    if found := _PERIOD.fullmatch(text):
        return int(found[1] or found[2]) if ("h" in text) == (sport.periods == 2) else None
    found = _OVERTIME.fullmatch(text)
    return sport.periods + int(found[1] or found[2] or 1) if found else None
