from dataclasses import replace

import numpy as np
import pytest

from scoti.demo.scenes import KINDS
from scoti.errors import BadInput, Conflict
from scoti.models.encoders import find_weights
from scoti.models.version import STARTER, ModelVersion, Shape
from scoti.retraining.training.examples import Example
from scoti.retraining.training.prediction import predict
from scoti.retraining.training.recipe import WARM, Recipe, Stage
from scoti.retraining.training.trainer import train
from scoti.terms.glossary import load_glossary

GLOSSARY = load_glossary()
STARTING = ModelVersion.open(STARTER)
BRIEF = replace(WARM.lasting(1), least_steps=1)


@pytest.fixture
def run(encoder, tmp_path):
    def run(training, validation=(), *, to="new", **options):
        options = {"name": "new", "encoder": encoder, "glossary": GLOSSARY} | options
        return train(training, validation, tmp_path / to, **options)

    return run


def column(version, examples, term):
    said = predict(version, [example.features for example in examples])
    return said.term_probabilities[:, version.terms.index(term)]


@pytest.mark.slow
def test_from_random_weights_it_learns_to_caption_and_rank_unseen_scenes(run, examples):
    recipe = Recipe(least_examples=1, least_steps=60, shape=Shape(hidden=64)).lasting(3)
    version = run(examples[:10], examples[10:], recipe=recipe)
    assert column(version, examples[10:], "drill hole").argmax() == KINDS.index("drill-hole")
    said = predict(version, [example.features for example in examples[:10]])
    assert "drill hole" in said.captions[KINDS.index("drill-hole")]
    assert said.familiarity.min() > 0.5
    assert [epoch.stage for epoch in version.curve] == 3 * ["terms"] + 3 * ["captions"]
    assert version.metrics["BLEU-1"] > 0.5
    assert version.embedding_space != STARTING.embedding_space


def test_a_warm_start_learns_a_new_word_and_keeps_the_old_ones(run, examples):
    nodules = KINDS.index("nodules")
    taught = [*examples[:10], *3 * [replace(examples[nodules], caption="bedrock with spherules")]]
    del taught[nodules]
    version = run(taught, parent=STARTING, recipe=replace(WARM, least_steps=30))
    assert version.terms == (*STARTING.terms, "spherule")
    assert version.words[: len(STARTING.words)] == STARTING.words
    assert version.embedding_space == STARTING.embedding_space
    assert version.manifest.parent == STARTING.name
    spherules = column(version, examples[10:], "spherule")
    assert spherules.argmax() == nodules and spherules[nodules] > 0.5
    assert column(version, examples[10:], "wheel tracks")[KINDS.index("wheel-tracks")] > 0.5


def test_a_warm_start_makes_its_images_familiar_and_forgets_none(run, examples, tmp_path):
    orbital = tmp_path / "orbital.npy"
    np.save(orbital, -np.load(examples[0].features[0]))
    images = [(orbital,), examples[3].features]
    assert (predict(STARTING, images).familiarity > 0.5).tolist() == [False, True]
    version = run([Example((orbital,), "sand dunes")], parent=STARTING, recipe=BRIEF)
    assert (predict(version, images).familiarity > 0.5).tolist() == [True, True]


def test_one_seed_gives_one_result(run, examples):
    first, again, other = (
        run(examples[:4], to=to, parent=STARTING, recipe=replace(BRIEF, seed=seed)).digest
        for to, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    assert first == again != other


def test_training_stops_once_validation_bleu_falls(run, examples):
    babble = [replace(example, caption="hills " * 6) for example in examples[:4]]
    recipe = replace(BRIEF, captions=Stage(epochs=40, rate=3e-3, weight_decay=0), patience=2)
    version = run(babble, examples[:4], parent=STARTING, recipe=recipe)
    bleus = [epoch.validation_bleu for epoch in version.curve if epoch.stage == "captions"]
    assert len(bleus) < 40
    assert version.metrics["BLEU-4"] == pytest.approx(max(bleus), abs=0.05) != bleus[-1]


def test_a_cancelled_run_leaves_nothing(run, examples, tmp_path):
    def cancel(epoch, share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(examples[:2], parent=STARTING, recipe=BRIEF, progress=cancel)
    assert not list(tmp_path.iterdir())


def test_a_folder_with_something_in_it_is_never_overwritten(run, examples, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(Conflict, match="never overwritten"):
        run(examples, to=".")


def test_too_few_captions_a_bad_name_or_another_encoder_are_refused(run, examples, encoder):
    with pytest.raises(BadInput, match="nothing to learn"):
        run(examples[:1])
    with pytest.raises(BadInput, match="cannot name a version"):
        run(examples, name="a/b")
    for other in (replace(encoder, sha256="0"), find_weights("dinov2-small")):
        with pytest.raises(BadInput, match="another encoder"):
            run(examples, parent=STARTING, encoder=other)
