from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem import SnowballStemmer
from nltk.translate.meteor_score import meteor_score
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from scoti.retraining.metrics.captions import CaptionTally, caption_scores, corpus_bleu

WORDS = ["layered", "layers", "bedrock", "with", "vein", "veins", "sand"]
NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])

sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=9).map(" ".join)
images = st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(images, min_size=1, max_size=6))
def test_every_metric_agrees_with_the_coco_evaluation_or_nltk(corpus):
    captions, references = zip(*corpus, strict=True)
    coco = dict(enumerate(references)), {n: [caption] for n, caption in enumerate(captions)}
    meteors = [
        meteor_score(
            [text.split() for text in texts],
            caption.split(),
            stemmer=SnowballStemmer("english"),
            wordnet=NO_SYNONYMS,
        )
        for caption, texts in corpus
    ]

    scores = caption_scores(captions, references)

    assert scores["METEOR"] == pytest.approx(np.mean(meteors))
    assert scores["ROUGE-L"] == pytest.approx(Rouge().compute_score(*coco)[0])
    assert scores["CIDEr"] == pytest.approx(Cider().compute_score(*coco)[0])
    for order, expected in enumerate(Bleu(4).compute_score(*coco, verbose=0)[0], start=1):
        # COCO adds a tiny count, so where no n-gram matches it gives a little more than 0.
        found = scores[f"BLEU-{order}"]
        assert found == pytest.approx(expected, abs=1e-6 if found else 0.04)
        assert corpus_bleu(captions, references, order) == pytest.approx(found)


def test_case_and_punctuation_do_not_count():
    assert corpus_bleu(["Light-toned VEINS, in bedrock."], [["light toned veins in bedrock"]]) == 1


def test_an_empty_caption_scores_nothing():
    assert set(caption_scores([""], [["sand"]]).values()) == {0}


def test_two_copies_of_an_image_score_as_if_it_were_listed_twice():
    captions = ["layered bedrock with veins and sand", "sand on bedrock"]
    references = [["layered bedrock with veins"], ["dark sand on layered bedrock"]]
    twice = caption_scores([*captions, captions[0]], [*references, references[0]])

    resampled = CaptionTally(captions, references)(np.array([2.0, 1.0]))

    # CIDEr, the last, keeps the n-gram rarities of the corpus that was given.
    assert resampled[:-1] == pytest.approx(list(twice.values())[:-1])
