"""The fields of The Odds API's replies that are read."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

Name = Annotated[str, Meta(min_length=1, max_length=200)]


class Outcome(Struct):
    name: str = ""
    price: float | None = None
    point: float | None = None


class Book(Struct):
    key: str = ""
    last_update: str | None = None  # when the service last saw the market, changed or not
    outcomes: list[Outcome] | None = None


class Bookmaker(Struct):
    key: Name
    last_update: str | None = None  # older replies have only this one
    markets: list[Book] | None = None


class Score(Struct):
    name: str
    score: Annotated[int, Meta(ge=0, le=999)]


class Match(Struct):
    """A game, as every endpoint gives it."""

    id: Name
    sport_key: str
    commence_time: str
    home_team: Name
    away_team: Name
    bookmakers: list[Raw] | None = None
    completed: bool | None = None
    scores: list[Score] | None = None
    last_update: str | None = None


class Historical(Struct):
    data: list[Raw] | None = None


class Failure(Struct):
    error_code: str = ""
