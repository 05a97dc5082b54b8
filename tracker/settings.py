"""Settings, from flags, then the environment, then one TOML file."""

import argparse
import os
import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import field
from platformdirs import user_config_path, user_data_path

from models.errors import InputError
from models.signals.policy import Staking


class Settings(Staking, frozen=True, kw_only=True, forbid_unknown_fields=True):
    data_dir: str = ""
    feeds: tuple[str, ...] = ("polymarket",)
    leagues: tuple[str, ...] = ()
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a team's name: its other names
    odds_format: Literal["decimal", "american", "fractional", "probability"] = "decimal"
    theme: Literal["dark", "light"] = "dark"
    bell: bool = True
    webhook: str = ""

    @property
    def data_path(self) -> Path:
        return Path(self.data_dir).expanduser() if self.data_dir else user_data_path("inplay", appauthor=False)

    @property
    def staking(self) -> Staking:
        return Staking(**{name: getattr(self, name) for name in Staking.__struct_fields__})


def settings_path() -> Path:
    return Path(os.environ.get("INPLAY_CONFIG") or user_config_path("inplay", appauthor=False) / "settings.toml")


def add_data_dir_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-dir", metavar="DIR", help="where the history is kept (default: your user data folder)")


def add_staking_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bankroll", type=float, metavar="AMOUNT", help="what stakes are a share of (default: 1000)")
    parser.add_argument("--kelly-fraction", type=float, metavar="F", help="share of full Kelly (default: 0.25)")


def load_settings(args: argparse.Namespace | None = None) -> Settings:
    """Merge the three sources. A flag sets the field of its name, and so does `INPLAY_<FIELD>`."""
    path = settings_path()
    flags = vars(args) if args else {}
    layers = [(str(path), _read_file(path))]
    for name in Settings.__struct_fields__:
        variable = f"INPLAY_{name.upper()}"
        if text := os.environ.get(variable):
            listed = name in ("feeds", "leagues", "venues")
            layers.append((variable, {name: [part.strip() for part in text.split(",")] if listed else text}))
        if flags.get(name) is not None:
            layers.append((f"--{name.replace('_', '-')}", {name: flags[name]}))
    merged: dict[str, Any] = {}
    settings = Settings()
    for place, values in layers:
        merged |= values
        try:
            settings = msgspec.convert(merged, Settings, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{place}: {error}") from None
    return settings


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists() and not os.environ.get("INPLAY_CONFIG"):
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    return {key.lower().replace("-", "_"): value for key, value in values.items()}
