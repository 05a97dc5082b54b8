"""Holds the user's own alerts against each snapshot."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from models.events import SECOND_NS
from models.markets import THREE_WAY, TWO_WAY, Pick, spread, total
from models.money.hedging import profit_now
from models.names import Teams, game_title, searchable, selection_name
from models.prices.odds import format_odds
from models.rows import USER
from models.rules import SIDES
from tracker.alerts.alert import Alert
from tracker.alerts.rules import Rule, Watched
from tracker.describe.prices import market_chance, offers_to_back
from tracker.engine.snapshot import GameSnapshot, Snapshot

REARM_NS: Final = 60 * SECOND_NS  # a level must be left for this long before it can be crossed again
JUMP_WITHIN_NS: Final = 300 * SECOND_NS


class Measure(NamedTuple):
    """One thing that a rule watches, as it stands."""

    game: str
    subject: str  # which of the game's selections, or which feed
    met: bool
    title: str
    text: str


class RuleWatcher:
    """Raises an alert when a rule comes to be met, or is met when first looked at."""

    def __init__(self) -> None:
        self._raised: dict[tuple[Rule, str, str], int | None] = {}  # since when each has not been met, if it isn't
        self._volatilities: dict[str, deque[tuple[int, float]]] = {}  # each game's recent lows, the lowest first
        self._last_ns = 0

    def check(self, rules: Iterable[Rule], snapshot: Snapshot, odds_format: str) -> list[Alert]:
        now_ns, alerts = snapshot.now_ns, []
        if now_ns < self._last_ns:  # a replay has gone back
            self._raised, self._volatilities = {}, {}
        self._last_ns, rules = now_ns, list(rules)
        for rule in rules:
            for measure in self._measures(rule, snapshot, odds_format):
                if self._is_news((rule, measure.game, measure.subject), measure.met, now_ns):
                    alerts.append(Alert(now_ns, measure.title, measure.text, measure.game, rule=rule.text))
        self._raised = {
            (rule, game, subject): left_ns
            for (rule, game, subject), left_ns in self._raised.items()
            if rule in rules and (not game or game in snapshot.games)
        }
        self._volatilities = {game: lows for game, lows in self._volatilities.items() if game in snapshot.games}
        return alerts

    def _is_news(self, key: tuple[Rule, str, str], met: bool, now_ns: int) -> bool:
        if key not in self._raised:
            if met:
                self._raised[key] = None
            return met
        left_ns = self._raised[key]
        self._raised[key] = None if met else left_ns or now_ns
        return met and left_ns is not None and now_ns - left_ns >= REARM_NS

    def _measures(self, rule: Rule, snapshot: Snapshot, odds_format: str) -> Iterator[Measure]:
        """Nothing is said of what can't be measured now, such as a suspended price."""
        if rule.watched is Watched.FEED:
            yield from _feeds(rule, snapshot)
            return
        for game in snapshot.games.values():
            if game.over or rule.game not in ("", game.id):
                continue
            if not (sides := named_sides(rule, game.teams)):
                continue
            if rule.watched is Watched.VOLATILITY:
                found = self._volatility(rule, game, snapshot.now_ns)
            elif rule.watched is Watched.POSITION:
                found = _position(rule, game, snapshot.staking.venues)
            else:
                found = _levels(rule, game, sides, snapshot, odds_format)
            for subject, met, text in found:
                yield Measure(game.id, subject, met, game_title(game.id, game.teams), text)

    def _volatility(self, rule: Rule, game: GameSnapshot, now_ns: int) -> Iterator[tuple[str, bool, str]]:
        if not (value := game.estimate.implied_vol if game.estimate else None):
            return
        lows = self._volatilities.setdefault(game.id, deque())
        while lows and lows[-1][1] >= value:
            lows.pop()
        lows.append((now_ns, value))
        while lows[0][0] < now_ns - JUMP_WITHIN_NS:
            lows.popleft()
        low = lows[0][1]
        text = f"implied volatility has risen {value / low - 1:.0%}, from {low:.3g} to {value:.3g} {game.sport.unit}"
        yield "", value >= low * (1 + rule.level), text


def named_sides(rule: Rule, teams: Teams) -> list[str]:
    """The sides whose names hold the rule's; both, if it names none."""
    return [side for side in SIDES if searchable(rule.name) in searchable(teams.name_of(side))]


def _feeds(rule: Rule, snapshot: Snapshot) -> Iterator[Measure]:
    for name, status in snapshot.feeds.items():
        if rule.name in name and status.state != "connecting":
            yield Measure("", name, status.state in ("down", "stopped"), f"{name} is {status.state}", status.error)


def _levels(
    rule: Rule, game: GameSnapshot, sides: list[str], snapshot: Snapshot, odds_format: str
) -> Iterator[tuple[str, bool, str]]:
    for pick in _picks(rule, game, sides):
        name = selection_name(pick.market, pick.selection, game.teams)
        if rule.watched is Watched.PROBABILITY:
            if (chance := market_chance(game.market, pick)) is not None:
                yield pick.selection, _is_past(rule, chance), f"{name} is at {chance:.1%} ({rule.text})"
            continue
        for offer in offers_to_back(game.market, pick.market, pick.selection, snapshot.staking)[:1]:
            if offer.problem is None and offer.quote.back and snapshot.staking.allows(offer.venue):
                odds = offer.quote.back
                price = f"{round(100 / odds, 1):g}¢" if rule.in_cents else format_odds(odds, odds_format)
                yield pick.selection, _is_past(rule, odds), f"{name} is {price} with {offer.venue} ({rule.text})"


def _picks(rule: Rule, game: GameSnapshot, sides: list[str]) -> list[Pick]:
    if rule.selection == "draw":
        return [Pick(THREE_WAY, "draw")]
    if rule.line is None:
        quoted = {market for _, market in game.market.books}
        winner = next((market for market in (game.sport.headline, TWO_WAY, THREE_WAY) if market in quoted), TWO_WAY)
        return [Pick(winner, side) for side in sides]
    if rule.selection:
        return [Pick(total(rule.line), rule.selection)]
    return [Pick(spread(side, rule.line), side) for side in sides]


def _position(rule: Rule, game: GameSnapshot, venues: tuple[str, ...]) -> Iterator[tuple[str, bool, str]]:
    real = [position for position in game.positions if position.ground == USER]
    if real and (profit := profit_now(real, game.market, venues)) is not None:
        yield "", _is_past(rule, profit), f"closing your bets now makes {profit:+,.2f} after fees ({rule.text})"


def _is_past(rule: Rule, value: float) -> bool:
    """Reaching the level counts."""
    return (value - rule.level) * (1 if rule.above else -1) > -1e-9
