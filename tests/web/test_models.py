import io
import zipfile

import pytest

from scoti.models.version import STARTER, ModelVersion
from tests.retraining.archives import accept, add_copy, add_pictures, ended_round
from tests.web.site import Page

SHIPPED = ModelVersion.open(STARTER)


def test_a_viewer_sees_the_live_version_and_its_curves_and_can_download_it(empty_site):
    viewer = empty_site.as_role("viewer")

    page = Page(viewer.get("/models"))

    assert f"{SHIPPED.name} is live" in page.text
    assert "0 of 50 accepted captions" in page.text
    assert f"{SHIPPED.metrics['CIDEr']:.3f}" in page.text
    assert len(page.values("polyline", "points")) == 4
    assert "Retrain now" not in page.text
    packed = zipfile.ZipFile(io.BytesIO(viewer.get(f"/models/{SHIPPED.name}/download").content))
    assert f"{SHIPPED.name}/weights.safetensors" in packed.namelist()
    assert viewer.get("/models?version=absent").status_code == 404


@pytest.mark.slow
def test_an_admin_sees_term_counts_and_cancels_promotes_and_rolls_back(open_site, scenes, tmp_path):
    site = open_site("archive", "captioning", "retraining")
    admin = site.as_role("admin")
    images = add_pictures(site.client, [p for p, _ in scenes[:2]], tmp_path / "in", held_out=False)
    accept(site.client, [(images[0], "sand ripples, no veins", ""), (images[1], "sand", "")])
    add_copy(site.client, tmp_path / "first")

    admin.post("/models/retrain")
    assert "Round 1 is under way" in Page(admin.get("/models")).text
    admin.post("/models/cancel")
    assert ended_round(site.client).reason == "Cancelled by the-admin."
    admin.post("/models/promote", data={"name": "first"})
    admin.post("/models/rollback")

    page = Page(admin.get("/models"))
    assert f"the-admin rolled back to {SHIPPED.name}, in place of first" in page.text
    assert "sand2" in page.text
    assert "sand ripples1" in page.text
    assert "veins" not in page.text
