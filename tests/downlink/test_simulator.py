import pytest

from scoti.errors import BadInput, Conflict
from scoti.hosting import Mode
from scoti.v1 import downlink_pb2 as pb
from tests.downlink import calls


@pytest.mark.slow
def test_the_simulated_rover_starts_on_first_use_runs_a_pass_and_can_be_reset(
    deploy, settings, of_kind
):
    client = deploy("archive", "captioning", "downlink").client
    calls.submit(client, "wheel tracks")
    assert calls.link_status(client).simulated
    assert not (settings.data / "rover").exists()

    [added] = client.add(of_kind("layered")[:1])
    request = pb.LoadRoverRequest(drawn_scenes=10, image_ids=[added.image_id, "unknown"])
    loaded = client.downlink.LoadRover(request).loaded
    assert (loaded.added, loaded.skipped) == (11, ["unknown: it is not in the archive."])
    calls.run_pass(client, calls.AMPLE, novelty=0)

    compared = client.downlink.CompareOrders(pb.CompareOrdersRequest())
    assert (compared.images, compared.known_captions, compared.relevant) == (11, 10, 1)
    assert compared.sent_order[1].relevant == 1
    assert compared.sent_order[-1] == compared.capture_order[-1] == compared.published_order[-1]

    client.downlink.ResetSimulator(pb.ResetSimulatorRequest())
    assert calls.delivered(client) == []
    client.downlink.LoadRover(pb.LoadRoverRequest(image_ids=[added.image_id]))
    assert calls.link_status(client).rover.images == 1


@pytest.mark.parametrize("asked", [{}, {"drawn_scenes": 201}, {"drawn_scenes": -1}])
def test_a_load_of_nothing_or_too_much_is_refused(deploy, asked):
    with pytest.raises(BadInput):
        deploy("downlink").client.downlink.LoadRover(pb.LoadRoverRequest(**asked))


def test_replicas_do_not_each_start_a_rover(deploy, settings, tmp_path):
    shared = {"database_url": f"sqlite:///{tmp_path}/shared.db", "token": "a-token-for-replicas"}
    replica = type(settings)(**settings.model_dump() | shared)
    with pytest.raises(Conflict, match="SCOTI_ONBOARD_ADDRESS"):
        calls.start_pass(deploy("downlink", settings=replica, mode=Mode.REPLICA).client, 1000)
