"""Everything but the events that an engine's rows depend on."""

from typing import Any

from msgspec import Struct, field

from models.rows import BetRow
from models.signals.policy import Staking
from storage.fitted import load_model, model_names
from tracker.settings import Settings


class EngineSetup(Struct, frozen=True, kw_only=True):
    """A journal starts with this, so that its replay runs as the live run did."""

    staking: Staking = Staking()
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    fitted: dict[str, Any] = field(default_factory=dict)  # the user's saved models by name, as plain data
    open_bets: tuple[BetRow, ...] = ()
    score_shift_s: float = 0.0  # how much later than recorded a replay's states arrive; below 0 is look-ahead


def load_setup(settings: Settings, live: bool = False) -> EngineSetup:
    """The user's settings and fitted models. A live run also takes up the bets that earlier runs left open."""
    folder = settings.data_path
    fitted = {name: load_model(folder, name, dict) for name in model_names(folder)}
    bets: tuple[BetRow, ...] = ()
    if live:
        from storage.history import open_bets

        bets = tuple(open_bets(folder))
    return EngineSetup(staking=settings.staking, aliases=settings.aliases, fitted=fitted, open_bets=bets)
