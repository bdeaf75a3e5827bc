"""A rover and a ground station in processes of their own, with a link that can be dropped."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from scoti.client import Client
from scoti.errors import Conflict, Unavailable
from scoti.hosting import Mode, host_services
from scoti.settings import Settings
from scoti.v1.archive_pb2 import GetArchiveStatusRequest, ReadImageRequest
from scoti.v1.onboard_pb2 import GetRoverRequest
from tests.downlink import calls
from tests.waiting import wait_until

TOKEN = "a-token-for-the-test-link"


class Process:
    def __init__(self, service: str, data: Path, **settings: str):
        self._command = [sys.executable, "-m", "scoti", "serve", service, "--listen", "127.0.0.1:0"]
        given = {"data": str(data), "token": TOKEN, **settings}
        self._environment = os.environ | {f"SCOTI_{k.upper()}": v for k, v in given.items()}
        if service == "onboard":
            # It has no encoder and no way to fetch one, so the ground must send it.
            self._environment |= {"HF_HUB_CACHE": str(data / "empty"), "HF_HUB_OFFLINE": "1"}
            self._environment.pop("SCOTI_ENCODER_FOLDER", None)
        self._log = data.with_name(f"{service}.log")
        self.start()

    def start(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log
            )
        self.address = wait_until(self._address)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _address(self):
        assert self._process.poll() is None, self._log.read_text()
        lines = self._log.read_text().splitlines(keepends=True)
        told = [line for line in lines if '"address"' in line and line.endswith("\n")]
        return told and json.loads(told[0])["address"]


class Relay:
    """Passes bytes between the ground and the rover, at an address that outlives both."""

    def __init__(self, rover: Process):
        self._rover = rover
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = []
        self.swallows = False
        threading.Thread(target=self._accept, daemon=True).start()

    def drop(self):
        while self._sockets:
            self._end(self._sockets.pop())
        self.swallows = False

    def close(self):
        self._end(self._listener)
        self.drop()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._connect(self._listener.accept()[0])

    def _connect(self, near):
        try:
            far = socket.create_connection(("127.0.0.1", int(self._rover.address.split(":")[1])))
        except OSError:
            return self._end(near)
        self._sockets += [near, far]
        for ends in ((near, far), (far, near)):
            threading.Thread(target=self._pump, args=ends, daemon=True).start()
        return None

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                if not self.swallows:
                    sink.sendall(data)
        self._end(sink)

    @staticmethod
    def _end(one):
        with suppress(OSError):
            one.shutdown(socket.SHUT_RDWR)
        one.close()


class Rig:
    def __init__(self, folder: Path, stack: ExitStack, **ground_settings: str):
        self._stack = stack
        settings = Settings(data=folder / "ground", token=TOKEN, listen="127.0.0.1:0")
        archive = stack.enter_context(
            host_services(["archive", "captioning"], settings, Mode.REPLICA)
        )
        self.archive = archive.client.archive
        self.rover = Process("onboard", folder / "rover")
        stack.callback(self.rover.kill)
        self.link = Relay(self.rover)
        stack.callback(self.link.close)
        self.ground = Process(
            "downlink",
            settings.data,
            archive_address=archive.address,
            onboard_address=self.link.address,
            pass_takeover_seconds="4",
            **ground_settings,
        )
        stack.callback(self.ground.kill)
        self._connect()

    def kill_rover(self):
        self.rover.kill()
        self.rover.start()

    def kill_ground(self):
        self.ground.kill()
        self.ground.start()
        self._connect()

    def upload(self, *files):
        def attempt():
            with suppress(Unavailable):
                calls.upload(self.client, *files)
                return True
            return False

        wait_until(attempt)

    def pass_until(self, rate: int, moment):
        """Starts passes until one reaches the moment, or nothing is left. Gives that pass."""

        def attempt():
            # The last pass may still hold its claim, and the link may still be down.
            with suppress(Conflict, Unavailable):
                started = calls.start_pass(self.client, calls.AMPLE, rate=rate)
                for latest in calls.watch(self.client, started):
                    if moment(latest) or latest.state == latest.STATE_COMPLETE:
                        return latest
            return None

        return wait_until(attempt)

    def check_delivered_once_and_whole(self, files):
        self.pass_until(0, lambda _: False)
        wait_until(lambda: all(image.image_id for image in calls.delivered(self.client)))
        arrived = calls.delivered(self.client)
        assert sorted(image.name for image in arrived) == sorted(file.name for file in files)
        contents = {file.name: file.read_bytes() for file in files}
        for image in arrived:
            request = ReadImageRequest(id=image.image_id, form="FORM_ORIGINAL")
            stored = b"".join(reply.chunk.data for reply in self.archive.ReadImage(request))
            assert stored == contents[image.name]
        assert self.archive.GetArchiveStatus(GetArchiveStatusRequest()).images == len(files)
        with Client(self.rover.address, TOKEN) as rover:
            assert rover.onboard.GetRover(GetRoverRequest()).rover.waiting_images == 0

    def _connect(self):
        self.client = self._stack.enter_context(Client(self.ground.address, TOKEN))


@contextmanager
def rigged(folder: Path, **ground_settings: str):
    with ExitStack() as stack:
        yield Rig(folder, stack, **ground_settings)
