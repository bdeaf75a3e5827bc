"""The way to the rover: the one at SCOTI_ONBOARD_ADDRESS, or else a simulated one."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, select

from scoti.client import Client
from scoti.downlink.ground.simulated_rover import SimulatedRover
from scoti.downlink.ground.tables import images, link, tasks
from scoti.downlink.settings import DownlinkSettings
from scoti.errors import Conflict, NotFound
from scoti.images.products import Product
from scoti.models.version import MANIFEST, WEIGHTS, ModelVersion
from scoti.rpc.file_chunks import chunks_of
from scoti.rpc.host import Host
from scoti.v1.archive_pb2 import GetLiveModelRequest
from scoti.v1.onboard_pb2 import GetRoverRequest, InstallModelRequest, Rover
from scoti.v1.onboard_pb2_grpc import OnboardServiceStub


class Link:
    def __init__(self, host: Host) -> None:
        self._host = host
        settings, own = host.settings, DownlinkSettings()
        self.patience = own.link_silence_seconds
        self.simulated: SimulatedRover | None = None
        self._client: Client | None = None
        if settings.onboard_address:
            token = own.onboard_token
            self._client = host.peers.acting_as(token.get_secret_value()) if token else host.peers
        # Replicas share no disk, so each would have a rover of its own.
        elif not (settings.database_url and settings.token):
            self.simulated = SimulatedRover(settings)
            host.on_stop(self.simulated.stop)

    def rover(self) -> OnboardServiceStub:
        if self.simulated:
            return self.simulated.client().onboard
        if self._client is None:
            raise Conflict(
                "This deployment has no rover. Run `scoti serve onboard`, and give the downlink "
                "service its address in SCOTI_ONBOARD_ADDRESS."
            )
        return self._client.onboard

    def contact(self) -> OnboardServiceStub:
        """Notes how the rover is, and gives it the live model if it has none, or is a new one."""
        known, rover = self.last_word(), self.hear()
        is_new = self.simulated and (known is None or known.id != rover.id)
        if not rover.model_version or (is_new and rover.model_version != self.live_model().name):
            self.send_model(self.live_model())
        return self.rover()

    def hear(self) -> Rover:
        rover = self.rover().GetRover(GetRoverRequest(), timeout=self.patience).rover
        database = self._host.database
        fresh = {"captions_through": 0, "thumbnails_through": 0}
        with database.write() as connection:
            first = database.insert(link).values(row=0, rover=b"", **fresh)
            connection.execute(first.on_conflict_do_nothing())
            before = connection.execute(select(link.c.rover).with_for_update()).scalar_one()
            if Rover.FromString(before).id != rover.id:
                _forget_rover(connection)
                connection.execute(link.update().values(fresh))
            connection.execute(link.update().values(rover=rover.SerializeToString()))
        return rover

    def last_word(self) -> Rover | None:
        with self._host.database.read() as connection:
            told = connection.scalar(select(link.c.rover))
        return Rover.FromString(told) if told else None

    def live_model(self) -> ModelVersion:
        name = self._host.peers.archive.GetLiveModel(GetLiveModelRequest()).version
        return self._host.models.open(name)

    def send_model(self, version: ModelVersion) -> Rover:
        """The encoder is most of the bytes, so it goes up only if the rover lacks it."""
        files = [version.folder / MANIFEST, version.folder / WEIGHTS]
        try:
            self.rover().InstallModel(_requests(files, version.digest))
        except NotFound:
            files.append(version.encoder_weights().file)
            self.rover().InstallModel(_requests(files, version.digest))
        return self.hear()


def _requests(files: list[Path], digest: str) -> Iterator[InstallModelRequest]:
    for file in files:
        for chunk in chunks_of(Product(file)):
            yield InstallModelRequest(chunk=chunk, digest=digest)


def _forget_rover(connection: Connection) -> None:
    """Another rover answers now. What the old one delivered stays."""
    connection.execute(images.delete().where(images.c.arrival == 0))
    delivered = images.update().where(images.c.number.is_not(None))
    connection.execute(delivered.values(number=None, to_confirm=False))
    connection.execute(tasks.update().values(matches_waiting=None))
