"""The onboard service."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grpc import ServicerContext

from scoti.captioning.captioner import Captioner
from scoti.downlink.onboard.camera import Camera
from scoti.downlink.onboard.intake import Intake
from scoti.downlink.onboard.model import RoverModel
from scoti.downlink.onboard.queue import Queue
from scoti.downlink.onboard.transmission import Transmission
from scoti.downlink.onboard.vault import Vault
from scoti.downlink.settings import DownlinkSettings
from scoti.errors import BadInput
from scoti.rpc.file_chunks import receive_products
from scoti.rpc.host import Host
from scoti.terms.glossary import load_glossary
from scoti.v1 import onboard_pb2 as pb
from scoti.v1.onboard_pb2_grpc import OnboardServiceServicer

_LOOK_SECONDS = 1.0


def open_service(host: Host) -> "OnboardService":
    data, captioner = host.settings.data_folder(), Captioner()
    host.on_stop(captioner.close)
    queue = Queue(host.database, Vault(data / "waiting"))
    model = RoverModel(data / "rover-models", queue, captioner)
    model.start()
    intake = Intake(queue, model)
    folder = DownlinkSettings().onboard_camera or data / "camera"
    folder.mkdir(parents=True, exist_ok=True)
    camera = Camera(folder, host.database, intake)
    host.every(_LOOK_SECONDS, lambda: camera.look(host.stopping) if queue.state().version else None)
    host.every(_LOOK_SECONDS, lambda: intake.recaption(host.stopping))
    return OnboardService(host, queue, model, intake)


class OnboardService(OnboardServiceServicer):
    def __init__(self, host: Host, queue: Queue, model: RoverModel, intake: Intake) -> None:
        self._stopping = host.stopping
        self._glossary = load_glossary(host.settings.glossary)
        self._queue = queue
        self._model = model
        self._intake = intake

    def GetRover(
        self, request: pb.GetRoverRequest, context: ServicerContext
    ) -> pb.GetRoverResponse:
        state = self._queue.state()
        rover = pb.Rover(
            id=state.id,
            model_version=state.version,
            images=state.images,
            waiting_images=state.waiting_images,
            waiting_bits=state.waiting_bits,
        )
        return pb.GetRoverResponse(rover=rover)

    def Transmit(
        self, request: pb.TransmitRequest, context: ServicerContext
    ) -> Iterator[pb.TransmitResponse]:
        self._model.current()
        yield from Transmission(self._queue, self._glossary, request).parts(self._stopping)

    def ConfirmImage(
        self, request: pb.ConfirmImageRequest, context: ServicerContext
    ) -> pb.ConfirmImageResponse:
        self._queue.confirm(request.number, request.checksum)
        return pb.ConfirmImageResponse()

    def InstallModel(
        self, requests: Iterator[pb.InstallModelRequest], context: ServicerContext
    ) -> pb.InstallModelResponse:
        if (first := next(requests, None)) is None:
            raise BadInput("No file of the model version was sent.")
        chunks = (request.chunk for request in itertools.chain([first], requests))
        with tempfile.TemporaryDirectory(prefix="scoti-") as folder:
            self._model.install(receive_products(chunks, Path(folder)), first.digest)
        return pb.InstallModelResponse()

    def AddImages(
        self, requests: Iterator[pb.AddImagesRequest], context: ServicerContext
    ) -> pb.AddImagesResponse:
        with tempfile.TemporaryDirectory(prefix="scoti-") as folder:
            products = receive_products((request.chunk for request in requests), Path(folder))
            added, causes = self._intake.add(products, keep_unreadable=False)
        return pb.AddImagesResponse(added=added, skipped=causes)
