import numpy as np
import pytest

from scoti.captioning.description import describe
from scoti.captioning.runner import Outputs
from scoti.models.version import STARTER, ModelVersion

BOXES = np.array([[0, 0, 0.5, 1], [0.25, 0, 0.75, 1], [0.5, 0, 1, 1]], np.float32)


@pytest.fixture(scope="module")
def starter():
    return ModelVersion.open(STARTER)


def three_tiles(familiarity):
    return Outputs(
        token_ids=np.array([[2, 0, 0], [3, 4, 0], [1, 0, 0]]),
        term_probabilities=np.array([[0.9, 0.1, 0.0], [0.8, 0.7, 0.1], [0.0, 0.0, 0.4]]),
        embedding=np.eye(3),
        attention=np.arange(9.0).reshape(3, 3, 1),
        familiarity=np.array(familiarity),
    )


def test_each_term_of_a_mosaic_takes_its_best_tile(starter):
    mosaic = describe(starter, three_tiles([1, 1, 1]), BOXES)
    assert mosaic.term_probabilities.tolist() == [0.9, 0.7, 0.4]
    assert mosaic.term_boxes.tolist() == BOXES.tolist()


def test_a_mosaics_caption_is_of_the_tile_that_shows_most_of_its_terms(starter):
    mosaic = describe(starter, three_tiles([1, 1, 1]), BOXES)
    assert mosaic.caption == f"{starter.words[3]} {starter.words[4]}"
    assert mosaic.caption_box.tolist() == BOXES[1].tolist()
    assert mosaic.attention.tolist() == [[3], [4]]


def test_an_unfamiliar_tile_does_not_speak_for_a_mosaic(starter):
    mosaic = describe(starter, three_tiles([1, 1, 0.2]), BOXES)
    assert not mosaic.unfamiliar
    assert mosaic.term_probabilities.tolist() == [0.9, 0.7, 0.1]
    assert mosaic.embedding == pytest.approx([0.5**0.5, 0.5**0.5, 0])


def test_a_mosaic_is_unfamiliar_when_every_tile_is(starter):
    assert describe(starter, three_tiles([0.1, 0.2, 0.3]), BOXES).unfamiliar


def test_a_camera_frame_has_no_tiles(starter):
    assert describe(starter, three_tiles([1, 1, 1]).rows(0, 1), BOXES[:1]).term_boxes.size == 0
