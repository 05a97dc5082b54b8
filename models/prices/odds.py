"""Odds as people write them. Inside the project every price is decimal odds above 1."""

from fractions import Fraction
from typing import Final

from models.errors import InputError

STYLES: Final = ("decimal", "american", "fractional", "probability")
MAX_ODDS: Final = 1e9

_EVENS: Final = ("evens", "even", "evs", "ev")
_EXAMPLES: Final = "write odds such as 2.5, +150, -175, 13/2, evens, 0.40 or 40%"


def parse_odds(text: str) -> float:
    """Read decimal (`2.5`), American (`+150`, `-175`), fractional (`13/2`, `evens`) or contract (`0.40`, `40%`) odds.

    American odds need their sign: `150` is decimal.
    """
    word = text.strip().replace("−", "-")
    try:
        odds = _read(word)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{text[:40]!r} is not a price: {_EXAMPLES}") from None
    if not 1 < odds <= MAX_ODDS:
        raise InputError(f"{text[:40]!r} is not a price: decimal odds must be above 1 and at most {MAX_ODDS:,.0f}")
    return odds


def _read(word: str) -> float:
    if "/" in word:
        profit, stake = word.split("/")
        return 1 + float(profit) / float(stake)
    if word.startswith(("+", "-")):
        return from_american(float(word))
    if word.endswith(("%", "¢", "c")):
        return 100 / float(word[:-1])
    if word.lower() in _EVENS:
        return 2.0
    number = float(word)
    return 1 / number if 0 < number < 1 else number


def from_american(price: float) -> float:
    """Decimal odds for an American price: +150 is 2.5 and -200 is 1.5."""
    if not abs(price) >= 100:
        raise InputError(f"American odds of {price:+g} do not exist: they start at +100 and -100")
    return 1 + (price / 100 if price > 0 else -100 / price)


def format_odds(odds: float, style: str = "decimal") -> str:
    """Write decimal odds above 1 in one of `STYLES`."""
    if style == "american":
        return f"{100 * (odds - 1):+.0f}" if odds >= 2 else f"{-100 / (odds - 1):+.0f}"
    if style == "fractional":
        return _fractional(odds - 1)
    if style == "probability":
        return f"{1 / odds:.1%}"
    if style != "decimal":
        raise InputError(f"unknown odds format {style!r}: choose from {', '.join(STYLES)}")
    return f"{odds:.{0 if odds >= 100 else 2 if odds >= 1.01 else 3 if odds >= 1.001 else 4}f}"


def _fractional(profit: float) -> str:
    """The simplest fraction within a quarter of a percent."""
    larger = max(profit, 1 / profit)
    close = (Fraction(larger).limit_denominator(limit) for limit in (1, 5, 20, 50, 400))
    ratio = next(ratio for ratio in close if abs(ratio - larger) <= larger / 400)
    ratio = ratio if profit >= 1 else 1 / ratio
    return "evens" if ratio == 1 else f"{ratio.numerator}/{ratio.denominator}"
