"""Signals on screen: one line for one idea, and an idea explained."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Final

from models.ideas import Idea, Standing
from models.rows import SignalRow
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.text import Line, Panel, Span, notice, text_width, under, wrap
from tracker.dashboard.marks import PAST, REFUSED, colour_of, signal_legend, signal_mark
from tracker.dashboard.view import View

_LEG: Final = " + "
_PART: Final = " · "  # between the bet and the case for it


class Listed:
    """An idea in a list: one that stands, or the rows that one last had."""

    def __init__(self, view: View, rows: Sequence[SignalRow], idea: Idea | None = None) -> None:
        self._view, self.rows, self.idea = view, rows, idea
        self.best = rows[0]
        self.key = (self.best.game, self.best.idea, idea is None)

    @property
    def mark(self) -> Span:
        if self.idea is None:
            return PAST
        return REFUSED if self.idea.standing is Standing.REFUSED else signal_mark(self.best)

    @cached_property
    def text(self) -> str:
        view, best = self._view, self.best
        if self.idea:
            line = self.idea.line(view.odds_format)
            refused = self.idea.standing is Standing.REFUSED  # an edge that rests on doubtful data is not shown
            return f"{line.partition(_PART)[0]}{_PART}{best.failed or best.reason}" if refused else line
        teams = view.teams(best.game)
        bets = _LEG.join(f"{words.bet_name(row, teams)} at {view.odds(row.odds)} with {row.venue}" for row in self.rows)
        stake = words.money(sum(row.stake for row in self.rows) * view.staking.bankroll)
        outcome = f"was staked {stake} at {best.edge:+.1%}" if best.stake else best.reason
        return f"{bets}{_PART}{words.local_time(best.ts_ns, '%H:%M')}{_PART}{outcome}"

    def two_lines(self, width: int = 1000) -> tuple[Line, Line]:
        """The bet, and the case for it. An arbitrage's last leg goes on the second line, if it must."""
        bet, _, case = self.text.partition(_PART)
        if text_width(bet) + 2 > width and _LEG in bet:
            bet, _, leg = bet.rpartition(_LEG)
            case = f"+ {leg}{_PART}{case}"
        staked = self.idea is not None and bool(self.best.stake)
        faded = self.idea is None or self.idea.standing is Standing.REFUSED
        first = [self.mark, Span(f" {bet}", "bold" if staked else "dim" if faded else "")]
        return first, [Span("  "), Span(case, colour_of(self.mark) if staked else "dim")]

    def one_line(self) -> Line:
        bet, (_, case) = self.two_lines()
        return [*bet, Span(_PART, "faint"), case]

    def explanation(self, width: int) -> list[Line]:
        mark, best = self.mark, self.best
        lines = wrap(self.text, width, mark.style if self.idea and best.stake else "bold")
        if self.idea is None:
            lines = wrap(f"Past, as it stood at {words.local_time(best.ts_ns)}.", width, "bold")
        why = best.explanation.partition(f" with {best.venue}. ")[2] if self.idea else best.explanation
        lines += wrap(why or best.explanation, width, "" if self.idea else "dim")
        if self.idea and self.idea.standing is not Standing.REFUSED and not self.idea.signals[0].is_leg:
            lines += [line for row in self.rows[1:] for line in wrap(self._like_it(row), width, "dim")]
        return lines

    def _like_it(self, row: SignalRow) -> str:
        view = self._view
        outcome = row.reason or f"stake {words.money(row.stake * view.staking.bankroll)} at {row.edge:+.1%}"
        bet = f"{words.bet_name(row, view.teams(row.game))} at {view.odds(row.odds)} with {row.venue}"
        return f"Like it: {bet} ({row.ground}): {outcome}"


def past_ideas(view: View, standing: Iterable[Listed], game: str | None = None) -> list[Listed]:
    """Those that no longer stand as they did: the staked and then the others, the latest first."""
    now = {(item.best.game, item.best.idea): bool(item.best.stake) for item in standing}
    state = view.state
    past = [rows for key, rows in reversed(state.staked.items()) if game in (None, key[0]) and not now.get(key)]
    past += [
        (row,)
        for key, row in reversed(state.unstaked.items())
        if game in (None, key[0]) and key not in now and key not in state.staked
    ]
    return [Listed(view, rows) for rows in past]


def counts(ideas: Iterable[Idea]) -> str:
    standings = [idea.standing for idea in ideas]
    return ", ".join(f"{standings.count(standing)} {standing.name.lower()}" for standing in Standing)


def game_signals(display: GameDisplay, width: int, height: int) -> Panel:
    view = display.view
    standing = [Listed(view, idea.rows, idea) for idea in display.ideas]
    listed = standing + past_ideas(view, standing, display.game.id)
    if not listed:
        why = "No price disagrees enough with the model, the other markets or the other venues."
        return Panel("Signals", notice(why, width, height))
    lines: list[Line] = []
    for item in listed[:height]:
        lines += [item.one_line()] if text_width(item.text) + 2 <= width else item.two_lines(width)
    lines = [under(line, "", "page('signals')") for line in lines]
    if standing and height - len(lines) > 3:
        lines += [[], *wrap(standing[0].best.explanation, width, "dim")]
    return Panel("Signals", lines, [counts(display.ideas)], [*signal_legend(view), "⊘ refused", "· past"])
