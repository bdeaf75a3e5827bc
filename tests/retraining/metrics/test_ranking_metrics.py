import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from scoti.retraining.metrics.bootstrap import estimate, resample
from scoti.retraining.metrics.precision import average_precision, resampled_precision

judged = st.tuples(st.booleans(), st.sampled_from([0, 0.1, 0.25, 0.5, 0.9, 1]), st.integers(0, 3))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(judged, min_size=1, max_size=30))
def test_average_precision_agrees_with_scikit_learn_on_ties_and_copies(images):
    relevant, scores, copies = map(np.array, zip(*images, strict=True))
    assume((relevant * copies).any())

    assert average_precision(relevant, scores) == pytest.approx(
        average_precision_score(relevant, scores)
    )
    assert resampled_precision(relevant, scores, copies) == pytest.approx(
        average_precision_score(relevant.repeat(copies), scores.repeat(copies))
    )


def test_a_query_with_nothing_relevant_has_no_average_precision():
    assert math.isnan(average_precision([False, False], [0.2, 0.1]))


def test_the_interval_of_a_share_is_the_textbook_one():
    heads = np.arange(400) % 2

    share = estimate(resample(400) @ heads / 400)

    margin = 1.96 * math.sqrt(0.25 / 400)
    assert share.value == 0.5
    assert (share.low, share.high) == pytest.approx((0.5 - margin, 0.5 + margin), abs=0.007)
