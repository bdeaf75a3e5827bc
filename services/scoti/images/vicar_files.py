"""VICAR files, through rms-vicar."""

import re
import threading
from pathlib import Path
from typing import Any

from vicar import VicarImage, VicarLabel

from scoti.errors import BadInput
from scoti.images.limits import MAX_LABEL_BYTES, Admit
from scoti.images.raster import Raster, check_byte_order, check_length, missing_values

# rms-vicar's label grammar is one shared object, and is not safe in several threads.
_PARSING = threading.Lock()
_TO_LINE_SAMPLE_BAND = {"BSQ": (1, 2, 0), "BIL": (0, 2, 1), "BIP": (0, 1, 2)}
_SAMPLE_BYTES = {"BYTE": 1, "HALF": 2, "WORD": 2, "FULL": 4, "LONG": 4, "REAL": 4, "DOUB": 8}
# The grammar is slow, so these labels have a lower limit than others.
_MAX_TEXT_BYTES = MAX_LABEL_BYTES // 8


class VicarFile:
    def __init__(self, path: Path) -> None:
        text = _label_text(path, 0)
        with _PARSING:
            self._label: Any = VicarLabel(text, strict=False)

    def field(self, keyword: str) -> object:
        return self._label.get(keyword, None)

    def data_name(self) -> str | None:
        return "" if self.field("TYPE") == "IMAGE" else None

    def read(self, data: Path, admit: Admit) -> Raster:
        label = self._label
        is_compressed = self.field("COMPRESS") not in {None, "NONE"}
        if is_compressed or label["FORMAT"] not in _SAMPLE_BYTES or self.data_name() is None:
            raise BadInput(
                "it is a compressed, complex or tabular VICAR file. Convert it to TIFF or PNG."
            )
        admit(label["NS"], label["NL"], label["NB"] * _SAMPLE_BYTES[label["FORMAT"]])
        across = label["NB"] if label["ORG"] == "BIP" else label["NS"]
        if label["RECSIZE"] != label["NBB"] + across * _SAMPLE_BYTES[label["FORMAT"]]:
            raise ValueError("RECSIZE does not fit the image's size")
        records = label["NL"] * (label["NS"] if label["ORG"] == "BIP" else label["NB"])
        end = label["LBLSIZE"] + label["RECSIZE"] * (label["NLB"] + records)
        check_length(data, end, end)
        # A label may go on after the pixels; this holds that part to the limit too.
        _label_text(data, end)
        with _PARSING:
            image: Any = VicarImage.from_file(data, strict=False)
        self._label = image.label
        values = image.data_3d.transpose(_TO_LINE_SAMPLE_BAND[label["ORG"]])
        check_byte_order(values)
        constants = [self.field("MISSING_CONSTANT"), self.field("INVALID_CONSTANT")]
        return Raster(values, missing_values(constants, values.dtype))


def _label_text(path: Path, start: int) -> str:
    with path.open("rb") as file:
        file.seek(start)
        head = file.read(_MAX_TEXT_BYTES + 1)
    size = int(found[1]) if (found := re.match(rb"LBLSIZE *= *(\d{1,20})", head)) else 0
    text = head[:size].partition(b"\0")[0]
    if len(text) > _MAX_TEXT_BYTES or size > 4 * MAX_LABEL_BYTES:
        raise BadInput(
            f"its VICAR label is past the limit of {_MAX_TEXT_BYTES // 1024} KiB. "
            "Remove the label's history, or convert the file to TIFF."
        )
    return text.decode("latin-1")
