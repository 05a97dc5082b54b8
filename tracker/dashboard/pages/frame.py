"""What surrounds every page: the tabs, any warning, the replay's timeline and the key bar."""

import math
from functools import partial
from typing import Final

from tracker.dashboard import words
from tracker.dashboard.commands import COMMANDS, PAGES, applies
from tracker.dashboard.drawing.text import Cell, Line, Span, block, ends, fit, joined, notice, under, width_of, wrap
from tracker.dashboard.pages.feeds import STATES
from tracker.dashboard.pages.page import Page
from tracker.dashboard.source import Replay
from tracker.dashboard.view import View

LEAST_WIDTH: Final = 70
LEAST_HEIGHT: Final = 14
_LANDMARKS: Final = {"start": Span("┼", "dim"), "signal": Span("◆", "warn"), "goal": Span("●", "text")}
_REPLAY_HINTS: Final = (
    ("Space", "pause", "pause"),
    ("←→", "seek", "seek(60)"),
    ("+-", "speed", "speed(1)"),
    ("g", "goal", "jump('goal', 1)"),
    ("n", "signal", "jump('signal', 1)"),
)


def framed(view: View, page: Page, width: int, height: int) -> list[Line]:
    if width < LEAST_WIDTH or height < LEAST_HEIGHT:
        why = f"The dashboard needs {LEAST_WIDTH}×{LEAST_HEIGHT}, and this terminal is {width}×{height}."
        return block(notice(why, width, height), width, height)
    head = [_tabs(view, width), *_warning(view, width)]
    foot = [_timeline(view, view.playback, width)] if view.playback else []
    foot.append(_key_bar(view, width))
    return head + page.draw(width, height - len(head) - len(foot)) + foot


def _tabs(view: View, width: int) -> Line:
    """In a narrow terminal the tabs close up, and the facts that matter least are left out."""
    tabs, gap = [Span(" inplay ", "key")] if width >= 140 else [], " " * (width >= 110)
    for number, name in enumerate(PAGES, 1):
        style = "bold ground on_accent" if name == view.page else "dim"
        text = f"▸{number} {name.capitalize()}{gap}" if name == view.page else f" {number} {name.capitalize()}{gap}"
        tabs.append(Span(text, style, f"page('{name}')"))
    staking, room = view.staking, width - width_of(tabs) - 2
    if view.generated:
        mode = Span(" DEMO: generated games " if room >= 23 else " DEMO ", "bold ground on_warn")
    elif view.stopped:
        mode = Span(" STOPPED ", "bold ground on_bad")
    else:
        mode = Span(f" {view.source.mode} ", f"bold ground on_{'market' if view.playback else 'good'}")
    own_weight = f"◈ {'own weight ' * (room >= 40)}{staking.model_weight or 0:g}" * (staking.model_weight is not None)
    feeds = [
        Span(f"{STATES[status.state].text[0]} {name}", STATES[status.state].style, "page('feeds')")
        for name, status in view.state.snapshot.feeds.items()
    ]
    facts: list[Cell] = [
        Span("muted" * view.muted, "warn", "mute"),
        Span(own_weight, "accent", "page('evidence')"),
        Span("" if view.playback else words.local_time(view.now_ns), "dim"),
        Span(f"{words.money(staking.bankroll)} × {staking.kelly_fraction:g} Kelly", "dim", "staking"),
        *feeds,
        Span("" if view.generated else view.label, "dim"),
    ]
    return under(ends(tabs, [*joined(facts, "  ", room - len(mode.text)), Span(" "), mode], width), "on_bar")


def _warning(view: View, width: int) -> list[Line]:
    feeds, text = list(view.state.snapshot.feeds.values()), view.source.problem
    failing = [feed for feed in feeds if feed.state in ("down", "stopped")]
    if not text and failing and not view.playback:
        unreachable = len(failing) == len(feeds) and all("cannot connect" in feed.error for feed in feeds)
        lead = "No network: no feed can be reached. Still trying. " if unreachable else ""
        text = f"{lead}{failing[0].feed} is {failing[0].state}: {failing[0].error}"
    lines = wrap(f"! {text}", width - 2)[:2] if text else []
    return [under(fit([Span(" "), *line], width), "bold on_bad_4", "page('feeds')") for line in lines]


def _timeline(view: View, playback: Replay, width: int) -> Line:
    """How far the replay has come, with the chosen game's start, goals and staked signals marked."""
    speed = "max" if playback.speed == math.inf else f"{playback.speed:g}×"
    state = "■ end" if playback.at_end else "‖ paused" if playback.paused else f"▶ {speed}"
    state = "… seeking" if playback.seeking else state
    when = words.local_time(playback.now_ns, "%d %b %Y %H:%M:%S" if width >= 100 and not view.generated else "%H:%M:%S")
    head = [
        Span(f" {state:<9}", "warn bold" if playback.paused else "good bold", "pause"),
        Span(f"{speed * playback.paused:<6}", "dim"),
        Span(f"{when} " if playback.now_ns else "", "dim"),
    ]
    size = width - width_of(head) - 2
    here = round(playback.share_at(playback.now_ns) * (size - 1))
    cells = [Span("━", "accent") if cell < here else Span("─", "border") for cell in range(size)]
    marks = [mark for mark in playback.landmarks if mark.game == view.chosen.key]
    for kind, sign in _LANDMARKS.items():
        for mark in marks:
            if mark.kind == kind:
                cells[round(playback.share_at(mark.ts_ns) * (size - 1))] = sign
    cells[here] = Span("█", "accent")
    track = [
        Span(span.text, span.style, partial(playback.seek_share, cell / (size - 1))) for cell, span in enumerate(cells)
    ]
    return [*head, *track, Span("  " if playback.all_read else "… ", "dim")]


def _key_bar(view: View, width: int) -> Line:
    def hint(key: str, word: str, action: str) -> Line:
        return [Span(key, "key", action), Span(f" {word}", "dim", action)]

    usable = [c for c in COMMANDS if c.hint and applies(c, view.page, view.playback is not None)]
    local = [hint(c.shown, c.hint, c.action) for c in usable if c.where]
    shared = [hint(c.shown, c.hint, c.action) for c in usable if not c.where]
    replay = [hint(*entry) for entry in _REPLAY_HINTS] if view.playback else []
    back = [hint("Esc", "back", "back"), hint("↑↓", "scroll", "move_pages(1)")] if view.page == "help" else []
    last = [*joined([hint("?", "help", "page('help')"), hint("q", "quit", "quit")]), Span(" ")]
    hints = joined([*back, *local[:2], *replay[:2], *local[2:], *replay[2:], *shared], "  ", width - width_of(last) - 3)
    return under(ends([Span(" "), *hints], last, width), "on_bar")
