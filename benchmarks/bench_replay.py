"""Replay and the Betfair decoder beside flumine, betfairlightweight, betfair_data and penaltyblog."""

import json
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench_ladder import LADDERS, against_flumine, timed_replay, unpack
from benchmarks.measure import DATA, Row, peak_memory_mb, replay_command
from feeds.betfair.decoder import BetfairDecoder
from feeds.files.ticks import TickFile
from models.events import Prices
from models.markets import THREE_WAY

SOCCER = [DATA / "inplay" / "ticks" / f"soccer_{name}.csv.gz" for name in ("scored", "contradictory", "polled")]
PEER_SAMPLE = 40  # penaltyblog is timed on this many ticks of each file, evenly spaced


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = {sport: unpack(pattern, folder) for sport, pattern in LADDERS.items()}
        for sport, path in files.items():
            yield from _order_books(sport, path)
        long, longer = (_lengthen(files["cricket"], times) for times in (5, 50))
        yield against_flumine("cricket ladder x5", long, folder, check=False)
        yield against_flumine("NBA ladder x5", _lengthen(files["NBA"], 5), folder, check=False)
        yield from _against_penaltyblog(folder)
        for label, path in (("x5", long), ("x50", longer)):
            start = time.perf_counter()
            peak = peak_memory_mb(*replay_command(folder / label, path, "--jobs", 1))
            yield Row(f"replay cricket ladder {label}", time.perf_counter() - start)
            yield Row(f"replay cricket ladder {label}: peak memory", peak, unit="MB")


def _lengthen(path: Path, times: int) -> Path:
    """The same market played over and over, each time later, and closed once."""
    *body, closing = path.read_bytes().splitlines(keepends=True)
    span_ms = json.loads(closing)["pt"] - json.loads(body[0])["pt"]
    longer = path.parent / f"{times} times" / path.name
    longer.parent.mkdir(exist_ok=True)
    with longer.open("wb") as file:
        for n in range(times):
            text = b"".join([*body, closing] if n == times - 1 else body)
            file.write(re.sub(rb'"pt":(\d+)', lambda pt, n=n: b'"pt":%d' % (int(pt[1]) + n * span_ms), text))
    return longer


def _best_of(work: Callable[[], object]) -> float:
    """Processor time: every side works in one thread, on bytes in memory."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _order_books(sport: str, path: Path) -> Iterator[Row]:
    """Each side reads the file's first nine tenths from memory, and must end with the same best prices to back."""
    import betfair_data
    from betfairlightweight.streaming import StreamListener

    lines = [re.sub(rb'^\{"op":"mcm","id":\d+,', b'{"op":"mcm",', line) for line in path.read_bytes().splitlines()]
    lines = lines[: len(lines) * 9 // 10]
    whole = b"\n".join(lines)

    def ours() -> dict[object, float]:
        decoder = BetfairDecoder()
        for line in lines:
            decoder.decode(line, 1)
        runners = decoder.exchange.markets[path.name].runners
        return {key: back for key, runner in runners.items() if (back := runner.best()[0])}

    def lightweight() -> dict[object, float]:
        listener = StreamListener(max_latency=None, lightweight=True, update_clk=False)
        listener.register_stream(0, "marketSubscription")
        for line in lines:
            listener.on_data(line)
        sides = {runner["selectionId"]: runner["ex"]["availableToBack"] for runner in listener.snap()[0]["runners"]}
        return {key: side[0]["price"] for key, side in sides.items() if side}

    def rust() -> dict[object, float]:
        for market in betfair_data.File(str(path), whole):
            last = market
        return {r.selection_id: r.ex.available_to_back[0].price for r in last.runners if r.ex.available_to_back}

    work, seconds = f"Betfair messages to order books, {sport}", _best_of(ours)
    peers = [("betfairlightweight", lightweight, 2), ("betfair_data", rust, None)]
    for name, peer, target in peers[:1] if b"initialClk" in lines[0] else peers:  # betfair_data refuses a capture
        assert peer() == ours() != {}, f"{name} ends with other prices on the {sport} file"
        yield Row(work, seconds, name, _best_of(peer), target)


def _against_penaltyblog(folder: Path) -> Iterator[Row]:
    """The peer only fits goal rates, and only on ticks that price all of 1X2."""
    from penaltyblog.models import goal_expectancy

    theirs = []
    for path in SOCCER:
        books = []
        for event in (event for tick in TickFile(path) for event in tick if isinstance(event, Prices)):
            backs = {quote.selection: quote.back for quote in event.quotes if quote.market == THREE_WAY and quote.back}
            if len(backs) == 3:
                inverse = [1 / backs[side] for side in THREE_WAY.sides]
                books.append([share / sum(inverse) for share in inverse])
        sample = books[:: len(books) // PEER_SAMPLE]
        start = time.perf_counter()
        for chances in sample:
            goal_expectancy(*chances)
        theirs.append((time.perf_counter() - start) * len(books) / len(sample))
        yield Row(f"replay {path.name}, whole process", timed_replay(folder, path), "penaltyblog", theirs[-1], 10)
    yield Row(
        "replay all three soccer files, one process", timed_replay(folder, *SOCCER), "penaltyblog", sum(theirs), 10
    )
