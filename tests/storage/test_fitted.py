import math

import pytest
from msgspec import Struct

from models.errors import InplayError
from storage.fitted import load_model, model_names, save_model


class Model(Struct):
    rates: dict[str, float]


def test_a_model_is_replaced_whole_and_read_back_exactly(data_dir):
    assert (load_model(data_dir, "live", Model), model_names(data_dir)) == (None, [])
    for name, rate in [("live", 1.0), ("margin-nfl", 2.0), ("live", 1 / 3)]:
        save_model(data_dir, name, Model({"Atlético": rate}))
    assert load_model(data_dir, "live", Model) == Model({"Atlético": 1 / 3})
    assert model_names(data_dir) == ["live", "margin-nfl"]


def test_a_failed_fit_does_not_replace_a_good_one(data_dir):
    save_model(data_dir, "live", Model({"a": 1.0}))
    with pytest.raises(InplayError, match="not a number"):
        save_model(data_dir, "live", Model({"a": math.nan}))
    assert load_model(data_dir, "live", Model) == Model({"a": 1.0})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"format": 2, "model": []}', "upgrade inplay"),
        (b'{"format": 1, "model": {"rates": 3}}', "rates"),
        (b'{"format": 1, "mod', "fit it again"),
        (b"\x80\x04pickle", "not a saved model"),
    ],
)
def test_an_unreadable_model_is_named(data_dir, content, cause):
    save_model(data_dir, "live", Model({})).write_bytes(content)
    with pytest.raises(InplayError, match=rf"live\.json: .*{cause}"):
        load_model(data_dir, "live", Model)


@pytest.mark.parametrize("name", ["", "../live", "a/b", ".hidden"])
def test_a_name_stays_inside_the_folder(data_dir, name):
    with pytest.raises(InplayError, match="can't name a model"):
        save_model(data_dir, name, Model({}))
