"""Files of captions: CSV, and the JSON of the COCO captions data set."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any

from scoti.errors import BadInput
from scoti.spreadsheets import MAX_ROWS, csv_line, decode, read_table
from scoti.terms.text import clean_text, has_words

MAX_FILE_BYTES = 200 * 10**6

_REQUIRED = {
    "image": (
        *("image path", "file path", "path", "file name", "image name", "image file", "file"),
        *("images", "product id", "product", "image id", "name", "scoti id", "id"),
    ),
    "caption": ("captions", "image caption", "caption text", "description", "text"),
}
_OPTIONAL = {"source": (), "split": (), "edited_from": (), "scoti_id": ()}
# A comment or code fence before it is let pass here, so that the error is about JSON.
_STARTS_AS_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:(?:```|//).*+\s*+)?(?:\{|\[\s*+[{\]])")
_MAX_PATH_CHARACTERS = 4096
# What a spreadsheet saves for a formula that failed, such as a lookup that found no caption.
_FAILED_FORMULA = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|NULL|NUM|DIV/0|SPILL|ERROR)!)")


@dataclass(frozen=True, slots=True)
class FileCaption:
    image: str  # a path, file name, product id or id
    text: str
    source: str = ""
    edited_from: str = ""
    scoti_id: str = ""  # tells apart images of one name
    split: str = ""
    where: str = ""  # the file and the place in it, for messages


@dataclass(frozen=True)
class CaptionFile:
    captions: list[FileCaption]
    empty: int  # rows with no caption
    unread_columns: list[str]


@dataclass(frozen=True)
class CaptionedImage:
    id: str
    name: str
    width: int
    height: int
    captions: Sequence[tuple[str, str, str]]  # text, source and edited_from


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise BadInput(f"{name}: a caption file may have {MAX_FILE_BYTES // 10**6} MB. Split it.")


def read_captions(data: bytes, name: str) -> CaptionFile:
    check_size(len(data), name)
    records: Iterable[tuple[str, Mapping[str, str]]]
    if _STARTS_AS_JSON.match(data):
        records, unread = _coco_records(decode(data, name), name), []
    else:
        table = read_table(data, name, _REQUIRED, _OPTIONAL)
        records = ((f"{name}, line {row.line}", row.cells) for row in table.rows)
        unread = table.unread_columns
    captions = [_caption(where, fields) for where, fields in records]
    kept = [caption for caption in captions if caption]
    if captions and not kept:
        raise BadInput(f"{name}: every caption is empty. Check that they are in the right column.")
    return CaptionFile(kept, len(captions) - len(kept), unread)


def write_csv(images: Iterable[CaptionedImage]) -> Iterator[str]:
    yield csv_line(["image", "caption", "source", "edited_from", "scoti_id"])
    for image in images:
        for caption in image.captions:
            yield csv_line([image.name, *caption, image.id])


def write_coco(images: Iterable[CaptionedImage]) -> Iterator[str]:
    # The annotations wait on disk while the images go out, so that both come from one reading.
    with TemporaryFile("w+", encoding="ascii") as annotations:
        yield '{"info": {"description": "Captions exported from SCOTI"}, "licenses": [],\n'
        yield '"images": ['
        count = 0
        for number, image in enumerate(images, 1):
            size = {"width": image.width, "height": image.height}
            yield _item(number, {"file_name": image.name, **size, "scoti_id": image.id})
            for text, source, edited_from in image.captions:
                count += 1
                fields = {"caption": text, "source": source, "edited_from": edited_from}
                annotations.write(_item(count, {"image_id": number, **fields}))
        yield '\n],\n"annotations": ['
        annotations.seek(0)
        yield from annotations
        yield "\n]}\n"


def _item(number: int, fields: Mapping[str, object]) -> str:
    return (",\n" if number > 1 else "\n") + json.dumps({"id": number, **fields})


def _caption(where: str, fields: Mapping[str, str]) -> FileCaption | None:
    def cleaned(column: str) -> str:
        return clean_text(fields.get(column, ""), f"{where}: the {column}")

    text, scoti_id = cleaned("caption"), cleaned("scoti_id")
    if not has_words(text):
        return None
    if _FAILED_FORMULA.fullmatch(text):
        raise BadInput(f"{where}: the caption is the spreadsheet error {text}. Mend or empty it.")
    # A file's name is checked but not changed: it may really have two spaces in a row.
    image = fields.get("image", "").strip() or scoti_id
    if not clean_text(image, f"{where}: the image's name", _MAX_PATH_CHARACTERS):
        raise BadInput(f"{where}: the caption has no image. Name one in each row.")
    source, edited_from = cleaned("source"), cleaned("edited_from")
    return FileCaption(image, text, source, edited_from, scoti_id, cleaned("split"), where)


def _coco_records(text: str, name: str) -> Iterator[tuple[str, Mapping[str, str]]]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"{name} is not valid JSON: {error}. JSON allows no comments, code fences or commas "
            "after a last item."
        ) from error
    images: dict[str, dict[str, str]] = {}
    for where, image in _objects(document, "images", name):
        key = _id(image, "id", where)
        fields = {"image": _text(image, "file_name", where)}
        fields |= {field: _text(image, field, where, "") for field in ("scoti_id", "split")}
        if images.setdefault(key, fields) != fields:
            raise BadInput(f"{where}: another image has the id {key} too. Give each its own.")
    for where, annotation in _objects(document, "annotations", name):
        key = _id(annotation, "image_id", where)
        if key not in images:
            raise BadInput(f'{where}: no image has the id {key}. Add it to "images".')
        fields = {field: _text(annotation, field, where, "") for field in ("source", "edited_from")}
        yield where, {**images[key], **fields, "caption": _text(annotation, "caption", where)}


def _objects(document: Any, key: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    items = document.get(key) if isinstance(document, dict) else None
    if not isinstance(items, list):
        raise BadInput(
            f'{name} has no list named "{key}". A COCO captions file is an object with the lists '
            '"images" and "annotations".'
        )
    if len(items) > MAX_ROWS:
        raise BadInput(f"{name}: a file may have {MAX_ROWS:,} {key}. Split it.")
    for index, item in enumerate(items):
        if not isinstance(item, dict):
            raise BadInput(f"{name}, {key}[{index}]: this must be an object.")
        yield f"{name}, {key}[{index}]", item


def _id(item: dict[str, Any], key: str, where: str) -> str:
    """Tools write the same id as 12, 12.0 or "12"."""
    value = item.get(key)
    if not isinstance(value, int | float | str):
        raise BadInput(f'{where}: "{key}" must be a number or a text.')
    return str(value).strip().removesuffix(".0")


def _text(item: dict[str, Any], key: str, where: str, default: str | None = None) -> str:
    value = item.get(key, default)
    if not (isinstance(value, str) or (value is None and key in item)):
        raise BadInput(f'{where}: "{key}" is missing or not a text. Give it one.')
    return value or ""
