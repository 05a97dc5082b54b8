"""`inplay report`: one game, or the betting record, as a page of charts and a short summary."""

import argparse
import re
import webbrowser
from datetime import date
from pathlib import Path

from models.errors import InputError
from models.rows import BetRow, GameRow
from models.times import to_datetime
from models.valuation import Models
from storage.history import connect, read_rows
from tracker.cli.options import add_data_dir_option, check_limits
from tracker.engine import load_setup
from tracker.lookup import title
from tracker.output import print_figures, print_rows, printable
from tracker.reports.game import game_figures, game_page, why_no_stake
from tracker.reports.page import Page
from tracker.reports.record import GROUND_COLUMNS, NO_BETS, bet_groups, ground_rows, record_page
from tracker.reports.stored import is_generated, load_game
from tracker.reports.wording import GENERATED_NOTE, record_figures
from tracker.settings import Settings, load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("game", nargs="?", help="a game's id, a team's name or 'last' (default: the betting record)")
    add("-o", "--output", metavar="FILE", help="(default: inplay-GAME.html or inplay-record.html, in this folder)")
    add("--at", type=float, action="append", metavar="MINUTE", help="show a game's distribution then; may be repeated")
    add("--sport", type=str.lower, help="only this sport's bets")
    add("--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="only bets placed from this day on")
    add("--open", action="store_true", help="open the page in your browser")
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    check_limits(args, {"at": (0, 300)})
    if (args.sport or args.since) if args.game else args.at:
        raise InputError("--at goes with a game; --sport and --since go with the betting record")
    page, name = (_game if args.game else _record)(args, load_settings(args))
    path = Path(args.output or f"inplay-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:80]}.html")
    page.write(path)
    print(f"Wrote {path}")
    if args.open:
        webbrowser.open(path.resolve().as_uri())
    return 0


def _game(args: argparse.Namespace, settings: Settings) -> tuple[Page, str]:
    game = load_game(settings.data_path, args.game)
    print(printable(title(game.row)))
    if is_generated(game.row):
        print(GENERATED_NOTE)
    print_figures(game_figures(game))
    if not any(signal.stake for signal in game.signals):
        print(why_no_stake(game))
    return game_page(game, Models(load_setup(settings).fitted).live, args.at or ()), game.row.game


def _record(args: argparse.Namespace, settings: Settings) -> tuple[Page, str]:
    with connect(settings.data_path) as connection:
        games = {row.game: row for row in read_rows(connection, GameRow)}
        bets = read_rows(connection, BetRow)
    if args.sport:
        bets = [bet for bet in bets if bet.game in games and games[bet.game].sport == args.sport]
    groups = bet_groups([bet for bet in bets if to_datetime(bet.ts_ns).date() >= (args.since or date.min)], games)
    for group in groups:
        print(f"{group.title}. {group.verdict}")
        print_figures(record_figures(group.record))
        if group.on_paper:
            print_rows(GROUND_COLUMNS, ground_rows(group.grounds))
            print()
    if not groups:
        print(NO_BETS)
    return record_page(groups, games), "record"
