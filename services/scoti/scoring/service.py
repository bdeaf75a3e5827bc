"""The scoring service's gRPC methods."""

from collections.abc import Iterator

from grpc import ServicerContext

from scoti.errors import Conflict, NotFound
from scoti.rpc.host import Host
from scoti.scoring import answers
from scoti.scoring.replica import Replica
from scoti.terms.glossary import load_glossary
from scoti.v1 import scoring_pb2 as pb
from scoti.v1.archive_pb2 import BatchGetImagesRequest
from scoti.v1.scoring_pb2_grpc import ScoringServiceServicer


def open_service(host: Host) -> "ScoringService":
    return ScoringService(host)


class ScoringService(ScoringServiceServicer):
    def __init__(self, host: Host) -> None:
        self._peers = host.peers
        self._glossary = load_glossary(host.settings.glossary)
        self._follower = Replica(host, self._glossary) if host.peers.reaches("archive") else None

    @property
    def _replica(self) -> Replica:
        if self._follower is None:
            raise Conflict("This scoring service has no archive. Set SCOTI_ARCHIVE_ADDRESS.")
        return self._follower

    def Search(self, request: pb.SearchRequest, context: ServicerContext) -> pb.SearchResponse:
        return self._replica.read(
            lambda catalog: answers.search(catalog, request, self._glossary), request.min_sequence
        )

    def FindSimilar(
        self, request: pb.FindSimilarRequest, context: ServicerContext
    ) -> pb.FindSimilarResponse:
        replica = self._replica
        found = self._peers.archive.BatchGetImages(BatchGetImagesRequest(ids=[request.image_id]))
        if not found.images:
            raise NotFound(f"{request.image_id[:200]}: no image in the archive has that id.")
        number = found.images[0].number
        return replica.read(
            lambda catalog: answers.similar(catalog, number, request, self._glossary),
            min_number=number,
        )

    def FindUncertain(
        self, request: pb.FindUncertainRequest, context: ServicerContext
    ) -> pb.FindUncertainResponse:
        return self._replica.read(
            lambda catalog: answers.uncertain(catalog, request), request.min_sequence
        )

    def ScoreCaptions(
        self, request_iterator: Iterator[pb.ScoreCaptionsRequest], context: ServicerContext
    ) -> Iterator[pb.ScoreCaptionsResponse]:
        # NumPy loads with it, and a search from the command line starts sooner without.
        from scoti.scoring.candidates import score_stream

        return score_stream(request_iterator, self._glossary)

    def DescribeIndex(
        self, request: pb.DescribeIndexRequest, context: ServicerContext
    ) -> pb.DescribeIndexResponse:
        return self._replica.read(
            lambda catalog: answers.describe(catalog, self._glossary), request.min_sequence
        )
