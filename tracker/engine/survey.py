"""Reads a game's books at one moment: the probabilities to fit, and the offers to judge."""

from collections import defaultdict
from math import hypot, sqrt
from typing import TYPE_CHECKING, Final, NamedTuple

from models.events import SECOND_NS, Quote
from models.markets import TWO_WAY, Pick, Priced, pick_of
from models.outcomes import RESULTS, Result
from models.signals import gates
from models.signals.grounds import consensus
from models.signals.offers import Offer
from models.signals.policy import Staking
from models.sports import Sport
from models.staking import net_odds
from tracker.engine.books import MarketBook
from tracker.engine.scoreboard import score_of

if TYPE_CHECKING:
    from tracker.engine.game import Game

LEAD_DRIFT: Final = 0.2  # a price is out of date once the lead has moved by this share of the sport's margin sd
FROZEN_AFTER: Final = 0.08  # of regulation time: prices move with the clock, so a book that stands this long is stuck
MISSED_GOAL_NS: Final = 180 * SECOND_NS  # a book that last moved this long before a goal was reported has missed it
FORGOTTEN_NS: Final = 120 * SECOND_NS
NEARLY_WHOLE: Final = 0.85  # a long shot's quotes are often one-sided; a book that lacks more is incomplete
FIT_ERROR: Final = 0.03  # of a chance of winning that comes from other markets than the moneyline
PRICE_DRIFT: Final = 0.004  # how fast a probability near one half wanders in play, per root second


class Survey(NamedTuple):
    priced: list[Priced]
    offers: list[Offer]
    indicative: bool  # nothing is priced but by last trades

    def probability(self, pick: Pick) -> tuple[float, float] | None:
        """The venues' consensus on one pick, and its error."""
        readings = [(priced.probability, priced.error) for priced in self.priced if priced.pick == pick]
        return consensus(readings) if readings else None

    def result(self, sport: Sport) -> tuple[Result, float] | None:
        """What the moneyline gives each result, and the error. A two-way moneyline leaves the draw out."""
        quoted = [self.probability(pick) for pick in RESULTS]
        known = [found for found in quoted if found]
        total = sum(p for p, _ in known)
        if len(known) == 3 or (len(known) == 2 and NEARLY_WHOLE < total < 1):
            chances = [found[0] if found else 1 - total for found in quoted]
            return Result(*(chance / sum(chances) for chance in chances)), max(error for _, error in known)
        for side in TWO_WAY.sides if sport.model == "brownian" else ():
            if found := self.probability(Pick(TWO_WAY, side)):
                home = found[0] if side == "home" else 1 - found[0]
                return Result(home, 0.0, 1 - home), found[1]
        return None


class _Seen:
    """What is remembered of one book between surveys."""

    __slots__ = ("key", "lead", "moved_ns", "moved_s", "moves", "offers", "quoted_ns")

    def __init__(self) -> None:
        self.key: object = None
        self.offers: list[Offer] = []
        self.quoted_ns = self.moved_ns = self.moves = 0
        self.lead: int | None = None  # when it was last quoted
        self.moved_s = 0.0  # the game clock when a price last moved


