"""Kinds of work to be killed in the middle of. Each remembers what the server acknowledged."""

import itertools
import time

from PIL import Image

from scoti.errors import Conflict
from scoti.v1 import annotation_pb2, downlink_pb2, retraining_pb2
from scoti.v1.archive_pb2 import BatchGetImagesRequest, ListImagesRequest
from scoti.v1.planning_pb2 import PassPolicy
from tests.archive.calls import get, read, status


def accepted(client, image_id):
    review = client.annotation.GetReview(annotation_pb2.GetReviewRequest(image_id=image_id)).review
    return [caption.text for caption in review.captions if caption.accepted]


class Adding:
    def __init__(self, scene, folder):
        self._picture, self._folder = Image.open(scene).resize((96, 96)), folder
        self._numbers = itertools.count()
        self._added = {}

    def step(self, client):
        paths = [self._folder / f"{next(self._numbers)}.jpg" for _ in range(2)]
        for path in paths:
            self._picture.save(path, comment=path.name)
        for result in client.add(paths):
            self._added[result.image_id] = self._folder / result.name

    def check(self, client):
        for image_id, path in self._added.items():
            assert read(client, image_id, "FORM_ORIGINAL") == path.read_bytes()
        request, ids = ListImagesRequest(page_size=1000), []
        while not ids or request.page_token:
            page = client.archive.ListImages(request)
            ids += [image.id for image in page.images]
            request.page_token = page.next_page_token
        assert len(set(ids)) == len(ids) == status(client).images


class Captioning:
    """Gives some images one numbered caption after another."""

    def __init__(self, ids):
        self.ids = ids
        self._numbers = itertools.count()
        # The last that was acknowledged, and those sent since.
        self._possible = [[]]

    def step(self, client):
        text = f"bedrock with {next(self._numbers)} veins"
        self._possible.append([text])
        self.send(client, text)
        self._possible = [[text]]

    def check(self, client):
        first, *others = [accepted(client, image_id) for image_id in self.ids]
        assert first in self._possible
        assert all(other == first for other in others)

    def has_reached_the_archive(self, client):
        return all(
            get(client, image_id).image.accepted.text == "".join(accepted(client, image_id))
            for image_id in self.ids
        )


class Voting(Captioning):
    def send(self, client, text):
        client.annotation.Vote(annotation_pb2.VoteRequest(image_id=self.ids[0], text=text))


class Importing(Captioning):
    def send(self, client, text):
        data = "image,caption\n" + "".join(f"{image_id},{text}\n" for image_id in self.ids)
        request = annotation_pb2.ImportCaptionsRequest(data=data.encode(), size_bytes=len(data))
        client.annotation.ImportCaptions(iter([request]))


class Retraining:
    def __init__(self):
        self._started = set()

    def step(self, client):
        request = retraining_pb2.GetRetrainingStatusRequest()
        if not client.retraining.GetRetrainingStatus(request).HasField("unfinished_round"):
            started = client.retraining.StartRound(retraining_pb2.StartRoundRequest())
            self._started.add(started.round.number)
        time.sleep(0.5)

    def check(self, client):
        rounds = client.retraining.ListRounds(retraining_pb2.ListRoundsRequest()).rounds
        assert self._started <= {one.number for one in rounds}
        assert sum(not one.HasField("end_time") for one in rounds) <= 1


class Swapping:
    def __init__(self, live, other):
        self._names = itertools.cycle([other, live])
        self._possible = {live}

    def step(self, client):
        name = next(self._names)
        self._possible.add(name)
        try:
            client.retraining.PromoteVersion(retraining_pb2.PromoteVersionRequest(version=name))
        except Conflict:
            return
        self._possible = {name}

    def check(self, client):
        versions = client.retraining.ListVersions(retraining_pb2.ListVersionsRequest()).versions
        [live] = [version for version in versions if version.live]
        assert live.name == status(client).live_version
        # A round may promote its own version at any time.
        assert live.name in self._possible or live.name not in {
            next(self._names),
            next(self._names),
        }


class Downlinking:
    def __init__(self):
        self._delivered = {}

    def step(self, client):
        downlink = client.downlink
        downlink.LoadRover(downlink_pb2.LoadRoverRequest(drawn_scenes=1))
        waiting = downlink_pb2.ListRoverImagesRequest(selection="SELECTION_WAITING")
        for image in downlink.ListRoverImages(waiting).images:
            downlink.RequestImage(downlink_pb2.RequestImageRequest(name=image.name))
        policy = PassPolicy(budget_bits=10**7)
        request = downlink_pb2.StartPassRequest(policy=policy, bits_per_second=2 * 10**6)
        started = downlink.StartPass(request).started
        list(downlink.WatchPass(downlink_pb2.WatchPassRequest(number=started.number)))
        self._delivered |= {image.name: image.image_id for image in self._listed(client)}

    def check(self, client):
        names = [image.name for image in self._listed(client)]
        assert len(set(names)) == len(names)
        assert self._delivered.keys() <= set(names)
        ids = {image_id for image_id in self._delivered.values() if image_id}
        assert len(client.archive.BatchGetImages(BatchGetImagesRequest(ids=ids)).images) == len(ids)

    def _listed(self, client):
        request = downlink_pb2.ListRoverImagesRequest(page_size=1000)
        return client.downlink.ListRoverImages(request).images
