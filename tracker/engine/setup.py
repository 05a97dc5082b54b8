"""Everything but the events that an engine's rows depend on."""

import time
from typing import Any, Final

from msgspec import Struct, field

from models.rows import BetRow
from models.signals.policy import Staking
from models.times import DAY_NS
from storage.fitted import load_model, model_names
from tracker.settings import Settings

CORRECTED_WITHIN_NS: Final = 2 * DAY_NS


class EngineSetup(Struct, frozen=True, kw_only=True):
    """A journal starts with this, so that its replay runs as the live run did."""

    staking: Staking = Staking()
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    fitted: dict[str, Any] = field(default_factory=dict)  # the user's saved models by name, as plain data
    open_bets: tuple[BetRow, ...] = ()  # and those settled so lately that their result may be corrected
    score_shift_s: float = 0.0  # how much later than recorded a replay's states arrive; below 0 is look-ahead

    @property
    def unsettled_games(self) -> list[str]:
        return list(dict.fromkeys(bet.game for bet in self.open_bets if bet.result == "open"))


def load_setup(settings: Settings, live: bool = False) -> EngineSetup:
    """The user's settings and fitted models. A live run also takes up the bets that earlier runs left open."""
    folder = settings.data_path
    fitted = {name: load_model(folder, name, dict) for name in model_names(folder)}
    bets: tuple[BetRow, ...] = ()
    if live:
        from storage.history import open_bets

        bets = tuple(open_bets(folder, settled_since_ns=time.time_ns() - CORRECTED_WITHIN_NS))
    return EngineSetup(staking=settings.staking, aliases=settings.aliases, fitted=fitted, open_bets=bets)
