import argparse
import os
from pathlib import Path

import pytest

from models.errors import InputError
from tracker.settings import Settings, load_settings

TEXT = 'bankroll = 250\nvenues = ["Pinnacle"]\nodds_format = "american"\n[aliases]\n"Atlético Madrid" = ["Atleti"]\n'
READ = {
    "bankroll": 250,
    "venues": ("Pinnacle",),
    "odds_format": "american",
    "aliases": {"Atlético Madrid": ("Atleti",)},
}


def written(content):
    Path(os.environ["INPLAY_CONFIG"]).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    written("bankroll = 1\nkelly_fraction = 0.1\ngame_cap = 0.02")
    monkeypatch.setenv("INPLAY_BANKROLL", "2")
    monkeypatch.setenv("INPLAY_KELLY_FRACTION", "0.2")
    monkeypatch.setenv("INPLAY_LEAGUES", "nba, epl")
    settings = load_settings(argparse.Namespace(bankroll=3.0, kelly_fraction=None))
    assert (settings.bankroll, settings.kelly_fraction, settings.game_cap, settings.total_cap) == (3, 0.2, 0.02, 0.25)
    assert settings.leagues == ("nba", "epl")


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        TEXT.replace("odds_format", "Odds-Format")
        .replace("american", "American")
        .replace('["Pinnacle"]', '"Pinnacle"'),
    ],
)
def test_the_file_is_read_as_people_save_it(content, data_dir):
    written(content)
    assert load_settings() == Settings(**READ, data_dir=str(data_dir))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("kelly_fraction = 25", "kelly_fraction can't be 25: expected a number <= 1"),
        ("kelly_fraction = 0,25", "line 1"),
        ("bankroll = nan", "bankroll can't be nan"),
        ("bankrol = 5", "bankrol is not a setting; the settings are bankroll"),
        ('theme = "blue"', "choose from dark, light"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(content, words):
    written(content)
    with pytest.raises(InputError, match=r"settings\.toml") as caught:
        load_settings()
    assert words in str(caught.value)


def test_a_bad_flag_is_one_line_and_status_2(inplay):
    assert inplay("replay", "x", "--bankroll", "-5") == (
        2,
        "",
        "inplay: --bankroll can't be -5.0: expected a number > 0.0\n",
    )
