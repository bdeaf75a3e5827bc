"""PDS4 products, through the label and array readers that pdr carries."""

from math import prod
from pathlib import Path, PurePath
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from pdr.pds4_tools.reader.data_types import pds_to_numpy_type
from pdr.pds4_tools.reader.label_objects import Label
from pdr.pds4_tools.reader.read_arrays import read_array

from scoti.errors import BadInput
from scoti.images.formats import PICTURE_SUFFIXES, UNSUPPORTED_SUFFIXES
from scoti.images.limits import Admit
from scoti.images.raster import Raster, check_byte_order, check_length, missing_values

_IMAGE_ARRAYS = ("Array_2D_Image", "Array_3D_Image", "Array_2D_Map", "Array_2D", "Array_3D")
_GAPS = ("missing", "invalid", "unknown", "error", "not_applicable")
# Where a PDS4 label keeps what PDS3 calls by these keywords.
_PATHS = {
    "MISSION_NAME": [".//{*}Investigation_Area/{*}name"],
    "INSTRUMENT_HOST_NAME": [
        f".//{{*}}Observing_System_Component[{{*}}type='{kind}']/{{*}}name"
        for kind in ("Host", "Spacecraft")
    ],
    "INSTRUMENT_NAME": [".//{*}Observing_System_Component[{*}type='Instrument']/{*}name"],
    "PLANET_DAY_NUMBER": [
        ".//{*}sol_number",
        ".//{*}start_sol_number",
        ".//{*}planet_day_number",
    ],
    "START_TIME": [".//{*}start_date_time"],
    "IMAGE_TYPE": [".//{*}image_type"],
    "DERIVED_IMAGE_TYPE": [".//{*}derived_image_type_name"],
    "MAP_PROJECTION_TYPE": [".//{*}lander_map_projection_name"],
}


class Pds4Label:
    def __init__(self, path: Path) -> None:
        if b"<!ENTITY" in path.read_bytes():
            raise ValueError("PDS4 labels define no XML entities")
        self._label = Label.from_file(str(path))
        self._root: Element = self._label.getroot()
        self._area, self._array = self._find_image()

    def _find_image(self) -> tuple[Any, Any]:
        areas = [area for area in self._label if area.tag.startswith("File_Area")]
        for kind in (*_IMAGE_ARRAYS, "Encoded_Image"):
            for area in areas:
                if (array := area.find(kind)) is not None:
                    return area, array
        return None, None

    def field(self, keyword: str) -> object:
        if keyword == "PRODUCT_ID":
            return None if (name := self.data_name()) is None else PurePath(name).stem
        values = (self._root.findtext(path) for path in _PATHS.get(keyword, []))
        return next((value for value in values if value), None)

    def data_name(self) -> str | None:
        """The file that holds the image, or None if the label describes none."""
        if self._area is None:
            return None
        name = str(self._area.findtext("File/file_name")).strip()
        is_picture = PurePath(name).suffix.lower() in {*PICTURE_SUFFIXES, *UNSUPPORTED_SUFFIXES}
        return name if is_picture or self._array.tag != "Encoded_Image" else None

    def read(self, data: Path, admit: Admit) -> Raster:
        if self._array is None or self._array.tag == "Encoded_Image":
            raise BadInput("its label describes no image array. Add the product's image instead.")
        array = read_array(self._label, self._array, str(data), lazy_load=True, no_scale=True)
        axes = array.meta_data.get_axis_arrays()
        shape = [int(axis["elements"]) for axis in axes]
        order = _axis_order([str(axis["axis_name"]).lower() for axis in axes])
        dtype = pds_to_numpy_type(array.meta_data.data_type())
        if dtype.kind not in "uif":
            raise BadInput("its pixels are not real numbers. Convert it to TIFF or PNG.")
        lines, samples, *bands = (shape[axis] for axis in order)
        admit(samples, lines, prod(bands) * dtype.itemsize)
        declared = int(self._area.findtext("File/file_size") or 0)
        needed = int(array.meta_data["offset"]) + prod(shape) * dtype.itemsize
        check_length(data, needed, declared or None)

        values = np.atleast_3d(np.asarray(array.data).transpose(order))
        check_byte_order(values)
        if self._root.findtext(".//{*}vertical_display_direction") == "Bottom to Top":
            values = values[::-1]
        if self._root.findtext(".//{*}horizontal_display_direction") == "Right to Left":
            values = values[:, ::-1]
        constants = [self._array.findtext(f"Special_Constants/{gap}_constant") for gap in _GAPS]
        inverted = float(self._array.findtext("Element_Array/scaling_factor") or 1) < 0
        return Raster(values, missing_values(constants, dtype), inverted)


def _axis_order(names: list[str]) -> list[int]:
    """The places of the line, sample and band axes. Unnamed ones are band, line, sample."""
    if "line" in names and "sample" in names:
        order = [names.index("line"), names.index("sample")]
    else:
        order = [len(names) - 2, len(names) - 1]
    return order + [axis for axis in range(len(names)) if axis not in order]
