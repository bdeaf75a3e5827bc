"""The papers' loop: random weights and 200 captions, then a round whenever the δ rule asks for one.

    python -m loadtests.retraining.loop FOLDER --plot docs/images/retraining-loop.svg

The archive is train/, whose captions arrive in a random order.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from loadtests.retraining.mars import Mars, arguments, headline
from scoti.models.version import ModelVersion
from scoti.retraining.settings import RetrainingSettings
from scoti.retraining.split import is_validation
from scoti.retraining.text_table import text_table
from scoti.retraining.training.examples import Example
from scoti.retraining.training.trainer import train
from scoti.terms.glossary import load_glossary

FIRST_CAPTIONS = 200


def rounds(mars: Mars, scratch: Path) -> Iterator[tuple[int, str, ModelVersion]]:
    """Each round's number of captions, its outcome, and the version that is live after it."""
    images, count = mars.shuffled("train"), FIRST_CAPTIONS
    training, validation = (
        [
            Example(mars.features(name), mars.captions[name])
            for name in images[:count]
            if is_validation(name) == held_out
        ]
        for held_out in (False, True)
    )
    encoder, glossary = mars.starter.encoder_weights(), load_glossary()
    live = train(training, validation, scratch / "0", name="0", encoder=encoder, glossary=glossary)
    yield count, "from random weights", live
    while count < len(images):
        # The last round is on demand, with all of the captions that there are.
        count = min(len(images), RetrainingSettings().next_round_at(count))
        version, verdict = mars.run_round(
            live, images[:count], images[count:], scratch / f"{count}"
        )
        print(f"{count} captions: {verdict.reason}", file=sys.stderr)
        live = version if verdict.passed else live
        yield count, "promoted" if verdict.passed else "rejected", live


def plot(scores: dict[int, dict[str, float]], split: str, file: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for name in scores[FIRST_CAPTIONS]:
        axes.plot(list(scores), [row[name] for row in scores.values()], marker="o", label=name)
    axes.set(xscale="log", xlabel="accepted captions", ylabel=f"the live version on {split} images")
    axes.set_xticks(list(scores), [f"{count:,}" for count in scores])
    axes.minorticks_off()
    axes.grid(axis="y", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "scoti"}):
        figure.savefig(file, metadata={"Date": None})


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--measure", choices=["val", "test"], default="test")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    mars, scores, rows = Mars(options.folder), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        for count, outcome, live in rounds(mars, Path(scratch)):
            scores[count] = headline(mars.measure(live, options.measure))
            cells = [f"{score:.3f}" for score in scores[count].values()]
            rows.append([f"{count:,}", outcome, len(live.terms), *cells])
            print(*rows[-1], file=sys.stderr)
    print(text_table(["captions", "outcome", "terms", *scores[FIRST_CAPTIONS]], rows))
    if options.plot:
        plot(scores, options.measure, options.plot)


if __name__ == "__main__":
    main()
