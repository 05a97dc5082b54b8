"""A game's state. Which way round the score is, and which way the clock runs, are checked against other evidence."""

from typing import Any, Final

from msgspec.structs import replace

from feeds.common.games import Game
from feeds.common.states import MatchFormat
from feeds.live.leagues import Scoring, league_named, rules_of, scoring_of
from feeds.live.reading import countdown_s, match_clock_s, played_s
from feeds.polymarket.catalogue import side_of
from feeds.polymarket.states import beyond_ninety, read_state
from feeds.polymarket.wire import Report, ScoreFrame
from models.events import Event, GameState
from models.rules import OVER, score_of
from models.times import MINUTE_NS

LATE_START_NS: Final = 5 * MINUTE_NS
CACHED_NS: Final = 6 * MINUTE_NS  # the catalogue can repeat what it said this long ago


class Scorekeeper:
    """Weighs the score socket's frames and the catalogue's older copy, and reports the better to its game."""

    def __init__(self, game: Game) -> None:
        self.away_first = False
        self.match_format = MatchFormat()
        self._game = game
        self._sport, self._scoring = rules_of(game.listing.sport), scoring_of(game.listing.sport)
        self._pushed_ns = 0
        self._settled_at_ninety = False
        self._clock: tuple[int, float] | None = None  # the last period and reading
        self._falls_needed = 0  # before a clock that rose is believed again

    def push(self, frame: ScoreFrame, ts_ns: int) -> list[Event]:
        """Take a frame of the score socket."""
        inner, game = frame.event_state or Report(), self._game
        report = Report(*(_either(getattr(frame, name), getattr(inner, name)) for name in Report.__struct_fields__))
        state = self._read(report, ts_ns)
        if state is None or self._settled_at_ninety:
            return []
        self._pushed_ns = ts_ns
        self._settled_at_ninety = beyond_ninety(report, game.listing)
        state, clock_doubt = self._with_clock(state, report)
        score_doubt = ""
        said_home, said_away = (side_of(team or "", game.listing) for team in (frame.home_team, frame.away_team))
        if said_home == "away" or said_away == "home":
            score_doubt = "Polymarket's score feed and its listing differ on which side is at home"
            state = _unscored(state)
        return game.report(state, score_doubt) + game.doubts.say(ts_ns, "clock", clock_doubt)

    def read_listing(self, report: Report, ts_ns: int, winner: str) -> list[Event]:
        """Take the catalogue's copy, which can be minutes old. `winner` is the moneyline's, if it has resolved."""
        state, game = self._read(report, ts_ns), self._game
        if state is None or self._settled_at_ninety:
            return []
        if state.status == "final" and (score := score_of(state)):
            implied = "home" if score[0] > score[1] else "away" if score[0] < score[1] else "draw"
            if winner != implied and (winner or self._may_include_extra_time):  # or else it is turned round
                state = _unscored(state)
        if not self._is_news(state):
            return []
        old = state.status in ("live", "break") and state.home_score is not None
        reason = "the score is from Polymarket's listing, which can be 5 minutes old" if old else ""
        return game.report(state, reason) + game.doubts.say(ts_ns, "clock", "")

    def lose(self, ts_ns: int) -> list[Event]:
        self._clock, game = None, self._game
        return (
            game.doubts.say(ts_ns, "score", "Polymarket's score feed was cut off")
            if game.playing and game.scored
            else []
        )

    def advance(self, ts_ns: int) -> list[Event]:
        game = self._game
        if game.state.status != "pre" or not game.state.ts_ns or not game.scored:
            return []
        late = ts_ns > game.start_ns + LATE_START_NS
        return game.doubts.say(ts_ns, "score", "the game is past its start, and Polymarket has no score" * late)

    @property
    def _may_include_extra_time(self) -> bool:
        return self._scoring is Scoring.HALVES and league_named(self._game.listing.league).extra_time

    def _is_news(self, listed: GameState) -> bool:
        """Whether the catalogue's state can be newer than the one that is held."""
        held, caught_up = self._game.state, listed.ts_ns - self._pushed_ns > CACHED_NS
        if listed.status not in OVER:
            if held.status == "void":  # it was put off, and is being played after all
                return caught_up and listed.status != "pre"
            return not held.ts_ns or (listed.status != "pre" and held.status != "final" and not self._pushed_ns)
        if held.status == "final" and score_of(held):  # only a corrected score replaces a result
            return caught_up and score_of(listed) not in (None, score_of(held))
        if listed.status == "void":
            return held.status != "void" and (caught_up or listed.ending != "postponed")
        return True

    def _read(self, report: Report, ts_ns: int) -> GameState | None:
        last, listing = self._game.state, self._game.listing
        return read_state(report, listing, last, ts_ns, away_first=self.away_first, match_format=self.match_format)

    def _with_clock(self, state: GameState, report: Report) -> tuple[GameState, str]:
        sport, period, text = self._sport, state.period, str(report.elapsed or "")
        if period is None or state.status in OVER or not sport.has_clock:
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


def _unscored(state: GameState) -> GameState:
    return replace(state, home_score=None, away_score=None, home_games=None, away_games=None, sets=None)


def _either(first: Any, second: Any) -> Any:
    return second if first in (None, "") else first
