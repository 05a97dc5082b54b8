"""Reads Kalshi's replies about the past: candles, fee changes and play-by-play."""

from collections.abc import Iterable
from typing import Annotated, Final

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from feeds.kalshi.terms import VENUE
from feeds.kalshi.wire import Count, Multiplier, Price, Size
from feeds.live.leagues import rules_of
from feeds.live.reading import countdown_s, time_ns
from feeds.past.games import PastGame, Reason, Skipped
from feeds.past.plays import Play, as_known_then, timed_states, with_game_clock
from feeds.past.prices import Sample
from models.events import SECOND_NS, GameState

_STANDARD_MULTIPLIER: Final = 1.0


class Cutoff(Struct):
    market_settled_ts: str | None = None


class Settlement(Struct):
    """What a market says of its end."""

    close_time: str | None = None
    result: str | None = None
    volume_fp: Size | None = None
    volume: Size | None = None

    @property
    def traded(self) -> bool:
        return bool(self.volume_fp or self.volume)


class Close(Struct):
    """A price at the end of a minute. The open is a minute old by then, and the high and low have no time."""

    close_dollars: Price | None = None
    close: Annotated[int, Meta(ge=0, le=100)] | Annotated[str, Meta(pattern=r"\A(0(\.\d+)?|1(\.0+)?)\Z")] | None = None

    @property
    def dollars(self) -> float | None:
        """A bare `close` is dollars if it is text, as in the archive, and cents if it is a number, as in 2025."""
        if self.close_dollars is not None or self.close is None:
            return self.close_dollars
        return float(self.close) if isinstance(self.close, str) else self.close / 100


class Candle(Struct):
    end_period_ts: int
    yes_bid: Close = field(default_factory=Close)
    yes_ask: Close = field(default_factory=Close)


class Candles(Struct):
    candlesticks: list[Candle] | None = None


def samples_of(candles: Iterable[Candle]) -> list[Sample]:
    """A minute with no candle has no sample."""
    samples = []
    for candle in candles:
        bid, ask = candle.yes_bid.dollars or 0.0, candle.yes_ask.dollars or 1.0
        samples.append(Sample(candle.end_period_ts * SECOND_NS, *((bid, ask) if bid <= ask else (0.0, 1.0))))
    return samples


class FeeChange(Struct):
    scheduled_ts: str
    fee_multiplier: Multiplier
    series_ticker: str = ""


class FeeChanges(Struct):
    series_fee_change_arr: list[FeeChange] | None = None


class Fees(Struct):
    """A series' multiplier of the standard fee, through time."""

    changes: list[FeeChange]
    today: float | None

    def multiplier_at(self, ts_ns: int) -> float:
        """Nothing says what it was before the first change, so there it is taken as no less than the standard."""
        dated = sorted((time_ns(change.scheduled_ts) or 0, change.fee_multiplier) for change in self.changes)
        if made := [multiplier for changed_ns, multiplier in dated if changed_ns <= ts_ns]:
            return made[-1]
        return _STANDARD_MULTIPLIER if dated or self.today is None else self.today


class LoggedPlay(Struct):
    wall_clock: Annotated[float, Meta(ge=0, le=1e10)] | None = None
    clock: str | None = None
    home_points: Count | None = None
    away_points: Count | None = None


class Period(Struct):
    period_number: Count = 0
    period_type: str | None = None
    events: list[LoggedPlay] | None = None


class PlayByPlay(Struct):
    periods: list[Period] | None = None


class GameStats(Struct):
    pbp: PlayByPlay | None = None


def read_plays(stats: GameStats, game: PastGame) -> list[GameState]:
    """Periods and plays both run newest first. The keys are those seen in basketball; other logs may lack them."""
    sport = rules_of(game.listing.sport)
    periods = stats.pbp.periods or [] if stats.pbp and sport.counts_down else []
    plays, shown_s = list[Play](), list[float | None]()
    number = 0
    for period in reversed(periods):
        number = max(period.period_number, number + 1)  # overtimes may be numbered from 1 again
        for logged in reversed(period.events or ()):
            if logged.home_points is not None and logged.away_points is not None:
                scores = logged.home_points, logged.away_points
                state = GameState(0, game.listing.game, "live", *scores, period=number, source=VENUE)
                plays.append(Play(int(logged.wall_clock) * SECOND_NS if logged.wall_clock else None, state))
                shown_s.append(countdown_s(logged.clock or ""))
    if not plays:
        raise Skipped(Reason.NO_PLAYS)
    plays = with_game_clock(plays, shown_s, sport)
    last = plays[-1].state
    if (last.elapsed_s or 0) < sport.regulation_s or last.home_score == last.away_score:
        raise Skipped(Reason.WRONG_SCORE, "they stop before the game is decided")
    return timed_states(as_known_then(plays, sport), game, replace(last, status="final"))
