import struct

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InplayError, InputError
from models.events import Damage, Frame
from storage import journal
from storage.journal import JournalWriter, is_journal, read_journal

FRAMES = [Frame(10**18 + n, "polymarket", f"book é{n}", bytes([n, 0, 255]) * n) for n in range(6)]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A journal of three flushes of two frames, and its size after the header and after each flush."""
    with JournalWriter(tmp_path_factory.mktemp("journal"), b"header") as writer:
        ends = [writer.path.stat().st_size]
        for first in (0, 2, 4):
            writer.append(FRAMES[first])
            writer.append(FRAMES[first + 1])
            writer.flush()
            ends.append(writer.path.stat().st_size)
    return writer.path, ends


def read(path, content):
    copy = path.with_name("copy")
    copy.write_bytes(content)
    entries = list(read_journal(copy)[1])
    return [e for e in entries if isinstance(e, Frame)], [e for e in entries if isinstance(e, Damage)]


def test_frames_come_back_in_order(recorded):
    header, entries = read_journal(recorded[0])
    assert (header, list(entries)) == (b"header", FRAMES)


def test_a_cut_at_any_byte_keeps_every_whole_flush(recorded):
    path, ends = recorded
    for size in range(ends[0], ends[-1]):
        frames, damage = read(path, path.read_bytes()[:size])
        assert frames == FRAMES[: 2 * sum(end <= size for end in ends[1:])]
        assert [one.cause for one in damage] == ([] if size in ends else ["the journal's end is cut off or damaged"])


def test_damage_in_the_middle_costs_one_flush_and_says_where(recorded):
    path, ends = recorded
    content = bytearray(path.read_bytes())
    content[ends[2] - 9] ^= 1
    frames, (damage,) = read(path, content)
    assert frames == FRAMES[:2] + FRAMES[4:]
    assert (damage.ts_ns, damage.detail) == (FRAMES[1].ts_ns, f"at byte {ends[1]}")


@given(st.data())
def test_a_mutated_journal_never_gives_a_wrong_frame_or_loses_one_silently(recorded, data):
    content = recorded[0].read_bytes()
    at = data.draw(st.integers(0, len(content) - 1))
    try:
        frames, damage = read(recorded[0], content[:at] + data.draw(st.binary(max_size=6)) + content[at + 1 :])
    except InplayError:
        assert at < recorded[1][0]
    else:
        assert frames == [frame for frame in FRAMES if frame in frames]
        assert len(frames) >= 4 and (frames == FRAMES or damage)


def test_a_block_that_would_unpack_past_the_limit_is_skipped(recorded, monkeypatch):
    monkeypatch.setattr(journal, "MAX_BLOCK_BYTES", 1000)
    path, ends = recorded
    bomb = zstandard.compress(b"\x91\x94\x00\xa0\xa0\xc5\x10\x00" + bytes(4096))  # one sound frame of 4 KB
    content = path.read_bytes()
    frames, damage = read(
        path, content[: ends[0]] + b"\xf1blk" + struct.pack("<I", len(bomb)) + bomb + content[ends[0] :]
    )
    assert (frames, len(damage)) == (FRAMES, 1)


def test_a_large_flush_is_split_into_blocks_that_can_be_read(data_dir, monkeypatch):
    monkeypatch.setattr(journal, "MAX_BLOCK_BYTES", 6 << 20)
    monkeypatch.setattr(journal, "MAX_PAYLOAD_BYTES", 1 << 20)
    frames = [Frame(n, "feed", "", bytes(1 << 20)) for n in range(9)]
    with JournalWriter(data_dir, b"") as writer:
        for frame in frames:
            writer.append(frame)
        with pytest.raises(InputError, match="over the journal's limit"):
            writer.append(Frame(9, "feed", "", bytes(2 << 20)))
    assert list(read_journal(writer.path)[1]) == frames


def test_a_newer_format_is_refused(recorded):
    path, _ = recorded
    with pytest.raises(InplayError, match=r"format 2.*upgrade"):
        read(path, path.read_bytes().replace(b"\n\x01\x00", b"\n\x02\x00", 1))


@pytest.mark.parametrize("content", [b"", b"ts,game\n", zstandard.compress(b"{}")])
def test_other_files_are_not_journals(tmp_path, content):
    (tmp_path / "a.journal").write_bytes(content)
    assert not is_journal(tmp_path / "a.journal") and not is_journal(tmp_path)
    with pytest.raises(InputError, match="not an inplay journal"):
        read_journal(tmp_path / "a.journal")
