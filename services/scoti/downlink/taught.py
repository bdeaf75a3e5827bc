"""Adds the terms that people have taught to the model's own."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from scoti.downlink.frames import Frame, pack, unpack
from scoti.v1.image_pb2 import TaughtTerm


class TaughtTerms:
    """As they apply in one embedding space. One with a model term's name replaces it."""

    def __init__(
        self, taught: Iterable[TaughtTerm], model_terms: Sequence[str], embedding_space: str
    ) -> None:
        fitted = [term for term in taught if term.weights]
        usable = [term for term in fitted if term.embedding_space == embedding_space]
        self.names = [taught.term for taught in usable]
        self.terms = list(dict.fromkeys([*model_terms, *(term.term for term in fitted)]))
        # Fitted in another space. They match nothing, where unknown words would match wrongly.
        self.out_of_date = set(self.terms).difference(model_terms, self.names)
        self._known = len(model_terms)
        self._weights = np.array([np.frombuffer(taught.weights, "<f4") for taught in usable])
        self._biases = np.array([taught.bias for taught in usable])

    def extend(
        self, frames: Sequence[Frame], embeddings: Sequence[NDArray[np.float32]]
    ) -> list[Frame]:
        """The frames with a probability for each of `terms`. An empty embedding gets 0."""
        table = np.zeros((len(frames), len(self.terms)), np.float32)
        table[:, : self._known] = unpack([frame.probabilities for frame in frames], self._known)
        rows = [row for row, embedding in enumerate(embeddings) if len(embedding)]
        if rows and self.names:
            logits = np.array([embeddings[row] for row in rows]) @ self._weights.T + self._biases
            columns = [self.terms.index(name) for name in self.names]
            table[np.ix_(rows, columns)] = (1 + np.tanh(logits / 2)) / 2
        return [f._replace(probabilities=pack(row)) for f, row in zip(frames, table, strict=True)]
