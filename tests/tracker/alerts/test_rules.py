"""The user's own alerts, read from their words and held against a real engine."""

import pytest

from models.errors import InputError
from models.events import BetEntered, FeedStatus, GameListed, GameState, MarketListed, Prices, Quote, Terms
from models.markets import TWO_WAY, spread
from tests.scripted import Script, soccer_quotes
from tests.tracker.dashboard.games import at, prices
from tracker.alerts.alert import AddAlert, RemoveAlert
from tracker.alerts.desk import AlertDesk
from tracker.alerts.rules import EXAMPLES, parse_rule
from tracker.engine import Engine
from tracker.settings import Settings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Chiefs price above 2.5", ("price", "chiefs", "", None, True, 2.5)),
        ("  Kansas  City -3.5 PRICE below +150", ("price", "kansas city", "", -3.5, False, 2.5)),
        ("Chiefs price above 80c", ("price", "chiefs", "", None, False, 1.25)),
        ("Chiefs price below 0.25", ("price", "chiefs", "", None, True, 4.0)),
        ("Schalke 04 probability below 40%", ("probability", "schalke 04", "", None, False, 0.4)),
        ("Arsenal draw probability above 0.3", ("probability", "arsenal", "draw", None, True, 0.3)),
        ("over 2.5 price above 6/4", ("price", "", "over", 2.5, True, 2.5)),
        ("position below -20", ("position", "", "", None, False, -20)),
        ("volatility jumps", ("volatility", "", "", None, True, 0.2)),
        ("Lakers volatility jumps 150%", ("volatility", "lakers", "", None, True, 1.5)),
        ("kalshi feed down", ("feed", "kalshi", "", None, True, 0)),
    ],
)
def test_what_a_rule_means(text, expected):
    rule = parse_rule(text)
    assert (rule.watched, rule.name, rule.selection, rule.line, rule.above, rule.level) == expected


@pytest.mark.parametrize(
    "text",
    ["", "Chiefs", "price above 1", "probability above 40", "probability above 140%", "position above nan",
     "over price above 2", "Chiefs -3.3 price above 2", "volatility jumps 20", "x" * 100_000 + " feed down"],
)  # fmt: skip
def test_what_is_no_rule(text):
    with pytest.raises(InputError, match="is not an alert"):
        parse_rule(text)


def test_the_examples_are_rules_and_a_bad_setting_is_refused(inplay, monkeypatch):
    assert [parse_rule(text).text for text in EXAMPLES] == list(EXAMPLES)
    monkeypatch.setenv("INPLAY_ALERTS", "feed down, Chiefs are losing")
    status, _, err = inplay("games")
    assert (status, "'Chiefs are losing' is not an alert" in err) == (2, True)


class Run:
    def __init__(self, data_dir, *alerts, **settings):
        self.desk = AlertDesk(Settings(data_dir=str(data_dir), alerts=alerts, **settings), live=True)
        self.engine = Engine()
        self.send(GameListed(at(0), "g", "darts", "Atlético", "Bees"), GameState(at(0), "g", "live"))

    def send(self, *events):
        self.engine.process(events)
        return [alert.text for alert in self.desk.check(self.engine.snapshot())]

    def home_at(self, second, odds):
        return self.send(prices(second, "g", "north", odds, odds / (odds - 1)))


def test_a_level_alerts_on_crossing_and_not_again_while_it_flickers(data_dir):
    run = Run(data_dir, "atletico price above 2.5", "Wasps price above 1.1")
    path = [(1, 2.4), (2, 2.5), (3, 2.6), (4, 2.4), (20, 2.6), (30, 2.2), (95, 2.7)]
    raised = {second: texts for second, odds in path if (texts := run.home_at(second, odds))}
    assert raised == {
        2: ["Atlético is 2.50 with north (atletico price above 2.5)"],
        95: ["Atlético is 2.70 with north (atletico price above 2.5)"],
    }


