"""The fields of ESPN's replies that are read. Any may be missing, and numbers may come as text."""

from typing import Annotated

from msgspec import Meta, Raw, Struct, field

Count = Annotated[int, Meta(ge=0, le=999)]


class Team(Struct, rename="camel"):
    id: str | int = ""
    display_name: str = ""
    short_display_name: str | None = None
    location: str | None = None
    abbreviation: str | None = None


class SetScore(Struct):
    value: Count = 0
    tiebreak: Count | None = None


class Competitor(Struct, rename="camel"):
    """A team, or a player."""

    home_away: str = ""
    score: Count | None = None
    team: Team = field(default_factory=Team)
    athlete: Team | None = None
    linescores: Raw = field(default_factory=Raw)  # read only where it counts games
    possession: bool | None = None  # serving
    winner: bool | None = None

    @property
    def named(self) -> Team:
        return self.athlete or self.team


class StatusType(Struct, rename="camel"):
    short_detail: str | None = None
    name: str = ""
    state: str = ""
    completed: bool = False


class GameStatus(Struct, rename="camel"):
    type: StatusType = field(default_factory=StatusType)
    period: Annotated[int, Meta(ge=0, le=30)] | None = None
    clock: Annotated[float, Meta(ge=0, le=20_000)] | None = None
    display_clock: str | None = None


class Situation(Struct, rename="camel"):
    possession: str | int | None = None  # a team's id
    down: int | None = None
    distance: int | None = None
    yard_line: int | None = None  # from the home side's goal line
    outs: int | None = None
    on_first: bool | None = None
    on_second: bool | None = None
    on_third: bool | None = None


class DetailClock(Struct):
    value: float = 0.0


class Detail(Struct, rename="camel"):
    """A soccer goal or card. For a goal, `team` is the side that gains it."""

    team: Team | None = None
    clock: DetailClock = field(default_factory=DetailClock)
    scoring_play: bool = False
    red_card: bool = False
    shootout: bool = False


class Round(Struct, rename="camel"):
    display_name: str = ""


class Competition(Struct):
    """A game. One of a tournament has its own id and date."""

    id: str | int = ""
    date: str | None = None
    round: Round | None = None
    competitors: list[Competitor] = field(default_factory=list)
    status: GameStatus | None = None
    situation: Situation | None = None
    details: list[Detail] | None = None
    odds: list[Raw] | None = None


class Draw(Struct):
    slug: str = ""


class Grouping(Struct):
    """One draw of a tournament, such as the women's singles."""

    grouping: Draw = field(default_factory=Draw)
    competitions: list[Raw] | None = None


class Season(Struct):
    type: int | None = None


class EspnEvent(Struct):
    """A game, or a whole tournament."""

    id: str | int
    name: str | None = None
    date: str | None = None
    season: Season | None = None
    status: GameStatus | None = None
    competitions: list[Competition] | None = None
    groupings: list[Grouping] | None = None


class Scoreboard(Struct):
    events: list[Raw] | None = None


class Summary(Struct):
    pickcenter: list[Raw] | None = None


class Price(Struct):
    odds: str | float | None = None
    line: str | float | None = None


class Moves(Struct):
    close: Price | None = None  # the latest price until the start. `current` moves in play, with no time to judge it by


class TeamOdds(Struct, rename="camel"):
    money_line: str | float | None = None
    spread_odds: str | float | None = None


class Provider(Struct):
    id: str | int = ""


class Odds(Struct, rename="camel"):
    """A bookmaker's line, in a nested form, an older flat one, or both."""

    provider: Provider = field(default_factory=Provider)
    moneyline: dict[str, Moves | str | None] | None = None
    point_spread: dict[str, Moves | str | None] | None = None
    total: dict[str, Moves | str | None] | None = None
    home_team_odds: TeamOdds | None = None
    away_team_odds: TeamOdds | None = None
    draw_odds: TeamOdds | None = None
    spread: str | float | None = None
    over_under: str | float | None = None
    over_odds: str | float | None = None
    under_odds: str | float | None = None
