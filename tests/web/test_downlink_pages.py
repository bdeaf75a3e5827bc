import pytest

from scoti.downlink.example import load_example
from tests.downlink import calls
from tests.web.site import Page, scene_jpeg


def test_a_task_is_submitted_changed_and_cancelled_and_its_text_stays_text(open_site):
    site = open_site("archive", "downlink")
    http, text = site.as_role("annotator"), "veins <script>alert(1)</script>"
    blank = {"quota": "", "expires": ""}

    assert http.post("/downlink/tasks", data={"text": text, "weight": 2, **blank}).is_redirect
    for path in ("/downlink", "/downlink/tasks", "/downlink/tasks/1"):
        answer = http.get(path)
        assert text in Page(answer).text
        assert "<script>alert" not in answer.text

    change = {"text": "sand", "weight": 1, "quota": 3, "expires": "2999-07-20T18:00"}
    http.post("/downlink/tasks/1", data=change)
    assert "2999-07-20T18:00" in Page(http.get("/downlink/tasks/1")).values("input", "value")
    assert calls.task(site.client, 1).task.quota == 3
    for wrong in ({"text": "vains"}, {"expires": "soon"}, {"expires": "0001-01-01"}, {"weight": 0}):
        assert http.post("/downlink/tasks/1", data=change | wrong).status_code == 400

    http.post("/downlink/tasks/1/cancel")
    assert "cancelled" in Page(site.as_role("viewer").get("/downlink/tasks/1")).text


@pytest.mark.slow
def test_the_rover_takes_uploads_and_the_archives_images(open_site, scenes):
    site = open_site("archive", "captioning", "downlink")
    http = site.as_role("expert")
    list(site.client.add([scenes[0][0]]))
    files = [("files", ("../up.jpg", scene_jpeg("drill-hole", 77))), ("files", ("bad.jpg", b"no"))]

    http.post("/downlink/rover/upload", files=files)
    assert "New images on the rover: 1. Left out: 1. bad.jpg" in Page(http.get("/downlink")).text
    http.post("/downlink/rover/archive", data={"count": 5, "q": ""})
    calls.run_pass(site.client, 20_000, thumbnails=True)

    waiting = Page(http.get("/downlink/waiting"))
    assert "up.jpg" in waiting.text
    assert scenes[0][0].name in waiting.text
    assert http.get(waiting.values("img", "src")[-1]).headers["content-type"] == "image/webp"


@pytest.mark.browser
def test_an_expert_runs_a_pass_and_watches_a_task_finish(open_site, browse):
    from playwright.sync_api import expect

    site = open_site("archive", "captioning", "scoring", "annotation", "downlink")
    load_example(site.client)
    site.add_user("planner", "expert")
    page = browse(site, "planner")
    page.get_by_role("link", name="Downlink").click()
    page.get_by_label("What to send").fill("drill hole")
    page.get_by_label("Quota").fill("1")
    page.get_by_label("Weight").fill("20")
    page.get_by_role("button", name="Submit task").click()

    page.get_by_role("button", name="Run a pass").click()
    expect(page.get_by_role("heading", name="Pass 1 is coming down")).to_be_visible()
    expect(page.get_by_role("heading", name="Next pass")).to_be_visible()

    expect(page.get_by_text("Finished: 1 image arrived")).to_be_visible()
    expect(page.locator(".chart polyline")).to_have_count(3)
    page.get_by_role("button", name="Send first").first.click()
    expect(page.get_by_text("requested: it goes first")).to_be_visible()
    page.get_by_role("link", name="drill hole", exact=True).click()
    page.locator(".tile a").click()
    page.wait_for_url("/images/*")
