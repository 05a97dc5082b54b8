"""The alerts that were set from the dashboard, kept in the data folder so that they outlast the run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Final

import msgspec

from models.errors import InputError
from storage.disk import publish
from tracker.alerts.rules import Rule, parse_rule

FILE: Final = "alerts.json"


class _Saved(msgspec.Struct):
    text: str
    game: str = ""


def load_rules(data_dir: Path) -> list[Rule]:
    path = data_dir / FILE
    try:
        return [
            parse_rule(saved.text, saved.game) for saved in msgspec.json.decode(path.read_bytes(), type=list[_Saved])
        ]
    except FileNotFoundError:
        return []
    except (msgspec.DecodeError, InputError, OSError, UnicodeError) as error:
        raise InputError(f"{path}: the alerts set from the dashboard can't be read: {error}") from None


def change_rules(data_dir: Path, *, add: Iterable[Rule] = (), remove: Iterable[Rule] = ()) -> None:
    """Only the change is written, since another run may share the file. One that can't be read is set aside."""
    try:
        kept = load_rules(data_dir)
    except InputError:
        (data_dir / FILE).replace(data_dir / f"{FILE}.damaged")
        kept = []
    gone = set(remove)
    saved = [_Saved(rule.text, rule.game) for rule in dict.fromkeys([*kept, *add]) if rule not in gone]
    publish(data_dir / FILE, msgspec.json.format(msgspec.json.encode(saved)))
