"""Score the tennis model on seasons later than those fitted: `python -m studies.tennis`.

`--fit` scores several day-to-day spreads on the earlier seasons instead. Each match goes through the rules as a tick
file's would, so finished sets and the tally of points are only what was remembered from earlier states.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
from msgspec.structs import replace

from models.events import SECOND_NS, GameState
from models.markets import Prior
from models.outcomes import Array
from models.scoring import bootstrap_interval
from models.sports import TENNIS
from models.sports.tennis.chain import Chain
from models.sports.tennis.model import usual_strength
from models.sports.tennis.scoring import HOME, Format, Standing, standing_of
from models.sports.tennis.strength import DAY_TO_DAY, Strength, grid_chain, home_wins, updated_weights
from tracker.output import print_rows

DATA = Path("../shared/data/history/tennis")
LAST_FITTED = 2013
EVERY = 5  # points, between the states that are scored
POINT_NS = 40 * SECOND_NS
EDGES = np.linspace(-1.3, 1.3, 261)


class Match(NamedTuple):
    tour: str
    format: Format
    price: float  # the closing chance of the player who serves first, who is called home
    won: bool
    sets: int
    winners: list[int]  # of each point


def matches(seasons: str, one_in: int) -> list[Match]:
    rows = duckdb.execute(
        f"""SELECT any_value(tour), any_value(best_of), any_value(final_set), any_value(p1), any_value(player1_win),
            any_value(g.sets1 + g.sets2), list(point_winner - 1 ORDER BY s.file_row_number)
        FROM read_parquet(?) g JOIN read_parquet(?, file_row_number = true) s USING (game_id)
        WHERE season {seasons} AND game_id % ? = 0 GROUP BY game_id ORDER BY game_id""",
        [str(DATA / "games.parquet"), str(DATA / "states.parquet"), one_in],
    ).fetchall()
    return [Match(tour, Format(best_of, 7 * (last != "advantage")), *rest) for tour, best_of, last, *rest in rows]


def standings(match: Match) -> list[Standing]:
    """Before each point."""
    found = [Standing(match.format, server=HOME)]
    for winner in match.winners[:-1]:
        found.append(found[-1].after_point(winner))
    return found


def as_remembered(played: Sequence[Standing], *, points: bool) -> Iterator[Standing]:
    """The standings as the engine has them, from a source with points and the server, or with games alone."""
    form = played[0].format
    last = GameState(0, "", "pre", best_of=form.best_of, final_set="tiebreak7" if form.last_tie_break else "advantage")
    for number, standing in enumerate(played):
        shown = (standing if points else standing._replace(points=None, server=None)).shown_in(last)
        last = TENNIS.remember(last, replace(shown, ts_ns=number * POINT_NS, sets=None, every_game_seen=False))
        known = standing_of(last)
        assert known is not None
        yield known


def centre_of(match: Match, league: str, spread: Strength) -> Strength:
    """The expected strengths that give the closing price."""
    start, level = Standing(match.format, server=HOME), usual_strength(league, match.format).level
    low, high = -1.1, 1.1
    for _ in range(16):
        edge = (low + high) / 2
        above = home_wins(start, updated_weights(Strength(edge, level), start, spread)) > match.price
        low, high = (low, edge) if above else (edge, high)
    return Strength(edge, level)


class Baseline:
    """Independent points, at the tour's usual serve, with the gap that gives the closing price."""

    def __init__(self, tour: str) -> None:
        level = usual_strength(tour, Format()).level
        priors: list[Prior] = [Strength(edge, level).prior for edge in EDGES]
        self.chain = Chain(np.array([prior.home for prior in priors]), np.array([prior.away for prior in priors]))

    def edge(self, match: Match) -> float:
        return float(np.interp(match.price, self.chain.home_wins(Standing(match.format), HOME), EDGES))

    def home_wins(self, edge: float, standing: Standing) -> float:
        servers = (0, 1) if standing.server is None else (standing.server,)
        return sum(float(np.interp(edge, EDGES, self.chain.home_wins(standing, who))) for who in servers) / len(servers)

    def third_set(self, edge: float) -> float:
        a_set = float(np.interp(edge, EDGES, self.chain.home_wins(Standing(Format(best_of=1)), HOME)))
        return 2 * a_set * (1 - a_set)


def third_set(match: Match, centre: Strength, spread: Strength) -> float:
    a_set = grid_chain().home_wins(Standing(Format(best_of=1)), HOME)
    return float(updated_weights(centre, Standing(match.format, server=HOME), spread)[HOME] @ (2 * a_set * (1 - a_set)))


def brier_ratio(squares: Array) -> str:
    """Of rows that hold one match's summed squared errors: the model's, and the baseline's."""
    ratio, low, high = bootstrap_interval(squares[:, 0], per=squares[:, 1], draws=500)[:3]
    return f"{ratio:.4f} ({low:.4f} to {high:.4f})"


def study(played: Sequence[Match], spreads: Sequence[Strength]) -> Iterator[tuple[object, ...]]:
    baselines = {tour: Baseline(tour) for tour in ("atp", "wta")}
    cases = [(spread, *case) for spread in spreads for case in (("points", True), ("points", False), ("games", True))]
    squares, thirds = np.zeros((len(cases), len(played), 2)), []
    for number, match in enumerate(played):
        baseline, true = baselines[match.tour], standings(match)
        edge = baseline.edge(match)
        new_games = [true[0], *(now for before, now in pairwise(true) if now.games != before.games)]
        seen = {
            "points": list(as_remembered(true, points=True))[number % EVERY :: EVERY],
            "games": list(as_remembered(new_games, points=False)),
        }
        plain = {
            feed: sum((baseline.home_wins(edge, one) - match.won) ** 2 for one in found) for feed, found in seen.items()
        }
        for place, (spread, feed, knows_tour) in enumerate(cases):
            centre = centre_of(match, match.tour if knows_tour else "", spread)
            errors = (home_wins(one, updated_weights(centre, one, spread)) - match.won for one in seen[feed])
            squares[place, number] = sum(error**2 for error in errors), plain[feed]
            if match.format.best_of == 3:
                thirds.append((third_set(match, centre, spread), baseline.third_set(edge), match.sets == 3))
    shares = np.array(thirds).reshape(-1, len(cases), 3).mean(axis=0)
    for (spread, feed, knows_tour), errors_by_match, share in zip(cases, squares, shares, strict=True):
        yield spread.edge, feed, knows_tour, brier_ratio(errors_by_match), *(f"{part:.1%}" for part in share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="use only one match in N")
    args = parser.parse_args()
    played = matches(f"{'<=' if args.fit else '>'} {LAST_FITTED}", args.one_in)
    spreads = [DAY_TO_DAY._replace(edge=edge) for edge in (0.115, 0.135, 0.15)] if args.fit else [DAY_TO_DAY]
    print(f"{len(played):,} matches")
    columns = ("spread", "feed", "tour known", "Brier over baseline", "third sets", "baseline's", "seen")
    print_rows(columns, study(played, spreads))


if __name__ == "__main__":
    main()
