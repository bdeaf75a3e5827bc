import re

from tests.web.site import Page, scene_jpeg


def served(http, query):
    """The id of the image that the annotator's page asks about."""
    return re.search(r"/images/(\w+)/skip", http.get("/annotate", params={"q": query}).text)[1]


def test_two_annotators_are_served_different_images_and_a_skip_moves_on(site):
    one, other = site.as_role("annotator"), site.as_role("expert")
    first = served(one, "")
    assert served(one, "") == first
    assert served(other, "") != first
    one.post(f"/images/{first}/skip")
    assert served(one, "") != first


def test_the_queue_can_be_a_search_and_says_when_it_is_empty(site):
    http = site.as_role("admin")
    assert "drill-hole" in site.image(served(http, "drill hole")).name
    misspelt = Page(http.get("/annotate", params={"q": "bedrok"})).text
    assert "This search finds nothing" in misspelt
    assert '"bedrok" is unknown' in misspelt


def test_the_queue_says_when_every_match_has_been_dealt_with(site):
    site.upload({"0033MR0000000000000000E01_DRCL.jpg": scene_jpeg("pebbles", 132)})
    http = site.as_role("admin")
    http.post(f"/images/{served(http, 'sol:33')}/skip")
    assert "Nothing is waiting" in http.get("/annotate?q=sol:33").text


def test_a_proposal_is_searchable_until_its_vote_is_withdrawn(site):
    site.upload({"proposed.jpg": scene_jpeg("pebbles", 130)})
    http, address = site.as_role("annotator"), f"/images/{site.image('proposed.jpg').id}"
    voted = http.post(
        f"{address}/vote", data={"text": "regolith with tektites"}, follow_redirects=True
    )
    assert "It is accepted." in Page(voted).text
    site.settle()
    assert Page(http.get("/?q=tektites")).tiles[0] == "proposed.jpg"
    history = Page(http.post(f"{address}/withdraw", follow_redirects=True)).text
    assert "the-annotator proposed regolith with tektites" in history
    assert site.image("proposed.jpg").accepted.text == ""


def test_an_imported_file_comes_back_in_both_exports(site):
    site.upload({"imported.jpg": scene_jpeg("pebbles", 131)})
    expert = site.as_role("expert")
    table = "image;caption\r\nimported.jpg;débris with pebbles\r\nabsent.jpg;sand\r\n"
    file = {"file": ("team.csv", table.encode("utf-8-sig"))}
    refused = Page(expert.post("/captions", files=file))
    assert (refused.status, "absent.jpg" in refused.text) == (400, True)
    assert site.image("imported.jpg").accepted.text == ""
    assert expert.post("/captions", files=file, data={"skip_missing": "true"}).status_code == 200
    assert "débris with pebbles" in expert.get("/captions/export").text
    coco = expert.get("/captions/export?to=coco").json()
    assert "débris with pebbles" in [entry["caption"] for entry in coco["annotations"]]
