"""The `terms` ranker up to the size of the Planetary Data System, beside a NumPy scan.

These indexes hold no embeddings, which would take 100 GB of disk. A search by text reads only
those of the results that it folds. From two million images SCOTI uses every core, and NumPy one.
"""

import logging
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import psutil
from matplotlib.figure import Figure
from numpy.typing import NDArray

from loadtests.benchmarks.archives import SEGMENT_ROWS, with_batch
from loadtests.benchmarks.bench import Bench, Result, best_seconds
from loadtests.benchmarks.outputs import batches, real_outputs
from loadtests.benchmarks.queries import QUERIES
from scoti._scorer import Index, Snapshot
from scoti.scoring import answers
from scoti.scoring.catalog import Catalog
from scoti.terms.glossary import load_glossary
from scoti.terms.query import Query, parse_query
from scoti.v1.scoring_pb2 import SearchRequest

log = logging.getLogger(__name__)

_SEGMENTS_AT_STOPS = (2, 16, 153)
_TOP = 20


def run(bench: Bench) -> Iterator[Result]:
    stops = [SEGMENT_ROWS * segments for segments in _SEGMENTS_AT_STOPS]
    sizes = [*(size for size in stops if size < bench.largest_size), bench.largest_size]
    if not _folder(bench, sizes[-1]).exists():
        _build(bench, sizes)
    points = []
    for size in sizes:
        # A new process, so that its memory holds nothing but this index.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            ours, resident = process.submit(_search_times, _folder(bench, size)).result()
        theirs = _scan_times(bench, size)
        points.append((size, geometric_mean(ours), geometric_mean(theirs)))
        for text, own, other in zip(QUERIES, ours, theirs, strict=True):
            log.info("%d images: %.3f ms, NumPy %.1f ms: %s", size, own, other, text)
        goal = "20×" if size == sizes[-1] else ""
        yield Result(
            f"top 20 of {size:,}, `terms`", points[-1][1], "ms", "NumPy", points[-1][2], goal
        )
    yield Result(f"the slowest of those queries at {size:,}", max(ours), "ms", goal="20 ms")
    work = f"resident memory after a search for every term, at {size:,}"
    yield Result(work, resident / size, "bytes an image", goal="200")
    _plot(points, bench.work / "latency.svg")


def _folder(bench: Bench, size: int) -> Path:
    return bench.work / f"scale-{bench.largest_size}" / str(size)


def _build(bench: Bench, sizes: list[int]) -> None:
    growing = _folder(bench, 0)
    shutil.rmtree(growing.parent, ignore_errors=True)
    growing.mkdir(parents=True)
    terms, snapshot, index = real_outputs(bench)[0].terms, Snapshot(growing, ""), Index()
    wanted = {term for query in _parsed(bench) for term in query.terms}
    for batch in batches(bench, sizes[-1], SEGMENT_ROWS, embedded=False):
        index = snapshot.save(with_batch(index, bench, batch))
        columns = {
            term: batch.probabilities[:, at] for at, term in enumerate(terms) if term in wanted
        }
        columns["sol"] = np.array(batch.sols)
        columns["mahli"] = np.array([image.metadata.camera == "MAHLI" for image in batch.originals])
        for name, column in columns.items():
            with (growing.parent / f"{name}.f32").open("ab") as file:
                column.astype("f4").tofile(file)
        if index.sequence in sizes:
            shutil.copytree(growing, _folder(bench, index.sequence), copy_function=os.link)


def _parsed(bench: Bench) -> list[Query]:
    terms = frozenset(real_outputs(bench)[0].terms)
    return [parse_query(text, terms, load_glossary()) for text in QUERIES]


def _search_times(folder: Path) -> tuple[list[float], int]:
    glossary, before = load_glossary(), psutil.Process().memory_info().rss
    catalog = Catalog(Snapshot(folder, "").load())

    def search(text: str) -> None:
        answers.search(catalog, SearchRequest(query=text), glossary)

    times = [1000 * best_seconds(partial(search, text), 10) for text in QUERIES]
    for term in catalog.known_terms:
        search(term)
        search(f"{term} with sand")
    return times, psutil.Process().memory_info().rss - before


def _scan_times(bench: Bench, size: int) -> list[float]:
    """Over float32 columns in memory, which is the layout that NumPy is fastest on."""

    def scan(query: Query, columns: dict[str, NDArray[np.float32]]) -> NDArray[np.intp]:
        [clause] = query.clauses
        scores = columns[clause.terms[0]].copy()
        for term in clause.terms[1:]:
            scores *= columns[term]
        for term in clause.negated:
            scores *= 1 - columns[term]
        # Filtered rows are taken out and not zeroed: a partition is slow on many equal values.
        rows = None
        if query.sols:
            first, last = query.sols
            rows = np.flatnonzero((columns["sol"] >= first) & (columns["sol"] <= last))
        elif query.cameras:
            rows = np.flatnonzero(columns["mahli"] > 0)
        scores = scores if rows is None else scores[rows]
        best = np.argpartition(scores, -_TOP)[-_TOP:]
        best = best[np.argsort(-scores[best])]
        return best if rows is None else rows[best]

    times, folder = [], _folder(bench, size).parent
    for query in _parsed(bench):
        names = (*query.terms, "sol", "mahli")
        columns = {name: np.fromfile(folder / f"{name}.f32", "f4", size) for name in names}
        times.append(1000 * best_seconds(partial(scan, query, columns)))
    return times


def _plot(points: list[tuple[int, float, float]], path: Path) -> None:
    sizes, ours, theirs = zip(*points, strict=True)
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.loglog(sizes, theirs, "o-", color="grey", label="NumPy scan")
    axes.loglog(sizes, ours, "o-", color="chocolate", label="SCOTI")
    axes.set(xlabel="images in the archive", ylabel="top 20, ms (geometric mean)")
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})
    log.info("The plot is in %s", path)
