"""Finds the typical kinds of patch that embeddings are written in. It reads no labels."""

import hashlib

import torch
from torch.nn import functional

from scoti.models.embedding import WHITENED, Embedding
from scoti.models.version import EMBEDDING_SIZE
from scoti.retraining.training.examples import Lessons
from scoti.retraining.training.prediction import batches

_IMAGES, _PATCHES_AN_IMAGE, _ROUNDS = 3000, 24, 8


@torch.no_grad()
def fit_codebook(embedding: Embedding, training: Lessons) -> str:
    """Spherical k-means on whitened patches. Gives a digest that names the vectors' space."""
    images = list(dict.fromkeys(training.originals))
    images = [images[row] for row in torch.randperm(len(images))[:_IMAGES]]
    each = max(_PATCHES_AN_IMAGE, 4 * EMBEDDING_SIZE // len(images))
    patches = torch.cat(
        [
            batch[:, 1 + torch.randperm(batch.shape[1] - 1)[:each]].flatten(0, 1)
            for batch in batches(images)
        ]
    )
    sample = patches.float()
    variances, axes = torch.linalg.eigh(sample.T.cov())
    spreads = variances[-WHITENED:].clamp(min=1e-4 * variances[-1] + 1e-6).sqrt()
    embedding.whitening.copy_((axes[:, -WHITENED:] / spreads).T)
    embedding.offset.copy_(-embedding.whitening @ sample.mean(0))

    points = embedding.whiten(patches)
    codebook = points[
        torch.randperm(max(len(points), EMBEDDING_SIZE))[:EMBEDDING_SIZE] % len(points)
    ]
    for _ in range(_ROUNDS):
        nearest = torch.cat([(part @ codebook.T).argmax(1) for part in points.split(2048)])
        # A trace of its old self keeps an entry that no patch chose.
        sums = (0.01 * codebook.float()).index_add(0, nearest, points.float())
        codebook = functional.normalize(sums, dim=1).to(points.dtype)
    embedding.codebook.copy_(codebook)
    codes = torch.cat([embedding.code(batch) for batch in batches(images[:1000])])
    embedding.centre.copy_(codes.sum(0) / (len(codes) + 1))
    fitted = b"".join(buffer.half().numpy().tobytes() for buffer in embedding.buffers())
    return hashlib.sha256(fitted).hexdigest()[:12]
