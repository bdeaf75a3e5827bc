"""The simulation that `scoti demo` starts with."""

from scoti.client import Client
from scoti.v1 import downlink_pb2 as pb
from scoti.v1.planning_pb2 import DownlinkTask

_SCENES = 40
_TASKS = (
    DownlinkTask(text="sedimentary bedrock with veins", weight=2),
    DownlinkTask(text="float rocks on regolith"),
    DownlinkTask(text="wheel tracks", quota=2),
)


def load_example(client: Client) -> None:
    """Gives a simulated rover drawn scenes and tasks, unless it has images already."""
    status = client.downlink.GetLinkStatus(pb.GetLinkStatusRequest())
    if status.simulated and not status.rover.images:
        for at, task in enumerate(_TASKS):
            client.downlink.SubmitTask(pb.SubmitTaskRequest(task=task, request_id=f"example-{at}"))
        client.downlink.LoadRover(pb.LoadRoverRequest(drawn_scenes=_SCENES), timeout=600)
