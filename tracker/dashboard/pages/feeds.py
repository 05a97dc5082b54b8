"""Where the data comes from and how it is doing: feeds, venues, skipped input and the webhook."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Final

from models.events import SECOND_NS, FeedStatus
from tracker.dashboard import words
from tracker.dashboard.drawing.ink import Cell, Line, Panel, Span, box, inside, notice, wrap
from tracker.dashboard.drawing.plot import sparkline
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.pages.page import Page
from tracker.engine.books import MarketBook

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
    Column("Rate", 10, rank=1, grow=50),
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


class FeedsPage(Page):
    def draw(self, width: int, height: int) -> list[Line]:
        inner = inside(width, height)[0]
        drawn: list[Line] = []
        for panel in (self._feeds(inner), self._venues(inner)):
            drawn += box(panel, width, min(len(panel.lines) + 2, max((height - len(drawn)) * 2 // 3, 0)))
        rest = height - len(drawn)
        return drawn + box(self._damage(*inside(width, rest)), width, rest)

    def _feeds(self, width: int) -> Panel:
        view, table = self.view, Table(_FEEDS, width)
        lines = [table.header()] if view.scene.engine.feeds else []
        for name, status in view.scene.engine.feeds.items():
            samples = list(view.scene.feeds.get(name, ()))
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
            if failed := view.scene.errors.get(name):
                text = f"Last error, {words.local_time(failed.ts_ns)}: {failed.error}"
                lines += [[Span("  "), *line] for line in wrap(text, width - 2, "bad" if status.error else "dim")[:3]]
        if playback := view.playback:
            read = f"{playback.tape.end:,}{'' if playback.tape.ended else ' read so far'}"
            lines += wrap(f"Playing {view.label}: at tick {playback.position:,} of {read}.", width)
        elif not lines:
            lines = [[Span("Connecting…", "dim")]]
        if hook := view.webhook:
            failures = f", {hook.failed} failed (last: {hook.error})" * bool(hook.failed)
            quiet = " A replay sends it no signals." * bool(playback)
            lines += wrap(f"Webhook: {hook.sent} sent{failures}.{quiet}", width, "bad" if hook.failed else "dim")
        return Panel("Feeds", lines)

    def _venues(self, width: int) -> Panel:
        view, table = self.view, Table(_VENUES, width)
        venues: dict[str, list[MarketBook]] = defaultdict(list)
        for game in view.scene.engine.games.values():
            for book in game.books.values():
                venues[book.venue].append(book)
        lines = [table.header()]
        for venue, books in sorted(venues.items()):
            latest = max(books, key=lambda book: book.pace.heard_ns)
            terms, heard_ns = view.staking.terms(latest.terms), latest.pace.heard_ns
            fees = f"{terms.commission:.1%}" if terms.commission else "per trade" if terms.fee_rate else "none"
            cells: dict[str, Cell] = {
                "Venue": Span(venue, "bold"),
                "Games": str(len({id(book.pace) for book in books})),
                "Markets": str(len(books)),
                "Heard": f"{words.duration((view.now_ns - heard_ns) / SECOND_NS)} ago" if heard_ns else "never",
                "Stale at": words.duration(latest.limit_s),
                "Delay": f"{terms.delay_s:g}s",
                "Fees": fees,
                "Yours": "yes" if view.staking.allows(venue) else Span("no", "dim"),
            }
            lines.append(table.row(cells))
        return Panel("Venues", lines if venues else [[Span("No market is open.", "dim")]])

    def _damage(self, width: int, height: int) -> Panel:
        damage = self.view.scene.engine.damage
        lines = []
        for key in self.cursor.window(list(damage), height):
            first, count = damage[key].first, damage[key].count
            place = f"{first.source}{f', line {first.line}' * (first.line is not None)}"
            text = [Span(f"{count:>6,} × ", "warn"), Span(f"{first.cause}  "), Span(f"{place}  {first.detail}", "dim")]
            lines.append([self.cursor.mark(key), *text])
        return Panel("Skipped input", lines or notice("Nothing was skipped.", width, height), [self.cursor.place])


def _rates(samples: Sequence[FeedStatus]) -> list[float]:
    return [max(b.messages - a.messages, 0) * SECOND_NS / (b.ts_ns - a.ts_ns) for a, b in pairwise(samples)]
