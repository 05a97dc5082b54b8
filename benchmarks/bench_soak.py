"""A generated busy day through the real runtime: 200 games and 5 million Polymarket messages, all written to disk.

Only the sockets are left out, and the clock runs as fast as the messages are handled.
`INPLAY_SOAK_SCALE=0.05` runs a twentieth of the games.
"""

import asyncio
import heapq
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from benchmarks.measure import Row
from feeds.live.clock import Clock
from models.events import SECOND_NS, GameState
from models.markets import BTTS, THREE_WAY, TWO_WAY, Pick, spread, total
from models.simulation import Match, World, play, random_match
from models.sports import NBA, SOCCER
from models.times import HOUR_NS
from tests.servers import polymarket as wire
from tracker.live.runtime import Runtime
from tracker.settings import Settings

SCALE = float(os.environ.get("INPLAY_SOAK_SCALE", 1))
GAMES = round(200 * SCALE)
MESSAGES_A_GAME = 25_000
MOVING_SHARE = 0.25  # of exchange messages, 12 to 39% move a best price
STEP_S = 10
BETWEEN_STARTS_NS = 12 * HOUR_NS // GAMES
FIRST_NS = time.time_ns()

Message = tuple[int, str, object]


class SteppedClock(Clock):
    def __init__(self) -> None:
        super().__init__()
        self.ts_ns = FIRST_NS

    def now_ns(self) -> int:
        return self.ts_ns

    async def sleep(self, seconds: float) -> None:
        until_ns = self.ts_ns + seconds * SECOND_NS
        while self.ts_ns < until_ns:
            await asyncio.sleep(0)


def catalogue(match: Match, number: int, start_ns: int) -> tuple[dict[str, object], dict[str, Pick]]:
    """The game's event, and what each of its tokens is a bet on."""
    slug, home, away, yes = f"{match.sport.name}-{number}-2027-01-02", f"Home{number}", f"Away{number}", ["Yes", "No"]
    if match.sport is SOCCER:
        title, names = f"{home} vs. {away}", {"home": home, "draw": "Draw", "away": away}
        bets = [(Pick(THREE_WAY, side), "moneyline", yes, {"groupItemTitle": name}) for side, name in names.items()]
        bets += [(Pick(BTTS, "yes"), "both_teams_to_score", yes, {})]
        totals, handicaps = [1.5, 2.5, 3.5], [-1.5]
    else:
        title, bets = f"{away} vs. {home}", [(Pick(TWO_WAY, "home"), "moneyline", [home, away], {})]
        totals, handicaps = ([round(mean) + step for step in (-2.5, 0.5, 3.5)] for mean in (match.total, -match.margin))
    bets += [(Pick(total(line), "over"), "totals", ["Over", "Under"], {"line": line}) for line in totals]
    bets += [(Pick(spread("home", line), "home"), "spreads", [home, away], {"line": line}) for line in handicaps]
    markets = [wire.market(f"{slug}-{n}", kind, outcomes, **more) for n, (_, kind, outcomes, more) in enumerate(bets)]
    picks = {wire.token(market["slug"]): bet[0] for market, bet in zip(markets, bets, strict=True)}
    return wire.event(slug, title, start_ns, markets, number + 1), picks


