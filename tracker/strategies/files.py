"""Reads a strategy's file, and makes from it the function that an engine calls."""

import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Final

from models.errors import InputError
from models.strategies import BUILT_IN
from models.strategy import GameView, Strategy
from tracker.engine.strategies import own_ground
from tracker.strategies.allowance import ALLOWANCE, Allowance, allowance_of

MOST_BYTES: Final = 1 << 20
EXAMPLES: Final = {path.stem: path for path in sorted(Path(__file__).with_name("examples").glob("*.py"))}
BUILT_IN_NAMES: Final = tuple(strategy.name for strategy in BUILT_IN)


@dataclass(frozen=True)
class StrategyFile:
    """A strategy as its file was when it was read. It can be sent to other processes."""

    name: str
    path: str  # as the user gave it
    source: str
    folder: str  # from which it may import
    defaults: Mapping[str, Any] = field(default_factory=dict)  # its parameters: plain values as they are, else in words
    changes: Mapping[str, Any] = field(default_factory=dict)  # those to be passed in place of the defaults
    token: bytes = field(default_factory=lambda: os.urandom(8), compare=False)  # its copies share a time limit

    @property
    def ground(self) -> str:
        return own_ground(self.name)

    @property
    def parameters(self) -> dict[str, Any]:
        return {**self.defaults, **self.changes}

    def with_parameters(self, changes: Mapping[str, Any]) -> "StrategyFile":
        return replace(self, changes={**self.changes, **changes})

    def start(self, *, live: bool = False) -> Strategy:
        """The strategy for one engine, under its time limit."""
        strategy, allowance = self.start_unguarded(live=live)
        function = strategy.function

        def guarded(game: GameView, /, **parameters: Any) -> Any:
            allowance.calls += 1
            if not allowance.ready:
                allowance.resume()
            return function(game, **parameters)

        return replace(strategy, function=guarded)

    def start_unguarded(self, *, live: bool = False) -> tuple[Strategy, Allowance]:
        """The file is run afresh, so no engine sees what another left in its globals. The caller minds the limit."""
        module = self._run()
        function = _function_in(module, self.path)
        allowance = vars(module)[ALLOWANCE] = allowance_of(self.token, live=live)
        line = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_firstlineno", None)
        parameters = _defaults(function, self.path) | dict(self.changes)
        return Strategy(self.name, function, parameters, self.source, self.path, line), allowance

    def _run(self) -> ModuleType:
        module = ModuleType(f"inplay_strategy_{self.name}")
        module.__file__ = os.path.join(self.folder, os.path.basename(self.path))
        sys.modules[module.__name__] = module  # a dataclass looks for its module there
        if self.folder not in sys.path and Path(module.__file__) not in EXAMPLES.values():
            sys.path.append(self.folder)
        code = _compiled(self.source, self.path)
        try:
            exec(code, vars(module))
        except (Exception, SystemExit) as error:
            frames = traceback.walk_tb(error.__traceback__)
            line = [line for frame, line in frames if frame.f_code.co_filename == self.path][-1]
            raise InputError(f"{self.path}, line {line}: {type(error).__name__}: {_one_line(error)}") from None
        return module


def load_strategy(name: str | os.PathLike[str]) -> StrategyFile:
    """Read a file, or the shipped example of this name, and run its top level once to see that it works."""
    path = os.fspath(name)
    if path in EXAMPLES and not os.path.isfile(path):
        path = str(EXAMPLES[path])
    file = StrategyFile(Path(path).stem, path, _read(path), os.path.dirname(os.path.abspath(path)))
    defaults = _defaults(_function_in(file._run(), path), path)
    return replace(file, defaults={key: plain(value) for key, value in defaults.items()})


def load_strategies(names: Iterable[str] | None) -> tuple[StrategyFile, ...]:
    """The files that `--strategy` names, to run beside the built-in strategies, which need no naming."""
    files = tuple(load_strategy(name) for name in dict.fromkeys(names or ()) if name not in BUILT_IN_NAMES)
    require_distinct(files)
    return files


def require_distinct(files: Iterable[StrategyFile]) -> None:
    first: dict[str, StrategyFile] = {}
    for file in files:
        if (other := first.setdefault(file.ground, file)) is not file:
            raise InputError(f"{other.path} and {file.path} would both bet as {file.ground}; rename one")


def plain(value: object) -> Any:
    """A parameter as a table or a journal can hold it."""
    simple = value is None or type(value) in (bool, float, str) or (type(value) is int and abs(value) < 2**63)
    return value if simple else repr(value)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except FileNotFoundError:
        names = (
            "" if path.endswith(".py") else f"; give a .py file, or one of {', '.join((*BUILT_IN_NAMES, *EXAMPLES))}"
        )
        raise InputError(f"{path}: there is no such strategy file{names}") from None
    except OSError as error:
        raise InputError(f"{path}: the strategy can't be read: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path}: a strategy's file may be at most {MOST_BYTES >> 20} MB")
    try:
        source = decode_source(content)
    except (SyntaxError, UnicodeError):
        source = "\0"
    if "\0" in source:
        raise InputError(f"{path}: not Python text; save it as UTF-8")
    return source


@lru_cache(maxsize=64)
def _compiled(source: str, path: str) -> CodeType:
    try:
        return compile(source, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno or 1}: not valid Python: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise InputError(f"{path}: not valid Python: it is nested too deeply") from None


def _function_in(module: ModuleType, path: str) -> Callable[..., Any]:
    function: Callable[..., Any] | None = vars(module).get("strategy")
    if not callable(function) or isinstance(function, type):
        raise InputError(f"{path}: it has no function named strategy; write def strategy(game):")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise InputError(f"{_place(function, path)}: strategy must be an ordinary function, not async")
    return function


def _defaults(function: Callable[..., Any], path: str) -> dict[str, Any]:
    """The function's parameters, which are its keywords after the game."""
    signature = inspect.signature(function)
    try:
        signature.bind(None)
    except TypeError as error:
        wanted = "strategy takes the game, and then only parameters with defaults"
        raise InputError(f"{_place(function, path)}: {wanted} ({error})") from None
    others = list(signature.parameters.values())[1:]
    return {one.name: one.default for one in others if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)}


def _place(function: Callable[..., Any], path: str) -> str:
    code = getattr(function, "__code__", None)
    return f"{path}, line {code.co_firstlineno}" if code and code.co_filename == path else path


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:200]
