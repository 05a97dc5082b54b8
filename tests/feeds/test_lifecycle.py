"""What happens after a game seems to be over: corrections, postponements and payouts, in every feed."""

import pytest

from feeds.live.reading import iso_time
from models.events import SECOND_NS, BetEntered, Frame, GameListed, GameReleased, GameState, MarketListed
from models.markets import TWO_WAY
from models.times import DAY_NS, HOUR_NS
from tests.feeds.polymarket.tape import ANTS, NBA, Feed
from tests.feeds.tapes import NOW, Tape, afternoon, encode
from tests.servers import apifootball, espn, kalshi, oddsapi
from tests.servers.base import Heard, point_at, running, until
from tests.servers.polymarket import Polymarket, book, resolved, score, us_game
from tracker.engine import Engine
from tracker.live.joiner import Joiner
from tracker.live.matching import KnownGame
from tracker.live.pipeline import OWN, TIMER, Pipeline, user_frame

START = NOW - 2 * HOUR_NS
WINNERS = [kalshi.contract(kalshi.ALTON, "Alton"), kalshi.contract(kalshi.BRILL, "Brill")]


def kalshi_scores(**details):
    return "scores", {"live_datas": [{"milestone_id": "m1", "details": details}]}


def kalshi_soccer():
    names = {"ALT": "Alton", "BRI": "Brill", "TIE": "Tie"}
    contracts = [kalshi.contract(f"KXEPLGAME-{kalshi.GAME}-{code}", name) for code, name in names.items()]
    return "events epl GAME", kalshi.page(START, *contracts)


FINALS = {  # the feed, what lists the game, and what gives a final score of home to 2
    "polymarket's socket": (
        ("events nba", {"events": [us_game(START)]}),
        lambda home: ("scores", score(f"2-{home}", "FT", "", ended=True)),
    ),
    "polymarket's listing": (
        ("events nba", {"events": [us_game(START)]}),
        lambda home: ("events nba", {"events": [us_game(START, ended=True, score=f"2-{home}")]}),
    ),
    "kalshi": (
        ("events nba GAME", kalshi.page(START, *WINNERS)),
        lambda home: kalshi_scores(widget_status="final", home_points=home, away_points=2),
    ),
    "kalshi's soccer": (
        kalshi_soccer(),
        lambda home: kalshi_scores(widget_status="final", home_same_game_score=home, away_same_game_score=2),
    ),
    "espn": (
        ("scoreboard nba 20270102", {"events": [espn.game(START)]}),
        lambda home: ("scoreboard nba 20270102", {"events": [espn.game(START, "FINAL", (home, 2))]}),
    ),
    "oddsapi": (
        ("events nba", [oddsapi.match(START)]),
        lambda home: ("scores nba", [oddsapi.match(START, score=(home, 2), completed=True)]),
    ),
    "apifootball": (
        ("fixtures epl", apifootball.envelope(apifootball.fixture(START))),
        lambda home: ("fixtures epl", apifootball.envelope(apifootball.fixture(START, "FT", (home, 2)))),
    ),
}


@pytest.mark.parametrize("name", FINALS)
def test_a_corrected_final_is_passed_on(name):
    tape, (listing, final) = Tape(name.partition("'")[0]), FINALS[name]
    tape.play(*listing)
    for home in (2, 3):
        (state,) = tape.play(*final(home)).of(GameState)
        assert (state.status, state.home_score, state.away_score) == ("final", home, 2)
        tape.wait(300)


def test_the_catalogues_old_final_does_not_undo_a_pushed_correction():
    feed = Feed(us_game(START))
    feed.play("scores", score("2-3", "FT", "", ended=True))
    feed.wait(120)
    assert feed.play("events nba", {"events": [us_game(START, ended=True, score="2-2")]}).of(GameState) == []


@pytest.mark.parametrize("feed", ["oddsapi", "apifootball"])
async def test_a_feed_that_pays_for_requests_asks_for_a_final_once_more(feed, monkeypatch):
    clock = afternoon(1000)
    async with {"oddsapi": oddsapi.OddsApi, "apifootball": apifootball.ApiFootball}[feed](clock) as server:
        point_at(monkeypatch, server)
        server.start_ns, server.score = clock.now_ns() - HOUR_NS, (2, 2)
        async with running(feed, clock, ["nba" if feed == "oddsapi" else "epl"]) as run:

            def finals():
                return [state.home_score for state in run.events.of(GameState) if state.status == "final"]

            await until(lambda: run.events.of(GameState))
            server.completed, server.short = True, "FT"
            await until(finals)
            server.score = (3, 2)
            await until(lambda: run.events.of(GameReleased))
    assert (finals()[0], finals()[-1]) == (2, 3)


def test_a_postponed_game_is_held_until_it_is_played_and_resolved():
    feed = Feed(us_game(START))
    feed.play("scores", score("", "", "", status="Postponed"))
    assert (feed.state.status, feed.state.ending) == ("void", "postponed")
    assert not feed.wait(3 * 86400).of(GameReleased)
    later = us_game(feed.now_ns + 4 * DAY_NS)
    assert feed.play("events nba", {"events": [later]}).of(GameListed)[0].game == NBA
    assert feed.state.status == "pre"
    assert not feed.wait(600).of(GameReleased)
    feed.now_ns += 4 * DAY_NS
    feed.play("scores", score("10-4", "Q1", "3:00"))
    assert (feed.state.status, feed.state.away_score) == ("live", 10)
    closed = feed.play("events nba", {"events": [resolved(later, 1, 0)]}).of(MarketListed)
    assert dict(closed[0].results) == {"away": 1, "home": -1}
    assert feed.wait(601).of(GameReleased)


