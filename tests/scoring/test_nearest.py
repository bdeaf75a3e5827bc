import pytest

from scoti.errors import NotFound
from scoti.v1 import archive_pb2
from scoti.v1 import scoring_pb2 as pb
from tests.scoring.stocked import OTHER_ENCODER, SECOND, direction, names, said


@pytest.fixture
def taught(archive):
    """Meteorites lie along the first axis, and plain ground along the second."""
    for place in range(30):
        archive.add(f"ground{place}", embedding=direction(0, 1, *[0] * place, 0.4))
    archive.add("shown", embedding=direction(1, 0, 0.3), unfamiliar=True)
    archive.add("shown_too", embedding=direction(1, 0, 0, 0.3))
    archive.add("unseen", embedding=direction(1, 0, 0, 0, 0.3), sand=0.5)
    archive.add("between", embedding=direction(1, 0.9))
    archive.teach("meteorite", shown=True, shown_too=True, ground0=False)
    return archive


def test_similar_images_come_by_cosine_and_never_from_another_encoder(archive):
    archive.add("this", embedding=direction(1, 0))
    archive.add("far", embedding=direction(-3, 4))
    archive.add("near", embedding=direction(4, 3), model=SECOND)
    archive.add("same numbers", embedding=direction(1, 0), model=OTHER_ENCODER)
    answer = archive.client.scoring.FindSimilar(pb.FindSimilarRequest(image_id="this"))
    assert names(answer) == ["near", "far"]
    assert [match.score for match in answer.matches] == pytest.approx([0.8, -0.6], abs=1e-3)
    assert "3 of 4" in said(answer)["coverage"]
    with pytest.raises(NotFound):
        archive.client.scoring.FindSimilar(pb.FindSimilarRequest(image_id="absent"))


def test_a_taught_term_finds_unmarked_images_and_its_examples_count_as_1_or_0(taught):
    scores = taught.scores("meteorites", all=True, page_size=100)
    assert list(scores)[:4] == ["shown_too", "shown", "unseen", "between"]
    assert (scores["shown"], scores["shown_too"], scores["ground0"]) == (1, 1, 0)
    assert taught.found("sand with a meteorite", all=True)[0] == "unseen"


def test_search_and_the_image_page_give_a_taught_term_one_probability(taught):
    taught.search("meteorite")
    taught.add("late", embedding=direction(1, 0.5))
    page = taught.client.archive.GetImage(archive_pb2.GetImageRequest(reference="late"))
    [expected] = [named.probability for named in page.terms if named.term == "meteorite"]
    assert taught.scores("meteorite", all=True)["late"] == pytest.approx(expected, abs=2e-3)


def test_the_least_sure_images_come_first_and_an_answered_one_is_not_asked_again(taught):
    def least_sure():
        request = pb.FindUncertainRequest(term="Meteorites", page_size=100)
        return taught.client.scoring.FindUncertain(request).matches

    doubts = {match.name: abs(match.term_probabilities[0] - 0.5) for match in least_sure()}
    assert list(doubts.values()) == sorted(doubts.values())
    assert "between" in doubts
    assert doubts.keys().isdisjoint(["shown", "shown_too", "ground0"])
    taught.teach("meteorite", between=False)
    assert "between" not in [match.name for match in least_sure()]


def test_a_forgotten_term_is_unknown_again(taught):
    taught.search("meteorite")
    taught.client.archive.ForgetTerm(archive_pb2.ForgetTermRequest(term="meteorite"))
    assert "meteorite" not in taught.search("meteorite").terms
    with pytest.raises(NotFound):
        taught.client.scoring.FindUncertain(pb.FindUncertainRequest(term="meteorite"))


@pytest.mark.parametrize(
    ("captioned", "typed"),
    [("blueberries", "blueberries"), ("meteorite", "meteorites"), ("veins", "vein")],
)
def test_a_term_taught_in_either_number_joins_the_one_that_captions_use(archive, captioned, typed):
    for name in ("said", "shown", "other"):
        archive.add(name)
    archive.accept("said", captioned)
    archive.search(typed)
    archive.teach(typed, shown=True, other=False)
    assert archive.scores(typed) == {"said": 1, "shown": 1}