def test_a_probability_on_a_line_and_no_alert_from_a_suspended_price(data_dir):
    run = Run(data_dir, "Bees +1.5 probability above 70%", "Bees price above 3")
    assert run.send(MarketListed(at(1), "g", "north", TWO_WAY, "suspended"), prices(1, "g", "north", 1.25, 5.0)) == []
    assert run.send(prices(2, "g", "north", 4.0, 4 / 3, market=spread("away", 1.5))) == [
        "Bees +1.5 is at 75.0% (Bees +1.5 probability above 70%)"
    ]


def test_a_positions_value_is_what_closing_it_would_make(data_dir):
    def book(second, back, lay):
        listed = MarketListed(at(second), "g", "x", TWO_WAY, terms=Terms(exchange=True))
        return listed, Prices(at(second), "g", "x", [Quote(TWO_WAY, "home", back, lay)])

    run = Run(data_dir, "position above 50")
    assert run.send(*book(1, 3.0, 3.1), BetEntered(at(1), "g", "x", TWO_WAY, "home", 3.0, 0.1)) == []
    assert run.send(*book(2, 2.0, 2.02)) == []  # 100 at 3.0 laid off at 2.02 makes 48.51
    assert run.send(*book(3, 1.48, 1.5)) == ["closing your bets now makes +100.00 after fees (position above 50)"]


def test_a_feed_going_down(data_dir):
    run = Run(data_dir, "kalshi feed down")
    states = [("kalshi", "live"), ("espn", "down"), ("kalshi", "down"), ("kalshi", "connecting"), ("kalshi", "down")]
    found = [run.send(FeedStatus(at(n), feed, state, error="no reply")) for n, (feed, state) in enumerate(states, 1)]
    assert found == [[], [], ["no reply"], [], []]


def test_a_jump_in_implied_volatility_and_not_its_decay(data_dir):
    desk, script, found = AlertDesk(Settings(alerts=("volatility jumps 20%",)), live=False), Script().kick_off(), []
    for second in range(20, 601, 20):
        script.drift(second, tilt=0, since=second - 20)
        found += desk.check(script.engine.snapshot())
    assert [alert for alert in found if alert.rule] == []
    for second in range(620, 701, 20):
        script.tick(second, soccer_quotes(2.9, 2.3))  # twice the goals is √2 times the volatility
        found += desk.check(script.engine.snapshot())
    assert ["has risen" in alert.text for alert in found if alert.rule] == [True]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, set()), ({"alert_untested": True}, {(True, False)}), ({"model_weight": 0.5}, {(True, True)})],
)
def test_an_untested_flag_rings_no_bell_unless_asked_for(settings, expected):
    desk = AlertDesk(Settings(**settings), live=False)
    script = Script(model_weight=settings.get("model_weight")).kick_off().drift(900)
    assert any(idea.best.ground == "model" for idea in script.game.ideas)
    assert {(alert.rings, bool(alert.signals)) for alert in desk.check(script.engine.snapshot())} == expected


def test_rules_set_on_screen_outlast_the_run_until_their_game_ends(data_dir):
    first, other = Run(data_dir), Run(data_dir)
    for text, game in (("Bees price above 9", "g"), ("feed down", ""), ("volatility jumps", "")):
        first.desk.obey(AddAlert(text, game))
    other.desk.obey(AddAlert("position above 5"))
    first.desk.obey(RemoveAlert("volatility jumps"))
    second = Run(data_dir)
    assert len(second.home_at(1, 1.1)) == 1
    second.send(GameState(at(2), "g", "final", 1, 0))
    assert [rule.text for rule in Run(data_dir).desk.status.from_dashboard] == ["feed down", "position above 5"]


def test_a_damaged_file_of_rules_is_named_and_set_aside(data_dir):
    data_dir.mkdir()
    (data_dir / "alerts.json").write_text("[{")
    run = Run(data_dir)
    assert "alerts.json" in run.desk.status.problem
    run.desk.obey(AddAlert("feed down"))
    assert (data_dir / "alerts.json.damaged").read_text() == "[{" and not Run(data_dir).desk.status.problem
