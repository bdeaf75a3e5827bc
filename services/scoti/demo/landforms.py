"""One recipe for each kind of scene. Each shapes the ground, photographs it and words a caption."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image

from scoti.demo.camera import photograph
from scoti.demo.ground import BASALT, DARK_SAND, DUST, MUDSTONE, POWDER, SOIL, SULPHATE, Ground
from scoti.demo.noise import (
    SIDE,
    Field,
    X,
    Y,
    axes,
    blur,
    borders,
    noise,
    plates,
    ramp,
    wandering_lines,
)


@dataclass(frozen=True)
class Scene:
    image: Image.Image
    caption: str


def _regolith(random: Generator) -> Ground:
    ground = Ground(random, SOIL)
    ground.loosen()
    return ground


def _bedrock(random: Generator, roughness: float) -> Ground:
    ground = Ground(random, MUDSTONE)
    ground.weather(roughness)
    return ground


def _break_up(ground: Ground, count: int, gap: int) -> None:
    """Crack the rock into tilted plates, with sand between them."""
    numbers = plates(ground.random, count)
    floor = blur(ground.height, 40)
    lifts = ground.random.uniform(0, 1.1 * gap, count).astype(np.float32)[numbers]
    nearness = borders(numbers, gap) * (1 + 0.25 * ground.patches).clip(0.7)
    solid = 1 - ramp(nearness + 0.04 * ground.relief, 0.1, 0.8)
    ground.height += (0.6 * lifts + 2 + 0.3 * gap) * solid
    ground.colour *= ground.random.normal(1, 0.025, count).astype(np.float32)[numbers]
    ground.paint(0.8 * (1 - solid), DARK_SAND)
    ground.drift(floor + 1.2 + 0.28 * gap * blur(ground.patches, 20))


def _steps(random: Generator) -> Field:
    """Offsets that jump from block to block, so that ledges break off at joints."""
    return random.standard_normal(70, dtype=np.float32)[plates(random, 70)]


def sand_ripples(random: Generator) -> Scene:
    ground = Ground(random, DARK_SAND if random.random() < 0.5 else SOIL)
    wavelength, angle = random.uniform(36, 70), random.choice([-1, 1]) * random.uniform(0.6, 1.4)
    crests = ground.waves(wavelength, angle)
    small = ground.waves(wavelength / 4.5, angle + 0.9, wander=0.45)
    ground.height *= 2
    ground.height += wavelength * (0.2 * crests + 0.02 * small * (1 - crests))
    ground.height += 0.06 * ground.grain
    ground.paint(0.45 * crests**2 + 0.15 * ramp(ground.patches, -1, 2), DUST)
    ground.colour *= 1 + 0.025 * ground.grain
    return Scene(photograph(ground, random.uniform(0.5, 0.9)), "sand with sand ripples")


def sand_dunes(random: Generator) -> Scene:
    ground = Ground(random, DARK_SAND)
    angle = random.choice([-1, 1]) * random.uniform(0.45, 0.9)
    crests = ground.waves(random.uniform(170, 240), angle, wander=0.33)
    small = ground.waves(random.uniform(9, 13), angle + 0.7, wander=0.5)
    ground.height += 58 * crests + 0.9 * small + 0.04 * ground.grain
    ground.paint(0.5 * (1 - ramp(crests + 0.04 * ground.patches, 0, 0.3)), SOIL)
    ground.colour *= 1 + 0.015 * ground.grain
    caption = "sand dunes with sand ripples and distant hills"
    return Scene(photograph(ground, 1.0, horizon=True), caption)


def layered_outcrop(random: Generator) -> Scene:
    ground = Ground(random, MUDSTONE)
    along, across = axes(random.normal(0, 0.3))
    front = across + 15 * noise(random, 420, 4, 1.0) + 5 * _steps(random)
    mound = 135 * ramp(front, -260, 260) + 0.5 * ground.relief
    dip = along * random.normal(0, 0.04)
    # Hard beds stand out as ledges: each has a flat tread and a steep, dark riser.
    tops = np.cumsum(random.gamma(2.0, random.uniform(1.7, 2.6), 120) + 1.2) - 60
    bed = np.interp(mound + dip, tops, np.arange(120)).astype(np.float32)
    number = bed.astype(int)
    within = bed - np.floor(bed)
    thickness = np.diff(tops).astype(np.float32)[number]
    ground.height += mound + thickness * (ramp(within, 0.5, 1) - within) * 0.9
    ground.weather(0.35)
    ground.colour *= random.normal(1, 0.045, 120).astype(np.float32)[number]
    undercut = ramp(within, 0.45, 0.6) * (1 - ramp(within, 0.75, 0.95)) * ramp(thickness, 0, 8)
    ground.colour *= 1 - undercut * (0.33 + 0.17 * ground.patches).clip(0, 0.7)
    joints = wandering_lines(random, 9, 130, 1.6)
    ground.height -= 2.5 * joints
    ground.colour *= 1 - 0.3 * joints
    ground.drift(12 + 0.07 * (Y - 120) + 3 * noise(random, 300, 60) + 2.5 * ground.waves(26, 1.1))
    ground.scatter(160, (1.5, 9), MUDSTONE)
    caption = "layered sedimentary outcrop with sand ripples"
    return Scene(photograph(ground, random.uniform(0.6, 0.85)), caption)


def veined_bedrock(random: Generator) -> Scene:
    ground = _bedrock(random, random.uniform(0.6, 1.0))
    ground.colour *= 0.84
    fractured = random.random() < 0.4
    if fractured:
        _break_up(ground, int(random.integers(5, 10)), 4)
    thick = wandering_lines(random, int(random.integers(7, 12)), 520, random.uniform(3, 5.5))
    thin = wandering_lines(random, int(random.integers(25, 50)), 190, 1.5)
    veins = np.maximum(thick, 0.7 * thin) * ramp(ground.relief + 0.4 * ground.grain, -2.4, -0.4)
    ground.height += 2.0 * blur(veins, 2) + 0.25 * veins * ground.grain
    ground.paint(veins * (0.85 - 0.1 * ground.patches).clip(0, 1), SULPHATE)
    ground.scatter(70, (1.3, 4.5), SOIL)
    caption = "fractured " * fractured + "sedimentary bedrock with veins"
    return Scene(photograph(ground, random.uniform(0.2, 0.6)), caption)


def fractured_bedrock(random: Generator) -> Scene:
    ground = _bedrock(random, random.uniform(0.5, 0.9))
    _break_up(ground, int(random.integers(22, 55)), int(random.choice([5, 8])))
    ground.scatter(160, (1.3, 5), MUDSTONE)
    return Scene(photograph(ground, random.uniform(0.4, 0.85)), "fractured bedrock with sand")


def nodules(random: Generator) -> Scene:
    ground = _bedrock(random, 0.8)
    size = random.uniform(8, 14)
    ground.scatter(int(random.integers(260, 480)), (2.5, size), (0.71, 0.55, 0.43), angular=False)
    # Nodules are part of the rock, so they merge into it and do not sit on it.
    ground.height = 0.45 * ground.height + 0.55 * blur(ground.height, 4) + 0.1 * ground.grain
    caption = "close view of sedimentary bedrock with nodules"
    return Scene(photograph(ground, random.uniform(0.1, 0.35)), caption)


def float_rocks(random: Generator) -> Scene:
    ground = _regolith(random)
    dark = random.random() < 0.6
    ground.scatter(450, (1.2, 5), SOIL)
    ground.scatter(90, (4, 15), BASALT if dark else MUDSTONE)
    largest = random.uniform(42, 64)
    ground.scatter(int(random.integers(14, 24)), (17, largest), BASALT if dark else MUDSTONE)
    upward = 1 - ramp(np.hypot(*np.gradient(ground.height)) + 0.15 * ground.patches, 0.1, 0.9)
    ground.paint(0.35 * upward, SOIL)
    caption = "dark toned " * dark + "float rocks on regolith"
    return Scene(photograph(ground, random.uniform(0.6, 0.9)), caption)


def pebbles(random: Generator) -> Scene:
    ground = _regolith(random)
    largest = random.uniform(10, 16)
    ground.scatter(int(random.integers(700, 1100)), (1.8, largest), MUDSTONE)
    ground.scatter(int(random.integers(150, 450)), (1.8, largest), (0.5, 0.43, 0.39))
    return Scene(photograph(ground, random.uniform(0.3, 0.8)), "regolith with pebbles")


def wheel_tracks(random: Generator) -> Scene:
    ground = _regolith(random)
    ground.scatter(500, (1.2, 5.5), MUDSTONE)
    along, across = axes(np.pi / 2 + random.normal(0, 0.45))
    across = across + along**2 * random.normal(0, 0.0004)
    half = random.uniform(36, 52)
    offset = np.abs(np.abs(across) - 2.3 * half)
    edge = offset + 1.6 * ground.relief
    rut = 1 - ramp(edge, half - 5, half + 2)
    zigzag = np.abs(offset % (half / 1.5) - half / 3)
    cleats = ramp(np.sin((along + 0.5 * zigzag) * (15 / half) + 0.25 * ground.relief), -0.1, 0.9)
    pressed = blur(ground.height, 20) - 4 + cleats * (2.6 + 0.6 * ground.patches)
    ground.height += (pressed + 0.25 * ground.relief + 0.1 * ground.grain - ground.height) * rut
    ground.height += (2.6 + ground.relief) * np.exp(-(((edge - half - 4) / 6) ** 2))
    ground.paint(0.65 * rut, (0.53, 0.38, 0.28))
    return Scene(photograph(ground, random.uniform(0.6, 1.0)), "regolith with wheel tracks")


def drill_hole(random: Generator) -> Scene:
    ground = _bedrock(random, 0.6)
    ground.height -= 2 * wandering_lines(random, 5, 300, 1.6)
    ground.scatter(90, (1.3, 5), SOIL)
    radius = random.uniform(36, 56)
    middle = SIDE / 2 + random.normal(0, 28, 2).astype(np.float32)
    distance = np.hypot(X - middle[0], Y - middle[1]) / radius
    lumpy = distance + 0.16 * blur(ground.patches, 8) + 0.05 * ground.relief
    pile = 1 - ramp(lumpy, 1.4, 2.9)
    ground.height += (blur(ground.height, 20) - ground.height) * ramp(pile, 0, 0.4)
    clods = 0.9 * noise(random, 16, 3, 0.7) + 0.12 * ground.grain
    ground.height += pile * (0.36 * radius * ramp(lumpy, 0.7, 1.45) + clods)
    powder = POWDER if random.random() < 0.6 else (0.80, 0.60, 0.45)
    ground.paint(1 - ramp(lumpy + 0.15 * ground.grain, 2.2, 3.3), powder)
    hole = 1 - ramp(distance, 0.86, 1.02)
    ground.height -= 1.1 * radius * hole
    ground.colour *= 1 - 0.62 * hole
    caption = "drill hole with drill tailings in bedrock"
    return Scene(photograph(ground, random.uniform(0.1, 0.35)), caption)
