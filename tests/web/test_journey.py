"""The whole loop in a real browser: from an empty archive to a word that the model has learned."""

import pytest
from playwright.sync_api import expect

from scoti.demo.scenes import draw_scene
from scoti.hosting import GROUND_SERVICES
from scoti.v1.retraining_pb2 import ListRoundsRequest

pytestmark = pytest.mark.browser

CAPTIONED = 5


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def search(page, query):
    """The names of the images found, best first."""
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type(query)
    press(page, "Enter")
    return page.locator("#results img").evaluate_all("images => images.map(image => image.alt)")


def test_two_people_teach_the_model_a_word_that_finds_an_image_nobody_captioned(
    open_site, browse, scenes, tmp_path, monkeypatch
):
    monkeypatch.setenv("SCOTI_VOTES_TO_ACCEPT", "2")
    monkeypatch.setenv("SCOTI_RETRAIN_FLOOR", str(CAPTIONED))
    site = open_site(*GROUND_SERVICES)
    site.add_user("first", "annotator")
    site.add_user("second", "annotator")
    first, second = browse(site, "first"), browse(site, "second")

    files = [path for path, _ in scenes]
    tracks = {path.name for path in files if "wheel-tracks" in path.name}
    # Frames of different sols never fold into one, however alike the model finds them.
    for sol in range(2, 8):
        files.append(tmp_path / f"{sol:04}MR0000000000000000E01_DRCL.jpg")
        draw_scene("wheel-tracks", sol).image.save(files[-1])
        tracks.add(files[-1].name)
    first.get_by_role("link", name="Upload").click()
    first.wait_for_url("/upload")
    first.get_by_label("Choose files").set_input_files(files)
    expect(first.locator("#progress")).to_contain_text("Done.", timeout=300_000)
    expect(first.locator("#progress")).to_have_text("Done. 26 added, 0 already there, 0 skipped.")
    site.settle()

    assert search(first, "chevrons") == []
    expect(first.get_by_text('"chevrons" is unknown')).to_be_visible()
    assert set(search(first, "wheel tracks")[:CAPTIONED]) <= tracks

    with first.expect_navigation():
        first.get_by_role("link", name="Annotate these").click()
    captioned = set()
    for _ in range(CAPTIONED):
        captioned.add(first.locator(".stage img").last.get_attribute("alt"))
        first.keyboard.press("e")
        first.keyboard.type(" and chevrons")
        press(first, "Enter")
        expect(first.locator(".toast")).to_contain_text("It needs more votes.")
    assert len(captioned & tracks) == CAPTIONED

    second.goto("/annotate")
    for left in reversed(range(CAPTIONED)):
        expect(second.locator(".ballot li").nth(1)).to_contain_text("1 vote: first")
        press(second, "2")
        expect(second.locator(".toast")).to_contain_text("chevrons”. It is accepted.")
        if left == 1:
            # Before the round, the word finds just the images whose captions have it.
            site.settle()
            found = search(first, "chevrons")
            assert len(found) == CAPTIONED - 1
            assert set(found) < captioned

    def rounds():
        return site.client.retraining.ListRounds(ListRoundsRequest()).rounds

    site.wait_for(lambda: any(tried.HasField("end_time") for tried in rounds()), seconds=400)
    [tried] = rounds()
    assert (tried.state, tried.requested_by) == (tried.STATE_PROMOTED, ""), tried.reason
    second.get_by_role("link", name="Models").click()
    expect(second.locator("main")).to_contain_text(tried.version)

    site.wait_for(
        lambda: all(site.image(p.name).output.version == tried.version for p in files), 120
    )
    site.settle()
    uncaptioned = [name for name in search(second, "chevrons") if name not in captioned]
    assert uncaptioned
    assert uncaptioned[0] in tracks
