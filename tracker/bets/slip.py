"""A real bet as the user gives it, typed or in a file."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from msgspec import Struct
from msgspec.structs import asdict, replace

from feeds.files.cells import CellParser, clean, is_missing
from models.errors import InputError
from models.markets import Pick, is_line
from models.money import Position
from models.prices.odds import parse_odds
from models.rows import BetRow

OWN_VENUE: Final = "my bookmaker"
MOST_MONEY: Final = 1e12
MOST_CHARS: Final = 200
SIZES: Final = ("stake", "backers_stake", "contracts")
THREE_WAY_NAME: Final = "1x2"
TWO_WAY_NAME: Final = "dnb"
_LAYS: Final = {"back": False, "buy": False, "lay": True, "sell": True}


class BetSlip(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A new bet needs its game, market, selection, odds and one size. A change gives only what differs."""

    game: str | None = None  # its id, a team's name or "last"
    market: str | None = None  # moneyline, 1x2, dnb, spread, total, score, btts, or a venue's own name for one
    selection: str | None = None  # or a team's name
    line: float | None = None  # the selection's own handicap, or the total
    period: str | None = None
    odds: float | None = None  # decimal
    stake: float | None = None  # money risked, before any fee; for a lay, the liability
    backers_stake: float | None = None  # the other way to size a lay
    contracts: float | None = None
    lay: bool | None = None  # laid, or sold
    venue: str | None = None
    at_ns: int | None = None  # when it was placed
    fee: float | None = None  # money; by default what the venue usually charges
    commission: float | None = None
    note: str | None = None

    @classmethod
    def read(cls, texts: Mapping[str, str | None], parse: CellParser | None = None) -> "BetSlip":
        """From text by field name, with `side` for back, lay, buy or sell and `at` for the time. Empty is not given."""
        values: dict[str, Any] = {}
        for name, (field, read) in _readers(parse or CellParser()).items():
            text = clean(texts.get(name) or "")
            try:
                values[field] = read(text) if text and (read is _name or not is_missing(text)) else None
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        if sum(values[size] is not None for size in SIZES) > 1:
            raise InputError("give the size once: as a stake, a backer's stake or contracts")
        return cls(**values)

    @classmethod
    def of(cls, position: Position, game: str) -> "BetSlip":
        """The slip for a bet that is already worked out, such as one of a hedge's."""
        return cls(
            odds=position.odds,
            stake=position.cost,
            lay=position.lay,
            venue=position.venue,
            fee=position.fee,
            commission=position.commission,
        ).on(position.pick, game)

    def on(self, pick: Pick, game: str) -> "BetSlip":
        """This slip, on a selection that is already known."""
        market, selection, _ = pick
        moneyline = THREE_WAY_NAME if market.three_way else TWO_WAY_NAME
        name = moneyline if market.kind == "moneyline" else market.label
        line = market.line_of(selection)
        return replace(self, game=game, market=name, selection=selection, line=line, period=market.period)

    @classmethod
    def of_row(cls, row: BetRow) -> "BetSlip":
        """The slip for a stored bet that has no trail."""
        return replace(cls.of(Position.of(row), row.game), at_ns=row.ts_ns, note=row.note, fee=None, commission=None)

    def changed(self, changes: "BetSlip") -> "BetSlip":
        """This slip with whatever `changes` gives. What no longer fits the bet is dropped."""
        given = {name: value for name, value in asdict(changes).items() if value is not None}
        differs = {name for name, value in given.items() if value != getattr(self, name)}
        dropped = [*SIZES] * bool(given.keys() & SIZES) + ["line"] * ("market" in differs)
        dropped += ["fee"] * bool(differs & {*SIZES, "odds", "venue"}) + ["commission"] * ("venue" in differs)
        return replace(self, **dict.fromkeys(dropped) | given)

    def cost(self) -> float:
        """The money risked, before any fee."""
        odds = self.odds or 0.0
        if self.contracts is not None:
            return self.contracts * (1 - 1 / odds if self.lay else 1 / odds)
        if self.backers_stake is not None:
            return self.backers_stake * (odds - 1 if self.lay else 1)
        if self.stake is None:
            raise InputError("give the size of the bet: a stake, or a number of contracts")
        return self.stake


def _readers(parse: CellParser) -> dict[str, tuple[str, Callable[[str], object]]]:
    def money(text: str, least: float = 0.005) -> float:
        value = parse.number(text.strip("$£€ "))
        if value is None or not least <= value <= MOST_MONEY:
            raise InputError(
                f"{text[:40]!r} is not an amount {'above 0' if least else 'from 0 up'}, such as 25 or 9.50"
            )
        return value

    def line(text: str) -> float:
        value = parse.number(text)
        if value is None or not is_line(value):
            raise InputError(f"{text[:40]!r} is not a line in steps of 0.25, such as -3.5 or 2.75")
        return value

    def share(text: str) -> float:
        value = (parse.number(text.removesuffix("%")) or 0.0) / (100 if text.endswith("%") else 1)
        if not 0 <= value < 1:
            raise InputError(f"{text[:40]!r} is not a share such as 5% or 0.05")
        return value

    return {
        **{name: (name, _name) for name in ("game", "market", "selection", "period", "venue", "note")},
        **{name: (name, money) for name in SIZES},
        "line": ("line", line),
        "odds": ("odds", lambda text: parse_odds(parse.with_point(text))),
        "side": ("lay", _is_lay),
        "at": ("at_ns", parse.time_ns),
        "fee": ("fee", lambda text: money(text, 0.0)),
        "commission": ("commission", share),
    }


def _name(text: str) -> str:
    if len(text) > MOST_CHARS:
        raise InputError(f"longer than {MOST_CHARS} characters")
    return text


def _is_lay(text: str) -> bool:
    if text.casefold() not in _LAYS:
        raise InputError(f"{text[:40]!r} is none of {', '.join(_LAYS)}")
    return _LAYS[text.casefold()]
