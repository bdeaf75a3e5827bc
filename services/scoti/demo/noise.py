"""Random fields, from which the terrain is shaped. Lengths are in cells of the ground's grid."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

SIDE = 640
Field = NDArray[np.float32]
X = np.arange(SIDE, dtype=np.float32)[None, :]
Y = X.T


def _enlarge(cells: Field) -> Field:
    return np.asarray(Image.fromarray(cells).resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def noise(random: Generator, coarsest: float, finest: float, falloff: float = 1.0) -> Field:
    """Fractal noise of unit spread, with wavelengths between the two given."""
    side = min(SIDE, 32 * int(np.ceil(SIDE / finest / 8)))
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)).astype(np.float32)
    frequency *= side / SIDE
    amplitude = np.maximum(frequency, 1 / coarsest) ** (-1 - falloff)
    amplitude *= np.exp(-((frequency * finest) ** 2)) * np.minimum(frequency * coarsest, 1)
    phase = random.random(frequency.shape, dtype=np.float32) * np.float32(2 * np.pi)
    cells = np.fft.irfft2(amplitude * (np.cos(phase) + 1j * np.sin(phase))).astype(np.float32)
    cells /= cells.std()
    return cells if side == SIDE else _enlarge(cells)


def blur(field: Field, radius: int) -> Field:
    return _enlarge(np.asarray(Image.fromarray(field).reduce(radius)))


def ramp(field: Field, start: float, end: float) -> Field:
    """Rise smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((field - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share), dtype=np.float32)


def axes(angle: float) -> tuple[Field, Field]:
    """Each cell's place along and across a line through the middle."""
    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
    x, y = X - SIDE / 2, Y - SIDE / 2
    return x * cos + y * sin, y * cos - x * sin


def plates(random: Generator, count: int) -> NDArray[np.uint8]:
    """Number the pieces of a surface that cracks again and again, each crack ending on another."""
    pieces = [np.array([[0, 0], [1, 0], [1, 1], [0, 1]], dtype=float) * SIDE]
    while len(pieces) < count:
        sizes = np.array([np.ptp(piece, axis=0).max() for piece in pieces]) ** 3
        piece = pieces.pop(random.choice(len(pieces), p=sizes / sizes.sum()))
        centred = piece - piece.mean(axis=0)
        longest = np.linalg.svd(centred)[2][0] + random.normal(0, 0.45, 2)
        side = centred @ longest
        side -= random.uniform(-0.25, 0.25) * min(side.max(), -side.min())
        halves: tuple[list[NDArray[np.float64]], ...] = ([], [])
        for a, b in pairwise([*range(len(piece)), 0]):
            halves[int(side[a] > 0)].append(piece[a])
            if (side[a] > 0) != (side[b] > 0):
                for half in halves:
                    half.append(piece[a] + (piece[b] - piece[a]) * side[a] / (side[a] - side[b]))
        pieces += [np.array(half) for half in halves]
    sheet = Image.new("L", (SIDE, SIDE))
    for number, piece in enumerate(pieces):
        ImageDraw.Draw(sheet).polygon(piece.ravel().tolist(), fill=number)
    rows, columns = (
        np.clip(place + 6 * noise(random, 130, 5, 0.85), 0, SIDE - 1).astype(int)
        for place in (Y, X)
    )
    numbers: NDArray[np.uint8] = np.asarray(sheet)[rows, columns]
    return numbers


def borders(numbers: NDArray[np.uint8], width: float) -> Field:
    """About 1 where two plates meet, fading to 0 over `width` cells."""
    differs = (numbers != np.roll(numbers, 1, 0)) | (numbers != np.roll(numbers, 1, 1))
    spread = Image.fromarray(differs.astype(np.uint8) * 255).filter(
        ImageFilter.GaussianBlur(width / 2)
    )
    return np.asarray(spread, dtype=np.float32) * (width / 255)


def wandering_lines(random: Generator, count: int, length: float, width: float) -> Field:
    """Lines in a few preferred directions, that kink, pinch and swell as filled cracks do."""
    sheet = Image.new("L", (2 * SIDE, 2 * SIDE))
    pen = ImageDraw.Draw(sheet)
    directions = random.uniform(0, np.pi) + np.array([0, 1.1, 2.0])
    for _ in range(count):
        steps = int(length * random.uniform(0.4, 1.3) / 5) + 2
        heading = random.choice(directions) + random.normal(0, 0.1, steps).cumsum()
        path = 10 * np.exp(1j * (heading + random.normal(0, 0.3, steps))).cumsum()
        path += complex(*random.uniform(0.1, 1.9, 2) * SIDE) - path.mean()
        swell = np.exp(np.convolve(random.normal(0, 0.2, steps), np.ones(4), "same"))[:steps]
        taper = np.sin(np.linspace(0.1, 3.0, steps)) ** 0.5
        widths = 2 * width * random.uniform(0.5, 1.2) * swell * taper
        for (a, b), thickness in zip(pairwise(path), widths, strict=False):
            pen.line([a.real, a.imag, b.real, b.imag], fill=255, width=max(1, round(thickness)))
    return np.asarray(sheet.reduce(2), dtype=np.float32) / np.float32(255)
