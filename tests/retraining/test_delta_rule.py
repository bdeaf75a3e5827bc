import pytest

from scoti.retraining.settings import RetrainingSettings
from scoti.retraining.split import is_validation


@pytest.mark.parametrize(
    ("last_tried", "due_at"), [(0, 50), (10, 50), (50, 75), (75, 113), (200, 300), (1250, 1875)]
)
def test_a_round_is_due_at_fifty_captions_and_then_at_half_as_many_again(last_tried, due_at):
    assert RetrainingSettings().next_round_at(last_tried) == due_at


def test_a_delta_is_taken_as_written():
    assert RetrainingSettings(retrain_delta=0.1).next_round_at(50) == 55


def test_even_a_delta_of_zero_waits_for_a_new_caption():
    assert RetrainingSettings(retrain_delta=0).next_round_at(80) == 81


def test_a_tenth_of_images_are_held_out():
    assert sum(is_validation(f"{n:064x}") for n in range(10_000)) == pytest.approx(1000, abs=90)


def test_the_split_is_the_same_in_every_release():
    # The first 16 digits of these ids' `sha256sum` are multiples of ten.
    assert [n for n in range(30) if is_validation(str(n))] == [0, 7, 9, 10]
