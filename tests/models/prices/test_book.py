import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import poisson

from models.events import Quote
from models.markets import BTTS, OTHER_SCORES, SCORE, THREE_WAY, TWO_WAY, Market, total
from models.prices.book import read_book
from models.prices.overround import METHODS


def quotes(market, **prices):
    return [Quote(market, name, *(odds if isinstance(odds, tuple) else (odds,))) for name, odds in prices.items()]


def chances(book):
    return {priced.pick.selection: priced.probability for priced in book.priced}


def matrix(most_goals, margin=1.3):
    cells = {
        (i, j): poisson.pmf(i, 1.5) * poisson.pmf(j, 1.1) for i in range(most_goals + 1) for j in range(most_goals + 1)
    }
    return [Quote(SCORE, f"{i}-{j}", 1 / (p * margin)) for (i, j), p in cells.items()]


def test_sides_go_by_name_and_never_by_position():
    listed = quotes(TWO_WAY, away=4.20, home=1.25)
    for order in (listed, listed[::-1]):
        book = read_book(order, ("away", "home"), exchange=False, method="proportional")
        assert chances(book)["home"] == pytest.approx(0.770642, abs=1e-6)


def test_an_exchange_gives_the_mid_and_half_the_spread_as_its_error():
    book = read_book(quotes(TWO_WAY, home=(1 / 0.63, 1 / 0.61), away=(1 / 0.39, 1 / 0.37)), exchange=True)
    assert chances(book) == pytest.approx({"home": 0.62, "away": 0.38})
    assert book.priced[0].error == pytest.approx(0.01, abs=0.001)
    assert not book.indicative


def test_a_whole_exchange_book_sums_to_one_within_each_spread():
    listed = quotes(THREE_WAY, home=(2.0, 2.02), draw=(3.0, 4.5), away=(4.0, 4.1))
    found = chances(read_book(listed, exchange=True))
    assert sum(found.values()) == pytest.approx(1)
    assert all(1 / quote.lay < found[quote.selection] < 1 / quote.back for quote in listed)


def test_a_sound_selection_keeps_its_probability_beside_filler():
    book = read_book(quotes(THREE_WAY, home=(2.0, 2.5), draw=(1.02, 1000), away=(5.0, None)), exchange=True)
    assert chances(book) == pytest.approx({"home": 0.45})


@pytest.mark.parametrize(
    ("listed", "exchange", "problem"),
    [
        ([], True, "empty"),
        (quotes(TWO_WAY, home=None), False, "empty"),
        (quotes(TWO_WAY, home=(1.5, None), away=(None, 3.0)), True, "one-sided"),
        (quotes(TWO_WAY, home=(1.6, 1.5), away=(2.9, 3.0)), True, "crossed"),
        (quotes(TWO_WAY, home=(1.5, 1.52), away=(1.5, 1.52)), True, "crossed"),
        (quotes(THREE_WAY, home=(1.02, 1.03), away=(1.24, 1.25)), True, "crossed"),
        (quotes(TWO_WAY, home=(1.02, 1000), away=(1.02, 1000)), True, "wide"),
        (quotes(TWO_WAY, home=1.02, away=1.02), False, "wide"),
        (quotes(THREE_WAY, home=2.0, away=4.0), False, "incomplete"),
        (quotes(TWO_WAY, home=2.5, away=3.0), False, "incomplete"),
        (quotes(TWO_WAY, home=1.0, away=30), False, "incomplete"),
    ],
)
def test_an_unsound_book_gives_a_reason_and_no_probability(listed, exchange, problem):
    book = read_book(listed, exchange=exchange)
    assert (book.priced, book.problem) == ((), problem)


def test_a_market_with_several_winners_is_not_normalised():
    placed = quotes(Market("other", name="to be placed"), a=(1.25, 1.25), b=(1.25, 1.25), c=(2.5, 2.5))
    assert chances(read_book(placed, ("a", "b", "c"), exchange=True)) == pytest.approx({"a": 0.8, "b": 0.8, "c": 0.4})


