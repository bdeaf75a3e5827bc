"""Small mission files, written byte by byte from the standards, with none of the readers' code."""

import numpy as np

PDS3_TYPES = {
    "u1": "UNSIGNED_INTEGER",
    ">u2": "MSB_UNSIGNED_INTEGER",
    "<u2": "LSB_UNSIGNED_INTEGER",
    ">i2": "MSB_INTEGER",
    "<i2": "LSB_INTEGER",
    ">i4": "MSB_INTEGER",
    ">f4": "IEEE_REAL",
    "<f4": "PC_REAL",
    "<f8": "PC_REAL",
}
PDS4_TYPES = {
    "u1": "UnsignedByte",
    ">u2": "UnsignedMSB2",
    "<u2": "UnsignedLSB2",
    ">i2": "SignedMSB2",
    "<i2": "SignedLSB2",
    ">f4": "IEEE754MSBSingle",
    "<f8": "IEEE754LSBDouble",
}
VICAR_TYPES = {
    "u1": "FORMAT='BYTE' INTFMT='LOW' REALFMT='RIEEE'",
    ">i2": "FORMAT='HALF' INTFMT='HIGH' REALFMT='IEEE'",
    "<i2": "FORMAT='HALF' INTFMT='LOW' REALFMT='RIEEE'",
    ">f4": "FORMAT='REAL' INTFMT='HIGH' REALFMT='IEEE'",
    "<f4": "FORMAT='REAL' INTFMT='LOW' REALFMT='RIEEE'",
}
# The stored order of the line (0), sample (1) and band (2) axes.
ORDERS = {"BSQ": (2, 0, 1), "BIL": (0, 2, 1), "BIP": (0, 1, 2)}
_STORAGE = {"BSQ": "BAND_SEQUENTIAL", "BIL": "LINE_INTERLEAVED", "BIP": "SAMPLE_INTERLEAVED"}


def _records(values, dtype, order, count, prefix=0, suffix=0):
    stored = np.ascontiguousarray(np.atleast_3d(values).transpose(ORDERS[order]), dtype=dtype)
    rows = stored.view("u1").reshape(count, -1)
    return np.pad(rows, ((0, 0), (prefix, suffix)), constant_values=0xEE)


def write_pds3(
    path, values, dtype=">i2", *, order="BSQ", prefix=0, suffix=0, label=None, top="", image=""
):
    """With `label`, a path, the label is detached. `top` and `image` are more statements."""
    lines, samples, bands = np.atleast_3d(values).shape
    count = lines * bands if order == "BSQ" else lines
    records = _records(values, dtype, order, count, prefix, suffix)
    size = records.shape[1]
    label_records = 0 if label else -(-2000 // size)
    pointer = f'("{path.name}", 1)' if label else label_records + 1
    text = f"""PDS_VERSION_ID = PDS3
RECORD_TYPE = FIXED_LENGTH
RECORD_BYTES = {size}
FILE_RECORDS = {label_records + count}
^IMAGE = {pointer}
{top}
OBJECT = IMAGE
  LINES = {lines}
  LINE_SAMPLES = {samples}
  BANDS = {bands}
  BAND_STORAGE_TYPE = {_STORAGE[order]}
  SAMPLE_TYPE = {PDS3_TYPES[dtype]}
  SAMPLE_BITS = {8 * np.dtype(dtype).itemsize}
  LINE_PREFIX_BYTES = {prefix}
  LINE_SUFFIX_BYTES = {suffix}
  {image}
END_OBJECT = IMAGE
END
""".replace("\n", "\r\n").encode()
    if label:
        label.write_bytes(text)
    path.write_bytes((b"" if label else text.ljust(label_records * size)) + records.tobytes())
    return path


def write_pds4(path, values, dtype=">u2", *, order="BSQ", observation="", array=""):
    """Gives the label, which has the data file's stem."""
    shape = np.atleast_3d(values).shape
    axes = [axis for axis in ORDERS[order] if axis < values.ndim]
    path.write_bytes(b"\xee" * 40 + _records(values, dtype, order, 1).tobytes())
    axis_arrays = "".join(
        f"<Axis_Array><axis_name>{['Line', 'Sample', 'Band'][axis]}</axis_name>"
        f"<elements>{shape[axis]}</elements><sequence_number>{n}</sequence_number></Axis_Array>"
        for n, axis in enumerate(axes, 1)
    )
    label = path.with_suffix(".xml")
    label.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
<Product_Observational xmlns="http://pds.nasa.gov/pds4/pds/v1">
  <Observation_Area>{observation}</Observation_Area>
  <File_Area_Observational>
    <File><file_name>{path.name}</file_name></File>
    <Array_{len(axes)}D_Image>
      <offset unit="byte">40</offset><axes>{len(axes)}</axes>
      <axis_index_order>Last Index Fastest</axis_index_order>
      <Element_Array><data_type>{PDS4_TYPES[dtype]}</data_type></Element_Array>
      {axis_arrays}{array}
    </Array_{len(axes)}D_Image>
  </File_Area_Observational>
</Product_Observational>""",
        encoding="utf-8",
    )
    return label


def write_vicar(path, values, dtype=">i2", *, order="BSQ", prefix=0, more="", at_end=""):
    shape = lines, samples, bands = np.atleast_3d(values).shape
    n3, n2, n1 = (shape[axis] for axis in ORDERS[order])
    records = _records(values, dtype, order, n3 * n2, prefix)
    size = records.shape[1] * -(-800 // records.shape[1])
    text = (
        f"LBLSIZE={size} {VICAR_TYPES[dtype]} TYPE='IMAGE' BUFSIZ=20480 DIM=3 "
        f"EOL={int(bool(at_end))} RECSIZE={records.shape[1]} ORG='{order}' NL={lines} "
        f"NS={samples} NB={bands} N1={n1} N2={n2} N3={n3} N4=0 NBB={prefix} NLB=0 {more}"
    )
    end = f"LBLSIZE={size} {at_end}".encode().ljust(size, b"\0") if at_end else b""
    path.write_bytes(text.encode().ljust(size, b"\0") + records.tobytes() + end)
    return path


def replace_text(path, old, new):
    """Edit a label in place, keeping the file's length when the label is attached."""
    content = path.read_bytes()
    assert old.encode() in content
    edited = content.replace(old.encode(), new.encode(), 1)
    growth = len(edited) - len(content)
    if path.suffix.lower() not in {".lbl", ".xml"}:
        pad = b"\0" if content.startswith(b"LBLSIZE") else b" "
        edited = edited.replace(pad * 100, pad * (100 - growth), 1)
    path.write_bytes(edited)


def bayer_mosaic(colour, pattern):
    mosaic = np.empty(colour.shape[:2], np.uint8)
    for (row, column), letter in zip(np.ndindex(2, 2), pattern, strict=True):
        mosaic[row::2, column::2] = colour[row::2, column::2, "RGB".index(letter)]
    return mosaic
