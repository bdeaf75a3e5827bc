"""From a page of the archive's change feed to the next index."""

import struct
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from scoti._scorer import Index
from scoti.terms.captions import corrections
from scoti.terms.glossary import Glossary
from scoti.v1.archive_pb2 import WatchChangesResponse
from scoti.v1.image_pb2 import Image, ModelInfo, TaughtTerm
from scoti.v1.scoring_pb2 import Match

# Raise it when `row_of` would make another row of the same image: snapshots are then built again.
ROW_FORMAT = 1


class Row(NamedTuple):
    number: int
    source: tuple[str, str, str]  # mission, camera, model version
    sol: int | None
    frame_id: str
    flags: tuple[bool, bool, bool]  # thumbnail, unfamiliar, accepted
    caption: str
    probabilities: bytes
    corrections: dict[str, float]
    embedding: bytes
    # A whole result but for its score, so that a search never asks the archive.
    match: bytes


def apply_changes(
    index: Index, page: WatchChangesResponse, models: Mapping[str, ModelInfo], glossary: Glossary
) -> Index:
    index = index.without_images(list(page.removed_numbers))
    for taught in page.taught_terms:
        index = _teach(index, taught)
    taught_terms = frozenset(index.taught)
    rows = defaultdict(list)
    for image in page.images:
        rows[image.output.version].append(row_of(image, glossary, taught_terms))
    for version, of_version in rows.items():
        model = models[version]
        index = index.with_rows(list(model.terms), model.embedding_space, of_version)
    return index.at(page.feed_id, page.sequence)


def row_of(image: Image, glossary: Glossary, taught_terms: frozenset[str]) -> Row:
    metadata, output, accepted = image.metadata, image.output, image.accepted.text
    match = Match(
        id=image.id,
        number=image.number,
        name=image.name,
        width=image.width,
        height=image.height,
        metadata=metadata,
        caption=accepted or output.caption,
        caption_accepted=bool(accepted),
        model_version=output.version,
        unfamiliar=output.unfamiliar,
    )
    # A vote for the model's "unfamiliar image" agrees with it, and must not lift the flag.
    described = bool(accepted) and not (output.unfamiliar and accepted == output.caption)
    settled = {}
    if described:
        settled = corrections(accepted, image.accepted.edited_from, glossary, taught_terms)
    return Row(
        image.number,
        (metadata.mission, metadata.camera, output.version),
        metadata.sol if metadata.HasField("sol") else None,
        metadata.frame_id,
        (metadata.is_thumbnail, output.unfamiliar, described),
        match.caption,
        output.term_probabilities,
        settled,
        output.embedding,
        match.SerializeToString(),
    )


def _teach(index: Index, taught: TaughtTerm) -> Index:
    if not taught.weights:
        return index.without_term(taught.term)
    weights = struct.unpack(f"<{len(taught.weights) // 4}f", taught.weights)
    examples = {example.image_number: example.shows_term for example in taught.examples}
    return index.with_term(taught.term, taught.embedding_space, weights, taught.bias, examples)
