"""The fields of API-Football's replies that are read."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

Count = Annotated[int, Meta(ge=0, le=200)]


class Paging(Struct):
    total: int | None = None


class Envelope(Struct):
    errors: dict[str, Any] | list[Any] | None = None  # a failure comes with HTTP 200 and an empty response
    response: list[Raw] | None = None
    paging: Paging | None = None

    @property
    def failures(self) -> dict[str, str]:
        """What the service said, by kind of error."""
        errors = self.errors if isinstance(self.errors, dict) else dict(enumerate(self.errors or ()))
        return {str(kind): str(text) for kind, text in errors.items()}


class Clock(Struct):
    short: str | None = None
    long: str | None = None
    elapsed: Count | None = None
    extra: Count | None = None
    seconds: str | None = None


class Header(Struct):
    id: int
    date: str | None = None
    status: Clock = field(default_factory=Clock)


class Entity(Struct):
    """A league or a team. Live odds give a team's goals and not its name."""

    id: int | None = None
    name: str | None = None
    goals: Count | None = None


class Teams(Struct):
    home: Entity
    away: Entity


class Goals(Struct):
    home: Count | None = None
    away: Count | None = None


class Scores(Struct):
    fulltime: Goals | None = None


class Incident(Struct):
    type: str | None = None
    detail: str | None = None
    team: Entity = field(default_factory=Entity)
    player: Entity = field(default_factory=Entity)


class Fixture(Struct):
    fixture: Header
    league: Entity
    teams: Teams
    goals: Goals = field(default_factory=Goals)
    score: Scores = field(default_factory=Scores)
    events: list[Incident] | None = None


class Row(Struct):
    value: str | float = ""
    odd: str | float | None = None
    handicap: str | float | None = None
    main: bool | None = None
    suspended: bool | None = None


class Bet(Struct):
    id: int | None = None
    name: str | None = None
    values: list[Row] | None = None


class Flags(Struct):
    stopped: bool | None = None
    blocked: bool | None = None
    finished: bool | None = None  # or not yet started


class LiveOdds(Struct):
    fixture: Header
    teams: Teams
    status: Flags
    update: str | None = None
    odds: list[Bet] | None = None


class Bookmaker(Struct):
    name: str | None = None
    bets: list[Bet] | None = None


class PreMatchOdds(Struct):
    bookmakers: list[Bookmaker] | None = None
