"""Joins the files of captions and judgments to the images that are at hand."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from scoti.errors import BadInput
from scoti.retraining.evaluation.judgments import JudgedQuery, read_judgments
from scoti.retraining.image_names import ImageNames
from scoti.terms.caption_files import read_captions


def load_references(
    file: Path, names: ImageNames, sources: Sequence[str] = ()
) -> dict[str, list[str]]:
    """Captions by the path of their image. One file may cover other images too."""
    captions = read_captions(file.read_bytes(), file.name).captions
    present = {caption.source for caption in captions}
    if absent := set(sources) - present:
        raise BadInput(
            f"{file.name} has no caption with the source {min(absent)!r}. "
            f"Its sources are: {', '.join(sorted(filter(None, present))[:20]) or 'none'}."
        )
    references = defaultdict(list)
    for caption in captions:
        if (not sources or caption.source in sources) and (product := names.find(caption.image)):
            references[str(product.data)].append(caption.text)
    if not references:
        raise _nothing_in_common(file)
    return dict(references)


def load_judgments(file: Path, names: ImageNames) -> tuple[list[JudgedQuery], int]:
    """Judgments by the path of their image, and how many judged images are not at hand."""
    queries, find = read_judgments(file.read_bytes(), file.name), cache(names.find)
    joined = [
        replace(
            query,
            relevant={
                str(product.data): relevant
                for image, relevant in query.relevant.items()
                if (product := find(image))
            },
        )
        for query in queries
    ]
    if not any(query.relevant for query in joined):
        raise _nothing_in_common(file)
    return joined, len({image for query in queries for image in query.relevant if not find(image)})


def _nothing_in_common(file: Path) -> BadInput:
    return BadInput(f"{file.name} names none of the images. Check that it belongs with them.")
