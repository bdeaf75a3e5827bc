"""A patch of ground as a height field with a colour, and the materials that can be laid on it."""

import numpy as np
from numpy.random import Generator

from scoti.demo.noise import SIDE, Field, axes, blur, noise, ramp

Colour = tuple[float, float, float]
DUST: Colour = (0.78, 0.56, 0.39)
SOIL: Colour = (0.64, 0.47, 0.35)
MUDSTONE: Colour = (0.76, 0.58, 0.44)
DARK_SAND: Colour = (0.50, 0.39, 0.31)
BASALT: Colour = (0.39, 0.36, 0.35)
SULPHATE: Colour = (0.97, 0.90, 0.80)
POWDER: Colour = (0.72, 0.69, 0.65)


class Ground:
    """Row 0 is nearest to the camera. `colour` has one plane for each channel."""

    def __init__(self, random: Generator, colour: Colour) -> None:
        self.random = random
        self.height: Field = 2.5 * noise(random, 400, 80)
        self.colour: Field = np.empty((3, SIDE, SIDE), dtype=np.float32)
        self.colour[:] = self.vary(colour)
        self.grain = random.standard_normal((SIDE, SIDE), dtype=np.float32)
        self.patches = noise(random, 220, 4, 0.55)
        self.relief = noise(random, 70, 2.5, 0.85)

    def vary(self, colour: Colour) -> Field:
        shade = self.random.uniform(0.94, 1.05) + self.random.normal(0, 0.012) * np.arange(-1, 2)
        return np.asarray(colour * shade, dtype=np.float32)[:, None, None]

    def paint(self, cover: Field, colour: Colour) -> None:
        self.colour += (self.vary(colour) - self.colour) * cover

    def weather(self, roughness: float) -> None:
        """Make the surface rock: knobbly, flaking in thin sheets, and dusty in patches."""
        sheets = 1.6 * noise(self.random, 200, 5, 0.9)
        flakes = np.floor(sheets) + ramp(sheets - np.floor(sheets), 0.7, 1)
        self.height += roughness * (1.1 * self.relief + 1.1 * flakes) + 0.07 * self.grain
        self.paint(0.7 * ramp(self.patches, -0.6, 1.4), DUST)
        self.colour *= 1 + 0.02 * self.grain + 0.025 * self.relief

    def loosen(self) -> None:
        """Make the surface soil, with clods and grit."""
        self.height += 0.6 * self.relief + (0.13 + 0.04 * self.patches) * (
            self.grain + 2 * blur(self.grain, 2)
        )
        self.paint(0.6 * ramp(self.patches, -1, 1.8), DUST)
        self.colour *= 1 + 0.035 * self.grain

    def drift(self, level: Field, colour: Colour = DARK_SAND) -> None:
        """Fill with sand whatever lies below `level`."""
        cover = ramp(level - self.height + 0.25 * self.grain, -1.2, 0.6)
        self.height = np.maximum(self.height, level + 0.07 * self.grain)
        self.paint(cover * (0.9 + 0.04 * self.patches), colour)
        self.colour *= 1 + 0.025 * cover * self.grain

    def waves(self, wavelength: float, angle: float, wander: float = 0.3) -> Field:
        """Crests from 0 to 1, gentle to windward and steep in the lee, that fork and die out."""
        across = axes(angle)[1] / wavelength
        trains = []
        for stretch in (1.0, 1.17):
            bend = wander * noise(self.random, 7 * wavelength, 1.6 * wavelength)
            phase = across * stretch + bend
            phase -= np.floor(phase)
            trains.append(np.minimum(phase / 0.62, (1 - phase) / 0.38) ** 1.35)
        share = ramp(noise(self.random, 8 * wavelength, 3 * wavelength), -0.9, 0.9)
        crests: Field = np.maximum(trains[0] * np.sqrt(share), trains[1] * np.sqrt(1 - share))
        return crests

    def scatter(
        self, count: int, radii: tuple[float, float], colour: Colour, *, angular: bool = True
    ) -> None:
        """Drop stones, many small and few large, in loose clusters."""
        random = self.random
        sizes = np.geomspace(*radii, num=min(count, 24))
        shapes = [_stone(random, float(radius), angular) for radius in sizes]
        picks = np.arange(count) if count <= 24 else (24 * random.random(count) ** 2).astype(int)
        places = random.random((count, 2))
        places[::3] = (places[random.integers(0, count, len(places[::3])) // 9] * 0.8 + 0.1) + (
            random.normal(0, 0.08, places[::3].shape)
        )
        tones = self.vary(colour) * random.normal(1, 0.09, (count, 1, 1, 1)).astype(np.float32)
        floor = blur(self.height, 4)
        texture = self.relief * min(2.3, radii[1] / 20) + 0.2 * self.grain
        speckle = 1 + 0.04 * self.grain + 0.05 * self.patches
        for pick, place, tone in zip(picks, places.clip(0, 1), tones, strict=True):
            shape = shapes[pick]
            row, column = (place * (SIDE - len(shape))).astype(int)
            spot = np.s_[row : row + len(shape), column : column + len(shape)]
            top = shape + texture[spot] + floor[row + len(shape) // 2, column + len(shape) // 2]
            cover = (top - self.height[spot]).clip(0, 1) * (shape > -2)
            self.height[spot] += (top - self.height[spot]) * cover
            under = self.colour[:, spot[0], spot[1]]
            under += (tone * speckle[spot] - under) * (0.85 * cover)


def _stone(random: Generator, radius: float, angular: bool) -> Field:
    """The top of a half-buried lump, with facets broken off it if it is angular."""
    reach = np.arange(-int(1.3 * radius) - 1, int(1.3 * radius) + 2, dtype=np.float32) / radius
    turned = (reach[None, :] + 1j * reach[:, None]) * np.exp(1j * random.uniform(0, np.pi))
    x, y = turned.real / 1.2, turned.imag / random.uniform(0.8, 1.2)
    inside = 1 - x * x - y * y
    top = np.sqrt(inside.clip(0)) + 6 * inside.clip(None, 0)
    for facet in range(12 if angular else 0):
        heading = 2.4 * facet + random.normal(0, 0.4)
        tilt = random.uniform(0.15, 0.6) if facet < 3 else random.uniform(0.8, 1.35)
        outward = np.sin(tilt) * (x * np.cos(heading) + y * np.sin(heading))
        top = np.minimum(top, (random.uniform(0.66, 0.92) - outward) / np.cos(tilt))
    return np.asarray(top * radius * random.uniform(0.75, 1.05), dtype=np.float32)
