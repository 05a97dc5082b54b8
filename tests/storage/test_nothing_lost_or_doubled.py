"""Which rows the history shows when several runs hold the same game."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storage.history import HistoryWriter, open_bets
from tests.storage.rows import DAY, NOON_NS, ask, bet, estimate, feed, game, ns, quote, signal, state, store, together

SECONDS = f"round(epoch(ts) - {NOON_NS // 10**9}, 3)"
TOTAL = {"market": "total", "selection": "over", "line": 2.5}


def played(times, mark, **market):
    """What an engine gives for quotes at these times. `mark` shows whose rows these are."""
    rows = [game(times[0], prior_home=mark), game(times[-1], prior_home=mark)]
    for at in times:
        rows += [quote(at, size=mark, **market), estimate(at, margin=mark), signal(at, stake=mark, **market)]
    return rows


def shown(data_dir, table):
    mark = {"quotes": "size", "estimates": "margin", "signals": "stake", "bets": "stake", "states": "elapsed"}[table]
    return ask(data_dir, f"SELECT {SECONDS}, {mark} FROM {table} ORDER BY ALL")


def assert_shown(data_dir, expected):
    assert {table: shown(data_dir, table) for table in ("quotes", "estimates", "signals")} == dict.fromkeys(
        ("quotes", "estimates", "signals"), expected
    )


def test_a_second_replay_takes_the_place_of_the_first(data_dir):
    store(data_dir, *played([0, 10], 1), bet(0, stake=1), bet(10, stake=1), signal(5, stake=1), feed(0))
    store(data_dir, *played([0, 10], 2), bet(10, stake=2), feed(0))
    assert_shown(data_dir, [(0, 2), (10, 2)])
    assert shown(data_dir, "bets") == [(10, 2)]
    assert ask(data_dir, "SELECT prior_home FROM games") == [(2,)]


def test_a_file_and_then_the_same_file_with_another(data_dir):
    store(data_dir, *played([0, 10], 1))
    store(data_dir, *played([0, 10], 2), *played([5], 2, **TOTAL))
    assert_shown(data_dir, [(0, 2), (5, 2), (10, 2)])


def test_two_files_and_then_one_of_them_keeps_the_other_market(data_dir):
    store(data_dir, *played([0, 10], 1), *played([5, 20], 1, **TOTAL))
    store(data_dir, *played([0, 10], 2))
    assert shown(data_dir, "quotes") == shown(data_dir, "signals") == [(0, 2), (5, 1), (10, 2), (20, 1)]
    assert shown(data_dir, "estimates") == [(0, 2), (10, 2), (20, 1)]


def test_with_and_then_without_game_state(data_dir):
    store(data_dir, state(-5, elapsed=1), *played([0, 10], 1), estimate(15, margin=1), game(15, home_score=3))
    store(data_dir, *played([0, 10], 2), state(0, elapsed=2, inferred=True))
    assert_shown(data_dir, [(0, 2), (10, 2)])
    assert shown(data_dir, "states") == [(0, 2)]
    assert ask(data_dir, "SELECT home_score FROM games") == [(None,)]


@pytest.mark.parametrize(
    "other", [TOTAL, {"venue": "w"}, {"period": "first_half"}, {"line": -0.25}, {"three_way": True}]
)
def test_another_market_of_the_same_event_loses_nothing(data_dir, other):
    store(data_dir, quote(0, size=1), quote(10, size=1), estimate(10, margin=1), state(3, elapsed=7))
    store(data_dir, quote(0, size=2, **other), quote(10, size=2, **other), estimate(10, margin=2), state(3, elapsed=7))
    assert shown(data_dir, "quotes") == [(0, 1), (0, 2), (10, 1), (10, 2)]
    assert shown(data_dir, "estimates") == [(10, 1), (10, 2)]
    assert shown(data_dir, "states") == [(3, 7)]


def test_a_file_with_no_names_does_not_blank_them(data_dir):
    store(data_dir, game(0, home="Owls", away="Foxes", home_score=1), quote(0))
    store(data_dir, game(5, status="final"), quote(5, **TOTAL))
    assert ask(data_dir, "SELECT home, away, home_score, status FROM games") == [("Owls", "Foxes", 1, "final")]


@pytest.mark.parametrize("order", [1, -1])
def test_two_halves_of_a_recording_in_either_order(data_dir, order):
    for times, mark in [([0, 10], 1), ([11, 20], 2)][::order]:
        store(data_dir, *played(times, mark), state(0, elapsed=0), state(20, elapsed=20))
    assert_shown(data_dir, [(0, 1), (10, 1), (11, 2), (20, 2)])
    assert shown(data_dir, "states") == [(0, 0), (20, 20)]
    assert ask(data_dir, "SELECT prior_home FROM games") == [(2,)]


def test_part_of_a_recording_replaces_only_that_part(data_dir):
    store(data_dir, *played([0, 10, 20, 30], 1))
    store(data_dir, *played([10, 20], 2))
    assert_shown(data_dir, [(0, 1), (10, 2), (20, 2), (30, 1)])


def test_the_parts_either_side_of_an_earlier_replay_do_not_hide_it(data_dir):
    store(data_dir, *played([DAY, DAY + 10], 1))
    store(data_dir, *played([0, 2 * DAY], 2))
    assert_shown(data_dir, [(0, 2), (DAY, 1), (DAY + 10, 1), (2 * DAY, 2)])


@pytest.mark.parametrize("teams", [{}, {"home": "Larks"}])
def test_an_id_that_comes_back_on_another_day_is_another_game(data_dir, teams):
    for _ in range(2):
        store(data_dir, game(0, home="Owls", status="final", home_score=1), quote(0), bet(0, bet="1"))
        store(data_dir, game(DAY, **{"home": "Owls"} | teams, home_score=2), quote(DAY), bet(DAY, bet="1"))
    assert ask(data_dir, "SELECT game, home_score FROM games JOIN bets USING (game) ORDER BY 1") == [
        ("g", 1),
        ("g#2", 2),
    ]
    assert len(shown(data_dir, "quotes")) == len(shown(data_dir, "bets")) == 2


def test_a_game_priced_days_ahead_is_one_game(data_dir):
    store(data_dir, game(0, status="pre"), live=True)
    store(data_dir, game(3 * DAY, status="final"), live=True)
    assert ask(data_dir, "SELECT status FROM games") == [("final",)]


def test_an_interrupted_replay_does_not_hide_a_complete_one(data_dir):
    store(data_dir, *played([0, 10, 20], 1))
    store(data_dir, *played([0, 10], 2), finished=False)
    assert_shown(data_dir, [(0, 1), (10, 1), (20, 1)])


def test_interrupted_replays_show_until_one_completes(data_dir):
    store(data_dir, *played([0, 10], 1), finished=False)
    store(data_dir, *played([0], 2), finished=False)
    assert_shown(data_dir, [(0, 2), (10, 1)])
    store(data_dir, *played([0, 10, 20], 3))
    assert_shown(data_dir, [(0, 3), (10, 3), (20, 3)])


@pytest.mark.parametrize("order", [1, -1])
def test_a_replay_never_replaces_a_live_run(data_dir, order):
    live = [*played([0, 10], 1), bet(0, stake=1), feed(0), feed(900)]
    again = [*played([0, 10], 2), signal(800, stake=2), bet(0, 10, stake=2), bet(10, stake=2), feed(0), feed(900)]
    for rows in [live, again][::order]:
        store(data_dir, *rows, live=rows is live)
    assert_shown(data_dir, [(0, 1), (10, 1)])
    assert shown(data_dir, "bets") == [(0, 1)]
    assert ask(data_dir, "SELECT count(*) FROM feeds") == [(2,)]


def test_a_journal_fills_in_what_a_crashed_run_did_not_store(data_dir):
    store(data_dir, *played([0, 10], 1), live=True, finished=False)
    store(data_dir, *played([0, 10, 10.1], 2))
    assert_shown(data_dir, [(0, 1), (10, 1), (10.1, 2)])


def test_two_recorders_on_one_game(data_dir):
    store(data_dir, *played([0, 10], 1), feed(0), live=True)
    store(data_dir, *played([-0.01, 10.01, 20], 2), quote(5, venue="w", size=2), feed(0), live=True)
    assert shown(data_dir, "quotes") == [(0, 1), (5, 2), (10, 1), (20, 2)]
    assert shown(data_dir, "estimates") == [(0, 1), (10, 1), (20, 2)]
    assert ask(data_dir, "SELECT count(*) FROM feeds") == [(2,)]


def test_a_second_recorder_shows_where_the_first_was_cut_off(data_dir):
    store(data_dir, *played([0, 10, 900], 1), live=True)
    store(data_dir, *played([0, 10, 400, 900], 2), live=True)
    assert_shown(data_dir, [(0, 1), (10, 1), (400, 2), (900, 1)])


def test_a_recorder_restarted_at_once_loses_nothing(data_dir):
    store(data_dir, *played([0, 10], 1), live=True)
    store(data_dir, *played([10.1, 20], 2), live=True)
    assert_shown(data_dir, [(0, 1), (10, 1), (10.1, 2), (20, 2)])


def test_a_later_live_run_settles_an_open_bet(data_dir):
    placed = bet(5, stake=0.01)
    store(data_dir, quote(0), placed, quote(10), live=True)
    store(data_dir, bet(3, game="replayed"))
    assert open_bets(data_dir) == [placed]
    store(data_dir, quote(100), bet(5, 200, stake=0.01, result="won", profit=0.01), live=True)
    assert ask(data_dir, "SELECT result, profit, epoch_ns(updated) FROM bets WHERE game = 'g'") == [
        ("won", 0.01, ns(200))
    ]
    assert open_bets(data_dir) == []


def test_a_real_bet_entered_at_the_second_recorder_is_kept(data_dir):
    store(data_dir, *played([0, 10], 1), live=True)
    store(data_dir, *played([0, 10], 2), bet(4, stake=2), bet(5, stake=3, ground="user"), live=True)
    assert shown(data_dir, "bets") == [(5, 3)]


@settings(max_examples=6)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4), st.booleans(), st.booleans()), min_size=2, max_size=5))
def test_any_cuts_of_one_recording_give_each_row_once(cuts):
    with tempfile.TemporaryDirectory() as folder:
        for first, length, live, finished in cuts:
            store(Path(folder), *played(range(first, first + length + 1), 1), live=live, finished=finished)
        times = sorted({at for first, length, *_ in cuts for at in range(first, first + length + 1)})
        assert_shown(Path(folder), [(at, 1) for at in times])


def flushed(data_dir, *rows, live):
    writer = HistoryWriter(data_dir, live=live)
    writer.write(together(*rows))
    writer.flush()
    return writer


def test_a_replay_in_progress_shows_only_its_new_games(data_dir):
    store(data_dir, *played([0, 10], 1))
    with flushed(data_dir, *played([0, 10], 2), quote(5, game="new", size=3), live=False):
        assert shown(data_dir, "quotes") == [(0, 1), (5, 3), (10, 1)]
    assert shown(data_dir, "quotes") == [(0, 2), (5, 3), (10, 2)]


def test_a_second_recorder_in_progress_shows_its_own_venue_and_takes_over_when_the_first_ends(data_dir):
    first = flushed(data_dir, *played([0, 10], 1), live=True)
    with flushed(data_dir, *played([0.01, 10.01], 2), quote(5, venue="w", size=2), live=True) as second:
        assert shown(data_dir, "quotes") == [(0, 1), (5, 2), (10, 1)]
        first.close()
        second.write(together(*played([20], 2)))
        second.flush()
        assert shown(data_dir, "quotes") == [(0, 1), (5, 2), (10, 1), (20, 2)]
    assert shown(data_dir, "quotes") == [(0, 1), (5, 2), (10, 1), (20, 2)]


def test_a_journal_replayed_during_its_recording_doubles_nothing(data_dir):
    with flushed(data_dir, *played([0, 10], 1), live=True) as recorder:
        store(data_dir, *played([0, 10, 11], 2))
        assert_shown(data_dir, [(0, 1), (10, 1), (11, 2)])
        recorder.write(together(*played([11], 1)))
    assert_shown(data_dir, [(0, 1), (10, 1), (11, 1)])


def test_a_real_bet_entered_afterwards_replaces_nothing(data_dir):
    store(data_dir, *played([0, 10], 1))
    store(data_dir, bet(0, 10, ground="user", stake=3), live=True)
    store(data_dir, *played([0, 10], 2))
    assert_shown(data_dir, [(0, 2), (10, 2)])
    assert shown(data_dir, "bets") == [(0, 3)]


def test_a_real_bet_shows_its_latest_revision(data_dir):
    store(data_dir, bet(5, 20, bet="r", ground="user", stake=2, revision=1), live=True)
    store(data_dir, bet(0, 30, bet="r", ground="user", stake=1), live=True)  # a recorder's mark, after the edit
    assert shown(data_dir, "bets") == [(5, 2)]
    store(data_dir, bet(5, 40, bet="r", ground="user", result="deleted", revision=2), live=True)
    assert shown(data_dir, "bets") == []
