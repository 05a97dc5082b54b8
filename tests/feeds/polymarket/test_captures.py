import csv
import json

from models.events import (
    Damage,
    GameListed,
    GameState,
    MarketListed,
    Prices,
)
from models.markets import settle
from tests.feeds.polymarket.tape import Feed
from tests.feeds.tapes import NOW, captured
from tests.servers.polymarket import us_game


def graded_by_score(heard):
    """Check each resolved market against the final score, which Polymarket gives separately. Returns how many."""
    finals = {state.game: state for state in heard.of(GameState) if state.status == "final"}
    checked = 0
    for listed in heard.of(MarketListed):
        if (final := finals.get(listed.game)) and listed.results:
            for selection, grade in listed.results:
                assert (
                    settle(
                        listed.market,
                        selection,
                        final.home_score - final.away_score,
                        final.home_score + final.away_score,
                    )
                    == grade
                ), listed
            checked += 1
    return checked


def test_real_nfl_markets_resolve_as_their_scores_say(shared):
    feed = Feed()
    feed.play("sports", captured(shared, "polymarket/gamma/sports_list.json"))
    heard = feed.play("events nfl", {"events": json.loads(captured(shared, "polymarket/gamma/nfl_events_2025.json"))})
    assert (heard[0].home, heard[0].away, heard.of(GameState)[0].home_score) == ("Eagles", "Cowboys", 24)
    assert (len(heard.of(GameListed)), heard.of(Damage)) == (20, [])
    assert graded_by_score(heard) == len(heard.of(MarketListed)) > 85


def test_real_events_of_many_leagues(shared):
    csv.field_size_limit(1 << 30)
    leagues = {"nba": "nba", "nfl": "nfl", "cbb": "ncaab", "cwb": "ncaaw"} | dict.fromkeys(
        ["bra", "arg", "fl1", "uef", "fif"], "epl"
    )
    feed = Feed()
    feed.play("sports", captured(shared, "polymarket/gamma/sports_list.json"))
    for row in csv.DictReader(
        captured(shared, "polymarket/gamma/sports_events_2025-11.csv.gz").decode().splitlines(True)
    ):
        if league := leagues.get(row["slug"][:3]):
            fields = {
                key: row[key] for key in ("slug", "title", "gameId", "parentEventId", "startTime", "score", "period")
            }
            feed.play(
                f"events {league}",
                {"events": [fields | {"ended": row["ended"] == "True", "markets": json.loads(row["markets"])}]},
            )
    assert [damage for damage in feed.heard.of(Damage) if "fee" not in damage.cause] == []
    assert len(feed.heard.of(GameListed)) > 250
    assert graded_by_score(feed.heard) >= 10


def test_real_books_and_scores(shared):
    frames = captured(shared, "polymarket/books/socket_book_frames.jsonl").splitlines()
    frames += [
        line.partition(b"RAW_MESSAGE: ")[2]
        for line in captured(shared, "polymarket/books/socket_log_2025-06_legacy.txt").splitlines()
        if b"RAW_MESSAGE: [" in line
    ]
    frames += [path.read_bytes() for path in sorted((shared / "inplay/polymarket/shapes").glob("ws_*"))]
    first = json.loads(frames[0])
    game = us_game(NOW, game_id=19518, away="Eagles", home="Jaguars") | {"teams": None}
    game["markets"][0]["clobTokenIds"] = [first["asset_id"], "2"]
    feed = Feed(game, league="nfl")
    assert feed.play("market 1", frames[0]).of(Prices)[0].quotes[0].back == 1 / float(first["asks"][-1]["price"])
    for frame in frames:
        feed.play("market 1", frame)
    for name in ("frames", "nfl_and_soccer"):
        for line in captured(shared, f"polymarket/sports_socket/{name}.jsonl").splitlines():
            feed.play("scores", line)
    state = feed.state
    assert (state.home_score, state.away_score, state.elapsed_s, state.possession) == (7, 0, 574, "home")
    assert (feed.heard.of(Damage), feed.heard.doubts()) == ([], {})
