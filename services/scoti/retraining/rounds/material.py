"""What a round takes from the archive."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from scoti._scorer import tokenize
from scoti.client import Client
from scoti.models.version import RESERVED_WORDS, UNFAMILIAR
from scoti.retraining.settings import RetrainingSettings
from scoti.v1.archive_pb2 import ListImagesRequest, ListTaughtTermsRequest
from scoti.v1.image_pb2 import Image

_PAGE = 1000
# Where nearly every image has a caption, the search for those without one gives up.
_LOOKS_FOR_EACH_UNCAPTIONED = 10


@dataclass(frozen=True)
class Accepted:
    text: str
    # The model's caption that its author saw, if any.
    edited_from: str = ""

    @property
    def is_written(self) -> bool:
        """False for a model's own caption that people only voted for."""
        return tokenize(self.text) != tokenize(self.edited_from)


@dataclass(frozen=True)
class Material:
    """Images are named by their ids."""

    captions: dict[str, Accepted]
    # For each taught term, whether each marked image shows it.
    taught: dict[str, dict[str, bool]]
    # A fair sample of the images with no caption, for the parent version to teach on.
    uncaptioned: list[str]

    @property
    def image_ids(self) -> list[str]:
        marked = (image for answers in self.taught.values() for image in answers)
        return list(dict.fromkeys([*self.captions, *marked, *self.uncaptioned]))


def gather(peers: Client, settings: RetrainingSettings) -> Material:
    captions = {
        image.id: Accepted(image.accepted.text, image.accepted.edited_from)
        for image in accepted_images(peers, settings.retrain_most_captions)
        if image.accepted.text != RESERVED_WORDS[UNFAMILIAR]
    }
    taught = {
        term.term: {example.image_id: example.shows_term for example in term.examples}
        for term in peers.archive.ListTaughtTerms(ListTaughtTermsRequest()).terms
    }
    wanted = settings.retrain_rehearsal_images
    sample = _listed(peers, "SELECTION_SHUFFLED", wanted * _LOOKS_FOR_EACH_UNCAPTIONED)
    others = (i.id for i in sample if not i.accepted.text and not i.output.unfamiliar)
    return Material(captions, taught, list(islice(others, wanted)))


def accepted_images(peers: Client, most: int) -> Iterator[Image]:
    """Newest first."""
    return _listed(peers, "SELECTION_ACCEPTED", most)


def _listed(peers: Client, selection: str, most: int) -> Iterator[Image]:
    request = ListImagesRequest(selection=ListImagesRequest.Selection.Value(selection))
    while most > 0:
        request.page_size = min(most, _PAGE)
        page = peers.archive.ListImages(request)
        yield from page.images
        most = most - len(page.images) if page.next_page_token else 0
        request.page_token = page.next_page_token
