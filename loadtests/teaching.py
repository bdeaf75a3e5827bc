"""How near a term that is taught from five examples and twenty answers comes to a trained one.

    python -m loadtests.teaching FOLDER [--measure val]

A version is trained from random weights without the ten terms, and is then taught them. Examples
and answers come from train/, with its captions as the truth. Average precision is measured on
other images, beside that of the starter, which was trained on the ten.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch

from loadtests.retraining.mars import Mars, arguments
from scoti.models.captioner import Heads
from scoti.models.embedding import Embedding
from scoti.models.teaching import Background, least_sure, term_probabilities
from scoti.retraining.metrics.precision import average_precision
from scoti.retraining.training.examples import Example
from scoti.retraining.training.prediction import batches, predict
from scoti.retraining.training.trainer import train
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import load_glossary

TERMS = (
    *("veins", "sand ripples", "wheel tracks", "sand dunes", "drill hole"),
    *("brushed spot", "nodules", "butte", "outcrop", "rover shadow"),
)
EXAMPLES, ROUNDS, ANSWERS_A_ROUND, TRIALS, BACKGROUND = 5, 5, 4, 20, 2000


def untaught_embedding(mars: Mars) -> Embedding:
    """That of a version which saw every training image, but no caption with one of the terms."""
    glossary, examples = load_glossary(), []
    others = [term for term in mars.starter.terms if term not in TERMS]
    for name in mars.shuffled("train"):
        named = caption_terms(mars.captions[name], glossary).named
        caption = mars.captions[name] if named.isdisjoint(TERMS) else None
        targets = {term: float(term in named) for term in others}
        examples.append(Example(mars.features(name), caption, targets))
    with tempfile.TemporaryDirectory() as scratch:
        encoder, folder = mars.starter.encoder_weights(), Path(scratch, "version")
        version = train(examples, [], folder, name="untaught", encoder=encoder, glossary=glossary)
        if known := set(TERMS).intersection(version.terms):
            raise SystemExit(f"The version learnt {', '.join(known)}, which it must not.")
        return Heads.load(version).embedding


@torch.no_grad()
def embeddings_and_truth(
    mars: Mars, embed: Embedding, names: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    glossary = load_glossary()
    vectors = torch.cat([embed(b) for b in batches([mars.features(name)[0] for name in names])])
    named = [caption_terms(mars.captions[name], glossary).named for name in names]
    truth = np.array([[term in terms for terms in named] for term in TERMS])
    # The archive stores them in half precision.
    return vectors.half().float().numpy(), truth


def teach(
    background: Background, archive: np.ndarray, truth: np.ndarray, examples: np.ndarray
) -> tuple[np.ndarray, float]:
    marked = examples
    for _ in range(ROUNDS):
        probabilities = term_probabilities(archive, *background.fit(archive[marked], truth[marked]))
        unasked = np.setdiff1d(np.arange(len(archive)), marked)
        marked = np.append(marked, unasked[least_sure(probabilities[unasked], ANSWERS_A_ROUND)])
    return background.fit(archive[marked], truth[marked])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--measure", choices=["val", "test"], default="test")
    options = parser.parse_args()
    mars = Mars(options.folder)
    names, embed = mars.shuffled(options.measure), untaught_embedding(mars)
    archive, answers = embeddings_and_truth(mars, embed, mars.shuffled("train"))
    others, truths = embeddings_and_truth(mars, embed, names)
    trained = predict(mars.starter, [mars.features(name) for name in names]).term_probabilities
    background, random = Background(archive[:BACKGROUND]), np.random.default_rng(0)

    print("| term | images | trained | more like this | taught | share of trained |")
    print("|---|---|---|---|---|---|")
    shares, likely = [], []
    for term, answer, truth in zip(TERMS, answers, truths, strict=True):
        trials = []
        for _ in range(TRIALS):
            examples = random.choice(np.flatnonzero(answer), EXAMPLES, replace=False)
            taught = term_probabilities(others, *teach(background, archive, answer, examples))
            alike = others @ archive[examples].mean(0)
            trials.append([average_precision(truth, scores) for scores in (alike, taught)])
            likely += zip(taught[taught > 0.5], truth[taught > 0.5], strict=True)
        full = average_precision(truth, trained[:, mars.starter.terms.index(term)])
        plain, learnt = np.mean(trials, axis=0)
        shares.append((plain / full, learnt / full))
        cells = f"{full:.2f} | {plain:.2f} | {learnt:.2f} | {learnt / full:.0%}"
        print(f"| {term} | {truth.sum()} | {cells} |")
    print("\nMean share: more like this {:.1%}, taught {:.1%}.".format(*np.nanmean(shares, axis=0)))
    print("Above a half: mean probability {:.2f}; {:.2f} hold.".format(*np.mean(likely, axis=0)))


if __name__ == "__main__":
    main()
