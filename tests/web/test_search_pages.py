import csv
import io

import pytest

from scoti.web.pages import search
from tests.web.site import Page, scene_jpeg, twins

MAHLI_700 = "0700MH0002970011201599C00_DRCX"
MASTCAM_900 = "0900MR0042110000502179C00_DRCL"


@pytest.fixture(scope="module")
def viewer(site):
    site.upload(
        {
            f"{MAHLI_700}.jpg": scene_jpeg("sand-dunes", 100),
            f"{MASTCAM_900}.jpg": scene_jpeg("wheel-tracks", 100),
        }
    )
    return site.as_role("viewer")


def results(http, **parameters):
    return Page(http.get("/", params=parameters))


def test_a_search_shows_its_reading_and_the_best_image_first(viewer):
    page = results(viewer, q="drill hole")
    assert "for drill hole" in page.text
    assert "drill-hole" in page.tiles[0]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"mission": "MSL", "camera": "MAHLI"}, [MAHLI_700]),
        ({"first_sol": 701, "last_sol": ""}, [MASTCAM_900]),
        ({"first_sol": 700, "last_sol": 899}, [MAHLI_700]),
        (
            {"q": "wheel tracks", "first_sol": 0, "last_sol": 900, "camera": "MAST_RIGHT"},
            [MASTCAM_900],
        ),
    ],
)
def test_filters_in_a_link_narrow_the_results(viewer, filters, expected):
    assert results(viewer, **filters).tiles == [f"{name}.jpg" for name in expected]


def test_the_pages_of_a_search_hold_each_image_once(site, viewer, monkeypatch):
    monkeypatch.setattr(search, "PAGE_SIZE", 9)
    names, link = [], "/?q=sand&all=1"
    while link:
        page = Page(viewer.get(link))
        names += page.tiles
        link = next((given["href"] for _, given in page.elements if "data-more" in given), None)
    whole = site.client.search("sand", limit=1000, all=True).matches
    assert len(names) > 18
    assert names == [match.name for match in whole]


def test_copies_of_a_frame_fold_into_one_tile_and_are_all_exported(site, viewer):
    files = twins(sol=50)
    site.upload(files)
    assert "+1 alike" in results(viewer, q="pebbles sol:50").text
    assert "alike" not in results(viewer, q="pebbles sol:50", all=1).text
    exported = viewer.get("/export?q=pebbles+sol:50&to=ids").text.split()
    assert sorted(f"{product}.jpg" for product in exported) == sorted(files)


def test_results_export_as_a_table_and_as_product_ids(viewer, monkeypatch):
    monkeypatch.setattr(search, "_EXPORT_PAGE_SIZE", 1)
    wanted = {"q": "wheel tracks", "first_sol": 700, "all": 1}
    table = viewer.get("/export", params=wanted).content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(row["product_id"], row["sol"]) for row in rows] == [
        (MASTCAM_900, "900"),
        (MAHLI_700, "700"),
    ]
    assert float(rows[0]["p(wheel tracks)"]) > float(rows[1]["p(wheel tracks)"])
    ids = viewer.get("/export", params=wanted | {"to": "ids"})
    assert ids.text == f"{MASTCAM_900}\n{MAHLI_700}\n"


def test_a_product_id_in_the_search_box_opens_its_image(site, viewer):
    answer = viewer.get("/", params={"q": f" {MAHLI_700} "})
    assert answer.headers["location"] == f"/images/{site.image(MAHLI_700).id}"


def test_a_misspelt_word_offers_the_corrected_search(viewer):
    assert "/?q=fractured+bedrock" in results(viewer, q="fractured bedrok").values("a", "href")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"q": "veins sol:abc"}, "not a sol"),
        ({"q": "veins " * 400}, "2,000"),
        ({"first_sol": 2**40}, "first_sol"),
        ({"last_sol": "x"}, "last_sol"),
        ({"ranker": "best"}, "ranker"),
        ({"page": "nonsense"}, "token"),
    ],
)
def test_a_search_that_cannot_be_read_says_why(viewer, parameters, cause):
    page = results(viewer, **parameters)
    assert (page.status, cause in page.text) == (400, True)


def test_an_empty_archive_says_how_to_fill_it(empty_site):
    assert "scoti add FOLDER" in results(empty_site.as_role("viewer")).text


def test_a_saved_search_shows_what_came_since_the_last_look(site, viewer):
    viewer.post("/saved", data={"name": "Holes", "query": "drill hole"})
    assert "nothing new" in Page(viewer.get("/saved")).text
    site.upload({"fresh-hole.jpg": scene_jpeg("drill-hole", 102)})
    assert "1 new" in Page(viewer.get("/saved")).text
    opened = viewer.post("/saved/open", data={"name": "Holes", "only_new": "true"})
    assert Page(viewer.get(opened.headers["location"])).tiles == ["fresh-hole.jpg"]
    assert "nothing new" in Page(viewer.get("/saved")).text
    viewer.post("/saved/delete", data={"name": "Holes"})
    assert "No saved searches" in Page(viewer.get("/saved")).text
