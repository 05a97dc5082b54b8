"""Where two runs hold the same game at the same time: which one is kept, and what the other gives up.

Times are in microseconds, as they are stored.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Final, NamedTuple

from storage.history.runs import FEEDS, Run, now_us

RECORDERS_APART_US: Final = 250_000  # how far apart two recorders may get the same message
_NEVER_US: Final = 10**18


class Span(NamedTuple):
    """A stretch of time, with both its ends."""

    first: int
    last: int

    def meets(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last

    def widened(self, by_us: int) -> "Span":
        return Span(self.first - by_us, self.last + by_us)


class Cut(NamedTuple):
    """Rows of one game that a run gives up."""

    run: str
    game: str
    first: int
    last: int
    table: str = ""  # empty for all that was worked out from prices: every table but `quotes`
    series: str = ""  # in `quotes`, one selection at one venue
    spared: tuple[str, ...] = ()  # series that only this run has. Its signals and bets on them stay


def rank(run: Run) -> tuple[int, int]:
    """Lowest is kept: live runs, earliest first; then finished replays, latest first; then interrupted ones."""
    if run.live:
        return 0, run.started_us
    started_us = run.started_us if run.started_us <= now_us() else 0  # the clock was fast, so it can't be the latest
    return 1 if run.finished else 2, -started_us


def span_of(run: Run, game: str) -> Span:
    """The time for which a run speaks for a game. A live run has heard any change until its own end."""
    stored = run.games[game]
    return Span(stored.first_ns // 1000, run.latest_us if run.live else stored.last_ns // 1000)


def contested(loser: Run, winner: Run, game: str) -> bool:
    """Whether two runs may hold the same rows of a game. Each recorder's feeds are its own, as is a lone real bet."""
    if (loser.live and game == FEEDS) or loser.games[game].bets_only or winner.games[game].bets_only:
        return False
    return span_of(loser, game).meets(span_of(winner, game))


def repeats(loser: Run, winner: Run, game: str) -> bool:
    """Whether a replay plainly has nothing of a game that the winner lacks, so that no rows need comparing."""
    lost, won = loser.games[game], winner.games[game]
    same_time = (lost.first_ns, lost.last_ns) == (won.first_ns, won.last_ns)
    same_prices = lost.prices is not None and lost.prices == won.prices
    return same_time and same_prices and not loser.live and won.real_bets >= lost.real_bets


def cuts(loser: Run, winner: Run, game: str, lost: Mapping[str, Span], won: Mapping[str, Span]) -> Iterator[Cut]:
    """What the loser gives up. `lost` and `won` have the first and last time of each series of the two runs' quotes."""
    slack_us = RECORDERS_APART_US if loser.live else 0
    lost, won = _standing(loser, lost), _standing(winner, won)
    shared = {name: span.widened(slack_us) for name, span in won.items() if name in lost and span.meets(lost[name])}
    found = [Cut(loser.run, game, *span, table="quotes", series=name) for name, span in shared.items()]
    own, other = span_of(loser, game), span_of(winner, game).widened(slack_us)
    spared = tuple(name for name in lost if name not in won)
    if winner.live or not lost:
        # A live run's bets from before it began are an earlier run's, which it is settling.
        first = max(other.first, own.first) if loser.live else other.first
        found.append(Cut(loser.run, game, first, other.last, spared=spared))
    elif shared:
        found.append(Cut(loser.run, game, *_worked_out(own, other, lost, shared), spared=spared))
    for cut in found:
        for span in _heard_by_winner(loser, winner):
            if span.meets(Span(cut.first, cut.last)):
                yield cut._replace(first=max(cut.first, span.first), last=min(cut.last, span.last))


def _standing(run: Run, series: Mapping[str, Span]) -> Mapping[str, Span]:
    """In a live run, a price stands until the run ends."""
    return {name: Span(span.first, run.latest_us) for name, span in series.items()} if run.live else series


def _worked_out(own: Span, other: Span, lost: Mapping[str, Span], shared: Mapping[str, Span]) -> Span:
    """What a replay worked out from shared prices goes whole, except at an end where it has prices of its own."""
    replaced = _around(list(shared.values()))
    own_shared, own_priced = _around([lost[name] for name in shared]), _around(list(lost.values()))
    if own_shared.first < replaced.first:
        first = replaced.first
    else:
        first = other.first if own_priced.first < other.first else min(other.first, own.first)
    if own_shared.last > replaced.last:
        last = replaced.last
    else:
        last = other.last if own_priced.last > other.last else max(other.last, own.last)
    return Span(first, last)


def _around(spans: list[Span]) -> Span:
    return Span(min(span.first for span in spans), max(span.last for span in spans))


def _heard_by_winner(loser: Run, winner: Run) -> Iterator[Span]:
    """All of time but the winner's silences in which the loser has rows. No replay fills a live run's silence."""
    first = -_NEVER_US
    if winner.live == loser.live:
        slack_us = RECORDERS_APART_US if winner.live else 0
        stretches = [*winner.heard_us, *([(_NEVER_US, _NEVER_US)] if winner.live else [])]
        for (_, fell_silent), (heard_again, _) in pairwise(stretches):
            if any(began < heard_again and ended > fell_silent for began, ended in loser.heard_us):
                yield Span(first, fell_silent + slack_us)
                first = heard_again - slack_us
    yield Span(first, _NEVER_US)
