"""Nearest embeddings beside faiss's flat index. Both are exact, and may use every core."""

from collections.abc import Iterator
from functools import partial
from statistics import mean, median

import faiss

from loadtests.benchmarks.archives import ARCHIVE_BATCH, large_archive
from loadtests.benchmarks.bench import Bench, Result, best_seconds
from loadtests.benchmarks.outputs import batches, real_outputs
from scoti.scoring import answers
from scoti.scoring.catalog import Catalog
from scoti.scoring.replica import snapshot_of
from scoti.terms.glossary import load_glossary
from scoti.v1.scoring_pb2 import FindSimilarRequest

_QUERIES = 8
_TOP = 20


def run(bench: Bench) -> Iterator[Result]:
    glossary = load_glossary()
    catalog = Catalog(snapshot_of(large_archive(bench), glossary).load())
    size = len(real_outputs(bench)[1][0].output.embedding) // 2
    flat = faiss.IndexFlatIP(size)
    # Room for all at once: growing by doubling would take twice the memory.
    flat.codes.resize(bench.size * size * 4)
    flat.codes.resize(0)
    for batch in batches(bench, bench.size, ARCHIVE_BATCH, embedded=True):
        flat.add(batch.embeddings.astype("f4"))

    ours, theirs, recalls = [], [], []
    for row in range(0, bench.size, bench.size // _QUERIES):
        request = FindSimilarRequest(page_size=_TOP)
        search = partial(answers.similar, catalog, row + 1, request, glossary)
        peer_search = partial(flat.search, flat.reconstruct(row)[None], _TOP + 1)
        ours.append(1000 * best_seconds(search))
        theirs.append(1000 * best_seconds(peer_search))
        found = {match.number - 1 for match in search().matches}
        recalls.append(len(found.intersection(peer_search()[1][0].tolist())) / _TOP)
    work = f'"more like this" in {bench.size:,} of {size:,} dimensions, recall {mean(recalls):.3f}'
    yield Result(work, median(ours), "ms", "faiss flat", median(theirs), "2×")
