import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from scoti.errors import BadInput
from scoti.models.teaching import Background, fit_term, least_sure, term_probabilities


@pytest.fixture(scope="module")
def archive():
    """One image in 20 has a faint mark, and all of them vary much more in four other ways."""
    random = np.random.default_rng(0)
    shows = np.arange(2000) % 20 == 0
    images = random.normal(size=(2000, 96))
    images += 2 * random.normal(size=(2000, 4)) @ random.normal(size=(4, 96))
    images[shows, :12] += 2.5
    return images / np.linalg.norm(images, axis=1, keepdims=True), shows


def test_five_examples_and_twenty_answers_beat_more_like_this(archive):
    images, shows = archive
    background, marked = Background(images), [0, 20, 40, 60, 80]
    plain = average_precision_score(shows, images @ images[marked].mean(0))
    for _ in range(5):
        rest = np.setdiff1d(np.arange(len(images)), marked)
        fitted = background.fit(images[marked], shows[marked])
        marked += rest[least_sure(term_probabilities(images[rest], *fitted), 4)].tolist()
    taught = term_probabilities(images, *background.fit(images[marked], shows[marked]))
    assert average_precision_score(shows, taught) > max(0.7, plain + 0.2)
    assert np.median(taught[~shows]) < 0.1


def test_one_example_with_no_background_stands_out(archive):
    images, _ = archive
    probabilities = term_probabilities(images, *fit_term(images[:1], [True], []))
    assert probabilities.argmax() == 0 and probabilities[0] > 0.5 > np.median(probabilities)


def test_opposite_answers_on_copies_of_an_image_leave_it_in_doubt(archive):
    images, _ = archive
    fitted = fit_term(images[[0] * 40], [True, False] * 20, images[:200])
    assert term_probabilities(images[0], *fitted) == pytest.approx(0.5, abs=0.05)


def test_a_term_needs_an_image_that_shows_it(archive):
    with pytest.raises(BadInput, match="at least one"):
        fit_term(archive[0][:3], [False] * 3, archive[0])


def test_the_next_questions_are_those_nearest_a_half():
    assert least_sure([0.99, 0.4, 0.01, 0.55], 2).tolist() == [3, 1]
