"""What the signals do on real and generated games: `python -m studies.signals [venues|checks|faults|late]...`."""

import sys
from collections import Counter, defaultdict
from dataclasses import replace as changed
from math import exp, log

from msgspec.structs import replace

from benchmarks.measure import DATA
from models.checks import CHECKS
from models.events import SECOND_NS, GameState, Prices, Quote
from models.markets import TWO_WAY, market_of, settle
from models.record import interval_by_game
from models.signals.policy import Staking
from models.simulation import BOOKMAKER, EXCHANGE, World, simulate
from models.sports import SPORTS
from tracker.engine import Engine, EngineSetup
from tracker.replay import open_recordings

BELIEVED = EngineSetup(staking=Staking(model_weight=1.0, total_cap=1.0))
MARGIN = 0.045


def real(name, score_lag_s=45):
    """One of the sets of exchange prices with its plays, or else a tick file."""
    if "." in name:
        return open_recordings([DATA / "inplay/ticks" / name])
    prices, plays = (DATA / f"markets/{name}.{kind}.csv.gz" for kind in ("prices", "plays"))
    return open_recordings([prices], plays, score_lag_s=score_lag_s)


def rows_of(ticks, setup=None):
    engine = Engine(setup)
    for tick in ticks:
        engine.process(tick)
    return engine.drain()


def played(sport, games, world, seed=1, setup=None, only=None):
    """Each generated match with the rows that it gave."""
    for match, ticks in simulate(SPORTS[sport], games, world, seed, only):
        yield match, rows_of(ticks, setup)


def bets_of(rows):
    return list({(bet.game, bet.bet): bet for bet in rows.bets}.values())


# A second venue beside a real exchange


def beside(ticks, truths, error=0.0, slow_s=0):
    """Add a bookmaker that is `error` off the exchange at even money, or copies it `slow_s` late.

    `truths` collects the exchange's mid for the home side at each time.
    """
    shift = log((0.5 + error) / (0.5 - error))
    for tick in ticks:
        added = []
        for event in tick:
            quotes = [q for q in event.quotes if q.back and q.lay] if isinstance(event, Prices) else []
            if quotes:
                mids = [(1 / q.back + 1 / q.lay) / 2 for q in quotes]
                homes = [mid if q.selection == "home" else 1 - mid for mid, q in zip(mids, quotes, strict=True)]
                past = truths[event.game]
                past.append((event.ts_ns, sum(homes) / len(homes)))
                home = next((p for ts_ns, p in reversed(past) if ts_ns <= event.ts_ns - slow_s * SECOND_NS), past[0][1])
                lean = shift if sum(event.game.encode()) % 2 else -shift
                home = 1 / (1 + exp(-lean) * (1 - home) / home)
                prices = [1 / (p * (1 + MARGIN)) for p in (home, 1 - home)]
                quotes = [
                    Quote(TWO_WAY, side, odds if min(prices) > 1.01 else None)
                    for side, odds in zip(TWO_WAY.sides, prices, strict=True)
                ]
                added.append(Prices(event.ts_ns, event.game, "bookmaker", quotes))
        yield [*tick, *added]


def against_a_bookmaker(ticks, **fault):
    """The games, those bet at the bookmaker, those bets' true edge, and the bets on the exchange but for arbitrage."""
    truths = defaultdict(list)
    bets = bets_of(rows_of(beside(ticks, truths, **fault), EngineSetup(staking=Staking(total_cap=1.0))))
    soft = [bet for bet in bets if bet.venue == "bookmaker"]
    edges = []
    for bet in soft:
        home = next(p for ts_ns, p in reversed(truths[bet.game]) if ts_ns <= bet.ts_ns)
        edges.append((home if bet.selection == "home" else 1 - home) * bet.odds - 1)
    edge = sum(e * bet.stake for e, bet in zip(edges, soft, strict=True)) / (sum(bet.stake for bet in soft) or 1)
    sharp = sum(bet.venue != "bookmaker" and bet.ground != "arbitrage" for bet in bets)
    return len(truths), len({bet.game for bet in soft}), edge, sharp


def venues():
    for name, fault in (
        ("nba_minutes", {"error": 0.06}),
        ("nba_moves", {"error": 0.06}),
        ("nba_minutes", {"error": 0.03}),
        ("nba_moves", {"slow_s": 45}),
    ):
        games, bet, edge, sharp = against_a_bookmaker(real(name), **fault)
        print(f"{name} {fault}: bet in {bet} of {games} games at a true edge of {edge:+.1%}; {sharp} on the exchange")


# What each check closes, and what it refuses


def closed_shares(ticks):
    """The share of in-play price ticks on which each check on the game fails, the pause after a score aside."""
    engine, closed = Engine(), Counter()
    for tick in ticks:
        engine.process(tick)
        for name in {event.game for event in tick if isinstance(event, Prices)}:
            game = engine.snapshot_of(name)
            failed = game.context.failed.keys()
            if game.state.status not in ("pre", "final") and "just after a score" not in failed:
                closed.update(["ticks", *failed, *(["any on the data"] if failed - {"end game"} else [])])
    return {name: count / closed["ticks"] for name, count in closed.most_common() if name != "ticks"}


