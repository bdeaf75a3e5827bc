"""Times a round on 3,000 captions with cached features, through the real services.

    python -m loadtests.retraining.round_time FOLDER

The archive is train/ and val/, so images with no caption are rehearsed too. The clock runs from the
request to the end of the round. Adding the images and filling the cache are not timed.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from loadtests.retraining.mars import Mars, arguments
from scoti.client import Client
from scoti.hosting import host_services
from scoti.settings import Settings
from scoti.v1 import retraining_pb2 as pb
from scoti.v1.archive_pb2 import SetAcceptedCaptionsRequest
from scoti.v1.image_pb2 import AcceptedCaption

CAPTIONS = 3000
GOAL_SECONDS = 300


def run_until(client: Client, enough: Callable[[pb.Round], bool]) -> pb.Round:
    round_ = client.retraining.StartRound(pb.StartRoundRequest()).round
    while not (round_.HasField("end_time") or enough(round_)):
        time.sleep(0.5)
        round_ = client.retraining.GetRound(pb.GetRoundRequest(number=round_.number)).round
    return round_


def main() -> None:
    mars = Mars(arguments(__doc__).parse_args().folder)
    services = ["archive", "captioning", "retraining"]
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(data=Path(scratch), database_url=None, store_url=None, server=None)
        with host_services(services, settings) as running:
            client = running.client
            added = client.add([mars.folder / "train", mars.folder / "val"])
            ids = {result.name: result.image_id for result in added}
            captions = {
                ids[name]: AcceptedCaption(text=mars.captions[name])
                for name in mars.shuffled("train")[:CAPTIONS]
            }
            client.archive.SetAcceptedCaptions([SetAcceptedCaptionsRequest(captions=captions)])
            run_until(client, lambda round_: round_.step.startswith(("Asking", "Training")))
            client.retraining.CancelRound(pb.CancelRoundRequest())
        with host_services(services, settings) as running:
            before = os.times()
            round_ = run_until(running.client, lambda _: False)
            after = os.times()
    wall, cpu = after.elapsed - before.elapsed, sum(after[:4]) - sum(before[:4])
    print(f"{pb.Round.State.Name(round_.state)}: {round_.reason}")
    print(f"{round_.accepted_captions:,} captions: {wall:.0f} s, and {cpu:.0f} s of CPU time")
    if not round_.version or wall > GOAL_SECONDS:
        sys.exit(f"No version was made within {GOAL_SECONDS} s.")


if __name__ == "__main__":
    main()
