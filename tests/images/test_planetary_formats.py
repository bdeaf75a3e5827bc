import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from scoti.errors import BadInput
from scoti.images.discovery import find_products
from scoti.images.labels import open_label
from scoti.images.limits import admission
from scoti.images.picture import open_picture
from scoti.images.products import Product, Skipped
from tests.images.mission_files import (
    ORDERS,
    PDS3_TYPES,
    PDS4_TYPES,
    VICAR_TYPES,
    replace_text,
    write_pds3,
    write_pds4,
    write_vicar,
)


def as_stored(pixels, dtype):
    """Bytes as they are, integers in 12 bits, and floats as small radiances."""
    if dtype == "u1":
        return pixels
    return pixels * 1e-4 if "f" in dtype else pixels.astype(int) * 16


@pytest.mark.parametrize("dtype", PDS3_TYPES)
@pytest.mark.parametrize("detached", [False, True])
def test_every_pds3_sample_type_gives_the_same_picture(tmp_path, grey, difference, dtype, detached):
    label = tmp_path / "a.lbl" if detached else None
    data = write_pds3(tmp_path / "a.img", as_stored(grey, dtype), dtype, label=label)
    assert difference(Product(data, label), grey) < 1


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("prefix", "suffix"), [(0, 0), (24, 0), (3, 5)])
def test_pds3_band_orders_and_line_prefixes(tmp_path, colour, difference, order, prefix, suffix):
    values = as_stored(colour, ">i2")
    data = write_pds3(tmp_path / "a.img", values, order=order, prefix=prefix, suffix=suffix)
    assert difference(data, colour) < 1


@pytest.mark.parametrize("dtype", PDS4_TYPES)
@pytest.mark.parametrize("order", ORDERS)
def test_pds4_types_and_band_orders(tmp_path, colour, difference, dtype, order):
    label = write_pds4(tmp_path / "a.dat", as_stored(colour, dtype), dtype, order=order)
    assert difference(Product(tmp_path / "a.dat", label), colour) < 1


@pytest.mark.parametrize("dtype", VICAR_TYPES)
@pytest.mark.parametrize(("order", "prefix"), [("BSQ", 0), ("BSQ", 12), ("BIL", 4), ("BIP", 0)])
def test_vicar_types_orders_and_prefixes(tmp_path, colour, difference, dtype, order, prefix):
    values = as_stored(colour, dtype)
    data = write_vicar(tmp_path / "a.vic", values, dtype, order=order, prefix=prefix)
    assert difference(data, colour) < 1


def test_a_vicar_label_may_go_on_after_the_pixels(tmp_path, grey):
    data = write_vicar(tmp_path / "a.vic", grey, at_end="PLANET_DAY_NUMBER=40")
    assert open_picture(Product(data)).metadata.sol == 40


def test_a_pds4_label_gives_a_browse_picture_its_metadata(tmp_path, grey):
    label = write_pds4(tmp_path / "a.png", grey, observation="<sol_number>12</sol_number>")
    label.write_text(label.read_text().replace("Array_2D_Image", "Encoded_Image"))
    Image.fromarray(grey).save(tmp_path / "a.png")
    (product,) = find_products([tmp_path], unpack_to=tmp_path / "unused")
    assert open_picture(product).metadata.sol == 12


def test_other_numbers_of_bands_are_averaged_to_grey(tmp_path, grey, difference):
    bands = np.dstack([grey.astype(int) * 8 + offset for offset in (0, 2, 4, 6, 8)])
    assert difference(write_pds3(tmp_path / "a.img", bands), grey) < 1


def test_a_pointer_may_count_bytes(tmp_path, grey, difference):
    label = tmp_path / "a.lbl"
    data = write_pds3(tmp_path / "a.img", grey, label=label)
    data.write_bytes(b"\xee" * 7 + data.read_bytes())
    replace_text(label, '", 1)', '", 8 <BYTES>)')
    assert difference(Product(data, label), grey) < 1


def test_negative_pixels_are_darker_than_positive_ones(tmp_path, grey, difference):
    grey = grey - grey.min()
    assert difference(write_pds3(tmp_path / "a.img", grey.astype(int) * 16 - 2000), grey) < 1


