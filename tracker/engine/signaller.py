"""Keeps one game's signals: finds, judges and sizes them, places paper orders, and writes a row when one changes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from models.events import Quote, Terms
from models.markets import Pick, Priced
from models.outcomes import fair_probability
from models.rows import USER, SignalRow
from models.signals import gates, grounds
from models.signals.explain import signal_row
from models.signals.judge import Judge
from models.signals.offers import Candidate, Key, Offer
from models.signals.policy import Staking
from models.signals.situation import Situation
from models.signals.sizing import room_left, size_arbitrage, size_together, stake_alone
from models.signals.textbook import Textbook
from models.skellam import GoalFit
from models.sports import Sport
from tracker.engine.blocks import blocked_grounds
from tracker.engine.estimator import Fit
from tracker.engine.scoreboard import OVER
from tracker.engine.survey import FIT_ERROR

if TYPE_CHECKING:
    from tracker.engine.analyst import Analyst
    from tracker.engine.core import Engine
    from tracker.engine.game import Game


class Signaller:
    def __init__(self, sport: Sport) -> None:
        self._flagged: dict[Key, tuple[SignalRow, Candidate]] = {}  # the row last written, and the verdict now
        self._standing: dict[Key, SignalRow] | None = {}
        self._staking = Staking()
        self.situation = Situation(0, sport, False, (), {})
        self._judge = Judge()
        self._held_out: tuple[object, dict[Pick, tuple[float, float]]] = (None, {})

    @property
    def active(self) -> bool:
        return bool(self._flagged)

    @property
    def staked(self) -> bool:
        return any(candidate.stake for _, candidate in self._flagged.values())

    @property
    def standing(self) -> dict[Key, SignalRow]:
        """Each signal at its latest price and edge, dated from its last change."""
        if self._standing is None:
            self._standing = {
                key: signal_row(candidate, row.ts_ns, row.game, self._staking)
                for key, (row, candidate) in self._flagged.items()
            }
        return self._standing

    def update(self, game: "Game", analyst: "Analyst", now_ns: int, scored_ns: int, engine: "Engine") -> None:
        estimator, offers = analyst.estimator, analyst.survey.offers
        situation = self.situation = Situation(
            now_ns=now_ns,
            sport=analyst.sport,
            in_play=game.state.status != "pre",
            offers=offers,
            heard_ns={venue: pace.heard_ns for venue, pace in game.paces.items()},
            market=estimator.fit,
            model=estimator.forecast,
            decorrelated=estimator.decorrelated,
            blocked=blocked_grounds(game, analyst, now_ns, scored_ns),
            left=estimator.left,
            textbook=estimator.prior and Textbook(analyst.sport, estimator.prior, game.state),
            state_ns=estimator.state_ns,
        )
        singles: list[Candidate] = []
        sets: list[list[Candidate]] = []
        if offers and game.state.status not in OVER:
            singles = self._find(offers, analyst, situation)
            if len(game.paces) > 1:
                sets = list(grounds.arbitrages(offers))
        candidates = singles + [leg for legs in sets for leg in legs]
        self._judge.judge(candidates, situation, engine.fitted.weights, engine.staking)
        if any(candidate.reason is None for candidate in candidates):
            self._stake(singles, sets, game, engine)
        if candidates or self._flagged:
            self._write(candidates, game, engine)

    def appraise(self, pick: Pick, odds: float, game: "Game", analyst: "Analyst", engine: "Engine") -> SignalRow | None:
        """Judge a price at the user's own bookmaker against the tracked market. None if that market has no view."""
        market = analyst.market_probability(pick)
        if market is None or not 0 < market < 1:
            return None
        quoted = analyst.survey.probability(pick)
        priced = Priced(pick, market, quoted[1] if quoted else FIT_ERROR)
        tracked = [offer for offer in analyst.survey.offers if offer.pick == pick]
        venue = tracked[0].venue if tracked else next(iter(game.paces))
        moved_ns = min((offer.moved_ns for offer in tracked), default=self.situation.now_ns)
        problem = gates.INDICATIVE if analyst.survey.indicative else None
        offer = Offer(
            venue,
            pick,
            Quote(pick.market, pick.selection, odds),
            Terms(),
            odds,
            None,
            priced,
            problem,
            moved_ns,
        )
        opinion, error, forecast = market, 0.0, analyst.estimator.forecast
        if forecast and analyst.estimator.has_view(pick.market):
            opinion = fair_probability(forecast.outcomes, pick) or market
            error = grounds.model_error(opinion, forecast.error)
        candidate = Candidate(offer, False, grounds.MODEL, opinion, error, self._drivers(analyst), outside=True)
        self._judge.appraise(candidate, self.situation, engine.fitted.weights, engine.staking)
        if candidate.reason is None:
            real = [bet for bet in game.ledger.held if bet.row.ground == USER]
            size_together([candidate], self.situation.staking_outcomes([candidate]), real, 0.0, engine.staking)
        candidate.offer = replace(offer, venue="your bookmaker")
        return signal_row(candidate, self.situation.now_ns, game.id, engine.staking)

    def _find(self, offers: Sequence[Offer], analyst: "Analyst", situation: Situation) -> list[Candidate]:
        estimator = analyst.estimator
        found: list[Candidate] = []
        if forecast := estimator.forecast:
            known = [offer for offer in offers if estimator.has_view(offer.pick.market)]
            found += grounds.against_model(known, forecast.outcomes, forecast.error, self._drivers(analyst))
        fit = estimator.fit
        if fit and grounds.CROSS_MARKET not in situation.blocked and not analyst.survey.indicative:
            if self._held_out[0] is not fit:
                self._held_out = (fit, _held_out(fit))
            found += grounds.against_markets(offers, self._held_out[1])
        if len(situation.heard_ns) > 1:
            found += grounds.against_venues(offers)
        return [candidate for candidate in found if _worth_flagging(candidate) or candidate.key in self._flagged]

    def _drivers(self, analyst: "Analyst") -> tuple[str, ...]:
        estimator = analyst.estimator
        drivers = (*(estimator.forecast.drivers if estimator.forecast else ()), *filter(None, [estimator.note]))
        return drivers if self.situation.decorrelated else (*drivers, "no decorrelated model applies (γ = 0)")

    def _stake(self, singles: list[Candidate], sets: list[list[Candidate]], game: "Game", engine: "Engine") -> None:
        """An edge that lasts is one position: a signal that already has its bet adds none.

        It shows that stake, or less if the price now warrants less.
        """
        ledger, staking, situation = game.ledger, engine.staking, self.situation
        held = {bet.key: bet.stake for bet in ledger.held}
        elsewhere = engine.at_risk_elsewhere(game)

        def place(candidates: list[Candidate]) -> None:
            for candidate in candidates:
                if candidate.key in held:
                    most = 1.0 if candidate.ground == grounds.ARBITRAGE else stake_alone(candidate, staking)
                    candidate.stake = min(held[candidate.key], most)
                elif candidate.stake:
                    ledger.order(candidate, situation.now_ns, staking.bankroll)

        def taken(candidate: Candidate) -> bool:
            """Whether another ground already has a bet on this very price, and so on its size."""
            return candidate.key not in held and any(bet.key[:3] == candidate.key[:3] for bet in ledger.held)

        for legs in sets:
            placed = sum(leg.key in held for leg in legs)
            covered = 0 < placed < len(legs) or any(map(taken, legs))
            reason = next((leg.reason for leg in legs if leg.reason), gates.COVERED if covered else None)
            for leg in legs:
                leg.reason = reason
            if reason is None:
                if not placed:
                    size_arbitrage(legs, room_left(ledger.held, elsewhere, staking), staking)
                place(legs)
        passed: dict[tuple[object, ...], Candidate] = {}
        for candidate in sorted(singles, key=lambda single: (single.key not in held, -single.edge)):
            if candidate.reason is None and (
                taken(candidate) or passed.setdefault(candidate.key[:3], candidate) is not candidate
            ):
                candidate.reason = gates.COVERED
        fresh = [candidate for candidate in passed.values() if candidate.key not in held]
        size_together(fresh, situation.staking_outcomes(passed.values()), ledger.held, elsewhere, staking)
        place(list(passed.values()))

    def _write(self, candidates: list[Candidate], game: "Game", engine: "Engine") -> None:
        before, now_ns = self._flagged, self.situation.now_ns
        self._flagged, self._standing, self._staking = {}, None, engine.staking
        for candidate in candidates:
            key = candidate.key
            row, _ = before.pop(key, (None, None))
            if row is None or _changed(row, candidate):
                row = signal_row(candidate, now_ns, game.id, engine.staking)
                engine.rows.signals.append(row)
            self._flagged[key] = (row, candidate)
        ended = f"No stake: {gates.MEANINGS[gates.GONE]}."
        engine.rows.signals += [
            replace(row, ts_ns=now_ns, edge=0.0, stake=0.0, reason=gates.GONE, worst_odds=None, explanation=ended)
            for row, _ in before.values()
        ]


def _held_out(fit: Fit) -> dict[Pick, tuple[float, float]]:
    """Each pick as the other markets price it.

    Totals alone can't price a market that turns on who scores, and one line of points gives no width to price another.
    """
    markets = {priced.pick.market for priced in fit.priced}
    sided = {market for market in markets if market.tells_teams_apart}
    judged = markets if len(sided) > (1 if isinstance(fit, GoalFit) else 2) else markets - sided
    estimates = zip(fit.priced, fit.held_out(), strict=True) if judged else ()
    return {priced.pick: estimate for priced, estimate in estimates if estimate and priced.pick.market in judged}


def _worth_flagging(candidate: Candidate) -> bool:
    """An old price that nobody could take is worth a row only to say what became of a signal."""
    clear = candidate.gap >= max(grounds.FLAG_GAP, candidate.opinion_error)
    return clear and candidate.offer.problem not in (gates.STALE, gates.FROZEN)


def _changed(row: SignalRow, candidate: Candidate) -> bool:
    """A signal changes with its reason, and a staked one with its price or its stake too."""
    if row.reason != candidate.reason:
        return True
    return row.reason is None and (row.odds, row.stake) != (candidate.odds, candidate.stake)
