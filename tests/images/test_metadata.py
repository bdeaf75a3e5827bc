from datetime import UTC, datetime, timedelta

import pytest

from scoti.images.file_names import metadata_from_name
from scoti.images.metadata import Metadata
from scoti.images.picture import open_picture
from scoti.images.products import Product
from tests.images.mission_files import write_pds3, write_pds4, write_vicar

# Made-up products, named by each mission's convention.
MASTCAM = "0123MR0000010020000345E01_DRCL"
NAVCAM = "NLB_431397100EDR_F0010002NCAM00001M1"
MASTCAM_Z = "ZR0_0050_0671370000_123ECM_N0010002ZCAM00001_1100LUJ01"
PANCAM = "1p581379800eff0102p2000l2m1"
INSIGHT = "D000M0040_600081000EDR_F0000_0001M1"


@pytest.mark.parametrize(
    ("name", "mission", "camera", "sol"),
    [
        (MASTCAM, "MSL", "MAST_RIGHT", 123),
        ("0044MH0000010000C0_DXXX", "MSL", "MAHLI", 44),
        (NAVCAM, "MSL", "NAV_LEFT_B", 382),
        ("RRA_701384400EDR_F0010002RHAZ00001M_", "MSL", "RHAZ_RIGHT_A", 3423),
        ("CR0_431397100PRC_F0010002CCAM00001L1", "MSL", "CHEMCAM_RMI", 382),
        (MASTCAM_Z, "Mars 2020", "MCZ_RIGHT", 50),
        (PANCAM, "MER Opportunity", "PANCAM_LEFT", 5105),
        ("1F216067100EDN0102P1000R0M1", "MER Opportunity", "FRONT_HAZCAM_RIGHT", 990),
        ("2N126471000EFF0000P1000L0M1", "MER Spirit", "NAVCAM_LEFT", 1),
        (INSIGHT, "InSight", "IDC", 40),
        ("C000M5232T493370000EDR_F0000_0001M1", "InSight", "ICC", None),
        ("i123456r", "Pathfinder", "IMP", None),
    ],
)
def test_a_file_name_gives_mission_camera_and_sol(name, mission, camera, sol):
    found = metadata_from_name(f"{name}.img")
    assert (found.mission, found.camera, found.sol) == (mission, camera, sol)
    assert (found.product_id, found.is_thumbnail) == (name.upper(), False)


@pytest.mark.parametrize(
    ("name", "labelled"),
    [
        (NAVCAM, datetime(2013, 9, 2, 12, 39, tzinfo=UTC)),
        (PANCAM, datetime(2018, 6, 4, 10, 26, tzinfo=UTC)),
        (INSIGHT, datetime(2019, 1, 6, 21, 10, tzinfo=UTC)),
    ],
)
def test_the_clock_in_a_name_gives_the_time_that_real_labels_do(name, labelled):
    assert abs(metadata_from_name(f"{name}.jpg").time - labelled) < timedelta(minutes=20)


@pytest.mark.parametrize(
    ("full", "old", "new"),
    [
        (MASTCAM, "E01", "I01"),
        (NAVCAM, "_F", "_T"),
        (MASTCAM_Z, "_N", "_T"),
        (PANCAM, "eff", "eth"),
        (INSIGHT, "_F", "_T"),
    ],
)
def test_a_thumbnail_is_marked_and_shares_its_frame_id(full, old, new):
    thumbnail = metadata_from_name(full.replace(old, new) + ".jpg")
    assert thumbnail.is_thumbnail
    assert thumbnail.frame_id == metadata_from_name(f"{full}.jpg").frame_id != ""


def test_the_two_eyes_are_different_frames():
    for name, other in [(NAVCAM, "NR" + NAVCAM[2:]), (PANCAM, PANCAM.replace("l2", "r2"))]:
        assert metadata_from_name(name).frame_id != metadata_from_name(other).frame_id


@pytest.mark.parametrize("ending", ["-fh", "-fv", "-r90", "-r270", " (1)", "-br2"])
def test_a_copy_keeps_its_metadata(ending):
    assert metadata_from_name(f"{MASTCAM}{ending}.jpg") == metadata_from_name(f"{MASTCAM}.jpg")


