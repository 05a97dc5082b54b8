"""`inplay bet record`: what the real bets add up to, by sport, venue and market."""

import argparse
from typing import Final

from models.record import Record
from models.scoring import Interval
from tracker.bets import RealBets
from tracker.bets.groups import GROUPINGS, groups_of
from tracker.cli.options import add_data_dir_option, add_format_option
from tracker.output import print_rows, warn
from tracker.settings import load_settings

_INTERVALS: Final = {"return": "roi", "closing_value": "closing_value", "value_1m": "value_1m", "value_5m": "value_5m"}
_COUNTS: Final = ("by", "name", "bets", "open", "staked", "profit")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "CLV, 1 min and 5 min: what the price taken returns, before fees, if the market was right then."
    parser.add_argument("--by", choices=GROUPINGS, help="only this grouping (default: all three)")
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    with RealBets(load_settings(args)) as bets:
        rows = bets.all()
        games = bets.recorded.games({row.game for row in rows})
    sports = {name: game.row.sport for name, game in games.items()}
    records = groups_of(rows, sports, [args.by] if args.by else GROUPINGS)
    if args.format != "table":
        bounds = [f"{name}{end}" for name in _INTERVALS for end in ("", "_low", "_high")]
        print_rows([*_COUNTS, *bounds], ([*_counts(*one), *_bounds(one[-1])] for one in records), args.format)
    elif rows:
        headings = [*_COUNTS, "return", "CLV", "1 min", "5 min"]
        print_rows(headings, ([*_counts(*one), *map(_percent, _intervals(one[-1]))] for one in records))
        print(records[0].record.verdict)
    else:
        warn("no bets yet; record one with `inplay bet add`")
    return 0


def _counts(by: str, name: str, record: Record) -> list[object]:
    return [by, name, record.bets, record.open, round(record.staked, 2), round(record.profit, 2)]


def _intervals(record: Record) -> list[Interval | None]:
    return [getattr(record, field) for field in _INTERVALS.values()]


def _bounds(record: Record) -> list[float | None]:
    return [end for one in _intervals(record) for end in ((one.value, one.low, one.high) if one else (None,) * 3)]


def _percent(interval: Interval | None) -> str:
    return "" if interval is None else f"{interval.value:+6.1%}"
