"""What the shipped model makes of pictures that it has never seen."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_images

from scoti.demo.scenes import EXAMPLE_SEARCHES
from scoti.scoring.rankers import score_candidates
from scoti.terms.glossary import load_glossary
from scoti.terms.query import parse_query


@pytest.mark.parametrize(("search", "kind"), EXAMPLE_SEARCHES.items())
def test_an_example_search_ranks_its_scenes_first(starter, scenes, outputs, search, kind):
    scores = score_candidates(
        parse_query(search, frozenset(starter.terms), load_glossary()),
        "terms",
        terms=starter.terms,
        probabilities=outputs[1],
        captions=starter.captions(outputs[0].tolist()),
    )
    assert all(kind in scenes[row][0].name for row in np.argsort(-scores)[:2])
    assert scores.max() > 0.5


def test_drawn_scenes_are_familiar(outputs):
    assert outputs[4].min() > 0.5


def test_noise_blanks_diagrams_and_earth_get_no_caption_and_no_likely_term(
    starter, module, pixels_of, tmp_path
):
    random = np.random.default_rng(5)
    diagram = Image.new("RGB", (640, 480), "white")
    pen = ImageDraw.Draw(diagram)
    for left in range(30, 600, 150):
        pen.rectangle((left, 200, left + 110, 270), outline="black", width=2)
        pen.text((left + 20, 230), "service", "black")
    pictures = [
        Image.fromarray(random.integers(0, 256, (300, 400, 3), np.uint8)),
        Image.fromarray(random.integers(0, 256, (1024, 1024), np.uint8)),
        *(Image.new("RGB", (300, 300), colour) for colour in ("black", "white", "#b07040")),
        diagram,
        Image.linear_gradient("L").rotate(90).resize((500, 300)),
        *map(Image.fromarray, load_sample_images().images),
    ]
    paths = [tmp_path / f"{number}.png" for number in range(len(pictures))]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
    tokens, probabilities, _, _, familiarity = module(pixels_of(paths))
    assert (familiarity < 0.5).all(), familiarity
    assert set(starter.captions(tokens.tolist())) == {"unfamiliar image"}
    assert probabilities.max() < 0.1


def test_a_shifted_copy_is_nearer_than_any_other_scene(module, pixels, outputs):
    likeness = module(torch.roll(pixels[:4], 5, dims=2))[2] @ outputs[2].T
    assert likeness.argmax(1).tolist() == [0, 1, 2, 3]
