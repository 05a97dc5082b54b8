"""The user's choices that shape signals and stakes."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from models.events import Terms

Share = Annotated[float, Meta(gt=0, le=1)]


class Staking(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings that shape the engine's rows. A journal records them, so that its replay gives the same rows."""

    bankroll: Annotated[float, Meta(gt=0, le=1e12)] = 1000.0
    kelly_fraction: Share = 0.25
    game_cap: Share = 0.05  # most of the bankroll at risk on one game
    total_cap: Share = 0.25  # and on all open games together
    min_edge: Annotated[float, Meta(ge=0, le=1)] = 0.01
    model_weight: Annotated[float, Meta(ge=0, le=1)] | None = None  # the user's own, in place of the earned one
    overround: Literal["power", "proportional", "additive", "shin", "odds-ratio"] = "power"
    commission: Annotated[float, Meta(ge=0, lt=1)] | None = None  # replaces an exchange's own rate
    venues: tuple[str, ...] = ()  # where the user can bet; empty for everywhere

    def terms(self, listed: Terms) -> Terms:
        """A venue's terms as they apply to this user."""
        if self.commission is None or not listed.exchange or listed.fee_rate or listed.contracts:
            return listed
        return replace(listed, commission=self.commission)

    def allows(self, venue: str) -> bool:
        return not self.venues or venue.casefold() in map(str.casefold, self.venues)