async def test_a_game_that_is_put_off_in_silence_is_found_by_its_slug(monkeypatch):
    clock = afternoon(300)
    async with Polymarket(clock) as server:
        point_at(monkeypatch, server)
        server.events = [us_game(clock.now_ns() + HOUR_NS)]
        async with running("polymarket", clock, ["nba"]) as run:
            await until(lambda: run.events.of(GameListed))
            server.events[0]["startTime"] = iso_time(later_ns := clock.now_ns() + 9 * DAY_NS)
            first, moved = await until(lambda: run.events.of(GameListed)[1:] and run.events.of(GameListed))
            server.events = [resolved(server.events[0], 0, 1)]
            await until(lambda: any(listed.results for listed in run.events.of(MarketListed)))
    assert moved.game == first.game and 0 <= later_ns - moved.start_ns < SECOND_NS


def test_after_a_restart_a_rescheduled_game_is_still_the_one_that_was_bet_on():
    old = GameListed(0, "the-old-id", "nba", "Brill Bees", "Alton Ants", "nba", START)
    pipeline, now_ns = Pipeline(Joiner({}, [KnownGame(old)], [old.game])), NOW + 9 * DAY_NS
    page = encode({"events": [resolved(us_game(now_ns - HOUR_NS), 1, 0)]})
    heard = Heard(pipeline.tick(Frame(now_ns, "polymarket", f"events nba {START}", page)))
    assert {event.game for event in heard} == {old.game}
    assert heard.of(GameListed)[-1].start_ns == now_ns - HOUR_NS and heard.of(MarketListed)[0].results


def test_a_resolution_that_changes_is_announced_again():
    feed = Feed(us_game(START))
    first, second = (feed.play("events nba", {"events": [resolved(us_game(START), *p)]}) for p in ((1, 0), (0.5, 0.5)))
    assert dict(first.of(MarketListed)[0].results) == {"away": 1, "home": -1}
    listed = second.of(MarketListed)[0]
    assert (listed.results, dict(listed.payouts)) == ((), {"away": 0.5, "home": 0.5})


def test_kalshis_fair_price_for_a_game_that_was_never_played_is_waited_for():
    tape = Tape("kalshi")
    tape.play("events nba GAME", kalshi.page(START, *WINNERS))
    tape.play(*kalshi_scores(status="postponed"))
    assert not tape.wait(2 * 86400).of(GameReleased)
    ended = {"status": "finalized", "result": "scalar"}
    paid = [
        one | ended | {"settlement_value_dollars": value} for one, value in zip(WINNERS, ("0.3", "0.7"), strict=True)
    ]
    (listed,) = tape.play("statuses", {"markets": paid}).of(MarketListed)
    assert (listed.market, listed.status, dict(listed.payouts)) == (TWO_WAY, "closed", {"away": 0.3, "home": 0.7})
    assert tape.wait(1).of(GameReleased)


class Desk:
    """Frames through the whole pipeline and the engine, with one real bet on the home side."""

    def __init__(self, feed, listing, venue):
        self.feed, self.now_ns, self.bets = feed, NOW, []
        self.pipeline, self.engine = Pipeline(Joiner({})), Engine()
        self.play(*listing)
        (game,) = self.engine.games
        self.take(user_frame(NOW, BetEntered(NOW, game, venue, TWO_WAY, "home", 2.0, 0.01)))

    def play(self, channel, message):
        self.take(Frame(self.now_ns, self.feed, channel, encode(message)))
        self.wait(60)

    def wait(self, seconds):
        self.now_ns += seconds * SECOND_NS
        self.take(Frame(self.now_ns, OWN, TIMER, b""))

    def take(self, frame):
        if tick := self.pipeline.tick(frame):
            self.engine.process(tick)
        self.bets += self.engine.drain().bets


@pytest.mark.parametrize("name", ["oddsapi", "espn", "kalshi", "polymarket's socket"])
def test_a_bet_is_settled_again_when_the_final_is_corrected(name):
    listing, final = FINALS[name]
    desk = Desk(name.partition("'")[0], listing, "onebook")
    desk.play(*final(1))
    assert desk.bets[-1].result == "lost"
    desk.wait(400)
    desk.play(*final(3))
    assert desk.bets[-1].result == "won"


def test_a_bet_on_a_postponed_game_stays_open_and_is_lost_when_that_is_played():
    desk = Desk("polymarket", ("events nba", {"events": [us_game(START)]}), "polymarket")
    desk.play("scores", score("", "", "", status="Postponed"))
    for _ in range(5):
        desk.wait(86400)
    assert desk.bets[-1].result == "open"
    played = us_game(desk.now_ns - 3 * HOUR_NS, ended=True, score="101-99")
    desk.play("events nba", {"events": [resolved(played, 1, 0)]})
    assert desk.bets[-1].result == "lost"


def test_a_book_that_comes_before_the_first_clock_is_frozen_only_by_the_play_that_follows():
    desk = Desk("polymarket", ("events nba", {"events": [us_game(START)]}), "polymarket")
    for clock, sound in (("11:00", True), ("5:00", False)):
        for channel, message in (("market 1", book(ANTS, [0.4], [0.41])), ("scores", score("55-55", "Q3", clock))):
            desk.take(Frame(desk.now_ns, "polymarket", channel, encode(message)))
        (game,) = desk.engine.snapshot().games.values()
        assert (game.market.offer("polymarket", TWO_WAY, "away").problem is None) == sound
        desk.now_ns += SECOND_NS
