"""Settings, from flags, then the environment, then one TOML file."""

import argparse
import os
import tomllib
from pathlib import Path
from typing import Any, Final, Literal, get_args, get_origin, get_type_hints

import msgspec
from msgspec import field
from platformdirs import user_config_path, user_data_path

from feeds.files.sources import Source, read_text
from models.errors import InputError
from models.signals.policy import Staking
from tracker.alerts.rules import parse_rule


class Settings(Staking, frozen=True, kw_only=True, forbid_unknown_fields=True):
    data_dir: str = ""
    feeds: tuple[str, ...] = ("polymarket",)
    leagues: tuple[str, ...] = ()
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a team's name: its other names
    odds_format: Literal["decimal", "american", "fractional", "probability"] = "decimal"
    theme: Literal["dark", "light"] = "dark"
    bell: bool = True
    alerts: tuple[str, ...] = ()  # the user's own, such as "Chiefs price above 2.5"
    alert_untested: bool = False
    webhook: str = ""
    notify: tuple[str, ...] = ()  # Apprise's addresses

    @property
    def data_path(self) -> Path:
        return Path(self.data_dir).expanduser() if self.data_dir else user_data_path("inplay", appauthor=False)

    @property
    def staking(self) -> Staking:
        return Staking(**{name: getattr(self, name) for name in Staking.__struct_fields__})


def settings_path() -> Path:
    return Path(os.environ.get("INPLAY_CONFIG") or user_config_path("inplay", appauthor=False) / "settings.toml")


def load_settings(args: argparse.Namespace | None = None) -> Settings:
    """Merge the three sources. A flag sets the field of its name, and so does `INPLAY_<FIELD>`."""
    path = settings_path()
    flags = vars(args) if args else {}
    values = {name: _checked(name, value, f"{path}: {name}") for name, value in _read_file(path).items()}
    for name in _TYPES:
        if text := os.environ.get(variable := f"INPLAY_{name.upper()}"):
            values[name] = _checked(name, text, variable)
        if flags.get(name) is not None:
            values[name] = _checked(name, flags[name], f"--{name.replace('_', '-')}")
    for text in values.get("alerts", ()):
        parse_rule(text)
    return Settings(**values)


_TYPES: Final = get_type_hints(Settings, include_extras=True)
_SECRETS: Final = ("webhook", "notify")


def _checked(name: str, value: Any, place: str) -> Any:
    if name not in _TYPES:
        raise InputError(f"{place} is not a setting; the settings are {', '.join(_TYPES)}")
    kind = _TYPES[name]
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    if isinstance(value, str) and get_origin(kind) is tuple:
        value = [part.strip() for part in value.split(",")]
    elif isinstance(value, str) and choices:
        value = value.strip().lower()
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = (
            f"choose from {', '.join(choices)}"
            if choices
            else str(error).replace("`", "").lower().replace("float", "a number").partition(", got")[0]
        )
        raise InputError(f"{place} can't be {'that' if name in _SECRETS else repr(value)}: {cause}") from None


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists() and not os.environ.get("INPLAY_CONFIG"):
        return {}
    try:
        values = tomllib.loads("".join(read_text(Source.of(path))))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not TOML: {error}") from None
    values = {_setting_name(key): value for key, value in values.items()}
    for key in values["aliases"] if isinstance(values.get("aliases"), dict) else ():
        if _setting_name(key) in _TYPES:
            raise InputError(f"{path}: {key} is a setting, but stands under [aliases]: move it above that line")
    return values


def _setting_name(key: str) -> str:
    return key.lower().replace("-", "_")
