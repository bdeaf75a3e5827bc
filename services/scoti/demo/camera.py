"""Light a patch of ground and photograph it from a rover's mast."""

import numpy as np
from PIL import Image, ImageFilter

from scoti.demo.ground import Ground
from scoti.demo.noise import SIDE, Field, blur, noise, ramp

WIDTH, HEIGHT = 512, 384
_SKYLIGHT = np.array([0.40, 0.36, 0.33], dtype=np.float32)[:, None, None]
_HAZE = np.array([0.89, 0.75, 0.64], dtype=np.float32)[:, None, None]


def photograph(ground: Ground, slant: float, *, horizon: bool = False) -> Image.Image:
    """`slant` runs from 0, straight down, to 1, across the ground."""
    lit = _light(ground)
    rows, columns = _project(ground.height, slant, 0.8 if horizon else 1.0)
    pixels = _sample(lit, rows, columns)
    pixels *= ground.random.uniform(0.45, 0.56) / pixels.mean()
    # Cameras and their white balance differ.
    pixels += (pixels.mean(axis=0) - pixels) * ground.random.uniform(-0.08, 0.3)
    if horizon:
        pixels += (_HAZE - pixels) * (0.35 * (rows / SIDE) ** 3)
        pixels += (_distance(ground) - pixels) * (rows >= SIDE - 1)
    across = np.linspace(-1, 1, WIDTH, dtype=np.float32) ** 2
    pixels *= 1.04 - 0.06 * (across + np.linspace(-1, 1, HEIGHT, dtype=np.float32)[:, None] ** 2)
    # Highlights roll off, as a camera's do.
    pixels = np.minimum(pixels, 0.8) + 0.2 * np.tanh((pixels - 0.8).clip(0) / 0.2)
    planes = (pixels * 255).clip(0, 255).astype(np.uint8)
    image = Image.merge("RGB", [Image.fromarray(plane) for plane in planes])
    return image.filter(ImageFilter.UnsharpMask(radius=1, percent=45, threshold=0))


def _light(ground: Ground) -> Field:
    height, random = ground.height, ground.random
    elevation = random.uniform(0.55, 0.85)
    east, north = int(random.choice([-1, 1])), float(random.uniform(-0.3, 0.9))
    run = float(np.hypot(east, north))
    rise = float(np.tan(elevation)) * run
    slope_north, slope_east = np.gradient(height)
    facing = (rise - east * slope_east - north * slope_north) / np.sqrt(
        (1 + slope_east**2 + slope_north**2) * (run**2 + rise**2)
    )
    sun = facing.clip(0) * (1 - ramp(_shadow_depth(height, east, north, rise), 0, 2.0))
    hollow = (blur(height, 5) - height) / 5 + (blur(height, 20) - height) / 28
    sky = (1 - hollow).clip(0.35, 1.15)
    light = sun * (0.72 / float(np.sin(elevation))) + _SKYLIGHT * sky
    return np.asarray(ground.colour * light**0.85, dtype=np.float32)


def _shadow_depth(height: Field, east: int, north: float, rise: float) -> Field:
    """How far each cell lies below the sun's reach. Each pass doubles the distance looked along."""
    ceiling = height.copy()
    for distance in (1, 2, 4, 8, 16, 32):
        shift = (-round(north * distance), -east * distance)
        blocker = np.roll(ceiling, shift, axis=(0, 1)) - rise * distance
        inner = np.s_[distance:-distance, distance:-distance]
        ceiling[inner] = np.maximum(ceiling[inner], blocker[inner])
    return ceiling - height


def _project(height: Field, slant: float, fill: float) -> tuple[Field, Field]:
    """The row and column of the ground that each pixel sees, the nearest ground hiding the rest."""
    row = np.arange(SIDE, dtype=np.float32)
    depth = 1 + 0.6 * slant * row / SIDE
    spread = np.linspace(-0.49, 0.49, WIDTH, dtype=np.float32) * SIDE / depth[-1]
    columns = (SIDE / 2 + depth[:, None] * spread).astype(int)
    # Without a horizon the far edge lies above the frame, so that it never shows.
    level = row / depth
    level *= HEIGHT * (fill + 0.3 * (fill == 1)) / level[-1]
    raised = np.take_along_axis(height - height[:40].mean(), columns, axis=1)
    screen = level[:, None] + raised * (1.1 * slant) / depth[:, None] - 0.09 * HEIGHT
    skyline = np.maximum.accumulate(screen, axis=0).T
    pixel_rows = np.arange(HEIGHT)[::-1]
    seen = np.array([np.interp(pixel_rows, line, row) for line in skyline], dtype=np.float32).T
    return seen, SIDE / 2 + (1 + 0.6 * slant * seen / SIDE) * spread


def _sample(planes: Field, rows: Field, columns: Field) -> Field:
    top, left = np.floor(rows).clip(0, SIDE - 2), np.floor(columns)
    down, right = rows - top, columns - left
    cells = (top * SIDE + left).astype(int)
    a, b, c, d = (planes.reshape(3, -1).take(cells + n, axis=1) for n in (0, 1, SIDE, SIDE + 1))
    near, far = a + (b - a) * right, c + (d - c) * right
    return np.asarray(near + (far - near) * down, dtype=np.float32)


def _distance(ground: Ground) -> Field:
    """The sky, and two ranges of hills that fade into it."""
    down = np.arange(HEIGHT, dtype=np.float32)[:, None]
    backdrop = _HAZE * (0.93 + down / 900) * np.ones(WIDTH, dtype=np.float32)
    outlines = noise(ground.random, 420, 10, 1.1)
    gullies = 1 + 0.02 * ground.relief[: 2 * HEIGHT : 2].repeat(2, axis=0)[:HEIGHT, :WIDTH]
    for number, (top, shade) in enumerate([(44, 0.91), (72, 0.82)]):
        cover = ramp(down - top - 11 * outlines[300 * number, :WIDTH], -1, 1)
        backdrop += (_HAZE ** (1.15 + 0.3 * number) * shade * gullies - backdrop) * cover
    return np.asarray(backdrop, dtype=np.float32)
