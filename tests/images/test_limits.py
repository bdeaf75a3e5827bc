"""Each case runs in a process that the system kills if it takes much memory or processor time."""

import gzip
import os
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.images.mission_files import replace_text, write_pds3, write_pds4, write_vicar

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

PROGRAM = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[3]),) * 2)
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)
from scoti.errors import BadInput
from scoti.images.discovery import find_products
from scoti.images.picture import open_picture, preview_jpeg
from scoti.images.products import Skipped
from scoti.images.views import model_views
for found in find_products([sys.argv[1]], unpack_to=pathlib.Path(sys.argv[1], "unpacked")):
    if isinstance(found, Skipped):
        print(f"{pathlib.Path(found.name).name}: {found.cause}")
        continue
    try:
        picture = open_picture(found)
        preview_jpeg(picture)
        print(f"{found.data.name}: {picture.width} wide, {len(model_views(picture).boxes)} views")
    except BadInput as error:
        print(error)
"""


def run_capped(folder, megabytes, seconds):
    result = subprocess.run(
        [sys.executable, "-B", "-c", PROGRAM, str(folder), str(megabytes), str(seconds)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return dict(line.split(": ", 1) for line in result.stdout.splitlines())


def write_huge_headers(folder):
    small = np.zeros((8, 8), np.uint8)
    Image.fromarray(small).save(folder / "huge.png")
    png = (folder / "huge.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    (folder / "huge.png").write_bytes(png[:12] + header + checksum + png[33:])

    Image.fromarray(small).save(folder / "huge.jpg")
    jpeg = (folder / "huge.jpg").read_bytes()
    (folder / "huge.jpg").write_bytes(jpeg.replace(b"\x08\0\x08\0\x08", b"\x08" + b"\xea\x60" * 2))

    tifffile.imwrite(folder / "huge.tif", small.astype(np.uint16))
    with tifffile.TiffFile(folder / "huge.tif", mode="r+") as tiff:
        for tag in "ImageWidth", "ImageLength":
            tiff.pages.first.tags[tag].overwrite(60_000)

    replace_text(write_pds3(folder / "huge.img", small), "LINES = 8", "LINES = 900000000")
    replace_text(write_pds3(folder / "bands.img", small), "BANDS = 1", "BANDS = 900000000")
    replace_text(write_pds4(folder / "huge.dat", small), "<elements>8", "<elements>900000000")
    replace_text(write_vicar(folder / "huge.vic", small), "NL=8", "NL=900000000")
    replace_text(write_vicar(folder / "label.vic", small), "LBLSIZE=800", "LBLSIZE=90000000000")
    with (folder / "long.jpg").open("wb") as sparse:
        sparse.truncate(3 * 1024**3)


def write_bombs(folder):
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.img", bytes(1000))
        archive.filelist[0].file_size = 1024**3
    # Concatenated gzip streams are one stream, so a gigabyte of zeros is quick to make.
    zeros = gzip.compress(bytes(1024**2)) * 1024
    for name, kind in [("bomb.tar.gz", tarfile.REGTYPE), ("name.tar.gz", tarfile.GNUTYPE_LONGNAME)]:
        member = tarfile.TarInfo("a.img")
        member.size, member.type = 1024**3, kind
        (folder / name).write_bytes(gzip.compress(member.tobuf()) + zeros)


def test_input_past_a_limit_is_refused_in_little_memory_and_time(tmp_path):
    write_huge_headers(tmp_path)
    write_bombs(tmp_path)
    results = run_capped(tmp_path, megabytes=500, seconds=20)
    assert "header is too long" in results.pop("name.tar.gz")
    assert len(results) == 11
    for name, cause in results.items():
        assert "the limit of" in cause, name


@pytest.mark.slow
def test_a_hundred_megapixel_mosaic_works_in_bounded_memory(tmp_path, colour):
    mosaic = np.tile(colour, (42, 125, 1))
    Image.fromarray(mosaic).save(tmp_path / "a.jpg")
    tifffile.imwrite(tmp_path / "b.tif", mosaic)
    write_pds3(tmp_path / "c.img", mosaic[..., 0])
    results = run_capped(tmp_path, megabytes=1200, seconds=90)
    assert len(results) == 3
    for result in results.values():
        assert result.startswith("20000 wide")
        assert int(result.split()[2]) > 100
