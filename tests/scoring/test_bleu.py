import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

import scoti
from scoti.errors import BadInput

WEIGHTS = (0.8, 0.15, 0.045, 0.005)
VEINS = "sedimentary bedrock with veins"

words = st.sampled_from(["sand", "Sand", "on", "bedrock", "veins", "méridiani", "x" * 70, "2"])
gaps = st.sampled_from([" ", ", ", "-", "\n", " … "])
texts = st.lists(st.tuples(words, gaps).map("".join), max_size=14).map("".join)
weight_lists = st.lists(st.sampled_from([0, 0.1, 0.5, 2]), min_size=1, max_size=4).filter(any)


def reference(caption, tasks, weights=WEIGHTS):
    def grams(text, n):
        tokens = re.findall(r"[^\W_]+", text.lower())
        return Counter(tuple(tokens[at : at + n]) for at in range(len(tokens) - n + 1))

    score = 1.0
    for n, weight in enumerate(weights, 1):
        own = grams(caption, n)
        clipped = sum(min(c, max(grams(task, n)[g] for task in tasks)) for g, c in own.items())
        score *= (clipped / max(own.total(), 1)) ** weight
    longest = max(grams(task, 1).total() for task in tasks)
    return score and score * min(1, math.exp(1 - longest / grams(caption, 1).total()))


@pytest.mark.parametrize(
    ("caption", "tasks", "expected"),
    [
        (VEINS, [VEINS], 1.0),
        ("layered sedimentary bedrock with veins and sand", [VEINS], 0.548905),
        (
            "float rocks on regolith",
            ["float rocks on regolith", "close view of layered sedimentary bedrock with veins"],
            0.367879,
        ),
        ("sand on sand on sand on bedrock", ["sand on sand on bedrock"], 0.700157),
        ("sedimentary bedrock with sand", [VEINS], 0.0),
        ("sand dunes", ["sand dunes"], 0.0),
    ],
)
def test_the_published_formula_gives_the_worked_values(caption, tasks, expected):
    assert scoti.bleu([caption], tasks)[0] == pytest.approx(expected, abs=5e-7)


@given(st.lists(texts, max_size=5), st.lists(texts, min_size=1, max_size=3), st.data())
def test_it_agrees_with_a_plain_reference(captions, tasks, data):
    # Random captions seldom share four words with a task, so some are made from one.
    captions += [data.draw(texts) + tasks[0], tasks[-1] * 2]
    for weights in (WEIGHTS, data.draw(weight_lists)):
        expected = [reference(caption, tasks, weights) for caption in captions]
        assert scoti.bleu(captions, tasks, weights=weights) == pytest.approx(expected, abs=1e-9)


def test_the_log_form_is_the_logarithm_and_minus_infinity_for_0():
    captions = ["layered sedimentary bedrock with veins and sand", "sand"]
    scores = scoti.bleu(captions, [VEINS], log=True)
    assert scores.tolist() == [pytest.approx(math.log(0.548905), abs=1e-6), -math.inf]


def test_smoothing_agrees_with_nltk_where_every_order_is_there():
    caption = "light toned bedrock with sand and veins"
    add_one = SmoothingFunction().method2
    expected = sentence_bleu([VEINS.split()], caption.split(), WEIGHTS, add_one)
    assert scoti.bleu([caption], [VEINS], smoothed=True)[0] == pytest.approx(expected, abs=1e-9)


def test_smoothing_takes_only_the_orders_that_a_short_task_has():
    scores = scoti.bleu(["veins", "bedrock with many veins", "sand"], ["veins"], smoothed=True)
    assert scores.tolist() == pytest.approx([1, 1 / 4, 0])


def test_a_long_array_of_captions_keeps_its_order():
    scores = scoti.bleu(np.array([VEINS, "sand", ""] * 12_000), (VEINS,))
    assert scores.tolist() == [1, 0, 0] * 12_000


@pytest.mark.parametrize(
    ("captions", "tasks", "weights"),
    [
        (VEINS, [VEINS], WEIGHTS),
        ([VEINS], VEINS, WEIGHTS),
        ([VEINS], [], WEIGHTS),
        ([VEINS, None], [VEINS], WEIGHTS),
        ([VEINS, "\ud800"], [VEINS], WEIGHTS),
        *(([VEINS], [VEINS], bad) for bad in ([], [0], [-1, 2], [math.nan], [0.2] * 5)),
    ],
)
def test_what_cannot_be_scored_is_refused(captions, tasks, weights):
    with pytest.raises(BadInput):
        scoti.bleu(captions, tasks, weights=weights)
