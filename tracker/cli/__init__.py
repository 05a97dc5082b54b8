"""The `inplay` command. A command's module is imported only when it is run, which keeps start-up quick.

Each module has `configure(parser)` and `run(args)`, which returns the exit status.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Final, NoReturn, TypeAlias

from models.errors import InplayError

Commands: TypeAlias = dict[str, tuple[str, "str | Commands"]]

COMMANDS: Final[Commands] = {
    "demo": ("open the dashboard on generated games, offline", "demo"),
    "watch": ("follow today's games live, recording them", "watch"),
    "record": ("record live games with no screen", "record"),
    "leagues": ("list the leagues, with what each feed and model gives", "leagues"),
    "download": ("fetch a league's past games, to replay and backtest", "download"),
    "attach": ("open the dashboard on a recorder that is running", "attach"),
    "replay": ("play your recordings, Betfair files, or prices in a CSV file", "replay"),
    "games": ("list the games in the history", "games"),
    "positions": ("show your open bets: value now, profit by outcome, and how to get out", "positions"),
    "bet": (
        "record, correct and review the bets that you really placed",
        {
            "list": ("your bets, or one bet's changes (the default)", "bet.listing"),
            "add": ("record a bet, and print its id", "bet.add"),
            "edit": ("correct a bet", "bet.edit"),
            "delete": ("take a bet out of the record", "bet.delete"),
            "settle": ("settle a bet by hand", "bet.settle"),
            "import": ("add the bets in a CSV file", "bet.importing"),
            "record": ("profit and closing-line value, by sport, venue and market", "bet.record"),
        },
    ),
    "query": ("run SQL on the history", "query"),
    "prune": ("delete stored games or journals by age, league or kind", "prune"),
    "report": ("write a page of charts for a game or a betting record", "report"),
    "price": ("calculators: overround, implied volatility, goal rates, Kelly, hedges", "price"),
    "import": ("add past results and closing odds to the history", "import_results"),
    "evidence": ("show how far each opinion is believed, and the games behind that", "evidence"),
    "fit": (
        "fit a model",
        {
            "live": ("the in-play models and how far to believe them, from recorded games (the default)", "fit.live"),
            "prematch": (
                "a pre-match model that looks for the bookmaker's mistakes, from imported results",
                "fit.prematch",
            ),
            "margin": ("a margin predictor, from imported results", "fit.margin"),
        },
    ),
    "backtest": ("test a strategy on past games, or a pre-match model on later seasons", "backtest"),
    "tipsters": ("find the forecasters worth following", "tipsters"),
    "volatility": ("tell a price's jumps from its ordinary swings", "volatility"),
    "simulate": (
        "make up games or tipsters, to practise and test on",
        {
            "games": ("games and prices, as a tick file (the default)", "simulate.games"),
            "tipsters": ("a population of tipsters, as a tips file", "simulate.tipsters"),
        },
    ),
    "doctor": ("check settings, keys, feeds and the history", "doctor"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _add_commands(parser: argparse.ArgumentParser, commands: Commands, words: Sequence[str]) -> None:
    choices = parser.add_subparsers(metavar="COMMAND", title="commands", required=True, parser_class=_Parser)
    for name, (summary, target) in commands.items():
        command = choices.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if not words or words[0] != name:
            continue
        if isinstance(target, dict):
            _add_commands(command, target, words[1:])
        else:
            module = import_module(f"tracker.cli.{target}")
            module.configure(command)
            command.set_defaults(run=module.run)


def _spelt_out(words: list[str]) -> list[str]:
    """Let `--data-dir` come before the command, and a command's first subcommand go unsaid."""
    if words[0].partition("=")[0] == "--data-dir":
        length = 1 if "=" in words[0] else 2
        words = words[length:] + words[:length]
    choices = COMMANDS.get(words[0], ("", ""))[1]
    if isinstance(choices, dict) and not {*words[1:2]} & {*choices, "-h", "--help"}:
        return [words[0], next(iter(choices)), *words[1:]]
    return words


def _run(args: argparse.Namespace) -> int:
    """Run a command. If it stumbles on a damaged file of the history, run it again without that file."""
    try:
        return int(args.run(args))
    except Exception as error:
        if "duckdb" not in type(error).__module__:
            raise
        from storage.history.reader import found_hidden_damage
        from tracker.settings import load_settings

        if not found_hidden_damage(load_settings(args).data_path, error):
            raise
    return int(args.run(args))


def tune_process() -> None:
    # The matrices here are tiny, so BLAS threads only add start-up time and contention.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(10_000)  # by default, a tenth of start-up goes on looking for cycles among modules
    atexit.register(gc.freeze)  # or Python's last collections would walk every imported module


def main(argv: Sequence[str] | None = None) -> int:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would write a pipe or a file in a code page
        sys.stdout.reconfigure(encoding="utf-8")
    words = _spelt_out(list(sys.argv[1:] if argv is None else argv) or ["--help"])
    parser = _Parser(prog="inplay", description="Track in-play odds. Start with: inplay demo")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if words == ["--version"]:
        print("inplay", import_module("importlib.metadata").version("inplay-tracker"))
        return 0
    _add_commands(parser, COMMANDS, words)
    args = parser.parse_args(words)
    try:
        status = _run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InplayError, OSError) as error:
        print(f"inplay: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status
