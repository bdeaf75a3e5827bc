import hashlib
import shutil
from pathlib import Path

import pytest

from scoti.hosting import GROUND_SERVICES, Mode
from scoti.v1 import accounts_pb2, annotation_pb2, archive_pb2, downlink_pb2
from tests.archive.calls import get, read
from tests.releases.make_folder import CAPTION, IMPORTED, NAME, PASSWORD


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_data_folder_of_each_release_opens_whole(release, settings, deploy):
    shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), settings.data)
    client = deploy(*GROUND_SERVICES, mode=Mode.COMMAND).client
    signed_in = client.accounts.SignIn(accounts_pb2.SignInRequest(name=NAME, password=PASSWORD))
    user = client.acting_as(signed_in.session.token)

    images = user.archive.ListImages(archive_pb2.ListImagesRequest()).images
    assert [image.accepted.text for image in images] == ["", CAPTION, IMPORTED]
    for image in images:
        assert hashlib.sha256(read(user, image.id, "FORM_ORIGINAL")).hexdigest()[:32] == image.id
        assert read(user, image.id, "FORM_UNSPECIFIED").startswith(b"\xff\xd8")
        assert get(user, image.name).terms
    assert user.search("meteorite").matches[0].id == images[1].id
    assert user.search("ledge rock").matches[0].id == images[0].id

    review = user.annotation.GetReview(
        annotation_pb2.GetReviewRequest(image_id=images[1].id)
    ).review
    assert [caption.voters for caption in review.captions if caption.accepted] == [[NAME]]
    saved = user.annotation.ListSavedSearches(annotation_pb2.ListSavedSearchesRequest()).searches
    assert [search.query for search in saved] == ["veins"]
    tasks = user.downlink.ListTasks(downlink_pb2.ListTasksRequest()).tasks
    assert [status.task.text for status in tasks] == ["wheel tracks"]
