"""Everything that is believed of one image's terms."""

import numpy as np
from sqlalchemy import Connection, select

from scoti.archive.rows import model_infos
from scoti.archive.tables import taught_terms, term_examples
from scoti.rpc.image_messages import floats, term_probabilities
from scoti.terms.captions import corrections
from scoti.terms.glossary import Glossary
from scoti.v1.image_pb2 import Image, TermProbability


def believed_terms(
    connection: Connection, image: Image, glossary: Glossary
) -> list[TermProbability]:
    """The model's probabilities, then taught terms, then what people said. Likeliest first."""
    [model] = model_infos(connection, [image.output.version])
    terms = {named.term: named for named in term_probabilities(image.output, model.terms)}
    taught = connection.execute(select(taught_terms).where(taught_terms.c.weights != b"")).all()
    embedding = floats(image.output.embedding)
    settled = {
        row.term: _sigmoid(float(np.frombuffer(row.weights, "<f4") @ embedding) + row.bias)
        for row in taught
        if row.embedding_space == model.embedding_space
    }
    answers = select(term_examples.c.term, term_examples.c.shows_term)
    for term, shown in connection.execute(answers.where(term_examples.c.image_id == image.id)):
        settled[term] = float(shown)
    if image.accepted.text:
        names = frozenset(row.term for row in taught)
        settled |= corrections(image.accepted.text, image.accepted.edited_from, glossary, names)
    for term, probability in settled.items():
        terms.setdefault(term, TermProbability(term=term)).probability = probability
    return sorted(terms.values(), key=lambda named: -named.probability)


def _sigmoid(logit: float) -> float:
    return float(np.exp(-np.logaddexp(0, -logit)))
