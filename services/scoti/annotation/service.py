"""The annotation service."""

from collections.abc import Iterator

from grpc import ServicerContext as Context
from pydantic import Field

from scoti.annotation.exporting import captioned_images, in_pieces
from scoti.annotation.history import read_history
from scoti.annotation.importing import import_captions
from scoti.annotation.messages import event_message, review_message, search_message
from scoti.annotation.outbox import Outbox
from scoti.annotation.queue import Queue
from scoti.annotation.rule import Rule
from scoti.annotation.saved_searches import SavedSearches
from scoti.annotation.voting import Voting
from scoti.errors import BadInput, NotFound
from scoti.rpc.callers import caller
from scoti.rpc.host import Host
from scoti.settings import ScotiSettings
from scoti.terms.caption_files import check_size, read_captions, write_coco, write_csv
from scoti.terms.text import clean_query
from scoti.v1 import annotation_pb2 as pb
from scoti.v1.annotation_pb2_grpc import AnnotationServiceServicer
from scoti.v1.archive_pb2 import BatchGetImagesRequest
from scoti.v1.image_pb2 import Image

_RESEND_SECONDS = 2


class AnnotationSettings(ScotiSettings):
    votes_to_accept: int = Field(default=1, ge=1)
    lease_seconds: float = Field(default=600, gt=0, le=86_400)


def open_service(host: Host) -> "AnnotationService":
    outbox = Outbox(host.database, host.peers)
    host.on_start(outbox.send_all)
    host.every(_RESEND_SECONDS, outbox.send_all)
    return AnnotationService(host, outbox, AnnotationSettings())


class AnnotationService(AnnotationServiceServicer):
    def __init__(self, host: Host, outbox: Outbox, settings: AnnotationSettings) -> None:
        self._database, self._peers, self._outbox = host.database, host.peers, outbox
        self._rule = Rule(settings.votes_to_accept)
        self._voting = Voting(host.database, self._rule)
        self._queue = Queue(host.database, host.peers, outbox, settings.lease_seconds)
        self._searches = SavedSearches(host.database, host.peers)

    def GetReview(self, request: pb.GetReviewRequest, _: Context) -> pb.GetReviewResponse:
        image = self._image(request.image_id)
        review = self._review(image)
        if review.image.accepted.text != image.accepted.text:
            self._outbox.send_again([image.id])
        return pb.GetReviewResponse(review=review)

    def Vote(self, request: pb.VoteRequest, _: Context) -> pb.VoteResponse:
        image = self._image(request.image_id)
        shown = request.model_caption or image.output.caption
        self._voting.vote(caller(), image.id, request.text, shown)
        self._outbox.try_to_send([image.id])
        return pb.VoteResponse(review=self._review(image))

    def WithdrawVote(self, request: pb.WithdrawVoteRequest, _: Context) -> pb.WithdrawVoteResponse:
        image = self._image(request.image_id)
        self._voting.withdraw(caller(), image.id)
        self._outbox.try_to_send([image.id])
        return pb.WithdrawVoteResponse(review=self._review(image))

    def LeaseReviews(self, request: pb.LeaseReviewsRequest, _: Context) -> pb.LeaseReviewsResponse:
        images = self._queue.lease(caller().name, clean_query(request.query), request.count)
        return pb.LeaseReviewsResponse(reviews=[self._review(image) for image in images])

    def SkipReview(self, request: pb.SkipReviewRequest, _: Context) -> pb.SkipReviewResponse:
        self._queue.skip(caller().name, self._image(request.image_id).id)
        return pb.SkipReviewResponse()

    def ListHistory(self, request: pb.ListHistoryRequest, _: Context) -> pb.ListHistoryResponse:
        events, token = read_history(
            self._database, request.image_id, request.page_size, request.page_token
        )
        return pb.ListHistoryResponse(events=map(event_message, events), next_page_token=token)

    def SaveSearch(self, request: pb.SaveSearchRequest, _: Context) -> pb.SaveSearchResponse:
        search = self._searches.save(caller().name, request.name, request.query)
        return pb.SaveSearchResponse(search=search_message(search))

    def ListSavedSearches(
        self, request: pb.ListSavedSearchesRequest, _: Context
    ) -> pb.ListSavedSearchesResponse:
        found = self._searches.with_news(caller().name)
        return pb.ListSavedSearchesResponse(searches=[search_message(*pair) for pair in found])

    def OpenSavedSearch(
        self, request: pb.OpenSavedSearchRequest, _: Context
    ) -> pb.OpenSavedSearchResponse:
        search = self._searches.open(caller().name, request.name)
        return pb.OpenSavedSearchResponse(search=search_message(search))

    def DeleteSavedSearch(
        self, request: pb.DeleteSavedSearchRequest, _: Context
    ) -> pb.DeleteSavedSearchResponse:
        self._searches.delete(caller().name, request.name)
        return pb.DeleteSavedSearchResponse()

    def ImportCaptions(
        self, requests: Iterator[pb.ImportCaptionsRequest], context: Context
    ) -> pb.ImportCaptionsResponse:
        first = next(requests, pb.ImportCaptionsRequest())
        name, data = first.file_name[:255] or "The file", bytearray(first.data)
        for request in requests:
            check_size(len(data) + len(request.data), name)
            data += request.data
        # A stream that is cancelled can end just as a whole one does.
        if first.size_bytes not in (0, len(data)) or not context.is_active():
            raise BadInput(f"{name} did not arrive whole, so nothing was imported. Send it again.")
        file = read_captions(bytes(data), name)
        done = import_captions(self._database, self._peers, file, caller().name, first.skip_missing)
        summary = done.summary()
        if not self._outbox.try_to_send():
            summary.append("The archive does not answer. Searches will show them once it does.")
        return pb.ImportCaptionsResponse(
            captions=done.captions,
            images=done.images,
            replaced=done.replaced,
            missing=done.missing,
            empty=done.empty,
            summary=summary,
        )

    def ExportCaptions(
        self, request: pb.ExportCaptionsRequest, _: Context
    ) -> Iterator[pb.ExportCaptionsResponse]:
        write = write_coco if request.format == pb.CAPTION_FORMAT_COCO else write_csv
        for piece in in_pieces(write(captioned_images(self._database, self._peers))):
            yield pb.ExportCaptionsResponse(data=piece)

    def _image(self, image_id: str) -> Image:
        for image in self._peers.archive.BatchGetImages(
            BatchGetImagesRequest(ids=[image_id])
        ).images:
            return image
        raise NotFound(f"No image has the id {image_id[:80]!r}. It may have been removed.")

    def _review(self, image: Image) -> pb.Review:
        return review_message(image, self._voting.ballot(image.id), self._rule, caller().name)
