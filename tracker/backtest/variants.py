"""The strategies of a backtest, each with every set of parameters that is to be tried."""

import ast
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, Final

import msgspec

from models.errors import InputError
from models.signals.policy import Staking
from tracker.strategies.files import BUILT_IN_NAMES, StrategyFile, load_strategy, plain, require_distinct

OPINIONS: Final = "opinions"  # in place of a strategy: those in the tick files' `probability` column
MOST_VARIANTS: Final = 1000


@dataclass(frozen=True)
class Variant:
    """One strategy with one set of parameters. Each has a bankroll of its own."""

    name: str
    file: StrategyFile | None  # None for a built-in strategy, or `OPINIONS`
    staking: Staking
    chosen: Mapping[str, Any]  # the values given with `--param`, whether to the function or to the staking

    @property
    def parameters(self) -> dict[str, Any]:
        values = {**(self.file.defaults if self.file else {}), **self.chosen}
        return {name: plain(value) for name, value in values.items()}

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{name}={value}" for name, value in self.chosen.items())])


def variants_of(
    strategies: Iterable[str | os.PathLike[str]], params: Mapping[str, Sequence[Any]], staking: Staking
) -> list[Variant]:
    """Every combination. A name in `params` is a strategy's own parameter if it has one, or else a staking setting."""
    names = list(dict.fromkeys(os.fspath(strategy) for strategy in strategies))
    if not names:
        raise InputError("name a strategy to test")
    files = {name: None if name in (*BUILT_IN_NAMES, OPINIONS) else load_strategy(name) for name in names}
    require_distinct(filter(None, files.values()))
    own = [parameter for file in files.values() if file for parameter in file.defaults]
    for parameter, values in params.items():
        if parameter not in (*own, *Staking.__struct_fields__):
            known = f"{', '.join(dict.fromkeys(own))}, or " if own else ""
            raise InputError(f"--param {parameter} is not a parameter; use {known}a setting such as model_weight")
        if not values:
            raise InputError(f"--param {parameter} has no values")
    grids = {
        name: {key: params[key] for key in params if key not in own or (file and key in file.defaults)}
        for name, file in files.items()
    }
    if (count := sum(prod(map(len, grid.values())) for grid in grids.values())) > MOST_VARIANTS:
        raise InputError(f"that makes {count:,} sets of parameters; a sweep takes at most {MOST_VARIANTS:,}")
    return [
        _variant(name, files[name], dict(zip(grid, values, strict=True)), staking)
        for name, grid in grids.items()
        for values in product(*grid.values())
    ]


def parse_params(texts: Iterable[str]) -> dict[str, list[Any]]:
    """From texts such as `level=0.8,0.9`. A value is read as Python would read it, or else is a word."""
    params: dict[str, list[Any]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        words = [word.strip() for word in listed.split(",")]
        if not (name.strip().isidentifier() and all(words)):
            raise InputError(f"--param {text} must be a name and its values, such as level=0.8,0.9")
        values = params.setdefault(name.strip(), [])
        for value in map(_literal, words):
            if value not in values:
                values.append(value)
    return params


def _literal(word: str) -> Any:
    try:
        return ast.literal_eval(word.capitalize() if word.lower() in ("true", "false") else word)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return word


def _variant(name: str, file: StrategyFile | None, chosen: dict[str, Any], staking: Staking) -> Variant:
    own = {key: value for key, value in chosen.items() if file and key in file.defaults}
    for key, value in chosen.items():
        if file is None or key not in own:
            try:
                staking = msgspec.convert(msgspec.to_builtins(staking) | {key: value}, Staking)
            except msgspec.ValidationError as error:
                raise InputError(f"--param {key} is {value!r}: {str(error).partition(' - at')[0]}") from None
        elif isinstance(file.defaults[key], int | float) and isinstance(value, str):
            raise InputError(f"--param {key} is {value!r}; it must be like its default, {file.defaults[key]}")
    return Variant(file.ground if file else name, file and file.with_parameters(own), staking, chosen)
