"""The images to learn from, and the changes that the student must see through."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scoti.adding import found_products
from scoti.images.picture import open_picture
from scoti.images.views import model_views


def read_pixels(sources: Sequence[str]) -> Tensor:
    """uint8 [views, 224, 224, 3], in the order of the files' names."""
    with found_products(sources) as found:
        products = sorted(found.products, key=lambda product: product.data.name)
        views = [model_views(open_picture(product)).pixels for product in products]
    return torch.from_numpy(np.concatenate(views))


def altered(pixels: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Crops and mirrors each image together with its targets. Only the image is greyed or lit."""
    count, grid = len(pixels), round((targets.shape[1] - 1) ** 0.5)

    def between(low: float, high: float) -> Tensor:
        return torch.empty(count).uniform_(low, high)

    side, crop = between(0.75, 1.15).clamp(max=1), torch.zeros(count, 2, 3)
    crop[:, 0, 0], crop[:, 1, 1] = side * between(-1, 1).sign(), side
    crop[:, 0, 2], crop[:, 1, 2] = (1 - side) * between(-1, 1), (1 - side) * between(-1, 1)

    def cropped(squares: Tensor) -> Tensor:
        squares = squares.permute(0, 3, 1, 2).float()
        places = functional.affine_grid(crop, list(squares.shape), align_corners=False)
        return functional.grid_sample(squares, places, "bilinear", "border", align_corners=False)

    images = cropped(pixels)
    colour, light = between(-0.3, 3).clamp(0, 1), between(0.85, 1.1)
    images = images.mean(1, keepdim=True).lerp(images, colour.view(-1, 1, 1, 1))
    images = (images * light.view(-1, 1, 1, 1)).clamp(0, 255)
    patches = cropped(targets[:, 1:].unflatten(1, (grid, grid))).flatten(2).transpose(1, 2)
    return images.permute(0, 2, 3, 1), torch.cat([targets[:, :1].float(), patches], 1)
