"""The Textual app: it turns keys and clicks into changes of the view, and redraws a few times a second."""

import asyncio
import gc
import os
import signal
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar, Final

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.markup import escape
from textual.screen import Screen

from models.errors import InplayError
from models.prices.odds import STYLES
from models.rows import USER, BetRow
from tracker.alerts.alert import AddAlert, RemoveAlert, SendTest
from tracker.dashboard import words
from tracker.dashboard.announcer import Announcer
from tracker.dashboard.betting.desk import BetDesk, ScreenBets, StoredBets
from tracker.dashboard.betting.dialogs import (
    BetDialog,
    DeleteDialog,
    ImportDialog,
    SettleDialog,
    SlipDialog,
    TrailDialog,
)
from tracker.dashboard.betting.hedge import HedgeDialog
from tracker.dashboard.betting.slip import Slip
from tracker.dashboard.commands import COMMANDS, applies
from tracker.dashboard.dialogs import AlertDialog, Dialog, SearchDialog, StakingDialog
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.canvas import Canvas
from tracker.dashboard.drawing.theme import THEMES
from tracker.dashboard.pages import board, ledger, signals
from tracker.dashboard.pages.alerts import AlertsPage
from tracker.dashboard.pages.evidence import EvidencePage
from tracker.dashboard.pages.feeds import FeedsPage
from tracker.dashboard.pages.frame import framed
from tracker.dashboard.pages.game import GamePage
from tracker.dashboard.pages.help import HelpPage
from tracker.dashboard.pages.page import Page
from tracker.dashboard.source import Command, Landmark, LandmarkKind, Replay, Source
from tracker.dashboard.terminal import surviving_hangup
from tracker.dashboard.view import View
from tracker.evidence import stored_evidence
from tracker.output import printable
from tracker.settings import Settings

FRAME_S: Final = 0.25
TOAST_S: Final = 5.0
_DONE: Final[dict[type, str]] = {
    AddAlert: "Alert set{}. Press 6 for the list.",
    SendTest: "Sending a test message.",
}


