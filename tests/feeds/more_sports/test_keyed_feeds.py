"""Hockey and tennis on The Odds API and Betfair."""

import msgspec
import pytest

from feeds.betfair.scores import Score, read_state
from models.events import GameListed, GameState
from models.markets import REGULATION, TWO_WAY, spread
from models.times import HOUR_NS
from tests.feeds.more_sports.reading import START, fields, markets, real
from tests.feeds.tapes import NOW, Tape, afternoon, backs
from tests.servers import betfair, oddsapi
from tests.servers.base import point_at, running, until


def test_a_three_way_in_hockey_is_on_sixty_minutes():
    three = oddsapi.book("h2h", NOW, (oddsapi.HOME, 2.2), ("Draw", 4.0), (oddsapi.AWAY, 3.0))
    game = oddsapi.match(START, "icehockey_nhl", europe=[three], america=oddsapi.usual_books(NOW, 1.5))
    assert markets(Tape("oddsapi").play("odds nhl", [game])) >= {REGULATION, TWO_WAY, spread("home", -1.5)}


def test_betfairs_real_tennis_files_list_as_tennis(shared, inplay):
    status, out, _ = inplay("replay", shared / "inplay/more-sports/betfair", "--headless")
    assert status == 0 and " tennis " in out and "Norrie v Ruud" in out
    periods = inplay("query", "select distinct market, period from quotes order by 2", "--format", "csv")[1]
    assert periods.split()[1:] == ["moneyline,fourth_set", "moneyline,full"]


def test_betfairs_real_tennis_score(shared):
    (listed,) = msgspec.convert(real(shared, "betfair/tennis_score_2017"), list[Score], strict=False)
    state = read_state(listed, {4729711: "away", 8792467: "home"}, NOW)
    assert fields(state, "home_games away_games home_points away_points") == (2, 1, "40", "30")


@pytest.mark.parametrize("answers", [True, False])
async def test_tennis_on_betfair_has_scores_if_that_service_answers(monkeypatch, tmp_path, answers):
    clock = afternoon(40)
    async with betfair.Betfair(clock, tmp_path) as server:
        point_at(monkeypatch, server)
        server.markets = [
            betfair.entry("1.1", clock.now_ns() - HOUR_NS, competition="ATP Basel", eventType={"id": "2"})
        ]
        values = {"player1": "7", "player2": "8", "player1SetsWon": "1", "player2SetsWon": "0"}
        server.scores = [{"eventId": "900", "eventStatus": "IN_PROGRESS", "values": values}] * answers
        async with running("betfair", clock, ["atp"]) as run:
            await until(lambda: backs(run.events) and (run.events.of(GameState) or "scores" not in run.link.parts))
    assert run.events.of(GameListed)[0].sport == "tennis" and not run.link.error
    assert {fields(state, "home_score best_of") for state in run.events.of(GameState)} == (
        {(1, 3)} if answers else set()
    )
