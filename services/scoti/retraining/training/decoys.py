"""Pictures of nothing, such as noise, blanks and diagrams. No version is to find them familiar."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from scoti.images.views import VIEW_SIDE
from scoti.models.familiarity import DECOYS

_BLANK_COLOURS = (
    *("black", "#181818", "#404040", "gray", "silver", "white"),
    *("red", "sienna", "tan", "green", "navy", "skyblue"),
)


def draw_decoys() -> NDArray[np.uint8]:
    random = np.random.default_rng(0)
    pictures = [Image.new("RGB", (1, 1), colour) for colour in _BLANK_COLOURS]
    pictures += [
        _noise(random, side, channels, spread)
        for side, spread in ((64, 90), (128, 60), (224, 90), (256, 45), (448, 70), (900, 160))
        for channels in (1, 3)
    ]
    pictures += [Image.linear_gradient("L").rotate(90 * n).convert("RGB") for n in range(4)]
    pictures += [_diagram(random, number) for number in range(DECOYS - len(pictures))]
    size = (VIEW_SIDE, VIEW_SIDE)
    return np.stack([np.asarray(p.resize(size, Image.Resampling.BICUBIC)) for p in pictures])


def _noise(random: Generator, side: int, channels: int, spread: float) -> Image.Image:
    values = random.normal(128, spread, (side, side, channels)).squeeze()
    return Image.fromarray(values.clip(0, 255).astype(np.uint8)).convert("RGB")


def _diagram(random: Generator, number: int) -> Image.Image:
    """Boxes, discs, a plot, bars, a page of text or a chequerboard."""
    side = int(random.integers(240, 700))
    paper, pen = ("#15151c", "white") if number % 5 == 4 else ("white", "black")
    picture = Image.new("RGB", (side, side), paper)
    draw, kind = ImageDraw.Draw(picture), number % 6

    def words(count: int) -> str:
        return "".join(random.choice(list("etaoinshrdlu   "), count))

    cells = int(random.integers(4, 10))
    step = side // cells
    for n in range(cells):
        colour = tuple(random.integers(0, 256, 3).tolist())
        x, y = random.integers(0, side - step, 2).tolist()
        if kind < 2:
            shape = draw.ellipse if kind else draw.rectangle
            shape((x, y, x + 1.5 * step, y + step), colour if number >= 12 else None, pen, 2)
            draw.text((x + 8, y + 8), words(9), pen)
            draw.line((x, y, side / 2, side / 2), pen)
        elif kind == 2 and n < 2:
            heights = side / 2 + random.normal(0, side / 25, 40).cumsum()
            draw.line(list(zip(np.linspace(30, side, 40), heights, strict=True)), colour, 3)
        elif kind == 3:
            draw.rectangle((35 + n * step, y, 20 + (n + 1) * step, side - 25), colour)
        elif kind == 4:
            draw.text((12, n * step), f"{words(90)}\n{words(90)}", pen, font_size=step / 3)
        elif kind == 5:
            for row in range(n % 2, cells, 2):
                draw.rectangle((n * step, row * step, (n + 1) * step, (row + 1) * step), pen)
    if kind in (2, 3):
        draw.line((30, 10, 30, side - 25, side - 10, side - 25), pen, 2)
        draw.text((side / 3, side - 20), words(20), pen)
    return picture
