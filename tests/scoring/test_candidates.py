import math

import pytest

from scoti.errors import BadInput, Conflict
from scoti.hosting import Mode
from scoti.v1 import scoring_pb2 as pb

VEINS = "sedimentary bedrock with veins"
BY_TERMS = {
    "tasks": ["bedrock without veins"],
    "ranker": "RANKER_TERMS",
    "terms": ["veins", "bedrock"],
}


@pytest.fixture
def scoring(deploy):
    """With no archive."""
    return deploy("scoring", mode=Mode.COMMAND).client.scoring


def score(scoring, *requests):
    return list(scoring.ScoreCaptions(pb.ScoreCaptionsRequest(**fields) for fields in requests))


def test_a_stream_of_captions_gets_the_published_scores_in_order(scoring):
    first, second = score(
        scoring,
        {"setup": {"tasks": [VEINS]}, "captions": [VEINS, "sand"]},
        {"captions": ["layered sedimentary bedrock with veins and sand"]},
    )
    assert [*first.scores, *second.scores] == pytest.approx([1, 0, 0.548905], abs=1e-6)
    assert first.ranker == pb.RANKER_BLEU


def test_a_semicolon_separates_tasks_as_it_does_in_a_search(scoring):
    tasks = ["float rocks on regolith; close view of layered sedimentary bedrock with veins"]
    [answer] = score(scoring, {"setup": {"tasks": tasks}, "captions": ["float rocks on regolith"]})
    assert answer.scores == [pytest.approx(0.367879, abs=1e-6)]


def test_weights_and_the_log_form_are_the_callers_choice(scoring):
    setup = {"tasks": ["veins"], "weights": [1], "log": True}
    [answer] = score(scoring, {"setup": setup, "captions": [VEINS, "sand"]})
    assert answer.scores == [pytest.approx(math.log(1 / 4)), -math.inf]
    assert not answer.notes


def test_tasks_too_short_for_the_published_formula_are_named(scoring):
    [answer] = score(scoring, {"setup": {"tasks": ["veins"]}, "captions": ["veins"]})
    assert [note.kind for note in answer.notes] == ["bleu-zero"]


def test_the_callers_own_probabilities_are_ranked_by_terms(scoring):
    request = {"setup": BY_TERMS, "captions": ["", ""], "term_probabilities": [0.25, 0.5, 1, 1]}
    assert score(scoring, request)[0].scores == [0.375, 0]


def test_candidates_that_cannot_be_scored_are_refused(scoring):
    for requests, cause in [
        ([{"captions": [VEINS]}], "no tasks"),
        ([{"setup": {"tasks": [" "]}}], "no tasks"),
        ([{"setup": BY_TERMS | {"terms": ["veins", "veins"]}}], "a term twice"),
        ([{"setup": {"tasks": [VEINS]}}, {"setup": {"tasks": ["sand"]}}], "keeps the setup"),
        ([{"setup": BY_TERMS, "captions": [""], "term_probabilities": [1]}], "need 2"),
        ([{"setup": BY_TERMS, "captions": [""], "term_probabilities": [1, math.nan]}], "0 to 1"),
    ]:
        with pytest.raises(BadInput, match=cause):
            score(scoring, *requests)


def test_search_without_an_archive_says_what_to_set(scoring):
    with pytest.raises(Conflict, match="SCOTI_ARCHIVE_ADDRESS"):
        scoring.Search(pb.SearchRequest(query="veins"))
