"""`scoti.bleu` beside the libraries that can give each caption its own score, on one core."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import bleuscore
from nltk.translate.bleu_score import sentence_bleu
from sacrebleu.metrics import BLEU

import scoti
from loadtests.benchmarks.bench import Bench, Result, best_seconds, one_core
from loadtests.benchmarks.outputs import batches, distinct_captions

TASKS = ["sedimentary bedrock with veins", "float rocks on regolith"]
# A rate does not depend on how many captions there are, and the peers would take minutes.
_PEER_CAPTIONS = 20_000


def run(bench: Bench) -> Iterator[Result]:
    [archive] = batches(bench, bench.size, bench.size, embedded=False)
    for kind, captions in [
        ("an archive's captions", archive.captions),
        ("captions that all differ", list(distinct_captions(bench))),
    ]:
        few = captions[:_PEER_CAPTIONS]
        with one_core(), warnings.catch_warnings(action="ignore"):
            ours = len(captions) / best_seconds(partial(scoti.bleu, captions, TASKS), 5)
            rates = {
                name: len(few) / best_seconds(partial(_each, score, few))
                for name, score in _peers().items()
            }
        fastest = max(rates, key=rates.__getitem__)
        work = f"`scoti.bleu`, {len(captions):,} strings, {kind}"
        yield Result(work, ours, "captions/s", fastest, rates[fastest], "25×")


def _each(score: Callable[[str], object], captions: list[str]) -> list[object]:
    return [score(caption) for caption in captions]


def _peers() -> dict[str, Callable[[str], object]]:
    sacre = BLEU(effective_order=True)
    references = [task.split() for task in TASKS]
    return {
        "bleuscore": lambda caption: bleuscore.compute(references=[TASKS], predictions=[caption]),
        "sacrebleu": lambda caption: sacre.sentence_score(caption, TASKS),
        "NLTK": lambda caption: sentence_bleu(references, caption.split()),
    }
