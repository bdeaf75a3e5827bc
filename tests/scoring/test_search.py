import math

import pytest
from pytest import approx

from scoti.errors import BadInput
from scoti.v1 import scoring_pb2 as pb
from tests.scoring.stocked import SECOND, direction, names, said

VEINS = "sedimentary bedrock with veins"


def test_a_score_is_the_probability_that_the_query_holds(archive):
    archive.add("a", VEINS, sedimentary=0.75, bedrock=0.5, veins=0.25, sand=0.625)
    assert archive.scores(VEINS) == {"a": 0.75 * 0.5 * 0.25}
    assert archive.scores("bedrock without veins") == {"a": 0.5 * 0.75}
    assert archive.scores("veins or sand") == {"a": 0.625}
    assert archive.scores("veins", tasks=["bedrock"]) == {"a": 0.5}


def test_a_result_is_whole_and_names_what_made_it(archive):
    archive.add("a.jpg", VEINS, bedrock=0.5, veins=0.25, sol=0)
    answer = archive.search("Bedrock, no VEINS")
    [match] = answer.matches
    assert dict(zip(answer.terms, match.term_probabilities, strict=True)) == {
        "bedrock": 0.5,
        "veins": 0.25,
    }
    assert (match.id, match.caption, match.metadata.camera) == ("a.jpg", VEINS, "MAHLI")
    assert match.metadata.HasField("sol")
    assert (answer.ranker, answer.model_versions) == (pb.RANKER_TERMS, ["first"])


def test_a_long_task_from_another_team_does_not_lower_a_perfect_match(archive):
    archive.add("a", VEINS, sedimentary=1, bedrock=1, veins=1)
    other = "dark toned float rocks on light toned bedrock with sand"
    assert archive.scores(VEINS, tasks=[other]) == {"a": 1}


def test_the_caption_with_the_same_relation_wins_only_a_near_tie(archive):
    asked = "dark toned float rocks on light toned bedrock"
    reverse = "light toned float rocks on dark toned bedrock"
    sure = {"dark_toned": 1, "light_toned": 1, "float_rocks": 1}
    archive.add("same but doubtful", asked, bedrock=0.6, **sure)
    archive.add("same", asked, bedrock=0.89, **sure)
    archive.add("reverse", reverse, bedrock=0.9, **sure)
    assert archive.found(asked) == ["same", "reverse", "same but doubtful"]
    assert archive.found(reverse)[0] == "reverse"


def test_a_quoted_phrase_filters_even_when_all_are_asked_for(archive):
    archive.add("on", "sand on bedrock", sand=0.5, bedrock=0.5)
    archive.add("under", "bedrock on sand", sand=1, bedrock=1)
    assert archive.found('"sand on bedrock"', all=True) == ["on"]


def test_poor_matches_are_hidden_until_all_are_asked_for(archive):
    for name, veins in [("none", 0), ("faint", 1e-6), ("fainter", 1e-7), ("fair", 0.2)]:
        archive.add(name, veins=veins)
    assert archive.found("veins") == ["fair"]
    assert archive.found("veins", all=True) == ["fair", "faint", "fainter", "none"]
    assert "poor matches" in said(archive.search("sand"))["no-match"]


def test_an_unfamiliar_image_never_leads_until_people_caption_it(archive):
    archive.add("mars", sand=0.9)
    archive.add("noise", "unfamiliar image", unfamiliar=True, sand=0.01, veins=0.4)
    assert archive.found("veins") == []
    assert archive.found("-sand", all=True) == ["mars", "noise"]
    archive.accept("noise", "unfamiliar image", edited_from="unfamiliar image")
    assert archive.found("-sand") == ["mars"]
    archive.accept("noise", "bedrock with veins")
    assert archive.found("veins") == ["noise"]


