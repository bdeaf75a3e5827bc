import numpy as np
import pytest

from scoti.errors import BadInput
from scoti.images.products import Product
from scoti.retraining.evaluation.judgments import read_judgments
from scoti.retraining.evaluation.markdown import as_markdown
from scoti.retraining.evaluation.report import Answers, measure
from scoti.retraining.image_names import ImageNames
from scoti.terms.glossary import load_glossary

JUDGMENTS = b"""query,truth,image,relevant
veins,people,a,1
veins,people,b,0
veins,people,c,1
veins,people,d,0
sand without veins,people,b,0
sand without veins,people,d,1
boulders,model,a,0
"""


def report_of(references=None, unfamiliar="", judgments=JUDGMENTS):
    answers = Answers(
        "trial",
        ["veins", "sand"],
        list("abcd"),
        ["veins", "sand with veins", "sand", "sand"],
        np.array([[0.85, 0], [0.75, 0.8], [0.4, 0.95], [0.05, 0.95]], np.float32),
        np.array([image in unfamiliar for image in "abcd"]),
    )
    return measure(answers, references or {}, read_judgments(judgments, "j.csv"), load_glossary())


def test_each_ranker_is_scored_on_the_images_judged_for_each_query():
    veins, sand = report_of().queries

    assert veins.average_precision["terms"].value == pytest.approx((1 + 2 / 3) / 2)
    # The published formula gives every image 0 for a task of one word.
    assert veins.average_precision["bleu"].value == 0.5
    assert (sand.judged, sand.average_precision["terms"].value) == (2, 1)


def test_a_query_with_nothing_relevant_is_named_and_left_out_of_the_mean():
    report = report_of()

    [people] = report.truths
    assert people.mean_average_precision["terms"].value == pytest.approx((5 / 6 + 1) / 2)
    assert report.notes == ['"boulders" is left out: none of the images is relevant.']
    assert "| people | 2       | 0.500  | 0.917 (" in as_markdown(report)


def test_a_filter_in_a_judged_query_is_not_said_to_hold():
    report = report_of(judgments=b"query,image,relevant\nnavcam veins,a,1")

    assert report.notes == ['"navcam veins": Its filters were not applied.']


def test_unfamiliar_images_are_counted_and_ranked_last():
    report = report_of(unfamiliar="b")

    assert report.unfamiliar.value == 0.25
    assert report.queries[0].average_precision["terms"].value == 1


def test_calibration_sets_a_bands_mean_beside_the_share_that_captions_confirm():
    report = report_of({"a": ["veins"], "b": ["sand ripples", "bedrock"]})

    [band] = report.calibration
    assert (band.low, band.high, band.count) == (0.7, 0.9, 3)
    assert band.mean_probability == pytest.approx(0.8)
    assert band.share_that_hold.value == pytest.approx((1 + 0 + 0.5) / 3)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "no judgments"),
        ("veins,a,maybe", "line 2: relevant is 'maybe'"),
        ("veins,,1", "line 2: the row needs"),
        ("veins,a,1\nveins,a,0", "line 3: an earlier row"),
    ],
)
def test_a_faulty_judgment_is_refused_with_its_line(rows, cause):
    with pytest.raises(BadInput, match=cause):
        read_judgments(f"query,image,relevant\n{rows}".encode(), "j.csv")


def test_a_row_finds_its_image_by_name_stem_or_path_unless_that_is_ambiguous(tmp_path):
    lone, left, right = (Product(tmp_path / name) for name in ("A1.JPG", "l/x.png", "r/x.png"))
    names = ImageNames([lone, left, right])

    assert {names.find(name) for name in ("a1.jpg", "A1", r"C:\old\A1.JPG")} == {lone}
    assert (names.find("r/x.png"), names.find("absent.png")) == (right, None)
    with pytest.raises(BadInput, match="could be"):
        names.find("x.png")
