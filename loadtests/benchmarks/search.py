"""The top 20 by each ranker beside tantivy on the same captions, on one core.

Both sides start from the query's text and end with the twenty stored results. tantivy is not asked
to count its matches, so it skips blocks too. Neither side keeps results.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import geometric_mean

import tantivy

from loadtests.benchmarks.archives import ARCHIVE_BATCH, index_of_captions, large_archive
from loadtests.benchmarks.bench import Bench, Result, best_seconds, one_core
from loadtests.benchmarks.outputs import batches, distinct_captions
from loadtests.benchmarks.queries import BLEU_QUERIES, QUERIES
from scoti.scoring import answers
from scoti.scoring.catalog import Catalog
from scoti.scoring.replica import snapshot_of
from scoti.terms.glossary import load_glossary
from scoti.v1 import scoring_pb2 as pb

log = logging.getLogger(__name__)

_REPEATS = 30
_BLEU_RANKERS = {"bleu": pb.RANKER_BLEU, "bleu-smoothed": pb.RANKER_BLEU_SMOOTHED}


def run(bench: Bench) -> Iterator[Result]:
    ours = Catalog(snapshot_of(large_archive(bench), load_glossary()).load())
    made = batches(bench, bench.size, ARCHIVE_BATCH, embedded=False)
    rows = [
        (caption, original.metadata.camera, sol)
        for batch in made
        for caption, original, sol in zip(batch.captions, batch.originals, batch.sols, strict=True)
    ]
    peer = _tantivy(bench, "archive", rows)
    top = f"top 20 of {bench.size:,}"
    yield _compare(f"{top}, `terms`", ours, peer, QUERIES, pb.RANKER_TERMS, "5×")
    for name, ranker in _BLEU_RANKERS.items():
        yield _compare(f"{top}, `{name}`", ours, peer, BLEU_QUERIES, ranker, "2×")

    distinct = list(distinct_captions(bench))
    ours = Catalog(index_of_captions(bench, distinct))
    peer = _tantivy(bench, "distinct", [(caption, "", 0) for caption in distinct])
    for name, ranker in _BLEU_RANKERS.items():
        work = f"{top}, `{name}`, captions that all differ"
        yield _compare(work, ours, peer, BLEU_QUERIES, ranker, "2×")


def _compare(
    work: str,
    catalog: Catalog,
    peer: tantivy.Index,
    queries: Sequence[str],
    ranker: pb.Ranker.ValueType,
    goal: str,
) -> Result:
    glossary, searcher = load_glossary(), peer.searcher()

    def peer_search(text: str) -> list[tantivy.Document]:
        hits = searcher.search(peer.parse_query(text, ["caption"]), 20, count=False).hits
        return [searcher.doc(address) for _, address in hits]

    ours, theirs = [], []
    with one_core():
        for text in queries:
            search = partial(answers.search, catalog, pb.SearchRequest(query=text, ranker=ranker))
            ours.append(1000 * best_seconds(partial(search, glossary), _REPEATS))
            theirs.append(1000 * best_seconds(partial(peer_search, _in_tantivy(text)), _REPEATS))
            log.info("%.3f ms, tantivy %.3f ms: %s", ours[-1], theirs[-1], text)
    return Result(work, geometric_mean(ours), "ms", "tantivy", geometric_mean(theirs), goal)


def _in_tantivy(text: str) -> str:
    """Any of the words, ranked by BM25, less the negated word and within the filters."""
    filters = re.findall(r"camera:\w+|sol:\d+-\d+", text)
    words, _, negated = re.sub(r"\w+:\S+", "", text).partition("without")
    required = [re.sub(r"(\d+)-(\d+)", r"[\1 TO \2]", field) for field in filters]
    return " ".join(
        [f"+({words})", *(f"-{word}" for word in negated.split()), *(f"+{f}" for f in required)]
    )


def _tantivy(bench: Bench, name: str, rows: Sequence[tuple[str, str, int]]) -> tantivy.Index:
    folder = bench.work / f"tantivy-{name}-{bench.size}"
    folder.mkdir(exist_ok=True)
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("caption", stored=True)
    schema.add_text_field("camera", stored=True)
    schema.add_integer_field("sol", stored=True, indexed=True, fast=True)
    index = tantivy.Index(schema.build(), path=str(folder))
    if not index.searcher().num_docs:
        # One thread with room for everything writes one segment, which tantivy searches fastest.
        writer = index.writer(heap_size=2**30, num_threads=1)
        for caption, camera, sol in rows:
            document = tantivy.Document(caption=caption, camera=camera)
            document.add_integer("sol", sol)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
    return index