def test_a_thumbnail_ranks_below_its_own_full_frame_and_no_other(archive):
    archive.add("full", veins=0.5, frame_id="one")
    archive.add("its thumbnail", veins=0.9, frame_id="one", is_thumbnail=True)
    archive.add("lone thumbnail", veins=0.8, frame_id="two", is_thumbnail=True)
    archive.add("other", veins=0.4)
    assert archive.found("veins", all=True) == ["lone thumbnail", "full", "its thumbnail", "other"]
    assert [repeat.name for repeat in archive.search("veins").matches[1].repeats] == [
        "its thumbnail"
    ]


def test_near_identical_frames_of_one_sol_fold_into_the_best(archive):
    archive.add("best", veins=0.9, sol=1, embedding=direction(1, 0))
    archive.add("again", veins=0.8, sol=1, embedding=direction(1, 0.02))
    archive.add("next sol", veins=0.7, sol=2, embedding=direction(1, 0))
    archive.add("elsewhere", veins=0.6, sol=1, embedding=direction(1, 1))
    answer = archive.search("veins")
    assert names(answer) == ["best", "next sol", "elsewhere"]
    assert [repeat.name for repeat in answer.matches[0].repeats] == ["again"]
    assert len(archive.found("veins", all=True)) == 4


def test_filters_in_the_text_and_in_the_request_both_hold(archive):
    archive.add("nav", camera="NAV_LEFT_B", sol=10, sand=0.9)
    archive.add("hand", camera="MAHLI", sol=20, sand=0.8)
    archive.add("undated", mission="Mars 2020", camera="NAVCAM_LEFT", sand=0.7)
    assert archive.found("sand camera:navcam") == ["nav", "undated"]
    assert archive.found("sand mission:mars2020") == ["undated"]
    assert archive.found("sand sol:5-20", filter={"first_sol": 11}) == ["hand"]
    assert archive.found("sand camera:navcam", filter={"missions": ["msl"]}) == ["nav"]
    assert archive.found(filter={"last_sol": 99}) == archive.found("sol:0-99") == ["hand", "nav"]
    assert "MAHLI" in said(archive.search("sand camera:pancam"))["filter"]


def test_a_saved_search_shows_only_what_came_since(archive):
    archive.add("old", veins=0.9)
    seen = archive.search("veins").newest_number
    archive.add("new", veins=0.5)
    assert archive.found("veins", filter={"above_number": seen}) == ["new"]


def test_pages_hold_each_image_once_while_others_arrive(archive):
    for place in range(7):
        archive.add(f"image {place}", veins=0.5)
    found, token = [], ""
    while token or not found:
        page = archive.search("veins", page_size=3, page_token=token)
        found, token = found + names(page), page.next_page_token
        archive.add(f"late {len(found)}", veins=1)
    assert found == [f"image {place}" for place in reversed(range(7))]


def test_bleu_ranks_by_the_published_score_and_says_why_all_are_0(archive):
    archive.add("long", "layered sedimentary bedrock with veins and sand")
    archive.add("short", "sedimentary bedrock with sand")
    assert archive.scores(VEINS, ranker=pb.RANKER_BLEU) == {"long": approx(0.548905, abs=1e-6)}
    assert archive.found(VEINS, ranker=pb.RANKER_BLEU_SMOOTHED) == ["short", "long"]
    too_short = archive.search("veins", ranker=pb.RANKER_BLEU, all=True)
    assert [match.score for match in too_short.matches] == [0, 0]
    assert "the query has fewer" in said(too_short)["bleu-zero"]
    unshared = archive.search("float rocks on sand", ranker=pb.RANKER_BLEU)
    assert "no caption shares 4 words" in said(unshared)["bleu-zero"]


def test_corrections_correct_and_other_terms_keep_the_models_probability(archive):
    caption = "bedrock with veins"
    archive.add("a", caption, bedrock=0.5, veins=0.9, sand=0.25, float_rocks=0.9)
    archive.add("b")
    archive.accept("a", "bedrock with a xenolith, no float rocks", edited_from=caption)
    assert archive.scores("bedrock") == archive.scores("xenoliths") == {"a": 1}
    assert archive.found("veins") == archive.found("float rocks") == []
    assert archive.scores("sand") == {"a": 0.25}
    archive.accept("a", "")
    assert archive.found("veins") == ["a"]


