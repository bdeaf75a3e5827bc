"""The starter model, over gRPC, on drawn scenes."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from scoti.demo.scenes import EXAMPLE_SEARCHES, draw_scene, write_scenes
from scoti.hosting import host_services
from scoti.settings import Settings
from tests.images.mission_files import bayer_mosaic, write_pds3, write_pds4, write_vicar

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = Settings(data=tmp_path_factory.mktemp("data"), listen="127.0.0.1:0")
    with host_services(["archive", "captioning", "scoring"], settings) as deployment:
        yield deployment.client


def terms(response, above):
    return {term.term for term in response.terms if term.probability > above}


def test_one_scene_gets_the_same_top_terms_in_every_form(client, tmp_path):
    image = draw_scene("veined-bedrock", 0).image
    pixels = np.asarray(image)
    twelve_bits = pixels * np.uint16(16)
    exif = Image.Exif()
    exif[0x0112] = 6
    image.save(tmp_path / "0-plain.png")
    image.save(tmp_path / "lossy.webp", quality=90)
    image.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=92)
    image.convert("RGBA").save(tmp_path / "alpha.tif")
    image.convert("L").save(tmp_path / "grey.png")
    image.quantize().save(tmp_path / "palette.png")
    image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif, quality=92)
    Image.fromarray(bayer_mosaic(pixels, "RGGB")).save(tmp_path / "bayer.png")
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(twelve_bits))
    write_pds3(tmp_path / "pds3.img", twelve_bits, order="BIL", prefix=8)
    write_pds4(tmp_path / "pds4.img", twelve_bits, "<u2")
    write_vicar(tmp_path / "float.vic", pixels / 255, ">f4")

    forms = {response.name: response for response in client.caption([tmp_path])}
    plain = forms.pop("0-plain.png")
    assert len(forms) == 11
    assert "veins" in terms(plain, 0.5)
    for name, form in forms.items():
        assert terms(plain, 0.8) <= terms(form, 0.5), name
        assert terms(form, 0.8) <= terms(plain, 0.5), name


def test_a_veined_frame_in_a_mosaic_is_found_where_it_lies(client, tmp_path):
    mosaic = Image.new("RGB", (1536, 384))
    for place, kind in enumerate(["pebbles", "sand-ripples", "pebbles"]):
        mosaic.paste(draw_scene(kind, place).image, (512 * place, 0))
    mosaic.save(tmp_path / "plain.png")
    mosaic.paste(draw_scene("veined-bedrock", 0).image, (900, 0))
    mosaic.save(tmp_path / "veined.png")

    found = {response.name: response for response in client.caption([tmp_path])}
    assert "veins" not in terms(found["plain.png"], 0.5)
    (veins,) = (term for term in found["veined.png"].terms if term.term == "veins")
    assert veins.probability > 0.5
    assert 900 < 1536 * (veins.tile.left + veins.tile.right) / 2 < 1412


def test_each_example_search_finds_its_kind_of_scene_first(client, tmp_path):
    write_scenes(tmp_path, per_kind=2)
    list(client.add([tmp_path]))
    for query, kind in EXAMPLE_SEARCHES.items():
        assert kind in client.search(query).matches[0].name, query
