import bz2
import gzip
import lzma
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds.files.cells import Ambiguous, CellParser
from feeds.files.records import MAX_LINE_CHARS
from feeds.files.sources import BLOCK_BYTES, ENCODING_BYTES
from feeds.files.tables import Table
from models.errors import InputError

CLEAN = "date,home_team,odds\n2021-04-03,Atlético,1.909\n2021-04-13,Köln,12.5\n"
ROWS = [(date(2021, 4, 3), "Atlético", 1.909), (date(2021, 4, 13), "Köln", 12.5)]


@pytest.fixture
def table(tmp_path):
    def make(content, **options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(tmp_path / "t.csv", ("date",), **options)

    return make


def days(rows):
    return [row.read("date", rows.parse.day) for row in rows]


def dates(first, second):
    return CLEAN.replace("2021-04-03", first).replace("2021-04-13", second)


DRESSES = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.909", '"1,909"').replace("12.5", '"12,5"'),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "headers": CLEAN.replace("date,home_team,odds", " DATE , Home Team,Odds "),
    "titles": "sep=,\nMy odds,,\n# saved today\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n \n"),
    "ragged": CLEAN.replace("odds\n", "odds,note\n").replace("12.5", "12.5,,,"),
    "header again": CLEAN.replace("1.909\n", "1.909\ndate,home_team,odds\n"),
    "no last line end": CLEAN.strip(),
    "day first": dates("03/04/21", "13/04/2021"),
    "month first": dates("4/3/2021", "4/13/2021"),
    "dots": dates("03.04.2021", "13.4.21"),
    "month names": dates("3-Apr-21", '"April 13th, 2021"'),
    "serial numbers": dates("44289", "44299"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("dress", DRESSES)
def test_every_dress_gives_the_clean_rows(table, dress):
    rows = table(DRESSES[dress])
    assert [(row.read("date", rows.parse.day), row.text("home_team"), row.number("odds")) for row in rows] == ROWS


@pytest.mark.parametrize(("encoding", "plain_rows"), [("utf-8", 60_000), ("utf-16", 60_000), ("cp1252", 20_000)])
def test_an_accent_far_into_a_long_file(table, encoding, plain_rows):
    text = "date,home_team,odds\n" + "2021-04-03,Leeds,2.0\n" * plain_rows + "2021-04-03,Köln,2.0\n" * 60_000
    assert {cells[1] for _, cells in table(text.encode(encoding)).cells()} == {"Leeds", "Köln"}


@pytest.mark.parametrize("name", ["钩链胳悲" * 9, "São Paulo ✅", "Мена", "é"])
@pytest.mark.parametrize("rows", [1, 0])
def test_valid_utf_8_is_read_as_utf_8(table, name, rows):
    name *= 1 if rows else 40
    rows = rows or ENCODING_BYTES // len(name.encode())
    assert {cells[1] for _, cells in table("date,team\n" + f"1,{name}\n" * rows).cells()} == {name}


def test_dates_that_could_be_either_way_round_are_refused_unless_the_caller_says(table):
    text = dates("03/04/11", "03/04/2021")
    with pytest.raises(Ambiguous, match=r"t.csv, line 2, column date: '03/04/11' could be day first"):
        days(table(text))
    assert days(table(text, day_first=True)) == [date(2011, 4, 3), date(2021, 4, 3)]


@pytest.mark.parametrize("text", [
    "2024-01-31T15:00:00Z", "2024-01-31 20:30:00+05:30", "2024/01/31 15:00", "31/01/2024 15:00:00", "1/31/24 3:00 PM",
    "Wed, 31 Jan 2024 15:00:00 GMT", " 2024-01-31T15:00:00Z ", "1706713200", "1706713200000", "45322.625",
    "January 31st, 2024 3pm", "31 Jan 2024 17:00 GMT+2", "31.01.2024 10:00:00 -0500",
])  # fmt: skip
def test_spellings_of_a_time(text):
    assert CellParser().moment(text) == datetime(2024, 1, 31, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["31 Jan", "January 2024", "15:00", "2024/13/01", "1.31.2024", "31 Jan 2024 15:00 CST"]
)
def test_no_part_of_a_time_is_guessed(text):
    with pytest.raises(InputError, match="not a date"):
        CellParser().moment(text)


@pytest.mark.parametrize(("text", "others", "value"), [
    ("1.234", ["2,5"], 1234), ("1.234", ["2.5"], 1.234), ("1,234", ["2.5"], 1234), ("1,234", [], 1.234),
    ("1 234,5", [], 1234.5), ("1,234.5", [], 1234.5), ("−0,5", [], -0.5), ("1e2", [], 100), ("n/a", [], None),
])  # fmt: skip
def test_the_rest_of_a_file_says_which_mark_is_decimal(text, others, value):
    assert CellParser(lambda: others, separator=";").number(text) == value


def test_a_lone_quoted_comma_is_ambiguous():
    with pytest.raises(Ambiguous):
        CellParser().number("1,234")


@given(st.text("0123456789 ./-:,+eTZjanpm_", max_size=22) | st.text(max_size=8))
def test_any_cell_is_read_or_refused(text):
    for parse in (CellParser().number, CellParser().integer, CellParser().time_ns):
        try:
            value = parse(text)
        except InputError:
            continue
        assert value is None or abs(value) < float("inf")


@pytest.mark.parametrize(("tail", "cause"), [
    ("2021-05-01,Leeds,1,5\n", "more cells than columns"),
    ("2021-05-01,Le", "the last line is cut short"),
    ('2021-05-01,"Leeds,1.5\n', "a quotation mark is never closed"),
    ("x" * 2 * MAX_LINE_CHARS, "a line is longer than"),
], ids=["extra cells", "torn", "open quote", "endless"])  # fmt: skip
def test_a_malformed_row_is_refused_or_reported_by_line(table, tail, cause):
    with pytest.raises(InputError, match=f"t.csv, line 4: {cause}"):
        list(table(CLEAN + tail))
    damage = []
    assert [line for line, _ in table(CLEAN + tail).cells(lambda *told: damage.append(told))] == [2, 3]
    assert [line for line, *_ in damage] == [4]


@pytest.mark.parametrize("filler", [0, BLOCK_BYTES // 30], ids=["short", "over a block"])
@pytest.mark.parametrize("later", ["", '"fine"', '6 ft 2"'], ids=["alone", "then a quoted cell", "then a second stray"])
def test_a_quotation_mark_left_open_in_the_last_column_costs_one_line(table, later, filler):
    notes = ["", '"late start', "", later, *["a note of some length"] * filler, "last"]
    rows = table("date,odds,note\n" + "".join(f"2021-05-01,{number},{note}\n" for number, note in enumerate(notes, 2)))
    damage = []
    read = [(line, int(cells[1])) for line, cells in rows.cells(lambda *told: damage.append(told))]
    assert read == [(line, line) for line in range(2, len(notes) + 2) if line != 3]
    assert damage == [(3, "a quotation mark is never closed", "")]
    with pytest.raises(InputError, match="line 3: a quotation mark"):
        list(rows)


def test_a_quoted_cell_may_run_over_lines_even_across_blocks(table):
    row = '2021-05-01,"one, two\nthree ' + "x" * 300 + '\n\n""four""",2\n'
    count = BLOCK_BYTES // len(row) * 2 + 5
    rows = list(table("date,note,odds\n" + row * count).cells())
    assert [line for line, _ in rows] == list(range(2, 4 * count + 2, 4))
    assert {cells[1] for _, cells in rows} == {"one, two\nthree " + "x" * 300 + '\n\n"four"'}


def test_a_long_row_beside_a_short_one_shifts_no_cell(table):
    damage = []
    rows = table("date,a,b\n1,2,3,4\n5,6\n7,8,9\n").cells(lambda *told: damage.append(told[:2]))
    assert [list(cells) for _, cells in rows] == [["5", "6", ""], ["7", "8", "9"]]
    assert damage == [(2, "more cells than columns")]


def test_a_truncated_compressed_file_gives_the_rows_before_the_cut(table):
    packed = gzip.compress((CLEAN + "".join(f"2021-05-01,Team {n},2\n" for n in range(2000))).encode())
    damage = []
    rows = list(table(packed[: len(packed) // 2]).cells(lambda *told: damage.append(told)))
    assert len(rows) > 500 and {cells[2] for _, cells in rows[2:]} == {"2"}
    assert damage == [(rows[-1][0] + 1, "the compressed file is cut short", "")]


@pytest.mark.parametrize(
    ("content", "cause"), [("", "is empty"), ("a,b\n1,2\n", "column date"), (b"PK\x03\x04", "CSV")]
)
def test_what_is_no_such_table_is_named(table, content, cause):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        table(content)
