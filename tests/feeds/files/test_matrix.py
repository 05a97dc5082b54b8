import pytest

from feeds.files.matrix import read_matrix
from models.errors import InputError


def saved(tmp_path, text):
    path = tmp_path / "matrix.csv"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "home,0,1\n0,12,13\n1,7.5,\n",
        "Foxes v Owls\n\n\t0\t1\n0\t11/1\t12/1\n1\t13/2\n",
        "\ufeffHome;0;1\r\n0;12;+1200\r\n1;7,5;-\r\n",
        "Score,Odds\n0-0,12\n0:1,13\n1 - 0,13/2\n",
    ],
)
def test_grids_and_lists_give_the_same_odds(tmp_path, text):
    assert read_matrix(saved(tmp_path, text)) == {"0-0": 12, "0-1": 13, "1-0": 7.5}


def test_any_other_cells(tmp_path):
    assert read_matrix(saved(tmp_path, "selection,price\nAny Other Home Win,9\n")) == {"other_home": 9}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("home,0,1\n0,12,11-Jan\n", "line 2, column 1: '11-Jan' is not a price"),
        ("home,0,1\nx,12,13\n", "line 2: 'x' and '0' are not both goals"),
        ("0,1\n12,13\n", "line 1: the column before 0"),
        ("score,odds\n1-0,7\n1-0,8\n", "line 3: 1-0 is priced twice"),
        ("score,odds\n01-Feb,7\n", "line 2, column score: '01-Feb' is not a score"),
        ("score,odds\n", "no score has a price"),
        ("a,b\n1,2\n", "a matrix has the columns score and odds"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"matrix\.csv.*{cause}"):
        read_matrix(saved(tmp_path, text))
