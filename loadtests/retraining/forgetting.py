"""What one round on 100 captions does to the starter.

    python -m loadtests.retraining.forgetting FOLDER

The archive is val/, which the starter did not train on, and the scores are on test/. To tune, give
`--archive train --measure val`.
"""

import sys
import tempfile
from pathlib import Path

from loadtests.retraining.mars import Mars, arguments, headline
from scoti.retraining.text_table import text_table

CAPTIONS = 100
GREATEST_FALL = 0.02


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--archive", choices=["train", "val"], default="val")
    parser.add_argument("--measure", choices=["val", "test"], default="test")
    options = parser.parse_args()
    mars = Mars(options.folder)
    images = mars.shuffled(options.archive)
    of_bedrock = [name for name in images if "bedrock" in mars.captions[name]][:CAPTIONS]
    archives = {
        "at random": (images[:CAPTIONS], images[CAPTIONS:]),
        "all of bedrock": (of_bedrock, [name for name in images if name not in of_bedrock]),
        "at random, and nothing else in the archive": (images[:CAPTIONS], []),
    }
    before = headline(mars.measure(mars.starter, options.measure))
    rows, falls = [["none: the starter", "", *(f"{score:.3f}" for score in before.values())]], []
    for title, (captioned, others) in archives.items():
        with tempfile.TemporaryDirectory() as scratch:
            version, verdict = mars.run_round(mars.starter, captioned, others, Path(scratch, "new"))
            after = headline(mars.measure(version, options.measure))
        print(f"{title}: {verdict.reason}", file=sys.stderr)
        scores = [f"{after[name]:.3f} ({after[name] - before[name]:+.3f})" for name in before]
        rows.append([title, "promoted" if verdict.passed else "rejected", *scores])
        falls += [before[name] - after[name] for name in before if name.startswith("mAP")]
    print(text_table([f"{CAPTIONS} captions", "outcome", *before], rows))
    if max(falls) > GREATEST_FALL:
        sys.exit(f"mAP fell by {max(falls):.3f}, which is more than {GREATEST_FALL}.")


if __name__ == "__main__":
    main()
