"""Finding, merging and surviving recordings."""

import bz2
import gzip
import io
import random
import resource
import tarfile
import zipfile

import pytest

from models.errors import InputError
from models.events import Damage, GameListed, GameReleased, GameState, Prices
from tests.feeds.betfair.messages import START_MS, change, close, define, message, only, quotes
from tracker.replay import open_recordings


def market(name, times, event="900", closes=False, **fields):
    lines = [message(define(name, eventId=event, rc=[{"id": 7, "ltp": 2}], **fields), at=times[0])]
    lines += [message(change(name, ltp=2 + at), at=at) for at in times[1:]]
    return b"".join(lines + [message(close(name, eventId=event, **fields), at=times[-1])] * closes)


A, B = market("1.1", (1, 4, 5)), market("1.2", (2, 3), event="901", closes=True)


def tar(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.fixture
def save(tmp_path):
    def write(**files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [tmp_path / name for name in files]

    return write


def events(paths, state=None):
    return [event for tick in open_recordings(paths, state) for event in tick]


def timeline(found):
    return [(prices.game, prices.ts_ns // 10**9 - START_MS // 1000) for prices in only(Prices, found)]


MERGED = [("900", 1), ("901", 2), ("901", 3), ("900", 4), ("900", 5)]


def test_files_play_together_whichever_is_named_first_and_as_often_as_asked(save):
    a, b = save(a=A, b=B)
    assert timeline(events([a, b])) == timeline(events([b, a])) == MERGED
    recording = open_recordings([a, b])
    assert list(recording) == list(recording)


@pytest.mark.parametrize("content", [
    tar({"x/a.bz2": bz2.compress(A), "x/b": gzip.compress(B), "x/._a": b"\0"}),
    gzip.compress(tar({"a": A, "b": B})),
    zipped({"a": A, "data.tar": tar({"b": bz2.compress(B)})}),
    bz2.compress(A) + bz2.compress(B),
    b"\xef\xbb\xbf" + (B + A).replace(b"\n", b"\r\n"),
], ids=["tar", "tar.gz", "zip", "joined bz2", "joined in an editor"])  # fmt: skip
def test_any_wrapping_is_known_by_content(save, content):
    recording = open_recordings(save(anything=content))
    found = [event for tick in recording for event in tick]
    assert timeline(found) == MERGED
    assert not recording.warnings and not only(Damage, found)


def test_unpacked_files_go_with_the_recording(save, tmp_path):
    recording = open_recordings(save(a=gzip.compress(tar({"a": A}))), scratch_dir=tmp_path / "scratch")
    assert len(list((tmp_path / "scratch").iterdir())) == 1
    del recording
    assert not list((tmp_path / "scratch").iterdir())


def test_a_market_in_an_event_file_and_its_own_file_is_not_doubled(save):
    own = market("1.1", (1, 4, 5), closes=True)
    other = market("1.3", (6, 7), marketType="HALF_TIME").splitlines(keepends=True)
    whole = message(define("1.3", marketType="HALF_TIME")) + own + b"".join(other)
    event_file, market_file, copy = save(event=whole, market=bz2.compress(own), copy=whole)
    assert events([market_file, event_file, event_file, copy]) == events([event_file])


def test_a_capture_cut_into_files_plays_as_one(save):
    lines = A.splitlines(keepends=True)
    whole, first, second = save(whole=A, first=lines[0], second=b"".join(lines[1:]))
    assert events([second, first]) == events([whole])


def test_thousands_of_overlapping_files_need_few_handles(save, tmp_path):
    save(**{f"f{n}": market(f"1.{n}", (n / 1000, 9), event=str(n)) for n in range(1500)})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        times = [prices.ts_ns for prices in only(Prices, events(tmp_path))]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(times) == 3000 and times == sorted(times)


def test_a_torn_file_and_an_empty_one_do_not_end_the_run(save, inplay):
    paths = save(a=market("1.1", (1, 2)) + b'{"op":"mc', b=b"", c=market("1.2", (3, 4, 5), event="901"))
    assert len(quotes(events(paths))) == 5
    status, out, err = inplay("replay", *paths)
    assert status == 0 and "900" in out and "901" in out
    assert len(err.splitlines()) == 2
    assert f"{paths[1]}: the file is empty" in err and f"{paths[0]}, line 3: a line is cut short" in err


def test_repeated_damage_is_counted(save, inplay):
    status, _, err = inplay("replay", *save(a=A + b"rubbish\n" * 3))
    assert status == 0 and len(err.splitlines()) == 1
    assert "a, line 4: not a Betfair message" in err and "3 times" in err


def test_truncated_files_give_what_they_hold(save):
    long = market("1.1", range(1, 3000))
    cut_gzip, cut_tar = save(a=gzip.compress(long)[:9000], b=tar({"a": A, "b": long})[:9000])
    found = events([cut_gzip])
    assert 500 < len(quotes(found)) < 2999
    assert [(damage.line, damage.cause) for damage in only(Damage, found)] == [
        (len(quotes(found)) + 1, "the compressed file is cut short")
    ]
    recording = open_recordings(cut_tar)
    assert recording.warnings == [f"{cut_tar}: the archive is cut short or damaged"]
    assert len(quotes([event for tick in recording for event in tick])) > 50


def test_time_that_runs_backwards_is_reported(save):
    found = events(save(a=market("1.1", (10, 30, 20, 40))))
    assert [at for _, at in timeline(found)] == [10, 30, 30, 40]
    assert [(damage.line, damage.cause) for damage in only(Damage, found)] == [(3, "time runs backwards")]


@pytest.mark.parametrize("content", [
    b"Dear reader\n", bytes(range(256)) * 9, b'{"a": 1}\n', b"a,b\n1,2\n", b"\x1f\x8b" + b"rubbish" * 9,
    tar({"a": b"hi"}), gzip.compress(b"x" * (40 << 20), 1),
], ids=["text", "binary", "json", "table", "corrupt", "archive", "one endless line"])  # fmt: skip
def test_what_is_no_recording_gets_one_line(save, inplay, content, data_dir):
    good, bad = save(good=A, bad=content)
    status, out, err = inplay("replay", good, bad)
    assert (status, out, len(err.splitlines())) == (2, "", 1) and str(bad) in err
    assert not data_dir.exists()
    status, out, err = inplay("replay", good.parent)
    assert status == 0 and "900" in out and f"skipped {bad}" in err


def test_a_file_that_expands_too_far_is_refused(save):
    (damage,) = only(Damage, events(save(a=gzip.compress(A + (b" " * 9999 + b"\n") * 5000))))
    assert "expands to more than" in damage.cause
    with pytest.raises(InputError, match="expands to more than"):
        open_recordings(save(b=zipped({"a": bytes(40 << 20)})))


def test_mutated_wrappings_never_crash(save):
    rng, played = random.Random(3), 0
    wrappings = [gzip.compress(A), bz2.compress(A), tar({"a": A})[:3000], zipped({"a": A}), A + B]
    for _ in range(600):
        data = bytearray(rng.choice(wrappings))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            played += bool(events(save(a=bytes(data[: rng.choice([None, rng.randrange(len(data))])]))))
        except InputError as error:
            assert "\n" not in str(error)
    assert played > 100


def state_file(game="900", home="Northby", away="Southam"):
    rows = ((19, 0, "live"), (23, 1, "live"), (59, 2, "final"))
    lines = (
        f"2023-11-14T22:13:{second}Z,{game},soccer,{home},{away},{goals},0,{status}\n" for second, goals, status in rows
    )
    return "ts,game,sport,home,away,home_score,away_score,status\n" + "".join(lines)


def test_state_rows_join_their_game_and_outlast_its_prices(save):
    prices, state = save(a=market("1.1", (1, 4, 5), closes=True, eventName=None), s=state_file())
    found = events([prices], state)
    assert (found[0].home, [game.home for game in only(GameListed, found)]) == ("Northby", ["Northby"])
    assert [state.home_score for state in only(GameState, found)] == [0, 1, 2]
    assert [event.ts_ns for event in found] == sorted(event.ts_ns for event in found)
    assert only(GameReleased, found) == found[-1:]


def test_state_rows_with_the_teams_exchanged_are_turned_round(save):
    prices, state = save(a=A, s=state_file(home="Southam", away="Northby"))
    assert [(s.home_score, s.away_score) for s in only(GameState, events([prices], state))][-1] == (0, 2)


def test_a_state_file_for_other_games_gets_a_warning(save):
    prices, state = save(a=A, s=state_file(game="12"))
    assert open_recordings(prices, state).warnings == [
        f"{state}: has no state rows for any game of the recording, such as 900"
    ]


def test_a_state_file_in_the_folder_joins_its_game_too(save, tmp_path):
    save(a=market("1.1", (1, 4, 5), closes=True), s=state_file())
    found = events(tmp_path)
    assert len(only(GameState, found)) == 3 and only(GameReleased, found) == found[-1:]


def test_two_files_of_one_game_have_their_sides_matched_by_team(save):
    row = "ts,game,sport,home,away,venue,market,selection,odds\n2024-01-06T15:0{}:00,g,nba,{},moneyline,home,{}\n"
    found = events(save(a=row.format(0, "Owls,Foxes,acme", 1.5), b=row.format(1, "Foxes,Owls,zed", 2.8)))
    assert [(quote.selection, quote.back) for quote in quotes(found)] == [("home", 1.5), ("away", 2.8)]
    assert {game.home for game in only(GameListed, found)} == {"Owls"}


def test_of_two_tiers_of_one_market_the_fuller_is_used(save):
    ladder = message(define(), at=1) + b"".join(message(change(atb=[[at, 5]]), at=at) for at in range(2, 9))
    assert [quote.back for quote in quotes(events(save(basic=A, pro=ladder)))] == list(range(2, 9))
