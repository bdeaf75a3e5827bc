import io
import os
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from scoti.images import limits
from scoti.images.discovery import find_products
from scoti.images.picture import open_picture
from scoti.images.products import Product, Skipped
from tests.images.mission_files import replace_text, write_pds3, write_pds4, write_vicar

JPEG = b"\xff\xd8\xff\xe0 the name decides, so the rest is never read"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    return tmp_path / "images"


@pytest.fixture
def find(tmp_path):
    def run(*sources, exclude=()):
        unpack_to = tmp_path / "scratch" / "unpacked"
        return list(find_products(sources, unpack_to=unpack_to, exclude=exclude))

    return run


def put(folder, *names, content=JPEG):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def names(found):
    return [item.data.name for item in found if isinstance(item, Product)]


def causes(found):
    return {Path(item.name).name: item.cause for item in found if isinstance(item, Skipped)}


def test_a_folder_is_taken_as_it_is(folder, find):
    images = ["B.JPG", "a é.Png", "no extension", "sol 1/x.jpg", "sol 2/x.jpg"]
    put(folder, *reversed(images), "._B.JPG", ".cache/c.jpg", "__MACOSX/d.jpg")
    put(folder, "README", "aareadme.txt", "index/INDEX.TAB", "notes.xml", content=b"text")
    put(folder, "index/INDEX.LBL", content=b'PDS_VERSION_ID = PDS3\r\n^TABLE = "INDEX.TAB"\r\nEND')
    put(folder, "weather.dat", content=b"PDS_VERSION_ID = PDS3\r\n^TABLE = 2\r\nEND\r\n")
    assert find(folder) == [Product(folder / name) for name in images]


def test_links_that_loop_or_lead_nowhere_do_not_hang(folder, find):
    put(folder, "sub/a.jpg")
    (folder / "sub" / "up").symlink_to(folder)
    (folder / "parent").symlink_to(folder.parent)
    put(folder.parent, "neighbour.jpg")
    (folder / "twice").symlink_to(folder / "sub")
    (folder / "self.jpg").symlink_to(folder / "self.jpg")
    (folder / "gone.jpg").symlink_to(folder / "nothing")
    os.mkfifo(folder / "pipe.img")
    found = find(folder)
    assert names(found) == ["a.jpg"]
    assert set(causes(found)) == {"self.jpg", "gone.jpg", "pipe.img"}
    assert "not an ordinary file" in causes(find(folder / "pipe.img"))["pipe.img"]


def test_a_data_folders_own_files_are_passed_over(folder, find):
    put(folder, "data/scoti.db", content=b"SQLite format 3")
    put(folder, "data/rover/frame.jpg")
    put(folder, "data/store/images/ab.preview", "data/mine.jpg", "data/sol 1/b.jpg", "store/c.jpg")
    assert names(find(folder)) == ["mine.jpg", "b.jpg", "c.jpg"]
    assert names(find(folder / "data")) == ["mine.jpg", "b.jpg"]


def test_overlapping_sources_give_each_product_once(folder, find):
    put(folder, "a.jpg", "b.jpg")
    assert names(find(folder / "b.jpg", folder, folder / "a.jpg", folder)) == ["b.jpg", "a.jpg"]


@pytest.mark.parametrize(
    ("data", "label", "pointer"),
    [
        ("A.IMG", "A.LBL", "A.IMG"),
        ("a.img", "A.LBL", "A.IMG"),
        ("a.img", "a.img.lbl", "a.img"),
        ("pixels.dat", "other.lbl", "PIXELS.DAT"),
        ("renamed.img", "renamed.lbl", "ORIGINAL.IMG"),
        ("cre\u0302te 1.img", "crête 1.lbl", "crête 1.img"),
    ],
)
def test_a_label_and_its_data_are_one_product(folder, find, grey, data, label, pointer):
    expected = Product(folder / data, folder / label)
    write_pds3(expected.data, grey, label=expected.label)
    replace_text(expected.label, data, pointer)
    for sources in [folder], [expected.data], [expected.label], [expected.label, expected.data]:
        assert find(*sources) == [expected]
    assert open_picture(expected).width == 160


def test_a_product_with_labels_in_both_standards_is_found_once(folder, find, grey):
    write_pds3(folder / "a.img", grey, label=folder / "a.lbl")
    write_pds4(folder / "a.img", grey)
    assert find(folder) == find(folder / "a.xml") == [Product(folder / "a.img", folder / "a.lbl")]


def test_a_copy_of_an_attached_label_belongs_to_its_file(folder, find, grey):
    data = write_pds3(folder / "a.img", grey)
    (folder / "a.img.lbl").write_bytes(data.read_bytes()[:2000])
    (product,) = find(folder)
    assert open_picture(product).height == 120


def test_a_browse_picture_is_not_read_by_the_label_of_its_raw_twin(folder, find, grey):
    label = write_pds4(folder / "a.img", grey)
    put(folder, "a.jpg")
    assert find(folder) == [Product(folder / "a.img", label), Product(folder / "a.jpg")]


def test_attached_labels_are_found_under_any_extension(folder, find, grey):
    write_pds3(folder / "a.drk", grey)
    write_vicar(folder / "b.red", grey)
    assert names(find(folder)) == ["a.drk", "b.red"]


