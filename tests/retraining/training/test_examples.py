from pathlib import Path

import numpy as np
import pytest

from scoti.errors import BadInput
from scoti.images.products import Product
from scoti.retraining.image_names import ImageNames
from scoti.retraining.training.dataset import join
from scoti.retraining.training.examples import Example, Lessons, Vocabulary
from scoti.retraining.training.features import FeatureCache, altered
from scoti.retraining.training.labels import read_labels
from scoti.terms.caption_files import FileCaption
from scoti.terms.glossary import load_glossary

GLOSSARY = load_glossary()
NAMES = ImageNames(Product(Path(f"{name}.jpg")) for name in "abc")


def test_an_unnamed_term_is_absent_only_in_a_complete_example():
    examples = [
        Example((), "sand"),
        Example((), "sand with no veins", weight=2, complete=False),
        Example((), None, targets={"pebbles": 0.25}),
    ]
    vocabulary = Vocabulary(("<end>", "?", "sand"), ("sand", "veins", "pebbles"))
    named = Lessons.of(examples, vocabulary, GLOSSARY).named
    assert named.targets.tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, 0.25]]
    assert named.weights.tolist() == [[1, 1, 1], [2, 2, 0], [0, 0, 1]]


def test_a_word_that_one_caption_has_is_not_learnt():
    examples = [Example((), "Sand, with pebles"), Example((), "sand")]
    vocabulary = Vocabulary.grown(None, examples, GLOSSARY, least_examples=2)
    assert (vocabulary.words[2:], vocabulary.terms) == (("sand",), ("sand",))


def test_cached_features_need_no_pixels_and_variants_differ(encoder, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    files = FeatureCache(tmp_path, encoder).files("one", lambda: pixels, variants=3)
    assert FeatureCache(tmp_path, encoder).files("one", pytest.fail) == files[:1]
    assert len({file.read_bytes() for file in files}) == 3
    assert np.array_equal(altered(pixels, 2), altered(pixels.copy(), 2))


def test_test_images_are_never_joined_and_missing_ones_are_listed():
    captions = [
        FileCaption("a.jpg", "sand", split="Train"),
        FileCaption("a", "dunes"),
        FileCaption("b.jpg", "veins", split="test"),
        FileCaption("b.jpg", "bedrock"),
        FileCaption("gone.jpg", "hills"),
    ]
    [file], missing = join(captions, NAMES, {"a.jpg": {"sand": 1.0}})
    assert (file.split, file.captions, file.prominent) == ("train", ["sand", "dunes"], {"sand": 1})
    assert missing == ["gone.jpg"]


@pytest.mark.parametrize(("second", "cause"), [("val", "in both"), ("holdout", "not a split")])
def test_a_doubtful_split_is_refused(second, cause):
    captions = [FileCaption("a.jpg", "sand", split=split) for split in ("train", second)]
    with pytest.raises(BadInput, match=cause):
        join(captions, NAMES, {})


@pytest.fixture
def labelled(tmp_path):
    def read(rows):
        (tmp_path / "labels.csv").write_text("image,class,soil\n" + rows)
        (tmp_path / "terms.csv").write_text(
            "label,term,full_at\nFloat,Float rock,\nsoil,regolith,.2"
        )
        return read_labels(tmp_path / "labels.csv", tmp_path / "terms.csv", GLOSSARY)

    return read


def test_a_label_speaks_only_of_the_terms_that_it_could_have_named(labelled):
    assert labelled("a,float,\nb,Sun,\nc,,0.1\nd,,0.9\n") == {
        "a": {"float rocks": 1},
        "b": {"float rocks": 0},
        "c": {"regolith": 0.5},
        "d": {"regolith": 1},
    }


def test_a_share_that_is_no_share_is_refused_with_its_line(labelled):
    with pytest.raises(BadInput, match="line 3: soil is '40%'"):
        labelled("a,,0.1\nb,,40%\n")
