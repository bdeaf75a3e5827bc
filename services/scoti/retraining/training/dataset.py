"""Turns a file of captions and a set of image files into examples to train and validate on."""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scoti.archive.image_id import image_id
from scoti.errors import BadInput
from scoti.images.picture import open_picture
from scoti.images.products import Product
from scoti.images.views import model_views
from scoti.retraining.image_names import ImageNames
from scoti.retraining.split import is_validation
from scoti.retraining.training.examples import Example
from scoti.retraining.training.features import FeatureCache
from scoti.terms.caption_files import FileCaption

# The demo and the tests draw seeds below this, so the model has never seen their scenes.
FIRST_DRAWN_SEED = 1000

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "": "",
}


@dataclass
class CaptionedFile:
    product: Product
    split: str = ""
    captions: list[str] = field(default_factory=list)
    prominent: Mapping[str, float] = field(default_factory=dict)


def join(
    captions: Iterable[FileCaption], names: ImageNames, labels: Mapping[str, Mapping[str, float]]
) -> tuple[list[CaptionedFile], list[str]]:
    """The images to learn from, and the names of those that are missing. Test images are left."""
    files: dict[Product, CaptionedFile] = {}
    missing: dict[str, None] = {}
    for caption in captions:
        split = _SPLITS.get(caption.split.casefold())
        if split is None:
            raise BadInput(
                f"{caption.where}: {caption.split!r} is not a split. Use train, val or test."
            )
        if not (product := names.find(caption.image)):
            if split != "test":
                missing[caption.image] = None
            continue
        file = files.setdefault(product, CaptionedFile(product))
        if split and file.split not in ("", split):
            raise BadInput(
                f"{caption.where}: {caption.image} is in both {file.split} and {split}. "
                "Keep all of an image's captions in one split."
            )
        file.split = split or file.split
        file.captions.append(caption.text)
    for image, prominent in labels.items():
        if (product := names.find(image)) in files:
            files[product].prominent = prominent
    kept = [file for file in files.values() if file.split != "test"]
    return sorted(kept, key=lambda file: (file.product.data.name, file.product.data)), [*missing]


def drawn_files(per_kind: int) -> Iterator[CaptionedFile]:
    """Each file lasts until the next is drawn."""
    from scoti.demo.scenes import write_scenes

    for seed in range(FIRST_DRAWN_SEED, FIRST_DRAWN_SEED + per_kind):
        with tempfile.TemporaryDirectory() as scratch:
            for path, scene in write_scenes(Path(scratch), 1, seed):
                yield CaptionedFile(Product(path), "train", [scene.caption])


def examples_of(
    files: Iterable[CaptionedFile],
    cache: FeatureCache,
    variants: int,
    skip: Callable[[str], None],
) -> tuple[list[Example], list[Example]]:
    """Training and validation examples. An image with no split goes by the 90/10 rule."""
    examples: dict[bool, list[Example]] = defaultdict(list)
    for file in files:
        try:
            views = model_views(open_picture(file.product)).pixels
        except BadInput as error:
            skip(str(error))
            continue
        if len(views) > 1:
            skip(f"{file.product.data.name}: a mosaic's caption does not fit each of its tiles.")
            continue
        held_out = file.split == "val" if file.split else is_validation(image_id(file.product.data))
        key = hashlib.sha256(views[0]).hexdigest()
        features = cache.files(key, views[0].copy, 1 if held_out else variants)
        examples[held_out] += [
            Example(features, caption, prominent=file.prominent) for caption in file.captions
        ]
    return examples[False], examples[True]
