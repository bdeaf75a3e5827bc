import pytest

from scoti.v1.downlink_pb2 import Pass
from tests.downlink import calls
from tests.downlink.rig import rigged


@pytest.mark.slow
def test_every_image_arrives_once_and_whole_though_each_side_dies_and_the_link_drops(
    tmp_path, scenes
):
    files = [path for path, _ in scenes[:8]]
    sizes = [8 * file.stat().st_size for file in files]
    with rigged(tmp_path, link_silence_seconds="10") as rig:
        assert calls.upload(rig.client, *files).added == len(files)

        def in_mid_image(latest):
            held = [image.received_bits / image.bits for image in calls.waiting(rig.client)]
            return latest.image_bits and any(0 < share < 0.6 for share in held)

        def go_silent():
            rig.link.swallows = True
            *_, ended = calls.watch(rig.client, struck)
            assert "Nothing came down for 10 seconds." in ended.notes
            rig.link.drop()

        for strike in (rig.kill_rover, rig.kill_ground, rig.link.drop, go_silent):
            struck = rig.pass_until(min(sizes) // 2, in_mid_image)
            assert struck.state == struck.STATE_RUNNING
            strike()
            *_, ended = calls.watch(rig.client, struck)
            assert ended.state == ended.STATE_CUT

        last = rig.pass_until(0, lambda _: False)
        every_pass = [next(calls.watch(rig.client, Pass(number=n + 1))) for n in range(last.number)]
        assert sum(ended.image_bits for ended in every_pass) == sum(sizes)
        rig.check_delivered_once_and_whole(files)
