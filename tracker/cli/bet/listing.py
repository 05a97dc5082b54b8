"""`inplay bet list`: the real bets, or one bet's trail."""

import argparse

from models.money import Position
from models.record import closing_value, later_value
from models.rows import BetRow
from models.times import to_datetime
from tracker.bets import RealBets, describe_bet
from tracker.bets.recorded import RecordedGame
from tracker.cli.options import add_data_dir_option, add_format_option
from tracker.lookup import title
from tracker.output import print_rows, warn
from tracker.settings import load_settings

_AS_STORED = ("game", "venue", "market", "period", "selection", "line", "three_way", "side", "odds")
_MONEY = ("contracts", "cost", "fee")
_FOR_PROGRAMS = (
    "bet", "ts", *_AS_STORED, *_MONEY, "commission", "result", "profit", "settled_by", "closing_value", "value_1m",
    "value_5m", "note",
)  # fmt: skip
_FOR_READING = ("id", "placed (UTC)", "game", "bet", "cost", "fee", "result", "profit", "CLV", "5 min", "note")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="show each change to this bet")
    parser.add_argument("--open", action="store_true", help="only bets that have not settled")
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    with RealBets(settings) as bets:
        trail = bets.trail(args.id) if args.id else []
        rows = [change.row for change in trail] or [row for row in bets.all() if row.profit is None or not args.open]
        games = bets.recorded.games({row.game for row in rows})
    if args.format == "table":
        columns = list(_FOR_READING)
        cells = [
            _for_reading(row, games.get(row.game) or RecordedGame.unlisted(row.game), settings.odds_format)
            for row in rows
        ]
    else:
        columns, cells = list(_FOR_PROGRAMS), [_for_programs(row) for row in rows]
    if trail:
        columns = ["changed", "action", *columns]
        cells = [[_time(step.ts_ns, args.format), step.action, *row] for step, row in zip(trail, cells, strict=True)]
    if args.format != "table":
        print_rows(columns, cells, args.format)
    elif cells:
        filled = [i for i in range(len(columns)) if any(row[i] for row in cells)]
        print_rows([columns[i] for i in filled], ([row[i] for i in filled] for row in cells))
    else:
        warn(f"no {'open ' * args.open}bets yet; record one with `inplay bet add`")
    return 0


def _time(ts_ns: int, style: str) -> str:
    return f"{to_datetime(ts_ns):%Y-%m-%d %H:%M}" if style == "table" else str(to_datetime(ts_ns))


def _for_programs(row: BetRow) -> list[object]:
    held = Position.of(row)
    values = closing_value(row), later_value(row, row.move_1m), later_value(row, row.move_5m)
    return [
        row.bet,
        _time(row.ts_ns, "json"),
        *(getattr(row, name) for name in _AS_STORED),
        *(round(getattr(held, name), 4) for name in _MONEY),
        held.commission,
        row.result,
        None if row.profit is None else round(row.profit * row.bankroll, 4),
        row.settled_by,
        *(None if value is None else round(value, 6) for value in values),
        row.note,
    ]


def _for_reading(row: BetRow, game: RecordedGame, odds_format: str) -> list[object]:
    held = Position.of(row)
    values = closing_value(row), later_value(row, row.move_5m) if row.in_play else None
    return [
        row.bet,
        _time(row.ts_ns, "table"),
        title(game.row),
        describe_bet(held, game.teams, odds_format),
        f"{held.cost:9,.2f}",
        f"{held.fee:6,.2f}" if held.fee else "",
        row.result,
        "" if row.profit is None else f"{row.profit * row.bankroll:+9,.2f}",
        *("" if value is None else f"{value:+6.1%}" for value in values),
        row.note,
    ]
