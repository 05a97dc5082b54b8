"""Draws the screenshots in this folder from the demo: `python docs/images/draw.py`. Needs resvg-py and DejaVu fonts."""

import asyncio
from collections.abc import Iterator
from html import escape
from pathlib import Path

import resvg_py
from rich.cells import cell_len
from rich.segment import Segment

from tracker.dashboard.app import Dashboard
from tracker.demo import demo_ticks
from tracker.engine import EngineSetup
from tracker.settings import Settings
from tracker.viewing.playback import Playback

WIDE, TALL, MARGIN = 9, 18, 10  # pixels
SHOTS = {  # the terminal's size, and the keys to press
    "board": ((170, 48), ()),
    "game": ((200, 56), ("enter",)),
    "position": ((80, 24), ("enter", "tab")),
}
BET = ("b", "tab", "2", "0", "enter")  # on the first game, at its start, and well within its cap
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


def _glyph(char: str, x: float, y: float, colour: str, font: str) -> Iterator[str]:
    """Dots and blocks are drawn as shapes, as terminals draw them, so that they fill their cells in any font."""
    code = ord(char)
    if 0x2800 <= code <= 0x28FF:
        for across, down in (dot for bit, dot in enumerate(_DOTS) if code >> bit & 1):
            centre = f'cx="{x + (across + 0.5) * WIDE / 2}" cy="{y + (down + 0.5) * TALL / 4}"'
            yield f'<circle {centre} r="1.6" fill="{colour}"/>'
    elif 0x2581 <= code <= 0x258F:
        wide, tall = WIDE * min(0x2590 - code, 8) / 8, TALL * min(code - 0x2580, 8) / 8
        yield f'<rect x="{x}" y="{y + TALL - tall}" width="{wide}" height="{tall}" fill="{colour}"/>'
    elif char != " ":
        yield f'<text x="{x}" y="{y + 14}" fill="{colour}"{font}>{escape(char)}</text>'


def picture(app: Dashboard) -> bytes:
    """The app's screen as a PNG."""
    grounds, glyphs = [], []
    for row, strip in enumerate(app.screen._compositor.render_strips()):
        x, y = MARGIN, MARGIN + row * TALL
        for text, style, _ in Segment.simplify(strip):
            colour, ground = (part.get_truecolor().hex if part else "none" for part in (style.color, style.bgcolor))
            font = ' font-weight="bold"' * bool(style.bold) + ' font-style="italic"' * bool(style.italic)
            font += ' text-decoration="line-through"' * bool(style.strike)
            grounds.append(f'<rect x="{x}" y="{y}" width="{cell_len(text) * WIDE}" height="{TALL}" fill="{ground}"/>')
            for char in text:
                glyphs += _glyph(char, x, y, colour, font)
                x += cell_len(char) * WIDE
    width, height = app.size.width * WIDE + 2 * MARGIN, app.size.height * TALL + 2 * MARGIN
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="DejaVu Sans Mono" '
        f'font-size="15"><rect width="100%" height="100%" rx="8" fill="{app.current_theme.background}"/>'
        f"{''.join(grounds + glyphs)}</svg>"
    )
    return bytes(resvg_py.svg_to_bytes(svg_string=svg))


async def main() -> None:
    for name, (size, keys) in SHOTS.items():
        playback = Playback(demo_ticks(), EngineSetup(), speed=1)
        playback.advance(0, work_s=60)
        playback.paused = True
        first = playback.landmarks[0].game  # it is at the top of the board
        app = Dashboard(playback, Settings(), label="demo", generated=True)
        async with app.run_test(size=size) as pilot:
            playback.seek(playback.landmarks[0].ts_ns)
            app.redraw()
            await pilot.press(*BET)
            await app.workers.wait_for_complete()
            playback.seek(max(at.ts_ns for at in playback.landmarks if (at.kind, at.game) == ("signal", first)))
            app.redraw()
            await pilot.press(*keys)
            await pilot.pause(0.3)
            Path(__file__).with_name(f"{name}.png").write_bytes(picture(app))


if __name__ == "__main__":
    asyncio.run(main())
