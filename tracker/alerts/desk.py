"""One run's alerts: the user's rules and new staked signals, raised, remembered and sent on."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Hashable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Final

from models.errors import InplayError, InputError
from models.ideas import Standing
from models.names import game_title
from tracker.alerts.alert import AddAlert, Alert, AlertCommand, AlertStatus, RemoveAlert, check_room
from tracker.alerts.delivery import open_channels
from tracker.alerts.rules import Rule, parse_rule
from tracker.alerts.saved import change_rules, load_rules
from tracker.alerts.watching import RuleWatcher
from tracker.engine.snapshot import Snapshot
from tracker.output import printable
from tracker.settings import Settings

REMEMBERED: Final = 50_000  # signals that have had their alert
SHOWN: Final = 100


class AlertDesk:
    """Only a `live` run sends alerts on and keeps its rules: nobody's phone should hear of a price from the past."""

    def __init__(self, settings: Settings, *, live: bool) -> None:
        self._settings = settings
        self._data_dir: Path | None = settings.data_path if live else None
        self._channels = open_channels(settings.webhook, settings.notify)
        self._from_settings = tuple(map(parse_rule, settings.alerts))
        self._from_dashboard: list[Rule] = []
        self._watcher = RuleWatcher()
        self._told: dict[Hashable, None] = {}
        self._raised: deque[Alert] = deque(maxlen=SHOWN)
        self._count = 0
        self._problem = ""
        try:
            self._from_dashboard = load_rules(self._data_dir) if self._data_dir else []
        except InputError as error:  # recording must not depend on it
            self._problem = str(error)

    @property
    def wanted(self) -> bool:
        """Whether there is anything to check for when nobody is at a screen."""
        return bool(self._channels or self._from_settings or self._from_dashboard)

    @property
    def status(self) -> AlertStatus:
        return AlertStatus(
            from_settings=self._from_settings,
            from_dashboard=tuple(self._from_dashboard),
            raised=tuple(self._raised),
            total=self._count,
            deliveries=tuple(channel.deliveries for channel in self._channels),
            problem=self._problem,
        )

    @asynccontextmanager
    async def delivering(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(channel.run()) for channel in self._channels]
        try:
            yield
        finally:
            await asyncio.gather(*(channel.finish() for channel in self._channels))
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def obey(self, command: AlertCommand) -> None:
        if isinstance(command, AddAlert):
            check_room(self.status)
            self._change(add=[parse_rule(command.text, command.game)])
        elif isinstance(command, RemoveAlert):
            self._change(remove=[parse_rule(command.text, command.game)])
        else:
            for channel in self._channels:
                channel.send(Alert(0, "inplay", "this is a test of your alerts."))

    def check(self, snapshot: Snapshot, *, quietly: bool = False) -> list[Alert]:
        """Raise what is new in the snapshot. `quietly` only takes note of how the rules stand, as after a seek."""
        rules = (*self._from_settings, *self._from_dashboard)
        found = self._watcher.check(rules, snapshot, self._settings.odds_format)
        found = [] if quietly else [*found, *self._new_signals(snapshot)]
        alerts = [alert._replace(title=printable(alert.title), text=printable(alert.text)) for alert in found]
        self._raised += alerts
        self._count += len(alerts)
        for alert in alerts if self._data_dir else ():
            for channel in self._channels:
                channel.send(alert)
        spent = [rule for rule in self._from_dashboard if (game := snapshot.games.get(rule.game)) and game.over]
        if spent and self._data_dir:
            self._change(remove=spent)
        return alerts

    def _new_signals(self, snapshot: Snapshot) -> Iterator[Alert]:
        """Each idea, the first time that it is staked; and with `alert_untested`, the first time that it is flagged."""
        untested_too = self._settings.alert_untested
        for game in snapshot.games.values():
            for idea in game.ideas if untested_too else game.staked:
                key, best = (game.id, idea.key, idea.standing), idea.best
                if idea.standing is not Standing.REFUSED and key not in self._told:
                    self._told[key] = None
                    yield Alert(
                        ts_ns=snapshot.now_ns,
                        title=game_title(game.id, game.teams),
                        text=idea.line(self._settings.odds_format),
                        game=game.id,
                        rings=untested_too or best.tested or best.own_weight,
                        signals=tuple(row for row in idea.rows if row.stake),
                    )
        while len(self._told) > REMEMBERED:
            del self._told[next(iter(self._told))]

    def _change(self, *, add: Sequence[Rule] = (), remove: Sequence[Rule] = ()) -> None:
        self._from_dashboard = [rule for rule in dict.fromkeys([*self._from_dashboard, *add]) if rule not in remove]
        try:
            if self._data_dir:
                change_rules(self._data_dir, add=add, remove=remove)
            self._problem = ""
        except (InplayError, OSError) as error:
            self._problem = f"the alerts work, but will not outlast this run: {error}"
