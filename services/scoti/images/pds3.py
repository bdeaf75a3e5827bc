"""PDS3 products, with attached or detached labels.

This calls pdr's label and image readers directly. `pdr.read` would look for files by itself,
wherever a label points, and would turn failures into warnings.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pdr.datatypes import PDS3_CONSTANT_NAMES, sample_types
from pdr.loaders.image import convert_if_vax, read_image
from pdr.loaders.queries import generic_image_properties
from pdr.parselabel.pds3 import parse_pvl
from pdr.parselabel.utils import trim_label

from scoti.errors import BadInput
from scoti.images.limits import MAX_LABEL_BYTES, Admit
from scoti.images.raster import Raster, check_byte_order, check_length, missing_values

Block = Mapping[str, Any]


class Pds3Label:
    def __init__(self, path: Path) -> None:
        text = trim_label(path, MAX_LABEL_BYTES, strict_decode=False)
        self._root: Block = parse_pvl(text)[0]
        # A label of several files keeps each one's pointer and record size in a block of its own.
        self._file = next((b for b in _blocks(self._root) if "^IMAGE" in b), self._root)

    def field(self, keyword: str) -> object:
        return next((block[keyword] for block in _blocks(self._root) if keyword in block), None)

    def data_name(self) -> str | None:
        """The file that holds the image: empty if it is the label's own, None with no image."""
        if "COMPRESSED_FILE" in self._root and "^IMAGE" in self._file:
            return str(self._root["COMPRESSED_FILE"]["FILE_NAME"])
        if "^IMAGE" not in self._file:
            return None
        pointer = self._file["^IMAGE"]
        target = pointer[0] if isinstance(pointer, tuple) else pointer
        return target if isinstance(target, str) and not target.isdigit() else ""

    def read(self, data: Path, admit: Admit) -> Raster:
        if self.data_name() is None or "IMAGE" not in self._file:
            raise BadInput("its label describes no image. Add the product's image file instead.")
        image = self._file["IMAGE"]
        if str(image.get("ENCODING_TYPE", "N/A")).upper() not in {"N/A", "NONE", "NULL", "RAW"}:
            raise BadInput("its pixels are compressed. Use the product's uncompressed version.")
        values = self._pixels(data, image, admit)
        if not 0 <= values.min() <= values.max() <= _integer(image, "SAMPLE_BIT_MASK"):
            check_byte_order(values)
        if image.get("LINE_DISPLAY_DIRECTION") == "UP":
            values = values[::-1]
        if image.get("SAMPLE_DISPLAY_DIRECTION") == "LEFT":
            values = values[:, ::-1]
        constants = [image[name] for name in PDS3_CONSTANT_NAMES if name in image]
        scale = image.get("SCALING_FACTOR")
        inverted = isinstance(scale, int | float) and scale < 0
        return Raster(values, missing_values(constants, values.dtype), inverted)

    def _pixels(self, data: Path, image: Block, admit: Admit) -> NDArray[Any]:
        lines, samples = int(image["LINES"]), int(image["LINE_SAMPLES"])
        bands, dtype = _integer(image, "BANDS", 1), _sample_type(image)
        admit(samples, lines, bands * dtype.itemsize)
        prefix, suffix = _integer(image, "LINE_PREFIX_BYTES"), _integer(image, "LINE_SUFFIX_BYTES")
        record_bytes = _integer(self._file, "RECORD_BYTES")
        storage = str(image.get("BAND_STORAGE_TYPE")).upper().replace(" ", "_")
        shapes = {
            "BAND_SEQUENTIAL": ((bands, lines, samples), (1, 2, 0)),
            "LINE_INTERLEAVED": ((lines, bands, samples), (0, 2, 1)),
            "SAMPLE_INTERLEAVED": ((lines, samples, bands), (0, 1, 2)),
        }
        if bands == 1:
            storage = "BAND_SEQUENTIAL"
        elif storage not in shapes:
            raise BadInput("its label gives no order for its bands. Add BAND_STORAGE_TYPE to it.")

        # Lines are read as bytes, since pdr strips prefixes only from some types and band orders.
        line_bytes, line_count = samples * dtype.itemsize, lines * bands
        one_band_a_record = record_bytes == prefix + line_bytes + suffix
        if storage == "SAMPLE_INTERLEAVED" or (
            storage == "LINE_INTERLEAVED" and not one_band_a_record
        ):
            line_bytes, line_count = line_bytes * bands, lines
        start = self._start(record_bytes)
        is_fixed = self._file.get("RECORD_TYPE") == "FIXED_LENGTH"
        declared = is_fixed * record_bytes * _integer(self._file, "FILE_RECORDS")
        check_length(data, start + line_count * (prefix + line_bytes + suffix), declared or None)
        # With one record to a line, a line that is not as long as its record shears the picture.
        if (
            declared - start
            == line_count * record_bytes
            > line_count * (prefix + line_bytes + suffix)
        ):
            raise BadInput(
                f"its label gives {prefix + line_bytes + suffix:,} bytes to a line, and "
                f"{record_bytes:,} to the record that holds it. Correct LINE_SAMPLES, SAMPLE_BITS "
                "or LINE_PREFIX_BYTES, or download the product again."
            )
        layout = {
            "LINES": line_count,
            "LINE_SAMPLES": line_bytes,
            "SAMPLE_BITS": 8,
            "LINE_PREFIX_BYTES": prefix,
            "LINE_SUFFIX_BYTES": suffix,
        }
        raw = read_image("IMAGE", generic_image_properties(layout, ">B"), str(data), start)
        values = convert_if_vax(
            raw.view(dtype), {"is_vax_real": image["SAMPLE_TYPE"] == "VAX_REAL"}
        )
        shape, order = shapes[storage]
        return np.asarray(values.reshape(shape).transpose(order))

    def _start(self, record_bytes: int) -> int:
        pointer = self._file["^IMAGE"]
        place = pointer[-1] if isinstance(pointer, tuple) else pointer
        if isinstance(place, Mapping):
            unit = 1 if place["units"].upper().startswith("BYTE") else record_bytes
            place = place["value"]
        else:
            unit, place = record_bytes, place if str(place).isdigit() else 1
        if int(place) < 1 or (int(place) > 1 and not unit):
            raise BadInput("its label does not say where the pixels start. Download it again.")
        return (int(place) - 1) * unit


def _blocks(block: Block) -> Iterator[Block]:
    yield block
    for value in block.values():
        if isinstance(value, Mapping):
            yield from _blocks(value)


def _integer(block: Block, keyword: str, default: int = 0) -> int:
    value = block.get(keyword)
    text = str(value["value"] if isinstance(value, Mapping) else value)
    return int(text) if text.isdigit() else default


def _sample_type(image: Block) -> np.dtype[Any]:
    name, bits = str(image["SAMPLE_TYPE"]), int(image["SAMPLE_BITS"])
    if bits in {8, 16, 32, 64} and name != "IBM_REAL":
        # Archives label 8-bit pixels as INTEGER too, and mean 0 to 255.
        dtype = np.dtype("u1" if bits == 8 else sample_types(name, bits // 8, for_numpy=True))
        if dtype.kind in "uif":
            return dtype
    raise BadInput(f"{bits}-bit {name[:40]!r} pixels are not supported. Convert it to TIFF or PNG.")