def test_a_larger_margin_means_a_larger_error():
    sharp, soft = (read_book(quotes(TWO_WAY, home=odds, away=odds), exchange=False).priced[0] for odds in (1.98, 1.8))
    assert soft.error > 4 * sharp.error


def test_a_method_that_refuses_falls_back_to_power():
    book = read_book(quotes(THREE_WAY, home=1.04, draw=12, away=101), exchange=False, method="additive")
    assert chances(book)["away"] == pytest.approx(0.003118, abs=1e-6)


@pytest.mark.parametrize(("line", "decided"), [(1.5, True), (1.75, True), (2, True), (2.25, False), (2.5, False)])
def test_a_total_that_can_no_longer_lose_is_dropped(line, decided):
    book = read_book(quotes(total(line), over=1.9, under=1.9), exchange=False, score=(1, 1))
    assert book.problem == ("decided" if decided else None)


def test_the_score_decides_both_to_score_but_says_nothing_of_another_period():
    assert read_book(quotes(BTTS, yes=1.9, no=1.9), exchange=False, score=(1, 1)).problem == "decided"
    assert read_book(quotes(total(0.5, "second_half"), over=1.9, under=1.9), exchange=False, score=(1, 1)).priced


def test_impossible_scores_are_dropped_before_normalising():
    prices = {"0-0": 3.0, "0-2": 5.8, "1-0": 2.0, "1-1": 4.0, **dict.fromkeys(OTHER_SCORES, 12.0)}
    book = read_book(quotes(SCORE, **prices), tuple(prices), exchange=False, score=(1, 0))
    assert chances(book) == pytest.approx({"1-0": 0.5, "1-1": 0.25, **dict.fromkeys(OTHER_SCORES, 1 / 12)})
    assert book.priced[-1].pick.listed == tuple(prices)


def test_a_long_matrix_with_no_other_cell_leaves_room_for_the_unlisted_scores():
    found = chances(read_book(matrix(4), exchange=False, method="proportional"))
    assert found["1-1"] == pytest.approx(
        poisson.pmf(1, 1.5) * poisson.pmf(1, 1.1), rel=5e-3
    )  # 2.4% too high if taken as whole


@pytest.mark.parametrize("listed", [matrix(1), matrix(2, margin=1.45), [q for q in matrix(5) if q.selection != "1-1"]])
def test_a_matrix_that_leaves_out_likely_scores_gives_nothing(listed):
    assert read_book(listed, exchange=False).problem == "incomplete"


def test_last_traded_prices_are_indicative_and_the_older_one_gives_way():
    traded = [Quote(TWO_WAY, "home", last=1.25), Quote(TWO_WAY, "away", last=2.5)]
    book = read_book(traded, exchange=True, ages_s=[0, 1800])
    assert book.indicative
    assert chances(book) == pytest.approx({"home": 0.8, "away": 0.2}, abs=0.005)
    assert book.priced[1].error > 10 * book.priced[0].error


prices = (
    st.none()
    | st.floats(1.001, 1000)
    | st.floats(1.5, 4)
    | st.sampled_from([0.0, 1.0, -2.0, float("nan"), float("inf")])
)


@given(st.data(), st.booleans(), st.sampled_from(list(METHODS)), st.none() | st.tuples(*[st.integers(0, 2)] * 2))
def test_no_quotes_raise_or_give_an_impossible_probability(data, exchange, method, score):
    market = data.draw(st.sampled_from([TWO_WAY, THREE_WAY, total(2.5), SCORE]))
    names = market.sides or ("0-0", "1-0", "1-1", "2-1", "2-2", "other")[: data.draw(st.integers(1, 6))]
    listed = [Quote(market, name, data.draw(prices), data.draw(prices), last=data.draw(prices)) for name in names]
    book = read_book(listed, names, exchange=exchange, method=method, score=score)
    assert bool(book.priced) != bool(book.problem)
    assert all(0 <= priced.probability <= 1 and 0 < priced.error < 1 for priced in book.priced)


def test_reading_a_book_does_not_import_numpy():
    code = "import sys, models.prices.book, models.prices.fees, models.prices.odds; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
