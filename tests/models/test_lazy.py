from models.lazy import Latest, latest


def series(sources, read, fallback=None):
    found = fallback
    for source in sources:
        found = Latest(read, source, found)
    return found


def even(number):
    return None if number % 2 else number


def test_the_newest_source_with_an_answer_gives_it():
    assert latest(series([2, 4, 5, 7], even)) == 4
    assert latest(series([1, 3], even, fallback=8)) == 8
    assert latest(series([6] + [1] * 5000, even)) == 6


def test_few_sources_of_a_long_series_are_read():
    read = []
    assert latest(series(range(1000), lambda number: read.append(number) or number)) == 999
    assert len(read) < 40


def test_an_earlier_part_of_a_series_keeps_its_own_answer():
    early = series([2, 3], even)
    assert latest(series([4], even, early)) == 4
    assert latest(early) == 2
