"""The user's own alerts, and those that have been raised."""

from functools import partial
from typing import Final

from tracker.alerts.rules import EXAMPLES, Rule
from tracker.dashboard import words
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, box, inside, notice, wrap
from tracker.dashboard.pages.page import Page, Subject

_COLUMNS: Final = (Column("Alert", 30, grow=30), Column("On", 20, grow=20), Column("Set in", 9))
_NO_RULES: Final = f"Press A to set one, such as “{EXAMPLES[0]}” or “{EXAMPLES[-1]}”."


class AlertsPage(Page):
    """The cursor is on the rules."""

    def draw(self, width: int, height: int) -> list[Line]:
        status = self.view.state.alerts
        rules = list(dict.fromkeys([*status.from_dashboard, *status.from_settings]))
        inner = inside(width, height)[0]
        problem = wrap(status.problem, inner, "bad")[:2] if status.problem else []
        top = min(max(len(rules) + 3 + len(problem), 5), height // 2)
        table, rows = Table(_COLUMNS, inner - 1), top - 2 - len(problem)
        lines = [[Span(" "), *table.header()]]
        for rule in self.cursor.window(rules, rows - 1):
            row = table.row(self._cells(rule), self.cursor.style(rule), partial(self.click, rule))
            lines.append([self.cursor.mark(rule), *row])
        panel = Panel(
            "Your alerts", problem + (lines if rules else notice(_NO_RULES, inner, rows)), [self.cursor.place]
        )
        return box(panel, width, top) + box(self._raised(*inside(width, height - top)), width, height - top)

    @property
    def rule(self) -> Rule | None:
        rule: Rule | None = self.cursor.key
        return rule

    def subject(self) -> Subject | None:
        return Subject(self.rule.game) if self.rule and self.rule.game else super().subject()

    def _cells(self, rule: Rule) -> dict[str, Cell]:
        game = words.title(rule.game, self.view.teams(rule.game)) if rule.game else Span("any game", "dim")
        place = "settings" if rule in self.view.state.alerts.from_settings else "dashboard"
        return {"Alert": rule.text, "On": game, "Set in": Span(place, "dim")}

    def _raised(self, width: int, height: int) -> Panel:
        status, lines = self.view.state.alerts, []
        for name, sent, failed, error in status.deliveries:
            failures = f", {failed} failed (last: {error})" * bool(failed)
            quiet = " A replay sends it no alerts." * bool(self.view.playback)
            lines += wrap(f"{name}: {sent} sent{failures}.{quiet}", width, "bad" if failed else "dim")
        for alert in status.raised[::-1][:height]:
            first, *rest = wrap(f"{alert.title}: {alert.text}", width - 9, "" if alert.rings else "dim")
            lines.append([Span(f"{words.local_time(alert.ts_ns)} ", "dim"), *first])
            lines += [[Span(" " * 9), *line] for line in rest]
        if not status.raised:
            lines += notice("Nothing yet. A newly staked signal raises one too.", width, height - len(lines))
        return Panel(f"Raised {status.total}", lines)