def worth_by_check(rows):
    """A unit on each game's first signal of each idea that failed just that check: the profits, and their games."""
    results = {row.game: (row.full_home, row.full_away) for row in rows.games}
    first = {}
    for row in rows.signals:
        if row.ground == "model" and row.reason != "gone" and row.failed == row.reason:
            first.setdefault((row.reason or "none: staked", row.game, row.idea), row)
    found = defaultdict(list)
    for (reason, game, _), row in first.items():
        home, away = results[game]
        if home is not None and not row.selection.startswith("other"):
            grade = settle(
                market_of(row.market, row.selection, row.line, row.three_way), row.selection, home - away, home + away
            )
            chance = 1 - row.model_prob if row.side == "lay" else row.model_prob
            signed = -grade if row.side == "lay" else grade
            found[reason].append((signed * ((1 + row.model_edge) / chance - 1) if signed > 0 else signed, game))
    return found


def checks():
    worth = defaultdict(list)
    for name in ("nba_minutes", "nfl_minutes", "nba_2021.csv.gz", "soccer_scored.csv.gz"):
        shares = closed_shares(real(name))
        print(f"{name} closed:", ", ".join(f"{check} {share:.1%}" for check, share in shares.items()), flush=True)
        if name != "nba_2021.csv.gz":  # some of its prices are stale, so a profit there would mean nothing
            for reason, found in worth_by_check(rows_of(real(name), BELIEVED)).items():
                worth[reason] += found
    for name in ("none: staked", *(check.name for check in CHECKS)):
        if found := worth[name]:
            profits, games = zip(*found, strict=True)
            mean = interval_by_game(profits, games, [1.0] * len(profits))
            won = sum(profit > 0 for profit in profits)
            print(f"{name}: {len(found)} bets, {won} won, {mean.value:+.0%} ({mean.low:+.0%} to {mean.high:+.0%})")


# Faults in the data, with the model wholly believed


def mirrored(ticks):
    def flip(state):
        return replace(state, home_score=state.away_score, away_score=state.home_score)

    return ([flip(event) if isinstance(event, GameState) else event for event in tick] for tick in ticks)


def staked_once_mirrored(ticks):
    """The games in which a mirrored score came 35 points from the market, and those with a model stake from then on."""
    rows, since = rows_of(mirrored(ticks), BELIEVED), {}
    for row in rows.estimates:
        if row.market_home and row.model_home and abs(row.market_home - row.model_home) >= 0.35:
            since.setdefault(row.game, row.ts_ns)
    staked = {r.game for r in rows.signals if r.stake and r.ground == "model" and r.ts_ns >= since.get(r.game, 1e30)}
    return len(since), len(staked)


def first_card(match):
    """Cards for both sides cancel, and leave the model right again, so such matches are left out."""
    cards = [at for at in match.incidents if at.home_reds or at.away_reds]
    one_sided = len({bool(at.home_reds) for at in cards}) == 1
    return match.wall_s(cards[0].played_s) if one_sided else None


def seconds_in(rows, ts_ns):
    return (ts_ns - rows.games[0].start_ns) / SECOND_NS


def cards_staked_on(games, seed=1):
    """How many matches had a red card that the feed never reported, and how many had a model stake after it."""
    carded = staked = 0
    for match, rows in played("soccer", games, World(reports_cards=False, step_s=60), seed, BELIEVED, only=first_card):
        carded += 1
        staked += any(
            r.stake and r.ground == "model" and seconds_in(rows, r.ts_ns) >= first_card(match) for r in rows.signals
        )
    return carded, staked


def staked_once_contradicted(rows):
    """The games with a model stake after their data was first called faulty."""
    since = {}
    for row in rows.games:
        if row.fault:
            since.setdefault(row.game, row.ts_ns)
    return {r.game for r in rows.signals if r.stake and r.ground == "model" and r.ts_ns >= since.get(r.game, 1e30)}


def faults():
    for name in ("nba_minutes", "nfl_minutes", "soccer_scored.csv.gz"):
        clean = rows_of(real(name), BELIEVED)
        bet = len({bet.game for bet in clean.bets if bet.ground == "model"})
        print(f"{name}: as recorded, model bets in {bet} of {len({row.game for row in clean.games})} games;", end=" ")
        print(
            "mirrored, {} came 35 points from the market and {} were staked after".format(
                *staked_once_mirrored(real(name))
            )
        )
    rows = rows_of(real("soccer_contradictory.csv.gz"), BELIEVED)
    faulted, before = {row.game for row in rows.games if row.fault}, {bet.game for bet in rows.bets}
    after = staked_once_contradicted(rows)
    print(f"contradictory: {len(faulted)} faults; {len(after)} staked after, {len(before)} before")
    print("unreported red cards: {} matches had one, {} had a model stake after it".format(*cards_staked_on(400, 2)))


# A right market with a late score


def late_score_bets(sport, games, lag_s, seed=1):
    """The games with a paper bet where both venues are right, never suspend, and are ahead of the score feed."""
    right = tuple(changed(venue, suspend_s=0) for venue in (EXCHANGE, BOOKMAKER))
    world = World(venues=right, score_lag_s=lag_s, step_s=30)
    return sum(bool(rows.bets) for _, rows in played(sport, games, world, seed))


def late():
    for sport in ("soccer", "nfl", "nba", "afl"):
        counts = [late_score_bets(sport, 15, lag_s, seed=2) for lag_s in ((5, 60), (90, 150))]
        print(
            "{}: of 15 games, {} bet with scores 5 to 60 s late, and {} at 90 to 150 s".format(sport, *counts),
            flush=True,
        )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (venues, checks, faults, late)}
    for name in sys.argv[1:] or studies:
        studies[name]()
