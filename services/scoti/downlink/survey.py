"""A deployment's view of files that are in no archive: its live model, and its taught terms."""

from collections.abc import Iterable, Iterator, Sequence

from scoti.client import Client
from scoti.downlink.frames import Frame
from scoti.downlink.sighting import Unreadable, look_at
from scoti.downlink.taught import TaughtTerms
from scoti.images.products import Product
from scoti.images.views import Views
from scoti.rpc.image_messages import views_message
from scoti.v1.archive_pb2 import ListTaughtTermsRequest
from scoti.v1.captioning_pb2 import CaptionViewsRequest
from scoti.v1.image_pb2 import ModelOutput


class Survey:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._model = client.captioning.CaptionViews(CaptionViewsRequest()).model
        taught = (
            client.archive.ListTaughtTerms(ListTaughtTermsRequest()).terms
            if client.reaches("archive")
            else ()
        )
        self._taught = TaughtTerms(taught, self._model.terms, self._model.embedding_space)
        self.version = self._model.version
        self.terms, self.out_of_date = self._taught.terms, self._taught.out_of_date

    def frames(self, products: Iterable[Product]) -> Iterator[Frame | Unreadable]:
        for seen in look_at(products, self._describe):
            if isinstance(seen, Unreadable):
                yield seen
            else:
                yield from self._taught.extend([seen.frame], [seen.embedding])

    def _describe(self, pictures: Sequence[Views]) -> Sequence[ModelOutput]:
        request = CaptionViewsRequest(version=self.version, images=map(views_message, pictures))
        return self._client.captioning.CaptionViews(request).outputs
