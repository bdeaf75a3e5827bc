import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoti.downlink.frames import Flaw, Frame, pack, signatures_of
from scoti.downlink.planner import Policy, plan
from scoti.downlink.relevance import task_scores
from scoti.downlink.tasks import Task
from scoti.downlink.verdicts import Cause
from scoti.scoring.rankers import Ranker
from scoti.terms.glossary import load_glossary
from scoti.terms.query import parse_query

GLOSSARY = load_glossary()
TERMS = ["veins", "sand", "wheel tracks"]
TEXTS = ["veins", "sand without veins", "wheel tracks or veins", "wheel tracks on sand"]
SUBJECTS = signatures_of(np.random.default_rng(0).normal(size=(100, 64)))


def frame(subject, veins=0.0, sand=0.0, tracks=0.0, **fields):
    fields = {"name": str(subject), "bits": 100, "signature": SUBJECTS[subject]} | fields
    return Frame(probabilities=pack([veins, sand, tracks]), **fields)


def names(frames, tasks, budget, sent=(), now=None, **policy):
    planned = plan(frames, TERMS, tasks, Policy(budget, **policy), GLOSSARY, sent=sent, now=now)
    return [verdict.frame.name for verdict in planned.order]


shares = st.floats(0, 1)
any_frames = st.lists(
    st.builds(
        frame,
        st.integers(0, 9),
        *[shares] * 3,
        bits=st.integers(0, 500),
        caption=st.sampled_from(["", "wheel tracks on sand", "bedrock with veins"]),
        flaw=st.sampled_from([Flaw.NONE] * 4 + list(Flaw)),
        must_send=st.sampled_from([False] * 8 + [True]),
    ),
    max_size=12,
)
any_tasks = st.lists(
    st.builds(Task, st.sampled_from(TEXTS), st.floats(0.01, 100), st.none() | st.integers(1, 3)),
    max_size=4,
)


@given(any_frames, any_frames, any_tasks, st.integers(1, 3000), shares, st.sampled_from(Ranker))
@settings(max_examples=60)
def test_a_plan_keeps_its_budget_gives_reasons_and_is_the_same_each_time(
    frames, sent, tasks, budget, novelty, ranker
):
    policy = Policy(budget, novelty, ranker)
    planned = plan(frames, TERMS, tasks, policy, GLOSSARY, sent=sent)
    verdicts = planned.order + planned.waiting
    assert sum(frames[verdict.at].bits for verdict in planned.order) <= budget
    assert sorted(verdict.at for verdict in verdicts) == list(range(len(frames)))
    assert all(verdict.reason for verdict in verdicts)
    assert not any(v.frame.flaw for v in planned.order if v.cause is Cause.NOVEL)
    assert planned == plan(frames, TERMS, tasks, policy, GLOSSARY, sent=sent)


@given(any_frames, st.permutations(TEXTS))
@settings(max_examples=30)
def test_adding_a_task_never_lowers_the_score_of_anothers_match(frames, texts):
    queries = [parse_query(text, TERMS, GLOSSARY) for text in texts]
    alone = task_scores(frames, TERMS, queries[:1], GLOSSARY)
    together = task_scores(frames, TERMS, queries, GLOSSARY)
    assert (together[:, :1] == alone).all()


def test_an_image_that_meets_two_tasks_goes_before_one_that_meets_one():
    frames = [frame(0, veins=0.9), frame(1, veins=0.7, sand=0.7)]
    assert names(frames, [Task("veins"), Task("sand")], 100, novelty=0) == ["1"]


def test_an_expired_task_and_a_met_quota_get_nothing():
    frames = [frame(0, veins=1), frame(1, sand=1), frame(2, tracks=0.3)]
    tasks = [Task("veins", expires=10), Task("sand", quota=2, delivered=2), Task("wheel tracks")]
    assert names(frames, tasks, 100, now=10, novelty=0) == ["2"]
    assert names(frames, tasks, 100, now=9, novelty=0) == ["0"]


