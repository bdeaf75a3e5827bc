"""Each altered version is the starter with the names of some of its outputs changed."""

import pytest

from scoti.retraining.rounds.gate import judge
from scoti.retraining.rounds.material import Accepted
from tests.retraining.archives import starter_copy


@pytest.fixture
def reworded(drawn, tmp_path):
    words = [{"with": "showing", "of": "at"}.get(word, word) for word in drawn.starter.words]
    return starter_copy(tmp_path / "reworded", words=words)


@pytest.fixture
def confused(drawn, tmp_path):
    terms = drawn.starter.terms
    return starter_copy(tmp_path / "confused", terms=[*terms[1:], terms[0]])


@pytest.fixture
def babbling(drawn, tmp_path):
    reserved, words = drawn.starter.words[:2], drawn.starter.words[2:]
    return starter_copy(tmp_path / "babbling", words=[*reserved, *words[1:], words[0]])


@pytest.fixture(scope="module")
def imported(drawn):
    """People happen to have written just what the starter says."""
    return {i: Accepted(drawn.caption(i)) for i in drawn.ids(2) + drawn.ids(20, held_out=True)}


@pytest.fixture(scope="module")
def mostly_votes(drawn):
    voted, written = drawn.ids(2) + drawn.ids(20, held_out=True), drawn.ids(3, held_out=True)
    votes = {image: Accepted(drawn.caption(image), drawn.caption(image)) for image in voted}
    return drawn.curriculum(votes | {image: Accepted(drawn.caption(image)) for image in written})


def test_votes_do_not_make_the_old_wording_unbeatable(drawn, mostly_votes, reworded):
    verdict = judge(reworded, drawn.starter, mostly_votes)

    wording = verdict.checks[-1]
    assert wording.version_score < wording.parent_score == 1
    assert verdict.passed
    assert "With 3, it was checked only for keeping" in verdict.reason


@pytest.mark.parametrize(("damaged", "check"), [("confused", "Average"), ("babbling", "ROUGE-L")])
def test_votes_are_enough_to_stop_a_damaged_version(drawn, mostly_votes, request, damaged, check):
    verdict = judge(request.getfixturevalue(damaged), drawn.starter, mostly_votes)

    assert not verdict.passed
    assert verdict.reason.startswith(check)


@pytest.mark.parametrize(("worse", "check"), [("reworded", "BLEU-4"), ("confused", "Term")])
def test_a_version_that_is_worse_on_written_captions_fails(drawn, imported, request, worse, check):
    verdict = judge(request.getfixturevalue(worse), drawn.starter, drawn.curriculum(imported))

    assert not verdict.passed
    assert verdict.reason.startswith(check)


def test_a_better_version_passes_and_both_are_scored(drawn, imported, reworded):
    verdict = judge(drawn.starter, reworded, drawn.curriculum(imported, parent=reworded))

    assert verdict.passed
    assert verdict.held_out_captions == 20
    assert verdict.parent_metrics["BLEU-4"] < verdict.version_metrics["BLEU-4"] == pytest.approx(1)


def test_a_small_archive_says_that_it_was_checked_on_training_images(drawn, confused):
    curriculum = drawn.curriculum({i: Accepted(drawn.caption(i)) for i in drawn.ids(12)})

    verdict = judge(drawn.starter, drawn.starter, curriculum)

    assert verdict.passed
    assert "partly on images that it trained on" in verdict.reason
    assert not judge(confused, drawn.starter, curriculum).passed
