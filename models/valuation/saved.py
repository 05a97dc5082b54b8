"""The models that an engine runs with: the user's own where they have fitted any, and the shipped ones otherwise."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from models.errors import InputError
from models.events import GameListed
from models.markets import Prior
from models.rules import Sport

if TYPE_CHECKING:
    from models.forecast import GameModel, LiveModels
    from models.prematch.opinion import Moved, SavedPrematch
    from models.prematch.saved_margin import SavedMargin
    from models.teams import Aliases

T = TypeVar("T")


class Models:
    """`saved` holds the user's fitted models by name, as plain data. Each is loaded when it is first needed."""

    def __init__(self, saved: Mapping[str, Any] | None = None, aliases: "Aliases | None" = None) -> None:
        self._saved = saved or {}
        self._aliases = aliases
        self._prematch_names = sorted(name for name in self._saved if name.startswith("prematch-"))
        self._by_sport: dict[str, GameModel] = {}
        self._margins: dict[str, SavedMargin] = {}
        if "live" in self._saved:
            _ = self.live  # a damaged file is refused before a run starts

    def __deepcopy__(self, memo: object) -> "Models":
        return self  # nothing here depends on the events, so copies of an engine share it

    @cached_property
    def live(self) -> "LiveModels":
        from models.forecast import LiveModels, shipped

        own = self._load("live", LiveModels)
        return LiveModels(own.curve, shipped().sports | own.sports) if own else shipped()

    @property
    def has_prematch(self) -> bool:
        return bool(self._prematch_names)

    def of(self, sport: Sport) -> "GameModel":
        model = self._by_sport.get(sport.name)
        if model is None:
            from models.forecast import model_of

            model = self._by_sport[sport.name] = model_of(self.live, sport)
        return model

    def moved(self, sport: Sport, prior: Prior, listing: GameListed, start_ns: int) -> "tuple[Moved, bool] | None":
        """The prior as the first pre-match model that knows both teams moves it, and whether that saw the game."""
        for saved in self._prematch if self.has_prematch else ():
            if saved.sport == sport.name and (
                moved := saved.move(prior, listing.home, listing.away, start_ns, self._aliases)
            ):
                return moved, saved.has_hindsight(start_ns)
        return None

    def margin(self, sport: Sport, p_home: float, listing: GameListed) -> float:
        """The expected margin of a game that has a moneyline and no spread."""
        if sport.name not in self._margins:
            from models.prematch.saved_margin import SavedMargin, default_margin

            own = self._load(f"margin-{sport.name}", SavedMargin)
            self._margins[sport.name] = own or default_margin(sport.name)
        return self._margins[sport.name].margin(p_home, listing.home, listing.away, self._aliases)

    @cached_property
    def _prematch(self) -> "list[SavedPrematch]":
        from models.prematch.opinion import SavedPrematch

        return [saved for name in self._prematch_names if (saved := self._load(name, SavedPrematch))]

    def _load(self, name: str, kind: type[T]) -> T | None:
        if name not in self._saved:
            return None
        try:
            return msgspec.convert(self._saved[name], kind)
        except msgspec.ValidationError as error:
            raise InputError(f"the saved model {name!r} is damaged ({error}); fit it again") from None