def test_a_rare_subject_is_served_even_by_passes_of_one_image():
    waiting, sent = [*(frame(at, veins=0.99) for at in range(30)), frame(30, tracks=0.6)], []
    for _ in range(10):
        [name] = names(waiting, [Task("veins"), Task("wheel tracks")], 100, sent, novelty=0)
        sent += [one for one in waiting if one.name == name]
        waiting.remove(sent[-1])
    assert "30" in [one.name for one in sent]


def test_filters_in_a_task_hold():
    frames = [
        frame(0, veins=1, camera="NAV_LEFT_B", sol=5),
        frame(1, veins=1, camera="MAHLI"),
        frame(2, veins=0.5, camera="MAHLI", sol=7, mission="MSL"),
    ]
    assert names(frames, [Task("veins camera:mahli sol:1-9")], 100, novelty=0) == ["2"]
    assert names(frames, [Task("veins mission:curiosity")], 100, novelty=0) == ["2"]
    assert names(frames[::-1], [Task("veins camera:navcam")], 100, novelty=0) == ["0"]
    assert names(frames, [Task("veins mission:mer"), Task("sol:7")], 100, novelty=0) == ["2"]


def test_a_thumbnail_product_does_not_displace_its_own_full_frame():
    small = frame(0, veins=0.9, name="small", bits=30, frame_id="a", is_thumbnail=True)
    full = frame(0, veins=0.9, name="full", frame_id="a")
    assert names([small, full, frame(1, veins=0.5)], [Task("veins")], 200, novelty=0) == [
        "full",
        "1",
    ]


def test_the_novelty_share_brings_an_unnamed_subject_and_never_a_blank_frame():
    frames = [*(frame(at, veins=0.9) for at in range(20)), frame(20, flaw=Flaw.BLANK), frame(21)]
    sent = [frame(at)._replace(signature=near(at)) for at in range(20)]
    with_share = names(frames, [Task("veins")], 1000, sent)
    assert "21" in with_share
    assert "20" not in with_share
    assert "21" not in names(frames, [Task("veins")], 1000, sent, novelty=0)
    assert "21" not in names(frames, [Task("veins")], 300, sent)
    assert "21" in names(frames, [Task("veins")], 300, sent, novelty_owed=70)


def near(subject):
    """The same kind of thing, and no repeat: a quarter of the bits differ."""
    return bytes(byte ^ 0b11 for byte in SUBJECTS[subject])


def test_the_bleu_ranker_gives_the_papers_order_whatever_the_sizes_and_repeats():
    captions = {
        "none": "sedimentary bedrock with sand",
        "longer": "layered sedimentary bedrock with veins and sand",
        "exact": "sedimentary bedrock with veins",
        "exact again": "sedimentary bedrock with veins",
    }
    frames = [frame(0, name=name, caption=text, bits=len(name)) for name, text in captions.items()]
    task = Task("sedimentary bedrock with veins", quota=1)
    planned = plan(frames, TERMS, [task], Policy(22, ranker=Ranker.BLEU), GLOSSARY)
    assert [verdict.frame.name for verdict in planned.order] == ["exact", "exact again", "longer"]
    assert [verdict.score for verdict in planned.order] == pytest.approx([1, 1, 0.548905], abs=1e-6)
    [note] = plan(frames, TERMS, [Task("veins")], Policy(22, ranker=Ranker.BLEU), GLOSSARY).notes
    assert "every image 0" in note


@pytest.mark.parametrize(
    ("left", "reason"),
    [
        (frame(1, bits=101), "larger than the whole budget"),
        (frame(0, veins=0.8), "repeats 0"),
        (frame(1, veins=0.8), 'matches "veins" (80%), whose quota is met'),
        (frame(1, sand=0.6), 'matches "sand" (60%), but the pass had no room for it'),
        (frame(1), "matches no task"),
        (frame(1, veins=1, flaw=Flaw.BLANK), "the frame is blank"),
    ],
)
def test_an_image_that_waits_says_why(left, reason):
    tasks = [Task("veins", quota=1), Task("sand")]
    planned = plan([frame(0, veins=0.9), left], TERMS, tasks, Policy(100, 0), GLOSSARY)
    assert [verdict.reason for verdict in planned.waiting] == [reason]
