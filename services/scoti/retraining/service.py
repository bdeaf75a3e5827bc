"""Retraining's gRPC methods."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from grpc import ServicerContext

from scoti.retraining.frequencies import TermCounter
from scoti.retraining.messages import event_message, round_message, version_message
from scoti.retraining.rounds.records import Records
from scoti.retraining.rounds.runner import Runner
from scoti.retraining.version_files import receive_version, zip_version
from scoti.retraining.versions import Versions
from scoti.rpc.callers import caller
from scoti.rpc.host import Host
from scoti.terms.glossary import load_glossary
from scoti.v1 import retraining_pb2 as pb
from scoti.v1.retraining_pb2_grpc import RetrainingServiceServicer

_LOOK_EVERY_SECONDS = 1
_HISTORY = 100


def open_service(host: Host) -> "RetrainingService":
    return RetrainingService(host)


class RetrainingService(RetrainingServiceServicer):
    def __init__(self, host: Host) -> None:
        self._records = Records(host.database)
        self._versions = Versions(host.database, host.models, host.peers)
        self._runner = Runner(host, self._records, self._versions)
        self._glossary = load_glossary(host.settings.glossary)
        self._count_terms = TermCounter(host.peers, self._glossary)
        host.every(_LOOK_EVERY_SECONDS, self._runner.start_if_due)
        host.every(_LOOK_EVERY_SECONDS, self._runner.run_unfinished)

    def GetRetrainingStatus(
        self, request: pb.GetRetrainingStatusRequest, context: ServicerContext
    ) -> pb.GetRetrainingStatusResponse:
        newest, live = self._records.newest(), self._versions.live()
        return pb.GetRetrainingStatusResponse(
            live_version=live,
            previous_version=self._versions.previous(live),
            accepted_captions=self._runner.accepted_captions(),
            next_round_at=self._runner.next_round_at(newest),
            automatic=self._runner.settings.retrain_automatically,
            unfinished_round=round_message(newest) if newest and not newest.is_over else None,
        )

    def StartRound(
        self, request: pb.StartRoundRequest, context: ServicerContext
    ) -> pb.StartRoundResponse:
        return pb.StartRoundResponse(round=round_message(self._runner.request(caller().name)))

    def GetRound(
        self, request: pb.GetRoundRequest, context: ServicerContext
    ) -> pb.GetRoundResponse:
        return pb.GetRoundResponse(round=round_message(self._records.get(request.number)))

    def ListRounds(
        self, request: pb.ListRoundsRequest, context: ServicerContext
    ) -> pb.ListRoundsResponse:
        found = self._records.page(request.before_number)
        return pb.ListRoundsResponse(rounds=map(round_message, found))

    def CancelRound(
        self, request: pb.CancelRoundRequest, context: ServicerContext
    ) -> pb.CancelRoundResponse:
        return pb.CancelRoundResponse(round=round_message(self._records.cancel(caller().name)))

    def ListVersions(
        self, request: pb.ListVersionsRequest, context: ServicerContext
    ) -> pb.ListVersionsResponse:
        live = self._versions.live()
        return pb.ListVersionsResponse(
            versions=[version_message(version, live) for version in self._versions.newest_first()],
            history=map(event_message, self._versions.history()[::-1][:_HISTORY]),
        )

    def PromoteVersion(
        self, request: pb.PromoteVersionRequest, context: ServicerContext
    ) -> pb.PromoteVersionResponse:
        self._versions.promote(request.version, caller().name)
        return pb.PromoteVersionResponse()

    def RollBack(
        self, request: pb.RollBackRequest, context: ServicerContext
    ) -> pb.RollBackResponse:
        return pb.RollBackResponse(live_version=self._versions.roll_back(caller().name))

    def DownloadVersion(
        self, request: pb.DownloadVersionRequest, context: ServicerContext
    ) -> Iterator[pb.DownloadVersionResponse]:
        for chunk in zip_version(self._versions.open(request.version or self._versions.live())):
            yield pb.DownloadVersionResponse(data=chunk)

    def AddVersion(
        self, request_iterator: Iterator[pb.AddVersionRequest], context: ServicerContext
    ) -> pb.AddVersionResponse:
        with tempfile.TemporaryDirectory(prefix="scoti-") as scratch:
            version = receive_version((request.data for request in request_iterator), Path(scratch))
            self._versions.add(version, caller().name)
        return pb.AddVersionResponse(version=version.name)

    def CountTerms(
        self, request: pb.CountTermsRequest, context: ServicerContext
    ) -> pb.CountTermsResponse:
        found = self._count_terms()
        reply = pb.CountTermsResponse(captions=found.captions)
        for term, count in sorted(found.terms.items(), key=lambda item: (-item[1], item[0])):
            reply.counts.add(term=term, category=self._glossary.category(term), captions=count)
        return reply
