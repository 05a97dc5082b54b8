"""Where the data comes from and how it is doing: feeds, skipped input, venues and games."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import cycle, pairwise
from typing import Final

import numpy as np

from models.books import MarketView
from models.events import SECOND_NS, FeedStatus
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import LOOKS, Series, plot, round_axis, sparkline
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, box, inside, joined, notice, wrap
from tracker.dashboard.pages.page import Page, Subject
from tracker.dashboard.panels.charts import time_axis

STATES: Final = {
    "live": Span("● live", "good"),
    "connecting": Span("◌ connecting", "dim"),
    "lagging": Span("◐ lagging", "warn bold"),
    "down": Span("× down", "bad bold"),
    "stopped": Span("■ stopped", "bad bold"),
}
_FEEDS: Final = (
    Column("Feed", 11, grow=6),
    Column("State", 12),
    Column("Lag", 6, ">"),
    Column("Per s", 7, ">"),
    Column("Rate", 10, rank=1, grow=20),
    Column("Messages", 10, ">"),
    Column("Quota", 7, ">"),
    Column("Reported", 9, ">", rank=2),
)
_VENUES: Final = (
    Column("Venue", 12, grow=12),
    Column("Games", 5, ">"),
    Column("Markets", 7, ">"),
    Column("Heard", 8, ">"),
    Column("Stale at", 8, ">"),
    Column("Delay", 5, ">", rank=2),
    Column("Fees", 9, ">", rank=1),
    Column("Yours", 5),
)
_GAMES: Final = (
    Column("Game", 20, grow=24),
    Column("Prices from", 24, grow=40),
    Column("Score from", 15, grow=20),
    Column("Score lag", 10, ">"),
    Column("Warning", 24, rank=1, grow=40),
)
MOST_DAMAGE: Final = 8


class FeedsPage(Page):
    """The cursor is on the games."""

    def draw(self, width: int, height: int) -> list[Line]:
        inner = inside(width, height)[0]
        drawn: list[Line] = []
        for panel in filter(None, (self._feeds(inner), self._damage(), self._venues(inner))):
            drawn += box(panel, width, min(len(panel.lines) + 2, (height - len(drawn)) * 2 // 3))
        if self.view.state.feeds and height - len(drawn) >= 20:
            tall = (height - len(drawn)) // 3 + 2
            drawn += self.view.slowly(
                ("traffic", width, tall), lambda: box(self._traffic(inner, tall - 2), width, tall)
            )
        rest = height - len(drawn)
        return drawn + box(self._games(*inside(width, rest)), width, rest)

    def subject(self) -> Subject | None:
        return Subject(self.cursor.key) if self.cursor.key else None

    def _feeds(self, width: int) -> Panel:
        view, table = self.view, Table(_FEEDS, width)
        lines = [table.header()] if view.state.snapshot.feeds else []
        for name, status in view.state.snapshot.feeds.items():
            samples = list(view.state.feeds.get(name, ()))
            rates = _rates(samples)
            cells: dict[str, Cell] = {
                "Feed": Span(name, "bold"),
                "State": STATES[status.state],
                "Lag": words.NOTHING if status.lag_s is None else f"{status.lag_s:.1f}s",
                "Per s": f"{rates[-1]:,.1f}" if rates else words.NOTHING,
                "Rate": Span(sparkline([0, *rates[-table.widths.get("Rate", 1) :]])[1:], "market"),
                "Messages": f"{status.messages:,}",
                "Quota": words.NOTHING if status.quota_left is None else f"{status.quota_left:,}",
                "Reported": Span(f"{words.duration((view.now_ns - status.ts_ns) / SECOND_NS)} ago", "dim"),
            }
            lines.append(table.row(cells))
            if status.notice:
                lines += [[Span("  "), *line] for line in wrap(status.notice, width - 2, "warn")[:2]]
            if failed := view.state.errors.get(name):
                text = f"Last error, {words.local_time(failed.ts_ns)}: {failed.error}"
                lines += [[Span("  "), *line] for line in wrap(text, width - 2, "bad" if status.error else "dim")[:3]]
        if playback := view.playback:
            played, read = playback.ticks
            lines += wrap(
                f"Playing {view.label}: at tick {played:,} of {read:,}{'' if playback.all_read else ' read so far'}.",
                width,
            )
        elif not lines:
            lines = [[Span("Connecting…", "dim")]]
        return Panel("Feeds", lines)

    def _venues(self, width: int) -> Panel:
        view, table = self.view, Table(_VENUES, width)
        venues: dict[str, list[MarketView]] = defaultdict(list)
        for game in view.state.snapshot.games.values():
            for venue in {venue for venue, _ in game.market.books}:
                venues[venue].append(game.market)
        lines = [table.header()]
        for venue, markets in sorted(venues.items()):
            latest = max(markets, key=lambda market: market.paces[venue].heard_ns)
            pace, book = latest.paces[venue], next(book for book in latest.books.values() if book.venue == venue)
            terms, heard_ns = book.terms, pace.heard_ns
            fees = f"{terms.commission:.1%}" if terms.commission else "per trade" if terms.fee_rate else "none"
            cells: dict[str, Cell] = {
                "Venue": Span(venue, "bold"),
                "Games": str(len(markets)),
                "Markets": str(sum(name == venue for market in markets for name, _ in market.books)),
                "Heard": f"{words.duration((view.now_ns - heard_ns) / SECOND_NS)} ago" if heard_ns else "never",
                "Stale at": words.duration(book.limit_s(pace)),
                "Delay": f"{terms.delay_s:g}s",
                "Fees": fees,
                "Yours": "yes" if view.staking.allows(venue) else Span("no", "dim"),
            }
            lines.append(table.row(cells))
        return Panel("Venues", lines if venues else [[Span("No market is open.", "dim")]])

    def _damage(self) -> Panel | None:
        lines = []
        for damaged in sorted(self.view.state.snapshot.damage.values(), key=lambda damaged: -damaged.count)[
            :MOST_DAMAGE
        ]:
            first = damaged.first
            place = f"{first.source}{f', line {first.line}' * (first.line is not None)}  {first.detail}"
            lines.append([Span(f"{damaged.count:,} × ", "warn"), Span(f"{first.cause}  "), Span(place, "dim")])
        more = len(self.view.state.snapshot.damage) - len(lines)
        return Panel("Skipped input", lines, [f"{more} more kinds" * bool(more)]) if lines else None

    def _traffic(self, width: int, height: int) -> Panel:
        series = [
            Series(name, [status.ts_ns for status in samples][1:], _rates(list(samples)), style, stroke, label=name)
            for (name, samples), (style, stroke) in zip(self.view.state.feeds.items(), cycle(LOOKS))
            if len(samples) > 1
        ]
        if not series:
            return Panel("Messages a second", notice("Drawn once a feed has reported twice.", width, height))
        x = time_axis(min(float(np.min(one.x)) for one in series), self.view.now_ns, width)
        y = round_axis(0, max(1, *(float(np.max(one.y)) for one in series)), max(height // 2, 2))
        return Panel("Messages a second", plot(series, x, y, width, height), legend=[one.key for one in series])

    def _games(self, width: int, height: int) -> Panel:
        """Who last spoke of each game, and when."""
        view, games, table = self.view, self.view.state.snapshot.games, Table(_GAMES, width - 1)
        lines = [[Span(" "), *table.header()]]
        for name in self.cursor.window([name for name in view.order if name in games] or list(games), height - 1):
            game, display = games[name], GameDisplay(view, games[name])
            heard = {venue: pace.heard_ns for venue, pace in game.market.paces.items() if pace.heard_ns}
            reported = {source or "recording": state.ts_ns for source, state in game.reports.items()}
            cells: dict[str, Cell] = {
                "Game": words.title(name, game.teams, table.widths["Game"]),
                "Prices from": self._ages(heard),
                "Score from": self._ages(reported),
                "Score lag": display.score_lag or Span(words.NOTHING, "faint"),
                "Warning": Span(display.warning, "bad"),
            }
            lines.append(
                [self.cursor.mark(name), *table.row(cells, self.cursor.style(name), partial(self.click, name))]
            )
        return Panel("Games", lines if games else notice("No game is open.", width, height), [self.cursor.place])

    def _ages(self, times_ns: dict[str, int]) -> Cell:
        ages = {name: words.duration((self.view.now_ns - ts_ns) / SECOND_NS) for name, ts_ns in times_ns.items()}
        return joined([Span(name), Span(f" {age}", "dim")] for name, age in ages.items()) or Span("nobody", "faint")


def _rates(samples: Sequence[FeedStatus]) -> list[float]:
    return [max(b.messages - a.messages, 0) * SECOND_NS / (b.ts_ns - a.ts_ns) for a, b in pairwise(samples)]
