"""The models that an engine runs with: the user's own where they have fitted any, and the shipped ones otherwise."""

from typing import TYPE_CHECKING, TypeVar

import msgspec

from models.errors import InputError
from models.forecast import LiveModels, shipped
from models.markets import Prior
from models.signals.weights import Weights
from tracker.engine.setup import EngineSetup

if TYPE_CHECKING:
    from models.prematch.opinion import Moved, SavedPrematch
    from models.prematch.saved_margin import SavedMargin

T = TypeVar("T")


class Fitted:
    def __init__(self, setup: EngineSetup) -> None:
        self._setup = setup
        self.live = self._load("live", LiveModels) or shipped()
        self.weights = self._load("weights", Weights) or Weights()
        self._prematch: list[SavedPrematch] | None = None
        self._margins: dict[str, SavedMargin] = {}

    def __deepcopy__(self, memo: object) -> "Fitted":
        return self  # nothing here depends on the events, so copies of an engine share it

    def moved(self, sport: str, prior: Prior, home: str, away: str, start_ns: int) -> "tuple[Moved, bool] | None":
        """The prior as the first pre-match model that knows both teams moves it, and whether that saw the game."""
        names = sorted(name for name in self._setup.fitted if name.startswith("prematch-"))
        if names and self._prematch is None:
            from models.prematch.opinion import SavedPrematch

            self._prematch = [saved for name in names if (saved := self._load(name, SavedPrematch))]
        for saved in self._prematch or ():
            if saved.sport == sport and (moved := saved.move(prior, home, away, start_ns, self._setup.aliases)):
                return moved, saved.has_hindsight(start_ns)
        return None

    def margin(self, sport: str, p_home: float, home: str, away: str) -> float:
        """The expected margin of a game that has a moneyline and no spread."""
        if sport not in self._margins:
            from models.prematch.saved_margin import SavedMargin, default_margin

            self._margins[sport] = self._load(f"margin-{sport}", SavedMargin) or default_margin(sport)
        return self._margins[sport].margin(p_home, home, away, self._setup.aliases)

    def _load(self, name: str, kind: type[T]) -> T | None:
        if name not in self._setup.fitted:
            return None
        try:
            return msgspec.convert(self._setup.fitted[name], kind)
        except msgspec.ValidationError as error:
            raise InputError(f"the saved model {name!r} is damaged ({error}); fit it again") from None