class Dashboard(App[None]):
    """The screens, on any source."""

    TITLE = "inplay"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(command.keys, f"command({number})", priority=True, show=False)
        for number, command in enumerate(COMMANDS)
    ]

    def __init__(self, source: Source, settings: Settings, *, label: str = "", generated: bool = False) -> None:
        super().__init__()
        self.view = view = View(source, label, generated, settings.odds_format)
        self.desk: BetDesk = ScreenBets(view, view.playback) if view.playback else StoredBets(view, settings)
        self.ledger = ledger.LedgerPage(self.desk)
        self.alerts = AlertsPage(view)
        self.evidence = EvidencePage(view, list if generated else partial(stored_evidence, settings.data_path))
        self.board, self.game, self.signals = board.Board(view), GamePage(view), signals.SignalsPage(view)
        self.pages: dict[str, Page] = {
            "board": self.board,
            "game": self.game,
            "signals": self.signals,
            "ledger": self.ledger,
            "feeds": FeedsPage(view),
            "alerts": self.alerts,
            "evidence": self.evidence,
            "help": HelpPage(view),
        }
        self.canvas = Canvas()
        self.failure: BaseException | None = None
        self._rings = settings.bell
        self._before_help = "board"
        self._announcer = Announcer(view)
        self._playing: asyncio.Task[None] | None = None
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = settings.theme

    @property
    def page(self) -> Page:
        return self.pages[self.view.page]

    def show(self) -> None:
        asyncio.run(self.show_async())

    async def show_async(self) -> None:
        """Run until the user quits, and then raise whatever stopped the data."""
        gc.freeze()  # or each full collection would walk every imported module, and hold up keys and ticks
        with surviving_hangup():
            await self.run_async()
        if self.failure:
            raise self.failure
        if self.return_code:
            raise SystemExit(self.return_code)

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        if os.name == "posix" and not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)
        self.redraw()
        self.set_interval(FRAME_S, self.redraw)
        self.call_after_refresh(self._start)

    async def on_unmount(self) -> None:
        """However the app ends, the source is given the time to write what it has."""
        self.view.source.stop()
        if self._playing:
            await self._playing

    def _start(self) -> None:
        self._playing = asyncio.create_task(self._play())

    async def _play(self) -> None:
        try:
            await self.view.source.run()
        except Exception as error:
            self.failure = error
            if isinstance(error, InplayError | OSError):
                return
        self.exit()

    def redraw(self) -> None:
        view = self.view
        if playback := view.playback:
            playback.held = isinstance(self.screen_stack[-1] if self.screen_stack else None, Dialog)
        view.begin_frame(time.monotonic())
        self.canvas.show(framed(view, self.page, *self.size), self.theme)
        if toast := self._announcer.due(time.monotonic()):
            self.toast(toast.text, toast.title)
            if self._rings and toast.rings:
                self.bell()

    def toast(self, text: str, title: str = "") -> None:
        self.clear_notifications()
        self.notify(text, title=title, timeout=TOAST_S, markup=False)

    def on_resize(self) -> None:
        self.call_later(self.redraw)

    async def on_click(self, event: events.Click) -> None:
        click = self.canvas.click_at(event.screen_x, event.screen_y) if len(self.screen_stack) == 1 else None
        if isinstance(click, str):
            await self.run_action(click)
        elif click:
            click()
        self._changed()

    def on_mouse_scroll_down(self) -> None:
        self._scroll(1)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-1)

    def _scroll(self, rows: int) -> None:
        if len(self.screen_stack) == 1:
            self.page.move(rows)
            self.redraw()

    def _changed(self) -> None:
        self.view.forget_drawings()
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "command" or not isinstance(number := parameters[0], int):
            return True
        return len(self.screen_stack) == 1 and applies(COMMANDS[number], self.view.page, bool(self.view.playback))

    async def action_command(self, number: int) -> None:
        await self.run_action(COMMANDS[number].action)
        if COMMANDS[number].action.startswith("move"):
            self.redraw()
        else:
            self._changed()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for number, command in enumerate(COMMANDS):
            usable = command.help and applies(command, self.view.page, bool(self.view.playback))
            if usable and command.action != "command_palette":
                yield SystemCommand(command.help, escape(f"key: {command.shown}"), partial(self.action_command, number))
        for name, game in self.view.state.games.items():
            title = escape(printable(words.title(name, game.teams)))
            yield SystemCommand(f"Open {title}", "", partial(self.view.open_game, name), discover=False)

    def action_page(self, name: str) -> None:
        if name == "help" and self.view.page == "help":
            name = self._before_help
        self._before_help, self.view.page = self.view.page, name

    def action_open(self) -> None:
        self.page.open()

    async def action_back(self) -> None:
        if self.view.page == "board":
            self.board.search, self.board.filter = "", "all"
        self.clear_notifications()
        self.view.page = self._before_help if self.view.page == "help" else "board"

    def action_move(self, rows: int) -> None:
        self.page.move(rows)

    def action_move_pages(self, pages: int) -> None:
        self.page.move(pages * self.page.cursor.page)

    def action_turn(self, steps: int) -> None:
        self.page.turn(steps)

    def action_switch(self, steps: int) -> None:
        self.game.switch(steps)

    def action_matrix(self) -> None:
        self.game.matrix += 1

    def action_sort(self) -> None:
        self.board.sort_by(words.after(self.board.sort, board.SORTS))

    def action_reverse(self) -> None:
        self.board.reverse = not self.board.reverse

    def action_filter(self) -> None:
        if self.view.page == "board":
            self.board.filter = words.after(self.board.filter, board.FILTERS)
        elif self.view.page == "ledger":
            self.ledger.filter = words.after(self.ledger.filter, ledger.FILTERS)
        else:
            self.signals.filter = words.after(self.signals.filter, signals.FILTERS)

    def action_pin(self) -> None:
        self.board.pin()

    def action_search(self) -> None:
        def narrow(text: str) -> None:
            self.board.search = text
            self.redraw()

        self.push_screen(SearchDialog(self.board.search, narrow))

    def action_slip(self, record: bool) -> None:
        subject = self.page.subject()
        slip = Slip(self.view, subject) if subject and subject.game in self.view.state.games else None
        if slip and slip.picks:
            self._open(SlipDialog(self.desk, slip, record=record))
        elif record:
            self.action_any_bet()
        else:
            self.toast("Choose a game that has prices first.")

    def action_any_bet(self) -> None:
        subject = self.page.subject()
        self._open(BetDialog(self.desk, game=subject.game if subject else ""))

    def action_hedge(self) -> None:
        subject = self.page.subject()
        game = self.view.state.games.get(subject.game) if subject else None
        if subject and game and GameDisplay(self.view, game).bets:
            self._open(HedgeDialog(self.desk, game, subject.pick.market if subject.pick else None))
        else:
            self.toast("Choose a game on which you have a bet open. Press b to record one.")

    def action_edit_bet(self) -> None:
        self._on_real_bet(lambda desk, bet: BetDialog(desk, bet=bet))

    def action_delete_bet(self) -> None:
        self._on_real_bet(DeleteDialog)

    def action_settle_bet(self) -> None:
        self._on_real_bet(SettleDialog)

    def action_trail(self) -> None:
        self._on_real_bet(TrailDialog)

    def action_import_bets(self) -> None:
        self._open(ImportDialog(self.desk))

    def _on_real_bet(self, dialog: Callable[[BetDesk, BetRow], Dialog[None]]) -> None:
        if (bet := self.ledger.bet) and bet.ground == USER:
            self._open(dialog(self.desk, bet))
        else:
            self.toast("Choose one of your real bets first.")

    def _open(self, dialog: Dialog[None]) -> None:
        self.clear_notifications()
        self.push_screen(dialog, lambda _: self._changed())

    def action_staking(self) -> None:
        self.push_screen(StakingDialog(self.view), self._submit)

    def action_add_alert(self) -> None:
        self.push_screen(AlertDialog(self.view, self.page.subject()), self._submit)

    def action_remove_alert(self) -> None:
        if (rule := self.alerts.rule) in self.view.state.alerts.from_settings:
            self.toast("That one is in the settings file. Remove it there, and start again.")
        elif rule:
            self._submit(RemoveAlert(rule.text, rule.game))

    def action_send_test(self) -> None:
        if self.view.state.alerts.deliveries:
            self._submit(SendTest())
        else:
            self.toast("Alerts go nowhere but here: see the webhook and notify settings.")

    def _submit(self, command: Command | None) -> None:
        if command is not None:
            try:
                self.view.source.submit(command)
            except InplayError as error:
                self.toast(str(error))
            else:
                if done := _DONE.get(type(command)):
                    self.toast(done.format(" on screen only" * bool(self.view.playback)))
        self._changed()

    def action_odds(self) -> None:
        self.view.odds_format = words.after(self.view.odds_format, STYLES)

    def action_theme(self) -> None:
        self.theme = "light" if self.theme == "dark" else "dark"

    def action_mute(self) -> None:
        self.view.muted = not self.view.muted
        self.toast("Bell and toasts are off." if self.view.muted else "Alerts are on.")

    @property
    def playback(self) -> Replay:
        assert self.view.playback, "replay commands apply only to a replay"
        return self.view.playback

    def action_pause(self) -> None:
        if self.playback.at_end:
            self.playback.restart()
        self.playback.paused = not self.playback.paused and not self.playback.at_end

    def action_speed(self, steps: int) -> None:
        self.playback.change_speed(steps)

    def action_step(self, direction: int) -> None:
        self.playback.step(direction)

    def action_seek(self, seconds: float) -> None:
        self.playback.seek_by(seconds)

    def action_restart(self) -> None:
        self.playback.restart()

    def action_jump(self, kind: LandmarkKind, direction: int) -> None:
        def arrive(mark: Landmark | None) -> None:
            if mark:
                self.view.chosen.choose(mark.game)
            else:
                self.toast(f"No {'later' if direction > 0 else 'earlier'} {kind}.")

        self.playback.jump(kind, direction, self.view.chosen.key if self.view.page == "game" else None, arrive)
