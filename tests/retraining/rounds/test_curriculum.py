import pytest

from scoti.errors import Conflict
from scoti.retraining.rounds.material import Accepted
from tests.retraining.archives import starter_copy


def likeliest(drawn, images, term):
    row = max(range(len(images)), key=lambda row: drawn.probability(images[row], term))
    assert drawn.probability(images[row], term) > 0.5
    return row


def test_an_edit_settles_what_it_names_denies_and_takes_out(drawn):
    [image] = drawn.ids(1)
    edit = Accepted("bedrock with nodules and no veins", edited_from="bedrock with boulders")

    [example] = drawn.curriculum({image: edit}).training

    settled = {term: example.targets[term] for term in ("nodules", "veins", "boulders")}
    assert settled == {"nodules": 1, "veins": 0, "boulders": 0}


def test_the_parent_teaches_the_images_that_nobody_captioned(drawn):
    captioned, other = drawn.ids(2)

    _, rehearsed = drawn.curriculum({captioned: Accepted("sand")}, [other]).training

    assert rehearsed.caption == drawn.caption(other)
    assert rehearsed.targets["sand"] == pytest.approx(drawn.probability(other, "sand"), abs=0.02)


def test_a_term_that_the_team_never_writes_is_not_forgotten(drawn):
    images = drawn.ids(60)
    row = likeliest(drawn, images, "sand")

    examples = drawn.curriculum({image: Accepted("veins") for image in images}).training

    assert examples[row].targets["sand"] > 0.5


def test_silence_counts_against_a_term_that_the_team_does_write(drawn):
    images = drawn.ids(60)
    row = likeliest(drawn, images, "sand")
    captions = {image: Accepted("sand") for image in images} | {images[row]: Accepted("veins")}

    assert drawn.curriculum(captions).training[row].targets["sand"] < 0.01


def test_a_new_word_in_every_caption_gets_counterexamples_from_the_archive(drawn):
    captioned, others = drawn.ids(2), drawn.ids(len(drawn.files))

    examples = drawn.curriculum(
        dict.fromkeys(captioned, Accepted("meteorite")), others[2:]
    ).training

    beliefs = [example.targets["meteorite"] for example in examples]
    assert beliefs[:2] == [1, 1]
    assert sum(belief < 0.5 for belief in beliefs) > len(beliefs) / 2


def test_a_taught_term_is_learnt_from_its_marks_with_no_caption_at_all(drawn):
    yes, _, no = drawn.ids(3)

    examples = drawn.curriculum({}, taught={"iron meteorite": {yes: True, no: False}}).training

    assert [example.targets["iron meteorite"] for example in examples] == [1, 0]


@pytest.mark.parametrize(("written", "validated"), [(5, 15), (20, 20)])
def test_a_models_captions_choose_the_epoch_only_while_people_wrote_too_few(
    drawn, written, validated
):
    captions = dict.fromkeys(drawn.ids(3) + drawn.ids(written, held_out=True), Accepted("sand"))

    curriculum = drawn.curriculum(captions, drawn.ids(10, held_out=True))

    assert (len(curriculum.training), len(curriculum.validation)) == (3, validated)


def test_captions_that_are_all_held_out_are_too_few_to_train_on(drawn):
    with pytest.raises(Conflict, match="Accept some more"):
        drawn.curriculum(dict.fromkeys(drawn.ids(2, held_out=True), Accepted("sand")))


def test_a_vote_is_told_from_a_written_caption_whatever_its_case():
    assert not Accepted("Sand ripples.", edited_from="sand ripples").is_written
    assert Accepted("sand ripples").is_written


@pytest.mark.parametrize(("trained_on", "pace"), [(5000, 0.05), (20, 0.5), (4, 1)])
def test_the_more_the_parent_has_seen_the_slower_its_weights_move(
    drawn, tmp_path, trained_on, pace
):
    parent = starter_copy(tmp_path / "parent", trained_on=trained_on)
    captions = dict.fromkeys(drawn.ids(10), Accepted("sand"))

    assert drawn.curriculum(captions, parent=parent).recipe.pace == pace