class Surveyor:
    def __init__(self, sport: Sport) -> None:
        self._sport = sport
        self._seen: dict[MarketBook, _Seen] = {}
        self._ladders: set[tuple[str, str]] = set()  # the venues and kinds of market with several lines at once

    def survey(self, game: "Game", now_ns: int, staking: Staking, scored_ns: int) -> Survey:
        state, soccer = game.state, self._sport.model == "skellam"
        score = score_of(state)
        lead = score[0] - score[1] if score else None
        moving: list[Priced] = []
        stuck: list[Priced] = []
        offers: list[Offer] = []
        firm = False
        self._seen = self._worth_reading(game, now_ns)
        replaced = self._replaced_lines()
        for book, seen in self._seen.items():
            if (quoted_ns := book.quoted_ns) != seen.quoted_ns:
                seen.quoted_ns, seen.lead = quoted_ns, lead
            if book.moves != seen.moves:
                seen.moves, seen.moved_ns, seen.moved_s = book.moves, now_ns, state.elapsed_s or 0.0
            since_ns = scored_ns if soccer else 0
            if book in replaced or (not soccer and self._drifted(lead, seen.lead)):
                since_ns = now_ns + 1
            current = book.read(now_ns, staking.overround, score, since_ns, game.grace_s)
            reading, frozen = book.reading, self._frozen(book, seen, state.elapsed_s, scored_ns)
            halted = book.status != "open" or state.status == "suspended"
            problem = gates.SUSPENDED if halted else gates.FROZEN if frozen else None
            stale = book.stale_among(current, now_ns)
            if (key := (reading, book.edits, problem, stale, staking)) != seen.key:
                seen.key, seen.offers = key, _offers(book, current, stale, problem, staking, seen.moved_ns)
            offers += seen.offers
            if reading.priced and not halted:
                firm |= not reading.indicative
                age_s = int((now_ns - quoted_ns) // SECOND_NS + book.terms.lag_s + book.pace.lag_s)
                aged = age_s > 1 and state.status == "live" and not reading.indicative
                (stuck if frozen else moving).extend(_aged(reading.priced, age_s) if aged else reading.priced)
        priced = moving or stuck  # frozen prices are never staked on, but they may be all there is to show
        return Survey(priced, offers, bool(priced) and not firm)

    def _worth_reading(self, game: "Game", now_ns: int) -> dict[MarketBook, _Seen]:
        """Lines that a game has left behind pile up, so a book is let go once it has long had nothing to say."""
        recent_ns = now_ns - FORGOTTEN_NS
        return {
            book: self._seen.get(book) or _Seen()
            for book in game.books.values()
            if book.market.modelled
            and (book.probabilities or book.touched_ns > recent_ns or (book.terms.streamed and book.quotes))
        }

    def _replaced_lines(self) -> list[MarketBook]:
        """A venue that quotes one line at a time has withdrawn the old one when it quotes another."""
        lines: dict[tuple[str, str], list[MarketBook]] = defaultdict(list)
        for book in self._seen:
            if book.market.line is not None and not book.terms.streamed:
                lines[book.venue, book.market.kind].append(book)
        replaced: list[MarketBook] = []
        for family, books in lines.items():
            newest_ns = max(book.touched_ns for book in books)
            offered = [b for b in books if b.touched_ns == newest_ns and any(quote.back for quote in b.quotes.values())]
            if len(offered) > 1:
                self._ladders.add(family)
            if offered and family not in self._ladders:
                replaced += [book for book in books if book.touched_ns < newest_ns]
        return replaced

    def _drifted(self, lead: int | None, quoted_lead: int | None) -> bool:
        if lead is None or quoted_lead is None:
            return False
        return abs(lead - quoted_lead) > LEAD_DRIFT * self._sport.margin_sd

    def _frozen(self, book: MarketBook, seen: _Seen, elapsed_s: float | None, scored_ns: int) -> bool:
        """Whether a feed is repeating prices that should have moved. Those of a near certainty need not."""
        missed_goal = self._sport.model == "skellam" and seen.moved_ns < scored_ns - MISSED_GOAL_NS
        stood = (elapsed_s or 0.0) - seen.moved_s > FROZEN_AFTER * self._sport.regulation_s
        return (
            (missed_goal or stood)
            and all(p < 0.95 for p in book.probabilities.values())
            and not book.reading.indicative
        )


def _aged(priced: tuple[Priced, ...], age_s: int) -> list[Priced]:
    drift = PRICE_DRIFT * sqrt(age_s)
    return [Priced(pick, p, hypot(error, drift * sqrt(p * (1 - p)))) for pick, p, error in priced]


def _offers(
    book: MarketBook, current: list[Quote], stale: list[str], whole: str | None, staking: Staking, moved_ns: int
) -> list[Offer]:
    """`whole` is the problem of the whole book, if it has one."""
    terms, reading, market = staking.terms(book.terms), book.reading, book.market
    priced = {found.pick.selection: found for found in reading.priced}
    partial = len(priced) < len(market.sides) and sum(book.probabilities.values()) < NEARLY_WHOLE and market.three_way
    standing = {quote.selection for quote in current}.difference(stale)
    offers = []
    for name, quote in book.quotes.items():
        back, lay = quote.back or quote.last, quote.lay
        if not (back or lay):
            continue
        found, problem = priced.get(name), None
        if whole == gates.SUSPENDED or (whole and name in standing):
            problem = whole
        elif name not in standing:
            problem = gates.STALE
        elif not (quote.back or lay):
            problem = gates.INDICATIVE
        elif found is None:
            problem = reading.problem or ("wide" if back and lay else "one-sided")
        elif partial:
            problem = "incomplete"
        pick = found.pick if found else pick_of(market, name, book.selections)
        nets = (net_odds(back, terms) if back else None, net_odds(lay, terms, True) if lay else None)
        offers.append(Offer(book.venue, pick, quote, terms, *nets, found, problem, moved_ns))
    return offers
