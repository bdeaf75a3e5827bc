import numpy as np
import pytest
from PIL import Image

from scoti.demo.scenes import EXAMPLE_SEARCHES, KINDS, draw_scene, write_scenes
from scoti.errors import BadInput


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_one_well_exposed_scene_and_another_seed_another(kind):
    first, again, other = (np.asarray(draw_scene(kind, seed).image, float) for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert np.abs(first - other).mean() > 5
    assert 90 < first.mean() < 170
    assert first[..., 0].std() > 10


def test_written_scenes_say_that_they_are_drawn_and_their_captions_name_the_searches(tmp_path):
    written = {path.name: scene for path, scene in write_scenes(tmp_path / "new", 1, first_seed=7)}
    assert len(written) == len(KINDS)
    for query, kind in EXAMPLE_SEARCHES.items():
        name = f"drawn-{kind}-007.jpg"
        assert set(query.split()) <= set(written[name].caption.split())
        with Image.open(tmp_path / "new" / name) as image:
            assert image.size == (512, 384)


def test_an_unknown_kind_lists_the_known_ones():
    with pytest.raises(BadInput, match=r"lava: .*sand-ripples"):
        draw_scene("lava", 0)
