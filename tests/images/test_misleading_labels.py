"""Products that a reader opens without complaint, and that would give a false picture."""

import numpy as np
import pytest

from scoti.errors import BadInput
from scoti.images.discovery import find_products
from scoti.images.picture import open_picture
from scoti.images.products import Product
from tests.images.mission_files import replace_text, write_pds3, write_pds4, write_vicar


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("LINE_SAMPLES = 160", "LINE_SAMPLES = 150"), ("SAMPLE_BITS = 16", "SAMPLE_BITS = 8")],
)
def test_a_line_that_does_not_fill_its_record_is_refused(tmp_path, grey, right, wrong):
    data = write_pds3(tmp_path / "a.img", grey)
    replace_text(data, right, wrong)
    with pytest.raises(BadInput, match="320 to the record"):
        open_picture(Product(data))


@pytest.mark.parametrize("scale", [1, 1 / 255])
@pytest.mark.parametrize("dtype", ["<f4", "<f8"])
def test_floats_in_the_wrong_byte_order_are_refused(tmp_path, grey, dtype, scale):
    data = write_pds3(tmp_path / "a.img", grey * float(scale), dtype)
    replace_text(data, "PC_REAL", "IEEE_REAL")
    with pytest.raises(BadInput, match="byte order"):
        open_picture(Product(data))


def test_floats_in_very_small_units_are_a_picture(tmp_path, grey, difference):
    assert difference(write_pds3(tmp_path / "a.img", grey * 1e-17, "<f4"), grey) < 2


def test_a_map_of_derived_values_is_not_taken_for_a_picture(tmp_path):
    ranges = np.indices((40, 40))[0]
    kind = "<derived_image_type_name>RANGE_MAP</derived_image_type_name>"
    for product in [
        Product(write_pds3(tmp_path / "a.img", ranges, top="DERIVED_IMAGE_TYPE = RANGE_MAP")),
        Product(write_vicar(tmp_path / "b.vic", ranges, more="DERIVED_IMAGE_TYPE='RANGE_MAP'")),
        Product(tmp_path / "c.img", write_pds4(tmp_path / "c.img", ranges, observation=kind)),
    ]:
        with pytest.raises(BadInput, match="RANGE_MAP"):
            open_picture(product)


@pytest.mark.parametrize(("name", "head"), [("a.pgm", b"P5 1 1 255 0"), ("a.NEF", b"MM\0*")])
def test_an_image_of_another_format_is_named_and_not_passed_over(tmp_path, name, head):
    (tmp_path / name).write_bytes(head)
    (skipped,) = find_products([tmp_path], unpack_to=tmp_path / "unpacked")
    assert "not supported" in skipped.cause