@pytest.mark.parametrize("name", ["Mars_Perseverance_{}.png", "{}_1200.jpg", "sol 50 {}.png"])
def test_a_download_from_the_raw_image_site_keeps_its_metadata(name):
    for product in (MASTCAM_Z, MASTCAM_Z[:-2]):
        found = metadata_from_name(name.format(product))
        assert (found.product_id, found.camera, found.sol) == (product, "MCZ_RIGHT", 50)


@pytest.mark.parametrize(
    ("name", "host", "mission"),
    [
        ("a", 'INSTRUMENT_HOST_NAME = "MARS EXPLORATION ROVER 2"', "MER Spirit"),
        ("a", "INSTRUMENT_HOST_ID = MER1", "MER Opportunity"),
        (PANCAM, "", "MER Opportunity"),
    ],
)
def test_spirit_and_opportunity_are_told_apart(tmp_path, grey, name, host, mission):
    statements = f'MISSION_NAME = "MARS EXPLORATION ROVER"\n{host}'
    data = write_pds3(tmp_path / f"{name}.img", grey, top=statements)
    assert open_picture(Product(data)).metadata.mission == mission


def test_another_name_gives_only_a_printable_product_id():
    assert metadata_from_name("crête\x1b 7\udcff.png") == Metadata(product_id="crête\ufffd 7\ufffd")


def test_a_label_outranks_the_file_name(tmp_path, grey):
    statements = """MISSION_NAME = "MARS EXPLORATION ROVER"
INSTRUMENT_ID = "MI"
PLANET_DAY_NUMBER = 0007
START_TIME = 2004-032T01:02:03.500Z
PRODUCT_ID = "OWN-ID"
IMAGE_TYPE = THUMBNAIL"""
    data = write_pds3(tmp_path / f"{MASTCAM}.IMG", grey, top=statements)
    found = open_picture(Product(data)).metadata
    assert (found.mission, found.camera, found.sol, found.product_id) == ("MER", "MI", 7, "OWN-ID")
    assert found.time == datetime(2004, 2, 1, 1, 2, 3, 500_000, tzinfo=UTC)
    assert found.is_thumbnail


@pytest.mark.parametrize("missing", ["UNK", '"N/A"', '"NULL"', "1.0E30", "-1e30"])
def test_the_file_name_fills_what_a_label_calls_missing(tmp_path, grey, missing):
    keywords = ["PLANET_DAY_NUMBER", "START_TIME", "INSTRUMENT_ID", "MISSION_NAME"]
    statements = "\n".join(f"{keyword} = {missing}" for keyword in keywords)
    data = write_pds3(tmp_path / f"{NAVCAM}.IMG", grey, top=statements)
    assert open_picture(Product(data)).metadata == metadata_from_name(data.name)


def test_a_renamed_product_is_known_by_its_label(tmp_path, grey):
    data = write_vicar(tmp_path / "renamed.vic", grey, more=f"PRODUCT_ID='{INSIGHT}'")
    assert open_picture(Product(data)).metadata == metadata_from_name(INSIGHT)


@pytest.mark.parametrize(
    ("name", "instrument", "camera"),
    [("a", "Mast Camera Left", "MAST_LEFT"), (MASTCAM_Z, "Mastcam-Z", "MCZ_RIGHT")],
)
def test_pds4_names_are_spelt_as_in_pds3(tmp_path, grey, name, instrument, camera):
    observation = f"""
<Time_Coordinates><start_date_time>2021-04-11T01:00:00Z</start_date_time></Time_Coordinates>
<Investigation_Area><name>Mars2020</name></Investigation_Area>
<Observing_System>
  <Observing_System_Component><name>Rover</name><type>Host</type></Observing_System_Component>
  <Observing_System_Component><name>{instrument}</name><type>Instrument</type>
  </Observing_System_Component>
</Observing_System>
<m:start_sol_number xmlns:m="http://pds.nasa.gov/pds4/msn/v1">51</m:start_sol_number>"""
    data = tmp_path / f"{name}.IMG"
    found = open_picture(Product(data, write_pds4(data, grey, observation=observation))).metadata
    assert (found.mission, found.camera, found.sol) == ("Mars 2020", camera, 51)
    assert found.time == datetime(2021, 4, 11, 1, tzinfo=UTC)