def test_display_direction_and_a_negative_scale_are_followed(tmp_path, grey, difference):
    statements = "LINE_DISPLAY_DIRECTION = UP\nSCALING_FACTOR = -0.5"
    data = write_pds3(tmp_path / "a.img", -grey[::-1].astype(int), image=statements)
    assert difference(data, grey) < 1
    direction = "<vertical_display_direction>Bottom to Top</vertical_display_direction>"
    label = write_pds4(tmp_path / "b.img", grey[::-1], observation=direction)
    assert difference(Product(tmp_path / "b.img", label), grey) < 1


@pytest.mark.parametrize(
    ("dtype", "gap", "statement"),
    [
        (">f4", np.nan, ""),
        (">f4", 1e30, ""),
        ("<f8", -1.7e308, ""),
        (">f4", -9999, "MISSING_CONSTANT = -9999.0"),
        (">f4", -2, "MISSING_CONSTANT = 16#C0000000#"),
        (">u2", 65535, 'MISSING_CONSTANT = 65535\nINVALID_CONSTANT = "NULL"'),
        (">i2", -32768, ""),
    ],
)
def test_missing_values_are_black_and_spoil_no_contrast(tmp_path, grey, dtype, gap, statement):
    values = as_stored(grey, dtype).astype(float)
    rest = open_picture(Product(write_pds3(tmp_path / "rest.img", values[30:], dtype)))
    values[:30] = gap
    gappy = open_picture(Product(write_pds3(tmp_path / "a.img", values, dtype, image=statement)))
    assert not np.asarray(gappy.image)[:30].any()
    assert np.array_equal(np.asarray(gappy.image)[30:], np.asarray(rest.image))


def test_pds4_and_vicar_missing_constants_are_black(tmp_path, grey):
    values = as_stored(grey, ">i2")
    values[:30] = 30000
    constants = "<Special_Constants><missing_constant>30000</missing_constant></Special_Constants>"
    products = [
        Product(tmp_path / "a.img", write_pds4(tmp_path / "a.img", values, array=constants)),
        Product(write_vicar(tmp_path / "b.vic", values, more="MISSING_CONSTANT=30000.0")),
    ]
    for product in products:
        pixels = np.asarray(open_picture(product).image)
        assert not pixels[:30].any()
        assert pixels[30:].mean() > 100


def test_a_frame_with_no_data_is_refused(tmp_path):
    data = write_pds3(tmp_path / "a.img", np.full((20, 20), np.nan), ">f4")
    with pytest.raises(BadInput, match=r"a\.img: every pixel is marked as missing"):
        open_picture(Product(data))


@pytest.fixture
def products(tmp_path, grey):
    values = grey.astype(int) * 16 + 7
    return {
        "pds3": Product(write_pds3(tmp_path / "a.img", values)),
        "pds4": Product(tmp_path / "b.img", write_pds4(tmp_path / "b.img", values)),
        "vicar": Product(write_vicar(tmp_path / "c.vic", values)),
    }


@pytest.mark.parametrize("kind", ["pds3", "pds4", "vicar"])
def test_a_truncated_product_is_refused_by_name(products, kind):
    data = products[kind].data
    data.write_bytes(data.read_bytes()[:-100])
    with pytest.raises(BadInput, match=f"{data.name}: the file is cut short.*Download it again"):
        open_picture(products[kind])


@pytest.mark.parametrize("kind", ["pds3", "vicar"])
def test_a_product_that_was_transferred_as_text_is_refused(products, kind):
    data = products[kind].data
    data.write_bytes(data.read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(BadInput, match="pixels are shifted"):
        open_picture(products[kind])


def test_a_vicar_record_size_that_contradicts_the_width_is_refused(products):
    replace_text(products["vicar"].data, "NS=160", "NS=100")
    with pytest.raises(BadInput, match="RECSIZE"):
        open_picture(products["vicar"])


def test_padding_after_the_pixels_is_harmless(tmp_path, grey, difference):
    data = write_pds3(tmp_path / "a.img", grey)
    data.write_bytes(data.read_bytes() + bytes(512))
    assert difference(data, grey) < 1


def test_a_label_with_the_wrong_byte_order_is_refused(tmp_path, grey):
    noise = np.random.default_rng(0).integers(0, 16, grey.shape)
    data = write_pds3(tmp_path / "a.img", grey.astype(int) * 16 + noise)
    replace_text(data, "MSB_INTEGER", "LSB_INTEGER")
    with pytest.raises(BadInput, match="byte order"):
        open_picture(Product(data))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("SAMPLE_BITS = 16", "SAMPLE_BITS = 12", "12-bit .* not supported"),
        ("MSB_INTEGER", "CHARACTER", "not supported"),
        ("LINES = 120", "LINES = 0", "no pixels"),
        ("LINES = 120", "ROWS = 120", "no usable 'LINES'"),
        ("BANDS = 1", "ENCODING_TYPE = HUFFMAN", "compressed"),
        ("^IMAGE", "^TABLE", "describes no image"),
    ],
)
def test_what_a_label_gets_wrong_is_named(products, old, new, cause):
    replace_text(products["pds3"].data, old, new)
    with pytest.raises(BadInput, match=cause):
        open_picture(products["pds3"])


