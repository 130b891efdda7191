import pytest

from ingest.formats.fields import seconds
from locator.engine.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-25 14:05:06.5",
        "2026/3/25 14:05:06,5",
        "25.03.2026 14:05:06.5",
        "25/03/2026 15:05:06.5 +01:00",
        "3/25/2026 2:05:06.5 PM",
        "25-Mar-26 14:05:06.5 UTC",
        "March 25, 2026, 2:05:06.5 pm",
    ],
)
def test_each_spelling_of_a_moment_gives_the_same_time(text):
    assert seconds(text) == seconds("2026-03-25T14:05:06.5Z") == 1774447506.5


def test_a_date_that_reads_two_ways_is_refused_with_both():
    with pytest.raises(InputError, match="2026-01-02 or 2026-02-01"):
        seconds("01/02/2026 10:00:00")
