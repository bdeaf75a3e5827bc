"""Kills the rover, kills the ground and drops the link at seeded moments of passes.

python -m loadtests.downlink.faults --kills 200
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from PIL import Image

from scoti.demo.scenes import KINDS, draw_scene
from tests.downlink import calls
from tests.downlink.rig import rigged

# At this rate an image takes about a third of a second, and a fault comes within a second.
_RATE = 300_000
_LEAST_WAITING = 6


def main(folder: Path, kills: int, seed: int):
    draw, files, faults = random.Random(seed), [], Counter()
    with rigged(folder) as rig:
        for _ in range(kills):
            # The rover is kept busy, so that every fault strikes a running pass.
            while len(files) - len(calls.delivered(rig.client)) < _LEAST_WAITING:
                scene = draw_scene(draw.choice(KINDS), len(files)).image
                files.append(folder / f"scene-{len(files)}.jpg")
                scene.resize((256, 192), Image.Resampling.BOX).save(files[-1])
                rig.upload(files[-1])
            rig.pass_until(_RATE, lambda latest: latest.image_bits)
            time.sleep(draw.random())
            strike = draw.choice([rig.kill_rover, rig.kill_ground, rig.link.drop])
            strike()
            faults[strike.__name__] += 1
        rig.check_delivered_once_and_whole(files)
    print(f"{len(files)} images arrived once and whole, through {dict(faults)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="scoti-") as scratch:
        main(Path(scratch), options.kills, options.seed)
