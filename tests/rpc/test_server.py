import stat
import subprocess
import threading

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from pydantic import SecretStr

from scoti import Client
from scoti.errors import (
    BadInput,
    Conflict,
    Forbidden,
    NotFound,
    NotSignedIn,
    Overloaded,
    TimedOut,
    Unavailable,
)
from scoti.hosting import Mode, host_services
from scoti.rpc.methods import permissions
from scoti.v1 import archive_pb2 as pb

STATUS = pb.GetArchiveStatusRequest()
FOLLOW = pb.WatchChangesRequest(follow=True)
SHARED_TOKEN = "a token that only this test knows"


def changed(settings, **changes):
    return settings.model_copy(update=changes)


def test_health_and_reflection_need_no_token(deploy):
    with grpc.insecure_channel(deploy("archive").address) as channel:
        check = health_pb2.HealthCheckRequest(service="scoti.v1.ArchiveService")
        reply = health_pb2_grpc.HealthStub(channel).Check(check)
        assert reply.status == health_pb2.HealthCheckResponse.SERVING
        assert (
            "scoti.v1.ArchiveService" in ProtoReflectionDescriptorDatabase(channel).get_services()
        )


@pytest.mark.parametrize("token", ["", "a guess", "caf\N{LATIN SMALL LETTER E WITH ACUTE}"])
def test_a_call_without_the_token_is_refused(deploy, token):
    with Client(deploy("archive").address, token) as client, pytest.raises(NotSignedIn):
        client.archive.GetArchiveStatus(STATUS)


def test_only_its_owner_can_read_the_token_file(deploy, settings):
    address = deploy("archive").address
    assert stat.S_IMODE((settings.data / "token").stat().st_mode) == 0o600
    with Client(address, settings=settings) as client:
        assert client.archive.GetArchiveStatus(STATUS).images == 0


def test_a_token_meant_for_another_server_opens_nothing_on_a_laptop(deploy, settings):
    running = deploy("archive", settings=changed(settings, token=SecretStr(SHARED_TOKEN)))
    with Client(running.address, SHARED_TOKEN) as client, pytest.raises(NotSignedIn):
        client.archive.GetArchiveStatus(STATUS)


def test_not_even_a_service_can_make_the_archive_read_a_path(deploy, settings):
    shared = changed(settings, token=SecretStr(SHARED_TOKEN))
    with Client(
        deploy("archive", mode=Mode.REPLICA, settings=shared).address, SHARED_TOKEN
    ) as client:
        assert client.archive.GetArchiveStatus(STATUS).images == 0
        with pytest.raises(Forbidden, match="owner"):
            list(client.archive.RegisterFiles(pb.RegisterFilesRequest()))


def test_a_method_that_is_missing_from_the_table_is_refused(deploy, monkeypatch):
    monkeypatch.delitem(permissions(), "/scoti.v1.ArchiveService/GetArchiveStatus")
    with pytest.raises(Forbidden):
        deploy("archive").client.archive.GetArchiveStatus(STATUS)


def test_an_error_about_a_huge_input_still_arrives(deploy):
    with pytest.raises(NotFound, match=r"^üü"):
        deploy("archive").client.archive.GetImage(pb.GetImageRequest(reference="ü" * 100_000))


def test_a_full_server_refuses_at_once(deploy, settings):
    client = deploy("archive", settings=changed(settings, max_calls=8)).client
    streams = [client.archive.WatchChanges(FOLLOW) for _ in range(8)]
    for stream in streams:
        next(stream)
    with pytest.raises(Overloaded):
        client.archive.GetArchiveStatus(STATUS)


def test_a_deadline_ends_a_call(deploy):
    with pytest.raises(TimedOut):
        list(deploy("archive").client.archive.WatchChanges(FOLLOW, timeout=0.2))


def test_stopping_ends_open_streams_without_an_error(settings):
    with host_services(["archive"], settings, Mode.UP) as running:
        client = Client(running.address, settings=settings)
        stream = client.archive.WatchChanges(FOLLOW)
        next(stream)
    assert list(stream) == []
    with pytest.raises(Unavailable, match=f"{running.address} does not answer"):
        list(client.archive.RegisterFiles(pb.RegisterFilesRequest()))
    client.close()


def test_a_failure_in_the_callers_own_stream_is_not_hidden(deploy):
    def requests():
        yield pb.SetAcceptedCaptionsRequest()
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        deploy("archive").client.archive.SetAcceptedCaptions(requests())


def test_a_port_in_use_is_named(deploy, settings):
    address = deploy("archive").address
    with pytest.raises(Conflict, match=address):
        deploy("archive", settings=changed(settings, listen=address))


def test_listening_beyond_loopback_needs_tls(deploy, settings):
    with pytest.raises(BadInput, match="needs TLS"):
        deploy("archive", settings=changed(settings, listen="0.0.0.0:0"))


def test_a_server_with_tls_answers_only_clients_that_use_it(deploy, settings, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    secure = changed(settings, tls_key=key, tls_certificate=certificate, tls_authority=certificate)
    address = deploy("archive", settings=secure).address
    with Client(address, settings=secure) as client:
        assert client.archive.GetArchiveStatus(STATUS).images == 0
    with Client(address, settings=settings) as client, pytest.raises(Unavailable):
        list(client.archive.RegisterFiles(pb.RegisterFilesRequest()))


def test_commands_that_start_together_on_a_new_folder_all_work(settings):
    counts = []

    def command():
        with host_services(["archive"], settings) as running:
            counts.append(running.client.archive.GetArchiveStatus(STATUS).images)

    threads = [threading.Thread(target=command) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == [0] * 6
