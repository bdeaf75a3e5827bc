"""A real PostgreSQL and a real S3 store, as fixtures. Each starts once, when first asked for."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from scoti.errors import ScotiError
from scoti.settings import Settings
from scoti.storage.store import open_store
from tests.stack.programs import Process, free_port, program

_LISTENERS = ("master", "volume", "filer", "s3")


class Postgres:
    def __init__(self, port):
        self.port = port

    def url(self, database):
        return f"postgresql://scoti@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def answers(self):
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


class S3:
    def __init__(self, port):
        # With keys and an endpoint, no client goes looking for a cloud's metadata service.
        self.environment = {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    def new_store(self):
        return f"s3://scoti/{secrets.token_hex(6)}"

    def takes_a_file(self):
        """The first one makes the bucket, and waits for the store's volumes."""
        try:
            open_store(Settings(store_url=self.new_store())).put("ready", bytes(10_000))
        except ScotiError:
            return False
        return True


@pytest.fixture(scope="session")
def postgres():
    # It refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="scoti-postgres-") as scratch:
        folder, server = Path(scratch), Postgres(free_port())
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder}
        create = "-D data -U scoti -A trust -E UTF8 --no-locale --no-sync"
        subprocess.run(
            [program("initdb"), *create.split()], check=True, capture_output=True, **options
        )
        serve = f"-D data -h 127.0.0.1 -p {server.port} -k {folder} -F -N 300"
        with Process([program("postgres"), *serve.split()], folder / "log", **options) as process:
            process.wait_until(server.answers, "PostgreSQL answers")
            yield server
            process.stop(signal.SIGQUIT)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    ports = {f"{name}.port{kind}": free_port() for name in _LISTENERS for kind in ("", ".grpc")}
    server = S3(ports["s3.port"])
    command = [
        *(program("weed"), "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *("-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=1024"),
        *("-volume.max=64", "-volume.minFreeSpace=100MiB", "-s3.port.iceberg=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"-{flag}={port}" for flag, port in ports.items()),
    ]

    with (
        Process(command, folder / "log", cwd=folder, env=server.environment) as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        process.wait_until(server.takes_a_file, "S3 takes a file")
        yield server
    for name in _LISTENERS:
        port = ports[f"{name}.port.grpc"]
        Path(f"/tmp/seaweedfs-{name}-grpc-{port}.sock").unlink(missing_ok=True)


@pytest.fixture(params=["sqlite-folder", pytest.param("postgresql-s3", marks=pytest.mark.stack)])
def any_stores(request, settings):
    """Settings for an empty deployment, on each pair of back ends in turn."""
    if request.param == "sqlite-folder":
        return settings
    urls = {
        "database_url": request.getfixturevalue("postgres").new_database(),
        "store_url": request.getfixturevalue("s3").new_store(),
    }
    return Settings(**settings.model_dump() | urls)
