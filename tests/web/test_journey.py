"""The whole loop in a real browser: from an empty archive to a word that the model has learned."""

import itertools

import pytest
from playwright.sync_api import expect

from scoti.archive.image_id import image_id
from scoti.demo.scenes import draw_scene
from scoti.hosting import GROUND_SERVICES
from scoti.retraining.split import is_validation
from scoti.v1.retraining_pb2 import ListRoundsRequest
from tests.waiting import wait_until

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


def frames_of_one_scene(folder, count):
    """One frame for each sol from 1, panning over the scene. None is held out of training.

    They look alike to the encoder, whatever the starter has learned. Their sols keep them unfolded.
    """
    scene, pans = draw_scene("wheel-tracks", 2).image, itertools.count(0, 4)
    frames = [folder / f"{sol + 1:04}MR0000000000000000E01_DRCL.jpg" for sol in range(count)]
    for frame in frames:
        while not frame.exists() or is_validation(image_id(frame)):
            left = next(pans)
            scene.crop((left, 0, left + 420, 384)).save(frame)
    return frames


def test_two_people_teach_the_model_a_word_that_finds_an_image_nobody_captioned(
    open_site, browse, scenes, tmp_path, monkeypatch
):
    monkeypatch.setenv("SCOTI_VOTES_TO_ACCEPT", "2")
    monkeypatch.setenv("SCOTI_RETRAIN_FLOOR", str(CAPTIONED))
    site = open_site(*GROUND_SERVICES)
    site.add_user("first", "annotator")
    site.add_user("second", "annotator")
    first, second = browse(site, "first"), browse(site, "second")

    *frames, unseen = frames_of_one_scene(tmp_path, CAPTIONED + 1)
    files = [*frames, unseen, *(path for path, _ in scenes if "wheel-tracks" not in path.name)]
    captioned = {frame.name for frame in frames}
    first.get_by_role("link", name="Upload").click()
    first.wait_for_url("/upload")
    first.get_by_label("Choose files").set_input_files(files)
    expect(first.locator("#progress")).to_contain_text("Done.", timeout=300_000)
    expect(first.locator("#progress")).to_have_text("Done. 24 added, 0 already there, 0 skipped.")
    site.settle()

    assert search(first, "chevrons") == []
    expect(first.get_by_text('"chevrons" is unknown')).to_be_visible()
    assert set(search(first, f"sol:1-{CAPTIONED}")) == captioned

    with first.expect_navigation():
        first.get_by_role("link", name="Annotate these").click()
    for _ in range(CAPTIONED):
        first.keyboard.press("e")
        first.keyboard.type(" and chevrons")
        press(first, "Enter")
        expect(first.locator(".toast")).to_contain_text("It needs more votes.")
    expect(first.get_by_text("Nothing is waiting for you")).to_be_visible()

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

    wait_until(lambda: any(tried.HasField("end_time") for tried in rounds()))
    [tried] = rounds()
    assert (tried.state, tried.requested_by) == (tried.STATE_PROMOTED, ""), tried.reason
    second.get_by_role("link", name="Models").click()
    expect(second.locator("main")).to_contain_text(tried.version)

    wait_until(lambda: all(site.image(p.name).output.version == tried.version for p in files))
    site.settle()
    uncaptioned = [name for name in search(second, "chevrons") if name not in captioned]
    assert uncaptioned[:1] == [unseen.name]