def test_what_cannot_be_read_is_named_with_the_way_out(folder, find, grey):
    write_pds3(folder / "lost.img", grey, label=folder / "lost.lbl").unlink()
    put(folder, "0001ML0000010000000001E01_XXXX.DAT", "a.jp2", "b.img.gz", content=b"?")
    put(folder, "notes.txt", content=b"text")
    found = causes(find(folder, folder / "notes.txt", folder / "typo"))
    assert "points to lost.img, which is not beside it. Download" in found.pop("lost.lbl")
    assert "Convert it" in found.pop("a.jp2")
    assert "Decompress it" in found.pop("b.img.gz")
    assert "not an image" in found.pop("notes.txt")
    assert "no such file" in found.pop("typo")
    (encoded,) = found.values()
    assert "0001ML0000010000000001E01_DRCL.IMG" in encoded


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        (["*-fh.jpg"], ["a.jpg", "b.png", "c.png"]),
        (["*-F?.*", "*.png"], ["a.jpg"]),
        (["calib"], ["a-fh.JPG", "a.jpg"]),
        (["calib/*"], ["a-fh.JPG", "a.jpg"]),
        (["**/deep/**"], ["a-fh.JPG", "a.jpg", "b.png"]),
        (["*images*"], ["a-fh.JPG", "a.jpg", "b.png", "c.png"]),
    ],
)
def test_exclude_matches_names_and_folders(folder, find, patterns, kept):
    put(folder, "a.jpg", "a-fh.JPG", "calib/b.png", "calib/deep/c.png")
    assert names(find(folder, exclude=patterns)) == kept


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(
            path, "w" if path.suffix == ".tar" else f"w:{path.suffix[1:]}"
        ) as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz"])
def test_an_archive_is_read_like_a_folder(tmp_path, folder, find, grey, name):
    write_pds3(tmp_path / "b.img", grey, label=tmp_path / "b.lbl")
    files = {f"set/{name}": (tmp_path / name).read_bytes() for name in ("b.img", "b.lbl")}
    files |= {"set/é.jpg": JPEG, "set/a-fh.jpg": JPEG, "README.txt": b"text"}
    for source in pack(folder / name, files), folder:
        found = find(source, exclude=["*-fh.jpg"])
        assert (names(found), causes(found)) == (["b.img", "é.jpg"], {})
        assert open_picture(found[0]).width == 160


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_no_member_is_written_outside_the_archives_folder(tmp_path, folder, find, name):
    escapes = ["../../up.jpg", f"{tmp_path}/root.jpg", "x\\..\\..\\back.jpg", "C:/drive.jpg"]
    found = find(pack(folder / name, dict.fromkeys([*escapes, "good.jpg"], JPEG)))
    assert [path.name for path in tmp_path.rglob("*.jpg")] == names(found) == ["good.jpg"]
    assert ["leads outside" in cause for cause in causes(found).values()] == [True] * 4


def test_links_in_an_archive_are_never_made(tmp_path, folder, find):
    put(tmp_path, "private/secret.jpg")
    with tarfile.open(folder / "a.tar", "w") as archive:
        for name, kind, target in [
            ("out", tarfile.SYMTYPE, "private"),
            ("hard.jpg", tarfile.LNKTYPE, "private/secret.jpg"),
        ]:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, str(tmp_path / target)
            archive.addfile(link)
        archive.addfile(tarfile.TarInfo("out/planted.jpg"), io.BytesIO())
    found = find(folder / "a.tar")
    assert (names(found), set(causes(found))) == (["planted.jpg"], {"out", "hard.jpg"})
    assert [path.name for path in (tmp_path / "private").iterdir()] == ["secret.jpg"]


@pytest.mark.parametrize("length", [2560, 2700, 4000])
def test_a_truncated_tar_gives_its_whole_files_and_says_that_it_is_cut(folder, find, length):
    path = pack(folder / "a.tar", {"a.jpg": bytes(2000), "b.jpg": bytes(2000)})
    path.write_bytes(path.read_bytes()[:length])
    found = find(path)
    assert names(found) == ["a.jpg"]
    assert "damaged or cut short" in causes(found)["a.tar"]


def test_one_damaged_member_does_not_stop_the_rest(folder, find):
    path = pack(folder / "a.zip", {"a.jpg": JPEG, "b.jpg": JPEG, "inner.zip": b"PK"})
    content = bytearray(path.read_bytes())
    content[45] ^= 0xFF
    path.write_bytes(content)
    found = find(path)
    assert (names(found), set(causes(found))) == (["b.jpg"], {"a.jpg", "inner.zip"})


def test_an_archive_with_too_many_files_leaves_nothing(tmp_path, folder, find, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 2)
    path = pack(folder / "a.tar", {f"{n}.jpg": JPEG for n in range(3)})
    assert "expands past the limit" in causes(find(path))["a.tar"]
    assert not list(tmp_path.rglob("*.jpg"))


@pytest.fixture
def site(folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_url_may_name_an_archive_or_an_image(folder, find, site):
    pack(folder / "a.zip", {"a.jpg": JPEG}).rename(folder / "content")
    put(folder, "b c.jpg")
    assert names(find(f"{site}/content?download=1", f"{site}/b%20c.jpg")) == ["a.jpg", "b c.jpg"]


def test_a_bad_url_is_named_with_its_cause(folder, find, site, monkeypatch):
    put(folder, "large.zip", content=bytes(5000))
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 4000)
    missing, page, large = find(f"{site}/missing.zip", f"{site}/", f"{site}/large.zip")
    assert (missing.name, "404" in missing.cause) == (f"{site}/missing.zip", True)
    assert "web page" in page.cause
    assert "4,000 bytes" in large.cause