def score_frame(state: GameState, match: Match, number: int) -> object:
    home, away, period, played_s = state.home_score, state.away_score, state.period or 1, int(state.elapsed_s or 0)
    status = {"pre": "Scheduled", "live": "InProgress", "break": "Break", "final": "Final"}[state.status]
    if match.sport is SOCCER:
        return wire.score(f"{home}-{away}", f"{period}H", str(played_s // 60), number + 1, "epl", status=status)
    minutes, seconds = divmod(max(period * 720 - played_s, 0), 60)
    return wire.score(f"{away}-{home}", f"Q{period}", f"{minutes}:{seconds:02}", number + 1, "nba", status=status)


def game_messages(number: int) -> Iterator[Message]:
    start_ns, socket = FIRST_NS + HOUR_NS + number * BETWEEN_STARTS_NS, f"market {number // 25 + 1}"
    draws, rng = np.random.default_rng(number), Random(number)
    match = random_match(str(number), (SOCCER, NBA)[number % 2], draws, 0.0)
    event, picks = catalogue(match, number, start_ns)
    yield FIRST_NS, "events epl" if match.sport is SOCCER else "events nba", {"events": [event]}
    yield start_ns - HOUR_NS, socket, [wire.book(token, [0.01], [0.99]) for token in picks]
    states = [tick[-1] for tick in play(match, World(venues=(), step_s=STEP_S), draws, start_ns)]
    bids, sent = dict.fromkeys(picks, 0), 0
    for place, (state, following) in enumerate(zip(states, [*states[1:], states[-1]], strict=True), 1):
        yield state.ts_ns, "scores", score_frame(state, match, number)
        wins, loses = match.truth((state.ts_ns - start_ns) / SECOND_NS, 0.0).chances(tuple(picks.values()))
        fair = list(zip(picks, (wins / (wins + loses)).tolist(), strict=True))
        due = MESSAGES_A_GAME * place // len(states) - sent
        for step in range(due):
            ts_ns = state.ts_ns + (following.ts_ns - state.ts_ns) * step // due
            token, chance = fair[(sent + step) % len(fair)]
            old = bids[token]
            if old and rng.random() > MOVING_SHARE:
                changes = [("BUY", 0.01, rng.randrange(1, 9000))]
            else:
                aim = min(max(round(100 * chance) - 1, 2), 95)
                new = bids[token] = aim + (aim == old)
                changes = [("BUY", old / 100, 0), ("SELL", (old + 2) / 100, 0)]
                changes += [("BUY", new / 100, 900), ("SELL", (new + 2) / 100, 900)]
            best = bids[token] / 100, (bids[token] + 2) / 100
            yield ts_ns, socket, wire.price_change([(token, *change) for change in changes], ts_ns, best)
        sent += due


def day() -> Iterator[Message]:
    """Every game's messages in time order, with the catalogue again every half hour."""
    pages, listed_ns = [], FIRST_NS
    for ts_ns, channel, message in heapq.merge(*map(game_messages, range(GAMES)), key=lambda item: item[0]):
        if channel.startswith("events"):
            pages.append((channel, message))
        elif ts_ns - listed_ns > HOUR_NS // 2:
            listed_ns = ts_ns
            yield from ((ts_ns, *page) for page in pages)
        yield ts_ns, channel, message


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def soak(data_dir: Path) -> dict[str, float]:
    clock, found = SteppedClock(), {}
    runtime = Runtime(Settings(data_dir=str(data_dir)), clock=clock)
    (link,) = runtime.links

    async def send_all() -> None:
        for ts_ns, channel, message in day():
            before_ns, clock.ts_ns = clock.ts_ns, ts_ns
            if ts_ns // SECOND_NS != before_ns // SECOND_NS:
                await asyncio.sleep(0)
            link.emit(channel, msgspec.json.encode(message))
            if link.messages == GAMES * MESSAGES_A_GAME // 2:
                found["half_mb"] = peak_mb()
        found["last_mb"] = peak_mb()
        runtime.stop()

    runtime.transports = [lambda link, decoder: link.spawn("generator", send_all)]
    asyncio.run(runtime.run())
    assert not runtime.engine.damage and not link.error, (runtime.engine.damage, link.error)
    assert "last_mb" in found, "the soak was interrupted"
    stored = sum(path.stat().st_size for path in data_dir.rglob("*") if path.is_file())
    return found | {"messages": link.messages, "cpu_s": time.process_time(), "end_mb": peak_mb(), "bytes": stored}


def rows() -> Iterator[Row]:
    """The soak has a process of its own, so that the memory measured is its own."""
    found = json.loads(subprocess.run([sys.executable, "-m", __name__], check=True, stdout=subprocess.PIPE).stdout)
    work = f"soak, {GAMES} games and {found['messages']:,} messages"
    yield Row(f"{work}: peak memory at half way", found["half_mb"], unit="MB")
    yield Row(f"{work}: peak memory at the last message", found["last_mb"], unit="MB")
    yield Row(f"{work}: peak memory after closing the history (limit 400)", found["end_mb"], unit="MB")
    yield Row(f"{work}: CPU a message, generating it included", found["cpu_s"] / found["messages"])
    yield Row(f"{work}: disk a message, journal and history", found["bytes"] / found["messages"], unit="bytes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(soak(Path(folder))))
