import io
import zipfile

import pytest
from PIL import Image

from scoti.demo.scenes import draw_scene
from tests.web.site import Page, detached_product, jpeg, scene_jpeg


def test_an_image_page_has_its_caption_terms_size_and_neighbours(site):
    image = site.image("drawn-sand-dunes-000.jpg")
    page = Page(site.as_role("viewer").get(f"/images/{image.id}"))
    assert image.output.caption in page.text
    assert "512 × 384 pixels" in page.text
    assert "/?q=sand+dunes" in page.values("a", "href")
    assert "Vote" not in page.text
    similar = Page(site.as_role("viewer").get(f"/images/{image.id}/similar"))
    assert "drawn-sand-dunes-001.jpg" in similar.tiles[:4]


def test_the_picture_is_full_size_and_the_original_is_the_file_itself(site, scenes):
    path, viewer = scenes[0][0], site.as_role("viewer")
    address = f"/images/{site.image(path.name).id}"
    assert Image.open(io.BytesIO(viewer.get(f"{address}/picture").content)).size == (512, 384)
    assert viewer.get(f"{address}/original").content == path.read_bytes()


def test_a_label_travels_with_its_data_file_both_ways(site):
    files = detached_product("LABELLED", seed=110, sol=31)
    assert site.upload(files).tiles == ["LABELLED.IMG"]
    image = site.image("LABELLED.IMG")
    assert image.metadata.sol == 31
    download = site.as_role("viewer").get(f"/images/{image.id}/original")
    with zipfile.ZipFile(io.BytesIO(download.content)) as bundle:
        assert {name: bundle.read(name) for name in bundle.namelist()} == files


def test_an_upload_takes_what_it_can_and_names_the_rest(site, scenes):
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("inner/zipped.jpg", scene_jpeg("pebbles", 111))
        archive.writestr("inner/hollow.jpg", b"")
    page = site.upload(
        {
            "../../climbing.jpg": scene_jpeg("nodules", 111),
            scenes[0][0].name: scenes[0][0].read_bytes(),
            "cut.jpg": scene_jpeg("nodules", 112)[:2000],
            "ALONE.LBL": detached_product("ALONE", seed=113, sol=1)["ALONE.LBL"],
            "bundle.zip": bundle.getvalue(),
        }
    )
    assert sorted(page.tiles) == ["climbing.jpg", scenes[0][0].name, "zipped.jpg"]
    assert page.text.count("already there") == 1
    for name in ("cut.jpg", "ALONE.LBL", "inner/hollow.jpg"):
        assert f"{name}:" in page.text.split()
    assert "scoti-" not in page.text


def test_a_heat_map_is_a_distribution_for_each_word_of_the_caption(site):
    image = site.image("drawn-drill-hole-000.jpg")
    seen = site.as_role("viewer").get(f"/images/{image.id}/attention").json()
    assert " ".join(word["word"] for word in seen["words"]) == image.output.caption
    for word in seen["words"]:
        assert len(word["attention"]) == seen["grid"] ** 2
        assert sum(word["attention"]) == pytest.approx(1, abs=0.02)


@pytest.mark.slow
def test_a_mosaics_page_marks_the_tile_that_shows_the_searched_term(site):
    panorama = Image.new("RGB", (4 * 512, 384))
    for at, kind in enumerate(["sand-ripples"] * 3 + ["drill-hole"]):
        panorama.paste(draw_scene(kind, 120 + at).image, (at * 512, 0))
    site.upload({"panorama.jpg": jpeg(panorama)})
    page = Page(site.as_role("viewer").get("/images/panorama.jpg?term=drill+hole"))
    # It would lead other tests' searches.
    site.as_role("admin").post(f"/images/{site.image('panorama.jpg').id}/remove")
    site.settle()
    [marked] = [given for _, given in page.elements if "data-searched" in given]
    left, _, right, _ = map(float, marked["data-tile"].split())
    assert 0.5 < left < right <= 1


def test_an_unfamiliar_picture_is_flagged_wherever_it_shows(site, monkeypatch):
    # Which pictures the model flags is tested with the model. Here none can be familiar.
    monkeypatch.setattr("scoti.captioning.description.FAMILIAR_FROM", 2)
    uploaded = site.upload({"strange.jpg": scene_jpeg("float-rocks", 115)})
    viewer = site.as_role("viewer")
    assert "flag warn" in uploaded.values("span", "class")
    assert "flag warn" in Page(viewer.get("/?all=1")).values("span", "class")
    assert "unlike those that the model" in viewer.get("/images/strange.jpg").text
    assert "unlike those" not in viewer.get("/images/drawn-pebbles-000.jpg").text


def test_a_removed_image_has_no_page(site):
    site.upload({"mistake.jpg": scene_jpeg("pebbles", 114)})
    address, admin = f"/images/{site.image('mistake.jpg').id}", site.as_role("admin")
    assert admin.post(f"{address}/remove").status_code == 303
    assert [admin.get(address + part).status_code for part in ("", "/original")] == [404, 404]