def test_one_caption_with_a_narrow_word_does_not_stop_its_broadening(archive):
    for name in ("said", "broader", "other"):
        archive.add(name)
    archive.accept("said", "mudstone")
    archive.accept("broader", "sedimentary rock")
    assert archive.scores("mudstone") == {"said": 1, "broader": approx(0.9, abs=0.05)}


def test_one_caption_with_a_new_word_does_not_hide_what_the_other_words_find(archive):
    archive.add("said")
    archive.add("veined", veins=1)
    archive.add("plain")
    archive.accept("said", "large veins")
    assert archive.scores("large veins") == {"said": 1, "veined": approx(0.9)}
    assert '"large" is known for few' in said(archive.search("large veins"))["broadened"]
    assert archive.found("large") == archive.found('"large" veins') == ["said"]


def test_every_ranker_says_what_its_filters_did(archive):
    archive.add("a", VEINS, sol=10, veins=1)
    for ranker in (pb.RANKER_TERMS, pb.RANKER_BLEU):
        assert "camera:mahli" in said(archive.search(f"mahli {VEINS}", ranker=ranker))["filter"]
        assert said(archive.search(f"{VEINS} sol:11-20", ranker=ranker)) == {
            "filter": "No image is from those sols. The archive has sols 10 to 10."
        }
    assert not archive.search("veins sol:10").notes
    assert "every task" in said(archive.search("sand sol:10", tasks=["veins"]))["filter"]


def test_an_answer_says_how_much_of_the_archive_knows_a_new_word(archive):
    archive.add("old", sand=0.9)
    archive.add("new", model=SECOND, sand=0.5, nodules=0.75)
    answer = archive.search("nodules", all=True)
    assert answer.matches[0].term_probabilities == [0.75]
    assert math.isnan(answer.matches[1].term_probabilities[0])
    assert "1 of 2 images" in said(answer)["coverage"]
    assert archive.found("sand") == ["old", "new"]
    assert not archive.search("sand").notes


def test_no_word_is_dropped_in_silence(archive):
    assert "empty" in said(archive.search("veins"))
    archive.add("a", veins=0.5)
    [unknown, _] = archive.search("viens").notes
    assert (unknown.word, unknown.suggestions[0]) == ("viens", "veins")
    assert archive.scores("viens", all=True) == {"a": 0}


def test_the_description_counts_what_is_there_now(archive):
    archive.add("a", veins=0.9, sol=3)
    archive.add("b", veins=0.6, camera="MARDI", sol=7)
    archive.add("c", veins=0.1, camera="MARDI")
    archive.add("gone", veins=1, camera="MAST_LEFT")
    archive.search("veins")
    archive.remove("gone")
    index = archive.client.scoring.DescribeIndex(pb.DescribeIndexRequest())
    assert [(count.name, count.images) for count in index.cameras] == [("MARDI", 2), ("MAHLI", 1)]
    first = index.terms[0]
    assert (first.term, first.images, first.known_images) == ("veins", 2, 3)
    assert (index.images, index.first_sol, index.last_sol) == (3, 3, 7)


def test_a_bad_request_is_refused_with_its_cause(archive):
    archive.add("a")
    for fields, cause in [
        ({"query": "sand " * 1000}, "limit"),
        ({"page_token": "-1-x"}, "page token"),
        ({"page_token": "ff" * 22}, "page token"),
        ({"page_size": -1}, "page size"),
        ({"ranker": 99}, "no ranker"),
        ({"filter": {"first_sol": 9, "last_sol": 1}}, "first sol"),
        ({"filter": {"cameras": ["x"] * 1000}}, "up to 100"),
    ]:
        with pytest.raises(BadInput, match=cause):
            archive.search(**fields)
