"""What a run takes over from earlier ones."""

from collections.abc import Collection
from pathlib import Path

from models.events import GameListed
from storage.history.reader import recall
from storage.history.scans import literal
from tracker.live.joiner import REMEMBER_NS
from tracker.live.matching import KnownGame


def known_games(data_dir: Path, bet_on: Collection[str], now_ns: int) -> list[KnownGame]:
    """Recent games, and any with a bet still open."""
    wanted = f"epoch_us(start) > {(now_ns - REMEMBER_NS) // 1000} OR game IN ({', '.join(map(literal, ['', *bet_on]))})"
    found = recall(
        data_dir,
        f"""SELECT game, sport, home, away, league, epoch_ns(start), status = 'final' AND home_score IS NOT NULL
        FROM games WHERE ({wanted}) AND league || home || away || start IS NOT NULL AND NOT generated ORDER BY game""",
    )
    return [KnownGame(GameListed(0, *listing), over=over and listing[0] not in bet_on) for *listing, over in found]
