import pytest

from models.events import SECOND_NS, ClosingPrices, Damage, GameListed, GameReleased, GameState, Prices
from models.markets import SCORE, THREE_WAY, spread, total
from models.times import MINUTE_NS
from tests.feeds.tapes import NOW, Tape, backs, check_mutations
from tests.servers.apifootball import BEFORE, HANDICAP, RESULT, SCORES, TOTALS, bet, envelope, fixture, live, row
from tracker.engine import Engine

START = NOW - 90 * MINUTE_NS


@pytest.fixture
def tape():
    tape = Tape("apifootball")
    tape.play("fixtures epl", envelope(fixture(START), fixture(START, league=40)))
    return tape


def state_after(tape, *args, **fields):
    return tape.play("fixtures epl", envelope(fixture(START, *args, **fields))).of(GameState)[0]


def test_odds_are_joined_to_their_fixture_with_its_state(tape):
    heard = tape.play("odds", envelope(live(NOW - 10 * SECOND_NS)))
    assert [(game.home, game.away, game.league) for game in tape.heard.of(GameListed)] == [
        ("Northby", "Southam", "epl")
    ]
    assert backs(heard) == {
        (THREE_WAY, "home"): 4, (THREE_WAY, "draw"): 1.53, (THREE_WAY, "away"): 6.5,
        (SCORE, "1-1"): 1.7, (SCORE, "2-1"): 4.75, (SCORE, "1-2"): 8,
        (total(2.5), "over"): 2.2, (total(2.5), "under"): 1.65,
        (spread("home", -0.25), "home"): 2.7, (spread("home", -0.25), "away"): 1.45,
    }  # fmt: skip
    state = heard.of(GameState)[0]
    assert (state.status, state.period, state.elapsed_s, state.home_score) == ("live", 2, 71 * 60 + 15, 1)
    assert heard.of(Prices)[0].source_ns == NOW - 10 * SECOND_NS


def test_a_few_open_scores_are_not_taken_for_a_whole_book(tape):
    tape.play("odds", envelope(live(NOW, RESULT, bet(23, row("1-1", 1.7), row("2-1", 4.75)))))
    engine = Engine()
    engine.process(tape.heard)
    market = engine.snapshot().games["1500001"].market
    assert market.offer("apifootball", SCORE, "2-1").priced is None
    assert all(market.offer("apifootball", THREE_WAY, side).priced for side in THREE_WAY.sides)


def test_errors_with_an_empty_response_do_not_mean_no_games(tape):
    tape.play("odds", envelope(live(NOW)))
    assert tape.play("odds", envelope(errors={"rateLimit": "Too many"})) == []
    assert tape.play("odds", envelope(live(NOW), pages=2)).of(Damage)


def test_two_scores_withhold_prices_until_they_agree(tape):
    tape.play("odds", envelope(live(NOW)))
    tape.play("odds", envelope(live(NOW, score=(2, 1))))
    assert (backs(tape.heard), list(tape.heard.doubts())) == ({}, ["score"])
    state_after(tape, score=(2, 1))
    tape.play("odds", envelope(live(NOW, SCORES, TOTALS, HANDICAP, score=(2, 1))))
    assert tape.heard.doubts() == {}
    assert set(backs(tape.heard)) >= {(SCORE, "2-1"), (total(2.5), "over"), (total(2.5), "under")}
    state_after(tape, score=(3, 1))
    assert backs(tape.heard) == {}


def test_rounded_lines_are_skipped_and_main_picks_among_copies(tape):
    rounded = bet(25, row("Over", 2, "2", main=True), row("Over", 3, "2"), row("Under", 1.8, "3"))
    copies = bet(59, row("Home", 9), row("Home", 4, main=True), row("Draw", 1.5, main=False))
    heard = tape.play("odds", envelope(live(NOW, rounded, copies)))
    assert backs(heard) == {(THREE_WAY, "home"): 4, (THREE_WAY, "draw"): 1.5}


def test_odds_from_before_the_match_are_read_by_name(tape):
    (closing,) = tape.play("closing 1500001", envelope(BEFORE))
    assert isinstance(closing, ClosingPrices)
    assert [quote.back for quote in closing.quotes] == [2.1, 3.4, 3.6, 1.9, 1.9]


@pytest.mark.parametrize(
    ("short", "status", "home"),
    [("NS", "pre", None), ("HT", "break", 2), ("INT", "suspended", 2), ("PST", "void", None), ("FT", "final", 2)],
)
def test_statuses(tape, short, status, home):
    state = state_after(tape, short, (2, 1))
    assert (state.status, state.home_score) == (status, home)


def test_extra_time_ends_the_match_at_its_score_after_ninety_minutes(tape):
    extra = {**fixture(START, "ET", (2, 1), 100), "score": {"fulltime": {"home": 1, "away": 1}}}
    state = tape.play("fixtures epl", envelope(extra)).of(GameState)[0]
    assert (state.status, state.home_score, state.away_score) == ("final", 1, 1)
    assert tape.play("odds", envelope(live(NOW))) == []
    assert tape.wait(601).of(GameReleased)
    assert tape.play("fixtures epl", envelope(extra)) == []


def test_a_second_yellow_and_its_red_are_one_sending_off(tape):
    details = ("Yellow Card", "Second Yellow card", "Red Card")
    cards = [{"type": "Card", "detail": detail, "team": {"id": 22}, "player": {"id": 5}} for detail in details]
    state = state_after(tape, events=cards)
    assert (state.home_reds, state.away_reds) == (0, 1)


def test_damaged_replies_give_sound_events_or_damage():
    script = [("fixtures epl", fixture(START)), ("closing 1500001", BEFORE), ("odds", live(NOW))]
    check_mutations("apifootball", [(channel, envelope(item)) for channel, item in script], 100)
