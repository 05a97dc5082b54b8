"""The dark and light palettes, by the part that each colour plays."""

from functools import lru_cache
from typing import Final

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

SHADES: Final = 8  # `on_market_0` to `on_market_8`, and likewise for every colour, run from the ground toward it

_PALETTES: Final = {
    "dark": {
        "ground": "#0e131a", "stripe": "#141b24", "bar": "#1a2330", "cursor": "#22324a", "border": "#334155",
        "text": "#dbe2ec", "dim": "#8b98aa", "faint": "#4d5b6e", "accent": "#b39dff",
        "market": "#4cc2ff", "model": "#ffb057", "good": "#5be08f", "bad": "#ff7482", "warn": "#f2d263",
    },
    "light": {
        "ground": "#fcfcfd", "stripe": "#f2f4f7", "bar": "#e6eaf0", "cursor": "#d8e5fa", "border": "#b4bdca",
        "text": "#1b2430", "dim": "#586577", "faint": "#9aa5b4", "accent": "#6338cf",
        "market": "#0866cf", "model": "#b85400", "good": "#0d7538", "bad": "#c42236", "warn": "#856000",
    },
}  # fmt: skip
_ALIASES: Final = {"title": "text bold", "key": "accent bold"}

THEMES: Final = [
    Theme(
        name, colours["accent"], colours["market"], colours["warn"], colours["bad"], colours["good"], colours["accent"],
        colours["text"], colours["ground"], colours["stripe"], colours["bar"], dark=name == "dark",
        variables={"block-cursor-background": colours["cursor"], "block-cursor-foreground": colours["text"]},
    )
    for name, colours in _PALETTES.items()
]  # fmt: skip


def shade(colour: str, strength: float) -> str:
    """The style that tints a background, for a strength from 0 to 1."""
    return f"on_{colour}_{round(SHADES * min(max(strength, 0), 1))}"


def _tint(colours: dict[str, str], colour: str, share: float) -> str:
    return Color.parse(colours["ground"]).blend(Color.parse(colours[colour]), share).hex


@lru_cache(maxsize=4096)
def style_of(theme: str, names: str) -> Style:
    colours = _PALETTES[theme]
    style = Style(color=colours["text"], bgcolor=colours["ground"])
    for name in " ".join(_ALIASES.get(name, name) for name in names.split()).split():
        match name.split("_"):
            case ["on", colour]:
                style += Style(bgcolor=colours[colour])
            case ["on", colour, level]:
                style += Style(bgcolor=_tint(colours, colour, 0.5 * int(level) / SHADES))
            case ["soft", colour]:
                style += Style(color=_tint(colours, colour, 0.55))
            case _:
                style += Style(color=colours[name]) if name in colours else Style.parse(name)
    return style
