from datetime import UTC, datetime

import pytest

from pillbox.format import dates

SPELLINGS = [
    *("2024-03-01", "2024/3/1", "2024. 3. 1", "March 1st, 2024", "1 Mar. 2024", "1-MAR-2024", "1 de marzo del 2024"),
    *("1er mars 2024", "1º de março de 2024", "1. März 2024", "1 марта 2024", "2024年3月1日", "2024년 3월 1일"),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_date_is_read_alone_and_found_among_words(spelling):
    assert dates.read_time(spelling) == datetime(2024, 3, 1, tzinfo=UTC)
    sentence = f"ADR 12 accepted {spelling} (by Ana)"
    assert dates.find_all(sentence) == [spelling]
    assert dates.in_numbers(sentence) == "ADR 12 accepted 2024-03-01 (by Ana)"


@pytest.mark.parametrize(
    ("spelling", "reason"),
    [
        ("01/02/2026", "the day or the month may come first"),
        ("1 March 24", "four-digit year"),
        ("1 jui 2024", "not a date"),
        ("30 February 2024", "not a date"),
        ("March 2024", "not a date"),
    ],
)
def test_a_date_is_never_guessed(spelling, reason):
    with pytest.raises(dates.BadDate, match=reason):
        dates.read_time(spelling)
    assert dates.in_numbers(spelling) == spelling
