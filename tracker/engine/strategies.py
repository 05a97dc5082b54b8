"""Asks each strategy what it thinks of one game, and keeps one that fails from harming the rest."""

import traceback
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, Final, NamedTuple

from models.errors import InputError
from models.events import SECOND_NS, Damage, OpinionGiven
from models.markets import Market
from models.rows import USER
from models.strategies import BUILT_IN
from models.strategy import Arbitrage, Basis, GameView, Intent, Opinion, Order, Strategy
from tracker.engine.context import Context

MOST_INTENTS: Final = 2000  # from one strategy on one tick
OPINION_LIFE_NS: Final = 300 * SECOND_NS  # in play, of one that came from a file
_TAKEN: Final = frozenset({USER, *(strategy.name for strategy in BUILT_IN)})


class Failure(StrEnum):
    """The cause of a `Damage` for which a strategy is to blame."""

    RAISED = "the strategy failed"
    INVALID = "the strategy's bet is not valid"
    TOO_SLOW = "the strategy took too long, and was skipped"


class TooSlow(BaseException):
    """Raised inside a strategy to stop it. It is no `Exception`, so that the strategy's own `except` lets it by."""

    def __init__(self, line: int | None = None) -> None:
        self.line = line  # where it was stopped before, if this call is only being skipped


STRATEGY_ERRORS: Final = (Exception, SystemExit, TooSlow)


def own_ground(name: str) -> str:
    """The ground of a user's strategy or opinions, which never passes for a built-in one."""
    return f"my {name}" if name in _TAKEN else name


class Said(NamedTuple):
    """What one ground thinks and wants at one tick."""

    ground: str
    view: GameView
    intents: Sequence[Intent]


class Strategies:
    """The strategies of one game, each with its own memory.

    The user's are called on every tick of the game, and their opinions stand in between.
    """

    def __init__(self, built_in: Sequence[Strategy], own: Sequence[Strategy]) -> None:
        self._built_in = [(strategy, dict[Any, Any]()) for strategy in built_in]
        self._own = [(strategy, own_ground(strategy.name), dict[Any, Any]()) for strategy in own]
        self.has_opinions = False  # the user holds some, which time alone may make stale
        self._standing: dict[str, list[Intent]] = {}
        self._given: dict[str, dict[tuple[Market, str], OpinionGiven]] = {}

    def take(self, event: OpinionGiven) -> None:
        self._given.setdefault(own_ground(event.ground), {})[event.market, event.selection] = event
        self.has_opinions = True

    def call_own(self, context: Context, damage: list[Damage]) -> list[Said]:
        """Call the user's strategies, and return their orders. A call that fails has said nothing."""
        orders = []
        for strategy, ground, memory in self._own:
            view = context.view(ground, memory)
            try:
                intents = intents_in(strategy.function(view, **strategy.parameters) or ())
            except STRATEGY_ERRORS as error:
                intents = []
                damage.append(blame(strategy, error, context.situation.now_ns))
            if not (intents or self._standing):
                continue
            self._standing.pop(ground, None)
            if opinions := [intent for intent in intents if not isinstance(intent, Order)]:
                self._standing[ground] = _with_other_sides(opinions, view)
            self.has_opinions = bool(self._standing or self._given)
            if len(opinions) < len(intents):
                orders.append(Said(ground, view, [intent for intent in intents if isinstance(intent, Order)]))
        return orders

    def opinions(self, context: Context) -> list[Said]:
        """What every ground thinks now."""
        said = []
        books, valuation = context.situation.market.books, context.situation.valuation
        for strategy, memory in self._built_in:
            if len(books) < strategy.least_books or (strategy.needs_model and not (valuation and valuation.model)):
                continue
            view = context.view(strategy.name, memory)
            if intents := list(strategy.function(view) or ()):
                said.append(Said(strategy.name, view, intents))
        for ground, intents in self._standing.items():
            said.append(Said(ground, context.view(ground, {}), intents))
        for ground, given in self._given.items():
            view = context.view(ground, {})
            fresh: list[Intent] = [
                Opinion(event.market, event.selection, event.probability, basis=Basis.PRICES)
                for event in given.values()
                if event.probability is not None and _still_held(event, view)
            ]
            said.append(Said(ground, view, _with_other_sides(fresh, view)))
        return said


def intents_in(yielded: Iterable[object]) -> list[Intent]:
    intents = []
    for intent in yielded:
        if not isinstance(intent, Opinion | Order | Arbitrage):
            raise InputError(f"it yielded {intent!r}, which is neither an Opinion nor an Order")
        intents.append(intent)
        if len(intents) > MOST_INTENTS:
            raise InputError(f"it yielded more than {MOST_INTENTS:,} opinions and orders on one tick")
    return intents


def blame(strategy: Strategy, error: BaseException, now_ns: int) -> Damage:
    """Name the last line of the strategy's own file on the way to the error."""
    code = getattr(strategy.function, "__code__", None)
    path = strategy.path or (code.co_filename if code else strategy.name)
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    if isinstance(error, TooSlow):
        return Damage(now_ns, path, lines[-1] if lines else error.line, Failure.TOO_SLOW.value)
    line = lines[-1] if lines else strategy.line or (code.co_firstlineno if code else None)
    if isinstance(error, InputError):
        return Damage(now_ns, path, line, Failure.INVALID.value, str(error))
    return Damage(now_ns, path, line, Failure.RAISED.value, f"{type(error).__name__}: {error}")


def _still_held(event: OpinionGiven, view: GameView) -> bool:
    """In play an opinion soon goes out of date, and at once with a score that moves the prices."""
    if view.status == "pre":
        return True
    return event.ts_ns >= max(view.books.now_ns - OPINION_LIFE_NS, view.books.conditions.outdated_ns)


def _with_other_sides(intents: Sequence[Intent], view: GameView) -> list[Intent]:
    """An opinion of one of two selections is an opinion of the other too. The last word on a selection counts."""
    opinions = {
        view.pick(intent.market, intent.selection, intent.line): intent
        for intent in intents
        if isinstance(intent, Opinion)
    }
    whole: list[Intent] = [*opinions.values(), *(intent for intent in intents if not isinstance(intent, Opinion))]
    for pick, opinion in opinions.items():
        others = [side for side in pick.market.sides if side != pick.selection]
        if len(others) == 1 and pick._replace(selection=others[0]) not in opinions:
            whole.append(opinion.of_other_side(pick.market, others[0]))
    return whole
