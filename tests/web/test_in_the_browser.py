"""What the pages' scripts and styles do."""

import pytest
from playwright.sync_api import expect

from scoti.web.pages import search
from tests.web.site import detached_product, scene_jpeg, twins

pytestmark = pytest.mark.browser

_DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const name in files) dataTransfer.items.add(new File([new Uint8Array(files[name])], name));
  document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.fixture
def page(site, browse):
    site.as_role("admin")
    return browse(site, "the-admin")


def test_the_keyboard_alone_searches_steps_through_results_and_shows_a_heat_map(page):
    # With all kept there is a second tile, however the model ranks and folds the scenes.
    page.goto("/?all=1")
    page.keyboard.press("/")
    page.keyboard.type("sand du")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("sand dunes")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=sand+dunes*")
    best, second = (
        page.locator("#results img:visible").nth(at).get_attribute("alt") for at in (0, 1)
    )
    page.keyboard.press("g")
    page.keyboard.press("ArrowRight")
    for key, name in [("Enter", second), ("k", best)]:
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text(name)

    page.keyboard.press("h")
    expect(page.locator("#words [aria-pressed=true]")).to_have_count(1)
    shades = page.locator("#heat").evaluate(
        "map => new Set(map.getContext('2d').getImageData(0, 0, map.width, map.height).data).size"
    )
    assert shades > 20


def test_folded_frames_open_and_more_results_join_the_grid(site, page, monkeypatch):
    site.upload(twins(sol=60))
    page.goto("/?q=pebbles+sol:60")
    expect(page.locator(".tile:visible")).to_have_count(1)
    page.get_by_role("button", name="+1 alike").click()
    expect(page.locator(".tile:visible")).to_have_count(2)

    monkeypatch.setattr(search, "PAGE_SIZE", 4)
    page.goto("/?all=1")
    page.keyboard.press("m")
    expect(page.locator("#results .tile")).to_have_count(8)


def test_examples_from_two_searches_teach_one_term(site, page):
    page.goto("/teach/examples?term=waffle")
    for name in ("drawn-nodules-000.jpg", "drawn-nodules-001.jpg"):
        page.get_by_label("Search for examples").fill(name)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        page.get_by_role("checkbox", name=name).check()
    page.keyboard.press("t")
    expect(page.get_by_text("from 2 yes and 0 no")).to_be_visible()
    site.as_role("admin").post("/teach/forget", data={"term": "waffle"})


def test_dropped_labels_stay_with_their_data_files_across_batches(site, page):
    named, renamed = detached_product("DROP", 151, sol=41), detached_product("OTHER", 152, sol=42)
    files = {
        "DROP.IMG": named["DROP.IMG"],
        "OTHER.IMG": renamed["OTHER.IMG"],
        **{f"note-{at}.txt": b"between them" for at in range(8)},
        "drop.lbl": named["DROP.LBL"],
        "unrelated-name.lbl": renamed["OTHER.LBL"],
        "dropped.jpg": scene_jpeg("pebbles", 153),
    }
    page.goto("/upload")
    page.evaluate(_DROP, {name: list(data) for name, data in files.items()})
    expect(page.get_by_text("Done. 3 added, 0 already there, 8 skipped.")).to_be_visible()
    assert [site.image(name).metadata.sol for name in ("DROP.IMG", "OTHER.IMG")] == [41, 42]


def test_no_page_is_wider_than_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/")
    sections = page.locator(".top nav a").evaluate_all("links => links.map(link => link.pathname)")
    overflow = {}
    for path in [*sections, "/?q=sand", "/images/drawn-pebbles-000.jpg", "/account"]:
        assert page.goto(path).ok, path
        overflow[path] = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    assert {path: pixels for path, pixels in overflow.items() if pixels > 0} == {}
