"""What the signaller does: `python -m studies.signals [lag|truth|cards|planted|real]...`."""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.measure import DATA
from models.events import SECOND_NS
from models.forecast import shipped
from models.record import summarise
from models.signals.weights import Weights
from models.simulation import BOOKMAKER, EXCHANGE, World, simulate
from models.sports import SPORTS
from storage.history import HistoryWriter
from tracker.engine import Engine, EngineSetup
from tracker.fitting.live import refit, stored
from tracker.replay import open_recordings
from tracker.replay.headless import play as play_ticks

PLAIN = replace(EXCHANGE, matrix=False)


def played(sport, games, world, seed=1, setup=None, only=None):
    """Each generated match with the rows that it gave."""
    engine = Engine(setup)
    for match, ticks in simulate(SPORTS[sport], games, world, seed, only):
        for tick in ticks:
            engine.process(tick)
        yield match, engine.drain()


def bet_of(row):
    return row.venue, row.market, row.selection, row.line, row.side, row.ground


def new_stakes(rows):
    """The signal rows at which a selection went from no stake to a stake."""
    staked = set()
    for row in rows.signals:
        key = bet_of(row)
        if row.stake and key not in staked:
            yield row
        (staked.add if row.stake else staked.discard)(key)


def seconds_in(rows, ts_ns):
    return (ts_ns - rows.games[0].start_ns) / SECOND_NS


def scores_staked_on(sport, games, seed=1):
    """How many scores there were, how many a new stake followed, and how many of those the lag explains.

    The market is right, never suspends, and is ahead of the score feed by 5 to 60 seconds. A stake follows the last
    score in the 90 seconds before it. The lag explains it unless a prompt feed stakes that bet within five minutes too.
    """
    venues = tuple(replace(venue, suspend_s=0) for venue in (EXCHANGE, BOOKMAKER))
    late = World(venues=venues, score_lag_s=(5, 60), step_s=15)
    scores = followed = caused = 0
    for match, rows in played(sport, games, late, seed):
        times = [match.wall_s(at.played_s) for at in match.incidents if at.home or at.away]
        scores += len(times)
        after = {}
        for row in new_stakes(rows):
            if near := [time for time in times if 0 <= seconds_in(rows, row.ts_ns) - time <= 90]:
                after[row] = max(near)
        if after:
            ((_, prompt),) = played(sport, games, replace(late, score_lag_s=(0, 0)), seed, only=match.__eq__)
            anyway = [row for row in prompt.signals if row.stake]
            followed += len(set(after.values()))
            caused += len({time for row, time in after.items() if not any(alike(row, other) for other in anyway)})
    return scores, followed, caused


def alike(one, other):
    return bet_of(one) == bet_of(other) and abs(one.ts_ns - other.ts_ns) <= 300 * SECOND_NS


def first_card(match):
    return next((match.wall_s(at.played_s) for at in match.incidents if at.home_reds or at.away_reds), None)


def cards_staked_on(games, seed=1):
    """How many matches had a red card that the feed never reported, and how many had a model stake after it."""
    carded = staked = 0
    for match, rows in played("soccer", games, World(reports_cards=False), seed, only=first_card):
        carded += 1
        staked += any(
            r.stake and r.ground == "model" and seconds_in(rows, r.ts_ns) >= first_card(match) for r in rows.signals
        )
    return carded, staked


def learnt_from(sport, games, world, seed=1):
    """An engine set-up with what `inplay fit live` learns from these games, and the weight that the model earned."""
    with TemporaryDirectory() as folder:
        with HistoryWriter(Path(folder), live=False) as history:
            for _, rows in played(sport, games, world, seed):
                history.write(rows)
        result = refit(lambda _: stored(Path(folder)), shipped(), Weights())
    fitted = msgspec.to_builtins({"live": result.models, "weights": result.weights})
    return EngineSetup(fitted=fitted), result.weights.get(sport, EXCHANGE.name, "model")


def paper_record(batches):
    return summarise(list({bet.bet: bet for rows in batches for bet in rows.bets}.values()))


def describe(record):
    text = f"{record.bets} bets on {record.games} settled games, {record.open} open"
    if record.roi:
        text += f"; staked {record.staked:.0f}, profit {record.profit:+.0f}, worst drawdown {record.worst_drawdown:.1%}"
    for name in ("roi", "move_1m", "move_5m"):
        if interval := getattr(record, name):
            text += f"; {name} {interval.value:+.1%} ({interval.low:+.1%} to {interval.high:+.1%})"
    return text


def lag():
    for sport, games in (("soccer", 200), ("nfl", 50), ("nba", 30), ("afl", 30)):
        scores, followed, caused = scores_staked_on(sport, games, seed=2)
        print(
            f"late score, {sport}: of {scores} scores, a stake followed {followed}; the lag caused {caused}", flush=True
        )


def truth():
    world = World(venues=(PLAIN,), step_s=60, surprise=0.25)
    for sport in ("soccer", "nba"):
        setup, weight = learnt_from(sport, 300, world)
        later = [
            sum(row.ground == "model" for _, rows in played(sport, 100, world, 2, used) for row in new_stakes(rows))
            for used in (None, setup)
        ]
        print(f"right market, {sport}: {weight.evidence}")
        print("  model stakes on 100 more games: {} untested, {} once fitted".format(*later), flush=True)


def cards():
    print("unreported red cards: {} matches had one, {} had a model stake after it".format(*cards_staked_on(1500, 2)))


def planted():
    world = World(venues=(replace(PLAIN, bias=0.3),), step_s=60)
    for sport in ("soccer", "nba"):
        record = paper_record(rows for _, rows in played(sport, 1000, world, 2))
        print(f"planted bias, {sport}: {describe(record)}. {learnt_from(sport, 300, world)[1].evidence}", flush=True)


def real():
    for name in ("nba_2021.csv.gz", "soccer_scored.csv.gz"):
        batches = []
        play_ticks(open_recordings([DATA / "inplay" / "ticks" / name]), EngineSetup(), batches.append)
        faults = sum(map(bool, {row.game: row.fault for rows in batches for row in rows.games}.values()))
        print(f"{name}: {describe(paper_record(batches))}; {faults} games with a data fault", flush=True)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (lag, truth, cards, planted, real)}
    for name in sys.argv[1:] or studies:
        studies[name]()