@pytest.mark.parametrize("pointer", ["../secret.img", "{folder}/secret.img", "..\\\\secret.img"])
def test_a_label_cannot_lead_outside_its_folder(tmp_path, grey, pointer):
    inside = tmp_path / "upload"
    inside.mkdir()
    data = write_pds3(inside / "a.img", grey, label=inside / "a.lbl")
    (tmp_path / "secret.img").write_bytes(data.read_bytes())
    pds4 = write_pds4(inside / "b.img", grey)
    for label, name in [(inside / "a.lbl", "a.img"), (pds4, "b.img")]:
        replace_text(label, name, pointer.format(folder=tmp_path))
        with pytest.raises(BadInput, match="points outside its folder"):
            open_picture(Product(inside / name, label))
        (found,) = find_products([str(label)], unpack_to=tmp_path)
        assert "points outside its folder" in found.cause


def test_a_label_for_another_file_is_refused(tmp_path, grey):
    write_pds3(tmp_path / "a.img", grey, label=tmp_path / "a.lbl")
    other = write_pds3(tmp_path / "b.img", grey, label=tmp_path / "b.lbl")
    with pytest.raises(BadInput, match=r"b\.img: the label describes a\.img"):
        open_picture(Product(other, tmp_path / "a.lbl"))


def test_xml_entities_are_refused(products):
    doctype = '<!DOCTYPE a [<!ENTITY e "text">]><Product_Obs'
    replace_text(products["pds4"].label, "<Product_Obs", doctype)
    with pytest.raises(BadInput, match="entities"):
        open_picture(products["pds4"])


@settings(
    max_examples=150,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    kind=st.sampled_from(["pds3", "pds4", "vicar"]),
    place=st.integers(0, 700),
    junk=st.sampled_from([b"9", b"-", b'"', b"(", b"<", b"\0", b"\xff", b"=", b"\n"]),
)
def test_a_spoilt_label_gives_a_picture_or_a_named_refusal(products, kind, place, junk):
    product = products[kind]
    path = product.label or product.data
    content = path.read_bytes()
    path.write_bytes(content[:place] + junk + content[place + 1 :])
    try:
        assert open_picture(product).image.mode == "RGB"
    except BadInput as error:
        assert str(error).startswith(product.data.name)
    finally:
        path.write_bytes(content)


def test_products_open_alike_from_many_threads(products):
    work = list(products.values()) * 6
    with ThreadPoolExecutor(6) as pool:
        pictures = list(pool.map(open_picture, work))
    assert len({picture.image.tobytes() for picture in pictures}) == 1


def test_real_products_match_their_reference_values(shared, tmp_path):
    folder = shared / "pds"
    with (folder / "files.csv").open() as file:
        rows = {folder / row["path"]: row for row in csv.DictReader(file)}
    opened, refused = [], []
    for found in find_products([str(folder)], unpack_to=tmp_path):
        if isinstance(found, Skipped):
            refused.append(Path(found.name).name)
        elif found.data.parent.name == "damaged-upstream":
            with pytest.raises(BadInput, match=found.data.name):
                open_picture(found)
        else:
            row, picture = rows[found.data], open_picture(found)
            assert (picture.width, picture.height) == (int(row["width"]), int(row["height"]))
            if row["sol"]:
                assert picture.metadata.sol == int(row["sol"])
                assert picture.metadata.camera == row["instrument"]
            if found.data.suffix != ".png":
                with admission() as admit:
                    values = open_label(found.label or found.data).read(found.data, admit).values
                assert values.mean() == pytest.approx(float(row["mean"]), abs=1e-3)
            opened.append(found.data)
    assert len(opened) == len(set(opened)) == 15
    assert [name[-4:] for name in refused] == [".LBL", ".LBL", ".DAT"]
