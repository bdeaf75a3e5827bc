"""Drawn scenes of Mars-like terrain. A kind and a seed always give the same scene."""

import zlib
from pathlib import Path

import numpy as np

from scoti.demo import landforms
from scoti.demo.landforms import Scene
from scoti.errors import BadInput

__all__ = ["EXAMPLE_SEARCHES", "KINDS", "Scene", "draw_scene", "write_scenes"]

_RECIPES = {
    recipe.__name__.replace("_", "-"): recipe
    for recipe in (
        landforms.veined_bedrock,
        landforms.sand_ripples,
        landforms.layered_outcrop,
        landforms.float_rocks,
        landforms.wheel_tracks,
        landforms.fractured_bedrock,
        landforms.nodules,
        landforms.pebbles,
        landforms.sand_dunes,
        landforms.drill_hole,
    )
}
KINDS = tuple(_RECIPES)

# Each search, and the kind of scene that it should find.
EXAMPLE_SEARCHES = {
    "sedimentary bedrock with veins": "veined-bedrock",
    "layered outcrop": "layered-outcrop",
    "float rocks on regolith": "float-rocks",
    "sand dunes": "sand-dunes",
    "wheel tracks": "wheel-tracks",
    "drill hole": "drill-hole",
}


def draw_scene(kind: str, seed: int) -> Scene:
    if kind not in _RECIPES:
        raise BadInput(f"{kind}: there is no such kind of scene. Use one of {', '.join(KINDS)}.")
    return _RECIPES[kind](np.random.default_rng([zlib.crc32(kind.encode()), seed]))


def write_scenes(folder: Path, per_kind: int, first_seed: int = 0) -> list[tuple[Path, Scene]]:
    """Save scenes of every kind, under names like `drawn-sand-ripples-003.jpg`."""
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for seed in range(first_seed, first_seed + per_kind):
        for kind in KINDS:
            path, scene = folder / f"drawn-{kind}-{seed:03}.jpg", draw_scene(kind, seed)
            scene.image.save(path, quality=92)
            written.append((path, scene))
    return written
