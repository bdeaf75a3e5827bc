import io
from itertools import combinations

import numpy as np
from PIL import Image

from scoti.downlink.speckle import speckle_of

# Two speckles this many bits apart, of 512, count as two views of one thing.
ONE_VIEW = 140


def apart(first, second):
    bits = [np.unpackbits(np.frombuffer(speckle_of(image), np.uint8)) for image in (first, second)]
    return int((bits[0] != bits[1]).sum())


def test_a_shifted_darker_and_recompressed_copy_keeps_the_speckle(scenes):
    for _, scene in scenes:
        width, height = scene.image.size
        copy = scene.image.crop((width // 50, 0, width, height - height // 50))
        copy.point(lambda level: level * 0.7).save(file := io.BytesIO(), "JPEG", quality=60)
        assert apart(scene.image, Image.open(file)) < ONE_VIEW


def test_other_scenes_of_the_same_kind_or_another_have_other_speckles(scenes):
    small = [scene.image.reduce(4) for _, scene in scenes]
    assert min(apart(*pair) for pair in combinations(small, 2)) > ONE_VIEW
