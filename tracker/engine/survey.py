"""Reads a game's books at one moment: the probabilities to fit, and the offers to judge."""

from math import hypot, sqrt
from typing import TYPE_CHECKING, Final, NamedTuple

from models.events import SECOND_NS, Quote
from models.markets import Pick, Priced, pick_of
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
PRICE_DRIFT: Final = 0.004  # how fast a probability near one half wanders in play, per root second


class Survey(NamedTuple):
    priced: list[Priced]
    offers: list[Offer]
    indicative: bool  # nothing is priced but by last trades

    def probability(self, pick: Pick) -> tuple[float, float] | None:
        """The venues' consensus on one pick, and its error."""
        readings = [(priced.probability, priced.error) for priced in self.priced if priced.pick == pick]
        return consensus(readings) if readings else None


class _Seen(NamedTuple):
    """One book's part of a survey, and what it was made from."""

    key: object
    offers: list[Offer]
    quoted_ns: int
    lead: int | None  # when it was last quoted


class Surveyor:
    def __init__(self, sport: Sport) -> None:
        self._sport = sport
        self._seen: dict[MarketBook, _Seen] = {}

    def survey(self, game: "Game", now_ns: int, staking: Staking, scored_ns: int) -> Survey:
        state, soccer = game.state, self._sport.model == "skellam"
        score = score_of(state)
        lead = score[0] - score[1] if score else None
        priced: list[Priced] = []
        offers: list[Offer] = []
        seen, firm = {}, False
        for book in game.books.values():
            if not (book.quotes and book.market.modelled):
                continue
            before = self._seen.get(book)
            quoted_ns = max(map(book.confirmed_ns, book.quotes.values()))
            quoted_lead = before.lead if before and before.quoted_ns == quoted_ns else lead
            since_ns = scored_ns if soccer else now_ns + 1 if self._drifted(lead, quoted_lead) else 0
            current = book.read(now_ns, staking.overround, score, since_ns, game.grace_s)
            halted = book.status != "open" or state.status == "suspended"
            stale = [quote.selection for quote in current if quote.last is None and book.stale(quote, now_ns)]
            key = (book.reading, book.edits, halted, stale, staking)
            made = before.offers if before and before.key == key else _offers(book, current, stale, halted, staking)
            seen[book] = _Seen(key, made, quoted_ns, quoted_lead)
            offers += made
            if book.reading.priced and not halted:
                firm |= not book.reading.indicative
                aged = state.status == "live" and not book.reading.indicative and now_ns - quoted_ns > SECOND_NS
                priced += _aged(book.reading.priced, now_ns - quoted_ns) if aged else book.reading.priced
        self._seen = seen
        return Survey(priced, offers, bool(priced) and not firm)

    def _drifted(self, lead: int | None, quoted_lead: int | None) -> bool:
        return (
            lead is not None
            and quoted_lead is not None
            and abs(lead - quoted_lead) > LEAD_DRIFT * self._sport.margin_sd
        )


def _aged(priced: tuple[Priced, ...], age_ns: int) -> list[Priced]:
    drift = PRICE_DRIFT * sqrt(age_ns // SECOND_NS)
    return [Priced(pick, p, hypot(error, drift * sqrt(p * (1 - p)))) for pick, p, error in priced]


def _offers(book: MarketBook, current: list[Quote], stale: list[str], halted: bool, staking: Staking) -> list[Offer]:
    terms, reading = staking.terms(book.terms), book.reading
    priced = {found.pick.selection: found for found in reading.priced}
    standing = {quote.selection for quote in current}.difference(stale)
    offers = []
    for name, quote in book.quotes.items():
        back, lay = quote.back or quote.last, quote.lay
        if not (back or lay):
            continue
        found, problem = priced.get(name), None
        if halted:
            problem = gates.SUSPENDED
        elif name not in standing:
            problem = gates.STALE
        elif not (quote.back or lay):
            problem = gates.INDICATIVE
        elif found is None:
            problem = reading.problem or ("wide" if back and lay else "one-sided")
        offers.append(
            Offer(
                book.venue,
                found.pick if found else pick_of(book.market, name, book.selections),
                quote,
                terms,
                net_odds(back, terms) if back else None,
                net_odds(lay, terms, True) if lay else None,
                found,
                problem,
            )
        )
    return offers
