"""The downlink service: the ground's end of the link."""

from collections.abc import Iterator

from grpc import ServicerContext

from scoti.downlink.candidates import plan_candidates
from scoti.downlink.ground import catalogue, pass_log
from scoti.downlink.ground.collector import Collector
from scoti.downlink.ground.commander import Commander
from scoti.downlink.ground.comparison import compare_orders
from scoti.downlink.ground.link import Link
from scoti.downlink.ground.simulation import Simulation
from scoti.downlink.ground.station import Station
from scoti.downlink.taught import TaughtTerms
from scoti.rpc.callers import caller
from scoti.rpc.host import Host
from scoti.terms.glossary import load_glossary
from scoti.terms.query import Query, parse_query
from scoti.v1 import downlink_pb2 as pb
from scoti.v1.archive_pb2 import ListTaughtTermsRequest
from scoti.v1.downlink_pb2_grpc import DownlinkServiceServicer

_COLLECT_SECONDS = 0.5


def open_service(host: Host) -> "DownlinkService":
    collector = Collector(host)
    host.every(_COLLECT_SECONDS, collector.archive)
    return DownlinkService(host, collector)


class DownlinkService(DownlinkServiceServicer):
    def __init__(self, host: Host, collector: Collector) -> None:
        self._host = host
        self._database = host.database
        self._glossary = load_glossary(host.settings.glossary)
        self._link = Link(host)
        self._commander = Commander(host.database, self._read_task)
        self._station = Station(host, self._link, collector)
        self._simulation = Simulation(host, self._link)

    def PlanDownlink(
        self, requests: Iterator[pb.PlanDownlinkRequest], context: ServicerContext
    ) -> Iterator[pb.PlanDownlinkResponse]:
        return plan_candidates(requests, self._glossary)

    def SubmitTask(
        self, request: pb.SubmitTaskRequest, context: ServicerContext
    ) -> pb.SubmitTaskResponse:
        status = self._commander.submit(caller(), request.task, request.request_id)
        return pb.SubmitTaskResponse(status=status)

    def UpdateTask(
        self, request: pb.UpdateTaskRequest, context: ServicerContext
    ) -> pb.UpdateTaskResponse:
        status = self._commander.update(
            caller(), request.id, request.task, request.update_mask.paths
        )
        return pb.UpdateTaskResponse(status=status)

    def CancelTask(
        self, request: pb.CancelTaskRequest, context: ServicerContext
    ) -> pb.CancelTaskResponse:
        return pb.CancelTaskResponse(status=self._commander.cancel(caller(), request.id))

    def GetTask(self, request: pb.GetTaskRequest, context: ServicerContext) -> pb.GetTaskResponse:
        return pb.GetTaskResponse(status=self._commander.get(request.id))

    def ListTasks(
        self, request: pb.ListTasksRequest, context: ServicerContext
    ) -> pb.ListTasksResponse:
        tasks, token = self._commander.page(request.page_size, request.page_token)
        return pb.ListTasksResponse(tasks=tasks, next_page_token=token)

    def RequestImage(
        self, request: pb.RequestImageRequest, context: ServicerContext
    ) -> pb.RequestImageResponse:
        with self._database.write() as connection:
            images = catalogue.request_image(connection, request.name, wanted=not request.withdraw)
        return pb.RequestImageResponse(images=images)

    def ListRoverImages(
        self, request: pb.ListRoverImagesRequest, context: ServicerContext
    ) -> pb.ListRoverImagesResponse:
        with self._database.read() as connection:
            images, token = catalogue.list_images(connection, request)
        return pb.ListRoverImagesResponse(images=images, next_page_token=token)

    def ReadThumbnail(
        self, request: pb.ReadThumbnailRequest, context: ServicerContext
    ) -> pb.ReadThumbnailResponse:
        with self._database.read() as connection:
            return pb.ReadThumbnailResponse(webp=catalogue.read_thumbnail(connection, request.key))

    def StartPass(
        self, request: pb.StartPassRequest, context: ServicerContext
    ) -> pb.StartPassResponse:
        return pb.StartPassResponse(started=self._station.start(request))

    def WatchPass(
        self, request: pb.WatchPassRequest, context: ServicerContext
    ) -> Iterator[pb.WatchPassResponse]:
        for latest in self._station.watch(request.number, context.is_active):
            yield pb.WatchPassResponse(latest=latest)

    def CutPass(self, request: pb.CutPassRequest, context: ServicerContext) -> pb.CutPassResponse:
        self._station.cut(request.number)
        return pb.CutPassResponse()

    def GetLinkStatus(
        self, request: pb.GetLinkStatusRequest, context: ServicerContext
    ) -> pb.GetLinkStatusResponse:
        with self._database.read() as connection:
            passes = pass_log.recent_passes(connection)
        rover, simulated = self._link.last_word(), self._link.simulated is not None
        return pb.GetLinkStatusResponse(rover=rover, simulated=simulated, passes=passes)

    def CompareOrders(
        self, request: pb.CompareOrdersRequest, context: ServicerContext
    ) -> pb.CompareOrdersResponse:
        with self._database.read() as connection:
            return compare_orders(connection, self._glossary)

    def SendModel(
        self, request: pb.SendModelRequest, context: ServicerContext
    ) -> pb.SendModelResponse:
        name = request.version
        version = self._host.models.open(name) if name else self._link.live_model()
        return pb.SendModelResponse(rover=self._link.send_model(version))

    def LoadRover(
        self, request: pb.LoadRoverRequest, context: ServicerContext
    ) -> pb.LoadRoverResponse:
        loaded = self._simulation.load(request.drawn_scenes, request.image_ids)
        return pb.LoadRoverResponse(loaded=loaded)

    def UploadToRover(
        self, requests: Iterator[pb.UploadToRoverRequest], context: ServicerContext
    ) -> pb.UploadToRoverResponse:
        loaded = self._simulation.upload(request.chunk for request in requests)
        return pb.UploadToRoverResponse(loaded=loaded)

    def ResetSimulator(
        self, request: pb.ResetSimulatorRequest, context: ServicerContext
    ) -> pb.ResetSimulatorResponse:
        with self._station.between_passes():
            self._simulation.reset()
        return pb.ResetSimulatorResponse()

    def _read_task(self, text: str) -> Query:
        model = self._link.live_model()
        taught = self._host.peers.archive.ListTaughtTerms(ListTaughtTermsRequest()).terms
        terms = TaughtTerms(taught, model.terms, model.embedding_space).terms
        return parse_query(text, frozenset(terms), self._glossary)
