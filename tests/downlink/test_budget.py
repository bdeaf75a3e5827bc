import pytest

from scoti.downlink.budget import parse_bits
from scoti.errors import BadInput


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        ("500Mbit", 500_000_000),
        ("8.9 Mbit", 8_900_000),
        ("60 MB", 480_000_000),
        ("60Mb", 60_000_000),
        ("2 megabytes", 16_000_000),
        ("1,500 kbits", 1_500_000),
        ("1.5\N{NO-BREAK SPACE}KiB", 12_288),
        ("50MBIT", 50_000_000),
        ("1e6 bit", 1_000_000),
        (" .5gbit ", 500_000_000),
        ("12 B", 96),
    ],
)
def test_budgets_read_as_people_write_them(text, bits):
    assert parse_bits(text) == bits


@pytest.mark.parametrize("text", ["500", "5e6", "60M", "60mb"])
def test_a_budget_that_could_be_bits_or_bytes_is_refused(text):
    with pytest.raises(BadInput, match="ambiguous"):
        parse_bits(text)


@pytest.mark.parametrize(
    "text", ["", "-5 MB", "0 MB", "0.1 bit", "8,9 Mbit", "5 Mbit/s", "inf MB", "1e99 TB", "9" * 999]
)
def test_what_is_no_budget_is_refused(text):
    with pytest.raises(BadInput):
        parse_bits(text)
