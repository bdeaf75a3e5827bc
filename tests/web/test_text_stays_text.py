"""Captions, file names and queries are shown as they were typed, and never become markup."""

import csv
import io
from urllib.parse import unquote

import pytest

from tests.web.site import Page, scene_jpeg

MARKUP = "'><marquee onstart=1>{{7*7}}&amp;"
CAPTION = f'=1+1 "</textarea>{MARKUP} zebrastone'
NAME = f"@é {MARKUP};.jpg"


@pytest.fixture(scope="module")
def image(site):
    assert site.upload({NAME: scene_jpeg("float-rocks", 140)}).tiles == [NAME]
    image, http = site.image(NAME), site.as_role("annotator")
    assert http.post(f"/images/{image.id}/vote", data={"text": CAPTION}).status_code == 303
    http.post("/saved", data={"name": CAPTION, "query": CAPTION})
    http.post("/account/tokens", data={"label": CAPTION})
    site.settle()
    return image


def assert_only_text(page, text):
    shown = [page.text, *(value or "" for _, given in page.elements for value in given.values())]
    assert any(text in place for place in shown)
    assert [tag for tag, given in page.elements if tag == "marquee" or "onstart" in given] == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/?q=zebrastone", CAPTION),
        ("/?q=zebrastone", NAME),
        ("/images/ID", CAPTION),
        ("/images/ID", NAME),
        ("/images/ID/similar", NAME),
        ("/teach/examples?term=a&like=ID", NAME),
        ("/captions", CAPTION),
        ("/saved", CAPTION),
        ("/account", CAPTION),
    ],
)
def test_stored_text_stays_text(site, image, path, text):
    assert_only_text(Page(site.as_role("annotator").get(path.replace("ID", image.id))), text)


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("/", "q"),
        ("/", "camera"),
        ("/annotate", "q"),
        ("/teach/examples", "term"),
        ("/teach/term", "term"),
    ],
)
def test_text_in_a_link_stays_text(site, path, field):
    assert_only_text(Page(site.as_role("annotator").get(path, params={field: CAPTION})), CAPTION)


def test_a_name_at_sign_in_stays_text(site):
    answer = site.stranger().post("/sign-in", data={"name": CAPTION, "to": CAPTION})
    assert_only_text(Page(answer), CAPTION)


def test_a_file_name_stays_one_value_in_its_header(site, image):
    header = site.as_role("viewer").get(f"/images/{image.id}/original").headers
    kind, name = header["content-disposition"].split(";")
    assert (kind, unquote(name.removeprefix(" filename*=UTF-8''"))) == ("attachment", NAME)


def test_a_spreadsheet_runs_no_exported_caption_or_name(site, image):
    table = site.as_role("viewer").get("/export?q=zebrastone").content.decode("utf-8-sig")
    row = next(csv.DictReader(io.StringIO(table)))
    assert (row["caption"], row["name"]) == (f"'{CAPTION}", f"'{NAME}")
