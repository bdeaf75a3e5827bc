"""Model versions that need no training."""

import shutil

from scoti.models.version import MANIFEST, STARTER, WEIGHTS, ModelVersion


def shouting_starter(folder, name="shouting"):
    """The starter's weights with its words in capitals, so that a caption shows who wrote it."""
    starter = ModelVersion.open(STARTER)
    words = tuple(word.upper() for word in starter.words)
    (folder / name).mkdir()
    shutil.copy(STARTER / WEIGHTS, folder / name)
    manifest = starter.manifest.model_copy(update={"name": name, "words": words})
    (folder / name / MANIFEST).write_text(manifest.model_dump_json())
    return ModelVersion.open(folder / name)


def damaged_starter(folder):
    version = shouting_starter(folder, "damaged")
    weights = version.folder / WEIGHTS
    weights.write_bytes(weights.read_bytes()[:1000])
    return version
