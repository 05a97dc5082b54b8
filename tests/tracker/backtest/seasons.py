"""Made-up basketball games as a tick file, whose prices follow the score."""

import csv
import random
from statistics import NormalDist

from models.events import SECOND_NS
from models.times import to_iso
from storage.history import connect, read_rows

START_S = 1_770_000_000  # 2026-02-02 02:40 UTC, which is still the 1st in New York
COLUMNS = (
    "ts game sport league home away venue market selection odds lay size home_score away_score period elapsed status"
)


def game_rows(name, start_s, rng, *, league="nba", venue="kalshi", step_s=120, size=None):
    home = away = 0
    for elapsed in (-step_s, *range(0, 2880, step_s), 2880):
        over = elapsed == 2880
        if elapsed > 0 and rng.random() < 0.8:
            home, away = home + rng.randrange(0, 10), away + rng.randrange(0, 10)
        home += over and home == away
        row = {"ts": start_s + elapsed, "game": name, "sport": "nba", "league": league}
        row |= {"home": f"{name} hosts", "away": f"{name} guests", "status": "pre"}
        if elapsed >= 0:
            row |= {"home_score": home, "away_score": away, "elapsed": elapsed, "period": min(elapsed // 720 + 1, 4)}
            row["status"] = "final" if over else "live"
        if over:
            yield row
            return
        chance = NormalDist().cdf((home - away + rng.gauss(0, 1.5)) / (14 * (1 - max(elapsed, 0) / 2880) ** 0.5))
        cents = min(max(round(100 * chance), 3), 97)
        for side, bid in (("home", cents), ("away", 99 - cents)):
            prices = {"odds": 100 / (bid + 1), "lay": 100 / bid, "size": size}
            yield row | {"venue": venue, "market": "moneyline", "selection": side, **prices}


def season(games, seed=0, apart_s=1000, **options):
    rng = random.Random(seed)
    rows = [row for n in range(games) for row in game_rows(f"g{n:02}", START_S + n * apart_s, rng, **options)]
    return sorted(rows, key=lambda row: row["ts"])


def stored(data_dir, kind):
    with connect(data_dir) as connection:
        return read_rows(connection, kind)


def save(path, rows, extra=()):
    with open(path, "w", newline="") as stream:
        writer = csv.DictWriter(stream, [*COLUMNS.split(), *extra])
        writer.writeheader()
        writer.writerows(row | {"ts": to_iso(row["ts"] * SECOND_NS)} for row in rows)
    return path
