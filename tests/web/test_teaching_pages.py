import re

import pytest

from tests.web.site import Page


def asked_about(answer):
    return re.search(r'<button name="no" value="(\w+)"', answer.text)[1]


def ticked(page):
    return [given["value"] for _, given in page.elements if "checked" in given]


def test_a_term_is_taught_questioned_searched_and_forgotten(site):
    http, example = site.as_role("annotator"), site.image("drawn-layered-outcrop-000.jpg")
    choices = Page(http.get("/teach/examples", params={"term": "Flapjack", "like": example.id}))
    assert ticked(choices) == [example.id]

    def answer(**fields):
        return http.post("/teach", data={"term": "Flapjack", **fields}, follow_redirects=True)

    first = asked_about(answer(yes=example.id))
    passed_over = http.get("/teach/term", params={"term": "flapjacks", "skip": first})
    assert asked_about(passed_over) not in (first, example.id)
    against = site.image("drawn-pebbles-000.jpg").id
    assert "from 1 yes and 1 no" in Page(answer(no=against)).text
    assert sorted(Page(http.get("/?q=flapjack")).tiles[:2]) == [
        "drawn-layered-outcrop-000.jpg",
        "drawn-layered-outcrop-001.jpg",
    ]
    assert "flapjack" in [entry["term"] for entry in http.get("/terms").json()]

    site.as_role("expert").post("/teach/forget", data={"term": "flapjack"})
    assert http.get("/teach/term?term=flapjack").status_code == 404


@pytest.mark.parametrize(("term", "marked"), [("pancake", False), ("", True), ("a b c d e", True)])
def test_a_lesson_needs_a_term_and_an_example_and_a_refusal_keeps_the_ticks(site, term, marked):
    yes = [site.image("drawn-pebbles-000.jpg").id] if marked else []
    page = Page(site.as_role("annotator").post("/teach", data={"term": term, "yes": yes}))
    assert (page.status, ticked(page)) == (400, yes)


@pytest.mark.parametrize("query", ["", "drawn-nodules-001.jpg", "sol:abc", "unheardof"])
def test_ticks_outlast_any_search_for_more_examples(site, query):
    example = site.image("drawn-pebbles-000.jpg").id
    fields = {"term": "pancake", "q": query, "yes": example}
    answer = site.as_role("annotator").post("/teach/examples", data=fields, follow_redirects=True)
    offered = Page(answer).values("input", "value")
    assert (ticked(Page(answer)), offered.count(example)) == ([example], 1)
    if query.endswith(".jpg"):
        assert site.image(query).id in offered


@pytest.mark.parametrize(("term", "warned"), [("Vein", True), ("pancake", False)])
def test_teaching_a_term_that_the_model_knows_comes_with_a_warning(site, term, warned):
    page = site.as_role("annotator").get("/teach/examples", params={"term": term})
    assert ("already knows" in page.text) == warned
