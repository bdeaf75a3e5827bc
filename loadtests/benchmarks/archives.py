"""Large archives and indexes of made-up images."""

import shutil
from collections import Counter
from dataclasses import replace

from loadtests.benchmarks.bench import Bench
from loadtests.benchmarks.outputs import Batch, batches, real_outputs
from scoti._scorer import Index
from scoti.archive.feed import changing
from scoti.archive.rows import count_images, record_version
from scoti.archive.tables import images, names, state
from scoti.hosting import host_services
from scoti.scoring.rows import Row
from scoti.settings import Settings
from scoti.storage.database import Database, open_database
from scoti.v1.image_pb2 import Image, ModelInfo
from scoti.v1.scoring_pb2 import DescribeIndexRequest, Match

ARCHIVE_BATCH = 10_000
SEGMENT_ROWS = 65_536


def large_archive(bench: Bench) -> Settings:
    """A real database of `bench.size` images, with no files. Its index is built from the feed."""
    settings = Settings(data=bench.work / f"archive-{bench.size}", listen="127.0.0.1:0")
    finished = settings.data / "finished"
    if not finished.exists():
        shutil.rmtree(settings.data, ignore_errors=True)
        database = open_database(settings)
        for batch in batches(bench, bench.size, ARCHIVE_BATCH, embedded=True):
            insert(database, real_outputs(bench)[0], batch)
        database.close()
        finished.touch()
    with host_services(["scoring", "archive"], settings) as running:
        running.client.scoring.DescribeIndex(DescribeIndexRequest(), timeout=3600)
    return settings


def insert(database: Database, model: ModelInfo, batch: Batch) -> None:
    probabilities = batch.probabilities.astype("f4")
    uncertainties = (0.5 - abs(probabilities - 0.5)).sum(axis=1).tolist()
    with changing(database) as change:
        rows = [
            {
                "id": f"{number:032x}",
                "sequence": change.next_sequence(),
                "name": f"{number}-{original.name}",
                "width": original.width,
                "height": original.height,
                "size_bytes": original.size_bytes,
                "added": 0.0,
                "mission": original.metadata.mission,
                "camera": original.metadata.camera,
                "sol": batch.sols[row],
                "product_id": f"{number}-{original.metadata.product_id}",
                "is_thumbnail": original.metadata.is_thumbnail,
                "frame_id": str(number),
                "version": model.version,
                "caption": batch.captions[row],
                "unfamiliar": original.output.unfamiliar,
                "uncertainty": uncertainties[row],
                "claimed_until": 0.0,
                "term_probabilities": batch.probabilities[row].tobytes(),
                "term_boxes": b"",
                "embedding": batch.embeddings[row].tobytes(),
            }
            for row, (number, original) in enumerate(
                zip(batch.numbers, batch.originals, strict=True)
            )
        ]
        record_version(change.connection, model)
        # These images have no pixels, so a newer starter must not try to caption them again.
        change.connection.execute(state.update().values(live_version=model.version))
        change.connection.execute(images.insert(), rows)
        known_as = [{"name": row["name"].lower(), "image_id": row["id"]} for row in rows]
        change.connection.execute(names.insert(), known_as)
        count_images(change.connection, Counter({model.version: len(rows)}))


def with_batch(index: Index, bench: Bench, batch: Batch) -> Index:
    """Goes past the database, for sizes that it would take hours to reach through one."""
    model, originals = real_outputs(bench)
    lent = {image.id: _lent(image) for image in originals}
    rows = []
    for row, (number, original) in enumerate(zip(batch.numbers, batch.originals, strict=True)):
        source, flags, match = lent[original.id]
        sol, caption = batch.sols[row], batch.captions[row]
        values, embedding = batch.probabilities[row].tobytes(), batch.embeddings[row].tobytes()
        rows.append(
            Row(number, source, sol, str(number), flags, caption, values, {}, embedding, match)
        )
    return index.with_rows(list(model.terms), "", rows).at("benchmark", batch.numbers[-1])


def index_of_captions(bench: Bench, captions: list[str]) -> Index:
    index = Index()
    for batch in batches(bench, len(captions), SEGMENT_ROWS, embedded=False):
        own = captions[batch.first_number - 1 : batch.numbers[-1]]
        index = with_batch(index, bench, replace(batch, captions=own))
    return index


def _lent(image: Image) -> tuple[tuple[str, str, str], tuple[bool, bool, bool], bytes]:
    metadata, output = image.metadata, image.output
    match = Match(id=image.id, name=image.name, metadata=metadata, caption=output.caption)
    return (
        (metadata.mission, metadata.camera, output.version),
        (metadata.is_thumbnail, output.unfamiliar, False),
        match.SerializeToString(),
    )
