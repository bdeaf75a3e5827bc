import pytest

from scoti.errors import BadInput
from scoti.hosting import host_services
from scoti.settings import Settings
from scoti.v1 import downlink_pb2 as pb
from scoti.v1 import planning_pb2

SETUP = {"policy": {"budget_bits": 200}, "tasks": [{"text": "veins"}], "terms": ["Veins"]}


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    """The service alone, with no archive and no rover."""
    with host_services(["downlink"], Settings(data=tmp_path_factory.mktemp("data"))) as running:
        call = running.client.downlink.PlanDownlink
        yield lambda *requests: list(call(pb.PlanDownlinkRequest(**one) for one in requests))


def candidate(name, veins, embedding=(), **fields):
    fields = {"name": name, "bits": 100, "term_probabilities": [veins]} | fields
    return fields | {"embedding": embedding}


def test_candidates_can_come_in_parts_and_what_was_sent_is_not_repeated(plan):
    [answer] = plan(
        {"setup": SETUP, "candidates": [candidate("again", 1, [1, 0, 0.01])]},
        {"candidates": [candidate("weak", 0.3, [0, 1, 0]), candidate("good", 0.9)]},
        {"sent": [candidate("earlier", 1, [1, 0, 0])]},
    )
    assert [(image.index, image.name) for image in answer.order] == [(2, "good"), (1, "weak")]
    assert answer.order[0].verdict.served == {0: pytest.approx(0.9)}
    [left] = answer.waiting
    assert (left.verdict.cause, left.verdict.reason) == (
        planning_pb2.CAUSE_REPEAT,
        "repeats earlier",
    )


def test_captions_alone_are_enough(plan):
    captions = ["sand", "bedrock without veins", "bedrock with a vein", "dunes"]
    candidates = [{"name": text, "bits": 200, "caption": text} for text in captions]
    [answer] = plan({"setup": SETUP | {"terms": []}, "candidates": candidates})
    assert [image.name for image in answer.order] == ["bedrock with a vein"]


def test_a_long_order_comes_whole_in_several_answers(plan):
    candidates = [candidate(str(at), 0.9, bits=1) for at in range(4500)]
    answers = plan({"setup": SETUP | {"policy": {"budget_bits": 4400}}, "candidates": candidates})
    assert len(answers) > 1
    assert [image.index for answer in answers for image in answer.order] == list(range(4400))


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({}, "needs a setup"),
        ({"setup": SETUP | {"policy": {}}}, "budget"),
        ({"setup": SETUP | {"policy": {"budget_bits": 1, "novelty": 10}}}, "novelty"),
        ({"setup": SETUP | {"policy": {"budget_bits": 1, "ranker": 9}}}, "ranker"),
        ({"setup": SETUP | {"terms": ["veins", "Veins"]}}, "twice"),
        ({"setup": SETUP | {"repeat_cosine": 2}}, "cosine"),
        ({"setup": SETUP | {"tasks": [{"text": "veins"}] * 101}}, "limit is 100"),
        ({"setup": SETUP, "candidates": [candidate("a", float("nan"))]}, "a: it needs"),
        ({"setup": SETUP, "candidates": [{"name": "a"}]}, "a: it needs"),
        ({"setup": SETUP, "candidates": [candidate("a", 1, bits=-1)]}, "not a size"),
        ({"setup": SETUP, "sent": [candidate("a", 1, [1]), candidate("b", 1, [1, 0])]}, "b: its"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(plan, request_, cause):
    with pytest.raises(BadInput, match=cause):
        plan(request_)


def test_a_candidate_that_is_among_the_sent_goes_again_only_if_it_must(plan):
    candidates = [candidate("a", 1), candidate("b", 0.2), candidate("c", 1, must_send=True)]
    sent = [candidate("a", 1), candidate("c", 1)]
    [answer] = plan({"setup": SETUP, "candidates": candidates, "sent": sent})
    assert [(image.index, image.name) for image in answer.order] == [(2, "c"), (1, "b")]
    assert not answer.waiting


def test_a_term_that_no_caption_names_is_absent_and_not_left_out_of_the_task(plan):
    setup = SETUP | {"terms": [], "tasks": [{"text": "wheel tracks on sand"}]}
    [answer] = plan({"setup": setup, "candidates": [{"name": "a", "bits": 1, "caption": "sand"}]})
    assert [image.verdict.cause for image in answer.order] == [planning_pb2.CAUSE_SPARE]


def test_captions_with_too_many_different_words_are_refused(plan, monkeypatch):
    monkeypatch.setattr("scoti.downlink.relevance.MAX_PROBABILITIES", 10_000)
    candidates = [{"bits": 1, "caption": f"sand at site{at}x"} for at in range(100)]
    with pytest.raises(BadInput, match="different terms"):
        plan({"setup": SETUP | {"terms": []}, "candidates": candidates})


def test_an_expiry_needs_the_setups_time_and_a_note_says_so(plan):
    setup = SETUP | {"tasks": [{"text": "veins", "expire_time": {"seconds": 10}}]}
    [timeless] = plan({"setup": setup, "candidates": [candidate("a", 1)]})
    [late] = plan({"setup": setup | {"time": {"seconds": 10}}, "candidates": [candidate("a", 1)]})
    assert "no time" in timeless.notes[0]
    assert (late.notes, late.order[0].verdict.served) == ([], {})
