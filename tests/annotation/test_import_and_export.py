import csv
import io
import json

import pytest
from typer.testing import CliRunner

from scoti.annotation import importing
from scoti.cli.main import app
from scoti.errors import BadInput, Forbidden, Unavailable
from scoti.hosting import Mode
from tests.annotation.team import Team, on_both_databases

FILE = """image,caption,source
0.jpg,frost,model-labelled
1.jpg,=1+1,
0.jpg,"Érodé, ""dark"" ice",survey
0.jpg,frost,model-labelled
a/twin.jpg,'=kept,survey
b/twin.jpg,''=kept,survey
"""


def rows(text):
    return [(r["image"], r["caption"], r["source"]) for r in csv.DictReader(io.StringIO(text))]


def test_imported_captions_are_accepted_and_keep_their_source_and_order(team):
    done = team.owner.import_text(FILE)
    assert list(done.summary) == ["Imported 6 captions for 4 images."]
    accepted = team.image("0.jpg").accepted
    assert (accepted.text, accepted.source, accepted.edited_from) == ("frost", "model-labelled", "")
    texts = [team.image(name).accepted.text for name in ("1.jpg", "a/twin.jpg", "b/twin.jpg")]
    assert texts == ["=1+1", "=kept", "'=kept"]
    exported = rows(team.owner.export_text())
    assert ("1.jpg", "'=1+1", "imported") in exported
    assert [row[1:] for row in exported if row[0] == "0.jpg"] == [
        ("frost", "model-labelled"),
        ('Érodé, "dark" ice', "survey"),
        ("frost", "model-labelled"),
    ]


@pytest.mark.parametrize("form", ["CAPTION_FORMAT_UNSPECIFIED", "CAPTION_FORMAT_COCO"])
def test_an_export_carries_everything_to_another_archive(team, deploy, copy_archive, form):
    team.owner.import_text(FILE)
    team.owner.vote(team.image("2.jpg"), "spherules", model_caption="veins")
    exported = team.owner.export_text(form)

    elsewhere = copy_archive()
    other = Team(deploy("archive", "annotation", mode=Mode.COMMAND, settings=elsewhere).client)
    assert other.owner.import_text(other.owner.export_text(form)).captions == 0
    assert other.owner.import_text(exported).captions == 7
    assert other.owner.export_text() == team.owner.export_text()
    assert other.image("2.jpg").accepted.edited_from == "veins"


def test_a_coco_export_has_the_shape_that_coco_tools_read(team):
    team.owner.import_text(FILE)
    document = json.loads(team.owner.export_text("CAPTION_FORMAT_COCO"))
    names = {image["id"]: image["file_name"] for image in document["images"]}
    assert [a["id"] for a in document["annotations"]] == [1, 2, 3, 4, 5, 6]
    assert ("1.jpg", "=1+1") in [
        (names[a["image_id"]], a["caption"]) for a in document["annotations"]
    ]


def test_images_are_named_by_path_file_name_or_product_id(team):
    named = ["C:\\mars\\0.JPG", "../test/1.jpg", "2", team.image("3.jpg").id]
    team.owner.import_text("image;caption\n" + "".join(f"{name};frost\n" for name in named))
    assert [team.image(f"{number}.jpg").accepted.text for number in range(4)] == ["frost"] * 4


def test_importing_the_same_captions_again_changes_nothing(team):
    team.owner.import_text(FILE)
    team.person("ana").vote(team.image("2.jpg"), "spherules")
    before = team.owner.export_text(), team.owner.history()
    team.owner.import_text(before[0])
    team.owner.import_text("image,caption\n2.jpg,spherules\n")
    assert (team.owner.export_text(), team.owner.history()) == before


@on_both_databases
def test_an_import_replaces_what_was_voted_for_and_later_votes_can_overrule_it(team):
    ana, expert, image = team.person("ana"), team.person("bo", "expert"), team.image("0.jpg")
    expert.vote(image, "sand")
    assert expert.import_text(FILE).replaced == 1
    ana.vote(image, "sand")
    assert team.accepted(image).text == "frost"
    expert.vote(image, "sand")
    assert [row[1] for row in rows(ana.export_text()) if row[0] == "0.jpg"] == ["sand"]
    ana.withdraw(image)
    expert.withdraw(image)
    assert team.accepted(image).text == "frost"
    with pytest.raises(Forbidden):
        ana.import_text(FILE)


def test_what_was_passed_over_is_reported(team):
    text = "image,caption,caption 2\n0.jpg,frost,ice\n1.jpg,,\nlost.jpg,sand,\n"
    assert list(team.owner.import_text(text, skip_missing=True).summary) == [
        "Imported 1 caption for 1 image.",
        "Passed over 1 caption of unknown images.",
        "Passed over 1 row with no caption.",
        "Columns that were not read: caption 2.",
    ]


@on_both_databases
def test_a_failed_import_changes_nothing(team, monkeypatch):
    def attempt(last_row):
        team.owner.import_text(f"image,caption,scoti_id\n0.jpg,frost,\n{last_row}\n")

    with pytest.raises(BadInput, match=r"(?s)--skip-missing.*line 3: lost\.jpg"):
        attempt("lost.jpg,ice,")
    with pytest.raises(BadInput, match=r"line 3: twin\.jpg fits more than one image"):
        attempt("twin.jpg,ice,")
    with pytest.raises(BadInput, match=r"line 3: 1\.jpg is not the image with the scoti_id"):
        attempt(f"1.jpg,ice,{team.image('2.jpg').id}")

    def disk_is_full(*_):
        raise Unavailable("The disk is full.")

    monkeypatch.setattr(importing.history, "record", disk_is_full)
    with pytest.raises(Unavailable):
        attempt("1.jpg,ice,")
    assert (rows(team.owner.export_text()), team.image("0.jpg").accepted.text) == ([], "")


def test_an_upload_that_breaks_off_imports_nothing(team):
    with pytest.raises(BadInput, match="did not arrive whole"):
        team.owner.import_text(FILE[:40], size_bytes=len(FILE))
    assert team.image("0.jpg").accepted.text == ""


@on_both_databases
def test_the_commands_go_from_csv_to_coco_and_back(settings, tmp_path):
    def scoti(*arguments):
        result = CliRunner().invoke(app, [*map(str, arguments), "--data", str(settings.data)])
        assert result.exit_code == 0, result.exception
        return result.stdout

    (tmp_path / "ours.csv").write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    assert scoti("import", tmp_path / "ours.csv") == "Imported 6 captions for 4 images.\n"
    scoti("export", tmp_path / "out.JSON")
    assert len(json.loads((tmp_path / "out.JSON").read_text())["annotations"]) == 6
    assert json.loads(scoti("import", tmp_path / "out.JSON", "--json"))["replaced"] == 0
    assert len(rows(scoti("export", "-"))) == 6


def test_an_import_says_that_it_does_not_keep_a_split(team):
    summary = team.owner.import_text("image,caption,split\n0.jpg,frost,test\n").summary
    assert summary[-1] == "Columns that were not read: split."


def test_a_namesake_that_the_archive_lacks_does_not_lend_its_caption(team):
    with pytest.raises(BadInput, match=r"line 3: .* both fit the same image"):
        team.owner.import_text("image,caption\nsol5/0.jpg,frost\nsol6\\0.jpg,sand\n")
    assert team.owner.import_text("image,caption\nsol5/0.jpg,frost\n0.jpg,ice\n").images == 1
