import pytest

from scoti.errors import BadInput, Forbidden, NotFound
from scoti.v1.annotation_pb2 import HistoryEvent
from tests.annotation.team import IMAGES, on_both_databases
from tests.waiting import wait_until


def voters(review):
    return {caption.text: list(caption.voters) for caption in review.captions if caption.voters}


def test_one_vote_for_the_models_caption_accepts_it_as_only_approved(team):
    ana, image = team.person("ana"), team.image("0.jpg")
    [offered] = ana.review(image).captions
    assert (offered.text, offered.from_model) == (image.output.caption, True)
    [voted] = ana.vote(image, offered.text.upper() + ".").captions
    assert (voted.accepted, voted.mine, voted.author) == (True, True, "")
    accepted = team.accepted(image)
    assert (accepted.text, accepted.edited_from) == (offered.text, offered.text)
    assert accepted.source == "model-approved"


def test_an_edit_remembers_the_caption_that_its_author_saw(team):
    image = team.image("0.jpg")
    review = team.person("ana").vote(image, " frost\non  sand ", model_caption="an older caption")
    assert [caption.text for caption in review.captions] == [image.output.caption, "frost on sand"]
    accepted = team.accepted(image)
    assert (accepted.edited_from, accepted.source) == ("an older caption", "annotator-written")


@on_both_databases
def test_a_vote_can_be_repeated_changed_and_withdrawn_and_history_keeps_it_all(team):
    ana, image = team.person("ana"), team.image("0.jpg")
    ana.vote(image, "frost")
    ana.vote(image, "Frost")
    assert voters(ana.vote(image, "ice")) == {"ice": ["ana"]}
    assert team.accepted(image).text == "ice"
    assert voters(ana.withdraw(image)) == {}
    assert team.accepted(image).text == ""

    first = ana.history(image, page_size=5)
    rest = ana.history(image, page_token=first.next_page_token)
    events = [*first.events, *rest.events][::-1]
    assert [f"{HistoryEvent.Action.Name(e.action)[7:]} {e.text}" for e in events] == [
        *("PROPOSED frost", "VOTED frost", "ACCEPTED frost"),
        *("PROPOSED ice", "VOTED ice", "ACCEPTED ice"),
        *("WITHDREW ice", "REOPENED "),
    ]
    assert rest.next_page_token == ""


def test_a_tie_keeps_the_accepted_caption_a_majority_changes_it_and_an_expert_decides(team):
    image = team.image("0.jpg")
    ana, bo, cy = map(team.person, ["ana", "bo", "cy"])
    ana.vote(image, "frost")
    bo.vote(image, "ice")
    assert team.accepted(image).text == "frost"
    cy.vote(image, "ice")
    assert team.accepted(image).text == "ice"
    team.person("di", "expert").vote(image, "frost")
    ana.vote(image, "ice")
    assert team.accepted(image).text == "frost"


def test_a_higher_threshold_needs_more_annotators_but_still_only_one_admin(start):
    team = start(votes_to_accept=2)
    first, second = team.image("0.jpg"), team.image("1.jpg")
    assert "2 votes" in team.person("ana").vote(first, "frost").rule
    assert team.accepted(first).text == ""
    team.person("bo").vote(first, "frost")
    team.person("cy", "admin").vote(second, "ice")
    assert (team.accepted(first).text, team.accepted(second).text) == ("frost", "ice")


def test_an_accepted_caption_changes_what_searches_find(start):
    team = start("scoring")
    image = team.image(team.found("sand")[0])
    team.owner.vote(image, "hills with spherules and no veins", model_caption="hills with sand")
    wait_until(lambda: team.found("spherule") == [image.id])
    assert image.id in team.found("hills without veins")
    assert image.id not in team.found("veins") + team.found("sand")


def test_one_caption_with_a_narrower_word_comes_first_and_hides_no_other_match(start):
    team = start("scoring")
    before = team.found("mudstone")
    first, mudstone, last = team.least_sure()[:3]
    for image, text in [(first, "sandstone"), (mudstone, "mudstone"), (last, "shale")]:
        team.owner.vote(image, text, model_caption="hills")
    wait_until(lambda: team.found('"shale"') == [last.id])
    matches = team.client.search("mudstone", limit=IMAGES).matches
    assert (matches[0].id, matches[0].score) == (mudstone.id, 1)
    assert 0.8 < matches[1].score <= 0.9
    assert before
    found = {one.id for match in matches for one in (match, *match.repeats)}
    assert found >= {before[0], first.id, last.id}


def test_a_wrong_vote_is_refused_and_leaves_no_trace(team):
    ana, image = team.person("ana"), team.image("0.jpg")
    for text in ["", " ?! ", "frost\0", "frost " * 100]:
        with pytest.raises(BadInput):
            ana.vote(image, text)
    with pytest.raises(Forbidden):
        team.person("bo", "viewer").vote(image, "frost")
    image.id = "0" * len(image.id)
    with pytest.raises(NotFound):
        ana.vote(image, "frost")
    assert not ana.history().events
