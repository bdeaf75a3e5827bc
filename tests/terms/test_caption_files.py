import json

import pytest

from scoti.errors import BadInput
from scoti.terms.caption_files import read_captions


def coco(images=({"id": 1, "file_name": "a.jpg"},), **annotation):
    annotation = {"id": 1, "image_id": 1, "caption": "veins", **annotation}
    return json.dumps({"images": images, "annotations": [annotation]})


def read(text):
    return [(c.image, c.text) for c in read_captions(text.encode(), "ours").captions]


@pytest.mark.parametrize(
    "text",
    [
        "Product ID;Description\na.jpg;veins\n",
        "id,name,path,caption\n7,first,a.jpg,veins\n",
        "[draft] captions\nimage,caption\na.jpg,veins\n",
        "image,caption\na.jpg,veins\nb.jpg,\nc.jpg,-\nd.jpg\n",
        coco(),
        "\ufeff\r\n" + coco(image_id="1", extra=True),
        coco(image_id=1.0, source=None),
    ],
)
def test_the_format_and_the_columns_are_told_from_the_content(text):
    assert read(text) == [("a.jpg", "veins")]


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#NAME?"])
def test_a_formula_that_failed_is_not_taken_for_a_caption(error):
    with pytest.raises(BadInput, match="line 3: the caption is the spreadsheet error"):
        read(f"image,caption\na.jpg,#2 drill hole\nb.jpg,{error}\n")


def test_a_caption_becomes_one_line_and_keeps_its_case_and_punctuation():
    typed = "E\N{COMBINING ACUTE ACCENT}roded\N{NO-BREAK SPACE} rock,\r\n8 µm <b>"
    assert read(f'image,caption\na  b.jpg,"{typed}"') == [("a  b.jpg", "Éroded rock, 8 µm <b>")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,caption\na.jpg,", "every caption is empty"),
        ("image,caption\n,veins", "line 2: the caption has no image"),
        ("image,caption\na.jpg,\x1b[31mveins", r"line 2: .* control character U\+001B"),
        ("image,caption\na.jpg," + "x" * 501, "line 2: the caption has 501 characters"),
        ("// ours\n" + coco(), "not valid JSON"),
        (coco()[:-10], "not valid JSON"),
        ('{"a":' * 100_000, "not valid JSON"),
        ('[{"image_id": 1, "caption": "veins"}]', 'no list named "images"'),
        (coco(image_id=2), r"annotations\[0\]: no image has the id 2"),
        (coco(caption=["veins"]), '"caption" is missing or not a text'),
        (coco(caption="\ud800"), "control character"),
        (coco([{"id": 1}]), r'images\[0\]: "file_name" is missing'),
        (coco([{"id": 1, "file_name": name} for name in "ab"]), "another image has the id 1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_refused_with_the_place_and_the_cause(text, cause):
    with pytest.raises(BadInput, match=f"ours.*{cause}"):
        read(text)
