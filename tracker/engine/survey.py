"""Reads a game's books at one moment: the probabilities to fit, and the offers to judge."""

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
SCORE_LAG_NS: Final = 180 * SECOND_NS  # a book that last moved this long before a goal was reported has missed it
NEARLY_WHOLE: Final = 0.85  # a long shot's quotes are often one-sided; a book that lacks more is incomplete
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

    def survey(self, game: "Game", now_ns: int, staking: Staking, scored_ns: int) -> Survey:
        state, soccer = game.state, self._sport.model == "skellam"
        score = score_of(state)
        lead = score[0] - score[1] if score else None
        moving: list[Priced] = []
        stuck: list[Priced] = []
        offers: list[Offer] = []
        firm = False
        self._seen = {
            book: self._seen.get(book) or _Seen()
            for book in game.books.values()
            if book.quotes and book.market.modelled
        }
        for book, seen in self._seen.items():
            if (quoted_ns := book.quoted_ns) != seen.quoted_ns:
                seen.quoted_ns, seen.lead = quoted_ns, lead
            if book.moves != seen.moves:
                seen.moves, seen.moved_ns, seen.moved_s = book.moves, now_ns, state.elapsed_s or 0.0
            since_ns = scored_ns if soccer else now_ns + 1 if self._drifted(lead, seen.lead) else 0
            current = book.read(now_ns, staking.overround, score, since_ns, game.grace_s)
            reading, frozen = book.reading, self._frozen(book, seen, state.elapsed_s, scored_ns)
            halted = book.status != "open" or state.status == "suspended"
            problem = gates.SUSPENDED if halted else gates.FROZEN if frozen else None
            stale = book.stale_among(current, now_ns)
            if (key := (reading, book.edits, problem, stale, staking)) != seen.key:
                seen.key, seen.offers = key, _offers(book, current, stale, problem, staking)
            offers += seen.offers
            if reading.priced and not halted:
                firm |= not reading.indicative
                aged = state.status == "live" and not reading.indicative and now_ns - quoted_ns > SECOND_NS
                (stuck if frozen else moving).extend(
                    _aged(reading.priced, now_ns - quoted_ns) if aged else reading.priced
                )
        priced = moving or stuck  # frozen prices are never staked on, but they may be all there is to show
        return Survey(priced, offers, bool(priced) and not firm)

    def _drifted(self, lead: int | None, quoted_lead: int | None) -> bool:
        if lead is None or quoted_lead is None:
            return False
        return abs(lead - quoted_lead) > LEAD_DRIFT * self._sport.margin_sd

    def _frozen(self, book: MarketBook, seen: _Seen, elapsed_s: float | None, scored_ns: int) -> bool:
        """Whether a feed is repeating prices that should have moved. Those of a near certainty need not."""
        missed_goal = self._sport.model == "skellam" and seen.moved_ns < scored_ns - SCORE_LAG_NS
        stood = (elapsed_s or 0.0) - seen.moved_s > FROZEN_AFTER * self._sport.regulation_s
        return (
            (missed_goal or stood)
            and all(p < 0.95 for p in book.probabilities.values())
            and not book.reading.indicative
        )


def _aged(priced: tuple[Priced, ...], age_ns: int) -> list[Priced]:
    drift = PRICE_DRIFT * sqrt(age_ns // SECOND_NS)
    return [Priced(pick, p, hypot(error, drift * sqrt(p * (1 - p)))) for pick, p, error in priced]


def _offers(
    book: MarketBook, current: list[Quote], stale: list[str], whole: str | None, staking: Staking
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
        offers.append(Offer(book.venue, pick, quote, terms, *nets, found, problem))
    return offers
