import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError
from models.prices.odds import STYLES, format_odds, parse_odds


@pytest.mark.parametrize(
    ("text", "odds"),
    [
        ("2.5", 2.5), (" 150 ", 150), ("+155", 2.55), ("-175", 1 + 4 / 7), ("−200", 1.5), ("+100", 2), ("-100", 2),
        ("13/2", 7.5), ("1/4", 1.25), ("Evens", 2), ("0.625", 1.6), ("40%", 2.5), ("40¢", 2.5), ("-100000", 1.001),
    ],
)  # fmt: skip
def test_every_format_is_read(text, odds):
    assert parse_odds(text) == pytest.approx(odds)


@pytest.mark.parametrize(
    "text", ["", "1", "1.0", "0", "-50", "+2.5", "3/0", "0/1", "1/2/3", "nan", "inf", "OFF", "100%"]
)
def test_what_is_not_a_price_is_refused_by_name(text):
    with pytest.raises(InputError, match=f"'{text.replace('+', '.')}' is not a price"):
        parse_odds(text)


@pytest.mark.parametrize(
    ("odds", "texts"),
    [
        (7.5, ("7.50", "+650", "13/2", "13.3%")),
        (2.0, ("2.00", "+100", "evens", "50.0%")),
        (1.90909, ("1.91", "-110", "10/11", "52.4%")),
        (1.001, ("1.001", "-100000", "1/1000", "99.9%")),
    ],
)
def test_every_format_is_written(odds, texts):
    assert tuple(format_odds(odds, style) for style in STYLES) == texts


@given(st.floats(1.001, 1000), st.sampled_from(STYLES))
def test_written_odds_read_back_to_the_same_probability(odds, style):
    assert 1 / parse_odds(format_odds(odds, style)) == pytest.approx(1 / odds, abs=0.005)
