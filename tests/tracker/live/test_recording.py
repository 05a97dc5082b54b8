from pathlib import Path

import msgspec
import pytest

from models.errors import InplayError
from models.events import Damage, Frame, GameListed, GameState, Prices, Timer
from storage.journal import JournalWriter
from tests.servers.base import Heard
from tracker.engine import EngineSetup
from tracker.live.recording import FORMAT, Header, open_journal


def heard_in(path):
    return Heard(event for tick in open_journal(path)[1] for event in tick)


def test_a_recording_in_the_first_format_still_opens():
    """The sample is four seconds of `inplay record` against the local servers."""
    heard = heard_in(Path(__file__).parent / "samples" / "format-1.journal")
    assert "nba-2027-01-02-brill-bees-v-alton-ants" in {listed.game for listed in heard.of(GameListed)}
    assert {state.source for state in heard.of(GameState) if state.home_score == 55} == {"polymarket", "espn"}
    assert heard.of(Prices) and not heard.of(Damage)


def test_a_frame_that_cannot_be_read_costs_only_itself(data_dir):
    with JournalWriter(data_dir, Header(FORMAT, EngineSetup(), []).encode()) as journal:
        journal.append(Frame(1, "espn", "scoreboard nba 20270102", b"[" * 100_000))
        journal.append(Frame(2, "a feed of a later version", "odds", b"{}"))
        journal.append(Frame(3, "inplay", "timer", b""))
    assert list(map(type, heard_in(journal.path))) == [Damage, Damage, Timer]


@pytest.mark.parametrize(
    ("header", "message"),
    [(msgspec.msgpack.encode({"format": 99}), "upgrade inplay"), (b"?", "not that of a recording")],
)
def test_a_header_that_cannot_be_read_is_refused(data_dir, header, message):
    with JournalWriter(data_dir, header) as journal, pytest.raises(InplayError, match=message):
        open_journal(journal.path)
