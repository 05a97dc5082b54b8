"""The keys, and each number and sign in a sentence."""

from collections.abc import Iterable
from typing import Final

from models.checks import CHECKS
from tracker.dashboard.commands import COMMANDS, REPLAY
from tracker.dashboard.drawing.table import Scroll
from tracker.dashboard.drawing.text import Line, Panel, Span, beside, block, box, fit, inside, wrap
from tracker.dashboard.pages.page import Page
from tracker.dashboard.view import View

NUMBERS: Final = {
    "Price": "The best price to back, after fees, among the venues that you can use.",
    "Market": "The chance that the prices imply, with the overround removed and the venues combined.",
    "Model": "The chance from the state of the game and the closing prices (or the first ones seen, if joined late).",
    "Trend": "The market's chance of a home win since the start, from 0 to 100%.",
    "Vol": "Implied volatility: how far the market thinks the margin can swing, ± one standard error. Points over a "
    "whole game, or in soccer the square root of the goals still expected.",
    "Swing": "The usual size of a minute's move in the home side's chance just now, in points, with jumps left out.",
    "Jump chance": "How likely it is that the last minute's move was news, such as a goal, and not the usual noise.",
    "Realised": "How much the market's expected margin has really swung so far, scaled to the time that is left.",
    "Decay": "What the volatility to come would be if the pre-game figure had held. Soccer shows constant rates.",
    "Goals to come": "Each side's goals still expected (λ), fitted to all of the game's markets at once.",
    "Skellam": "The goal difference if each side scored independently at those rates.",
    "Fit": "The chance of covering a line, from one curve through all of the spreads and the moneyline.",
    "Edge": "Expected profit per unit risked after fees, at the fair chance: the market's, moved toward an opinion by "
    "that opinion's weight.",
    "If believed": "The edge and the Kelly stake that a flag would have at a weight of 1. It is not advice.",
    "Weight": "How far an opinion is believed, from 0 to 1. It is tested once your recorded games bear it out.",
    "Ground": "Where an opinion comes from: the model, other markets, other venues, an arbitrage or your strategy.",
    "Score lag": "How far the score runs behind the prices, measured from when each moves.",
    "Take": "The worst price still worth taking, at that venue's fees. Press o to try your own bookmaker's price.",
    "Stake": "A fraction of the Kelly stake, given the open bets and the caps. For a lay it is the liability.",
    "Age": "How long ago the prices on who wins were last confirmed.",
    "What if": "The model's fair prices after an event. They are not prices on offer. Your bets are valued at them.",
    "At risk": "The most that your bets in a market can lose, fees included, once they are netted across venues.",
    "Value": "What a position could be cashed out for at the best of your venues, after fees.",
    "Profit now": "The value less the money at risk: what levelling the position would lock in.",
    "Kelly hedge": "The share of the levelling bet that is worth its cost to your bankroll. It may be none.",
    "CLV": "Closing-line value: what a pre-game price returns, before fees, if the market was right at the start.",
    "Return": "Profit per unit staked, on settled bets.",
    "Expected": "The profit that the settled bets' fair prices promised.",
    "Drawdown": "The deepest fall of the bankroll from a peak.",
    "+1, +5 min": "How far the market moved toward a bet after it was placed. It shows skill sooner than profit does.",
}
SIGNS: Final = {
    "●": "A staked signal: an arbitrage, or an opinion that has earned its weight on past games.",
    "◈": "Staked at your own model_weight, which the evidence has no part in.",
    "◐": "Staked on paper at an untested weight: nothing has yet shown that this opinion beats this venue.",
    "○": "Flagged with no stake. The edge in brackets is what it would be if the opinion were believed.",
    "⊘": "Refused, because the data is in doubt.",
    "?": "Stale: too old to bet on, older than the score, or stuck while the clock runs.",
    "×": "Suspended.",
    "≈": "No firm price: only a last trade, or a book that is crossed. On a position, more than is on offer.",
    "~": "Inferred from the prices or the time of day, not reported or quoted.",
    "▲ ▼": "The decimal price has just lengthened or shortened.",
    "$": "You have a real bet open on this game.",
    "★": "The best price after fees, or a pinned game.",
    "■ ◂": "A red card, and the side that has the ball.",
}
_COLUMN: Final = 56


class HelpPage(Page):
    """One long page, in as many columns as fit."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._scroll = Scroll()

    def move(self, rows: int) -> None:
        self._scroll.move(rows)

    def draw(self, width: int, height: int) -> list[Line]:
        inner, rows = inside(width, height)
        count = max(min(inner // _COLUMN, 3), 1)
        each = inner // count
        keys = [(c.shown, c.help) for c in COMMANDS if c.help and (self.view.playback or c.where != REPLAY)]
        room = each - 3 * (count > 1)
        sections = [
            _section("Keys", keys, 9, room),
            _section("Signs", SIGNS.items(), 4, room),
            _section("Numbers", NUMBERS.items(), 14, room),
            _section("Why a stake is refused", [(check.name, check.meaning) for check in CHECKS], 20, room),
        ]
        groups = {
            1: [sections],
            2: [sections[:2] + sections[3:], sections[2:3]],
            3: [sections[:2], [sections[2]], [sections[3]]],
        }
        columns = [[line for section in group for line in section] for group in groups[count]]
        length = max(map(len, columns))
        lines = beside([block(column, each, length) for column in columns])
        top, self.cursor.page = self._scroll.top(length - rows), rows
        place = f"{min(top + rows, length)}/{length} ↕" * (length > rows)
        return box(Panel("Help", lines[top:], [place], ["inplay never places an order"]), width, height)


def _section(title: str, entries: Iterable[tuple[str, str]], gutter: int, width: int) -> list[Line]:
    lines: list[Line] = [[Span(title, "title underline")]]
    for name, text in entries:
        names, body = wrap(name, gutter - 1, "key"), wrap(text[0].upper() + text[1:], width - gutter)
        rows = max(len(names), len(body))
        lines += beside([block(names, gutter, rows), block(body, width - gutter, rows)])
    return [*lines, fit("", width)]
