"""Taught terms: people's yes and no answers, and the weights that are fitted to them."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, func, select

from scoti._scorer import tokenize
from scoti.archive.feed import changing
from scoti.archive.lookup import check_batch
from scoti.archive.rows import taught_term_messages
from scoti.archive.tables import images, taught_terms, term_examples, versions
from scoti.errors import BadInput, NotFound
from scoti.rpc.image_messages import floats
from scoti.storage.database import Database
from scoti.terms.glossary import Glossary
from scoti.terms.query import parse_query
from scoti.terms.words import key_of
from scoti.v1.image_pb2 import TaughtTerm

_MAX_WORDS = 4
_MAX_LENGTH = 60
_BACKGROUND_IMAGES = 2000


def teach(
    database: Database, glossary: Glossary, text: str, answers: Mapping[str, bool]
) -> tuple[TaughtTerm, int]:
    """Gives the fitted term, and the change's sequence number."""
    check_batch(list(answers))
    with changing(database) as change:
        connection = change.connection
        # Under any other spelling it would be a second term, which no query could reach.
        term = glossary.term_for(_spelling(connection, text))
        _check_searchable(term, glossary)
        known = set(connection.scalars(select(images.c.id).where(images.c.id.in_(answers))))
        if missing := answers.keys() - known:
            raise NotFound(f"{min(missing)}: no image in the archive has that id.")
        for image_id, shows_term in answers.items():
            insert = database.insert(term_examples).values(
                term=term, image_id=image_id, shows_term=shows_term
            )
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=["term", "image_id"], set_={"shows_term": shows_term}
                )
            )
        space = _best_space(connection, term)
        if space is None:
            raise BadInput(f'"{term}" needs at least one image that shows it.')
        _fit(database, connection, term, space, change.next_sequence())
        [taught] = taught_term_messages(connection, taught_terms.c.term == term)
        return taught, change.sequence


def forget(database: Database, text: str) -> None:
    with changing(database) as change:
        term = _spelling(change.connection, text)
        update = taught_terms.update().values(weights=b"", sequence=change.next_sequence())
        if not change.connection.execute(update.where(taught_terms.c.term == term)).rowcount:
            raise NotFound(f'"{term}" is not a taught term.')
        change.connection.execute(term_examples.delete().where(term_examples.c.term == term))


def refit(database: Database, *, only_moved: bool) -> None:
    """Fits terms again, on new embeddings. A term has moved once most of its examples have."""
    with database.read() as connection:
        rows = connection.execute(
            select(taught_terms.c.term, taught_terms.c.embedding_space).where(
                taught_terms.c.weights != b""
            )
        )
        terms = [
            term
            for term, fitted_in in rows.all()
            if not only_moved or _best_space(connection, term) not in (None, fitted_in)
        ]
    for term in terms:
        with changing(database) as change:
            if space := _best_space(change.connection, term):
                _fit(database, change.connection, term, space, change.next_sequence())


def _spelling(connection: Connection, text: str) -> str:
    """A term keeps its first spelling, so that "Meteorites" adds to "meteorite"."""
    words = tokenize(text[: _MAX_LENGTH + 1])
    if len(text) > _MAX_LENGTH or not 0 < len(words) <= _MAX_WORDS:
        raise BadInput(f"A term has 1 to {_MAX_WORDS} words, and up to {_MAX_LENGTH} characters.")
    taught = connection.scalars(select(taught_terms.c.term))
    return next((term for term in taught if key_of(term) == key_of(text)), " ".join(words))


def _check_searchable(term: str, glossary: Glossary) -> None:
    """A term such as "no dust" would change what everybody's queries mean."""
    clauses = parse_query(term, frozenset({term}), glossary).clauses
    as_words = parse_query(term, frozenset(term.split()), glossary).clauses
    plain = len(as_words) < 2 and not any(clause.negated for clause in as_words)
    if not plain or [tuple(clause.terms) for clause in clauses] != [(term,)]:
        raise BadInput(f'A search would not read "{term}" as one term. Choose other words.')


def _best_space(connection: Connection, term: str) -> str | None:
    """The embedding space that holds most of the images that show the term."""
    space: str | None = connection.scalar(
        select(versions.c.embedding_space)
        .select_from(term_examples.join(images).join(versions))
        .where(term_examples.c.term == term, term_examples.c.shows_term)
        .group_by(versions.c.embedding_space)
        .order_by(func.count().desc(), versions.c.embedding_space)
    )
    return space


def _fit(database: Database, connection: Connection, term: str, space: str, sequence: int) -> None:
    from scoti.models.teaching import fit_term

    in_space = images.c.version.in_(
        select(versions.c.version).where(versions.c.embedding_space == space)
    )
    examples = connection.execute(
        select(images.c.embedding, term_examples.c.shows_term)
        .join_from(term_examples, images)
        .where(term_examples.c.term == term, in_space)
    ).all()
    # Ids are hashes, so the first ones are a fair sample.
    sample = select(images.c.id).order_by(images.c.id).limit(_BACKGROUND_IMAGES)
    answered = select(term_examples.c.image_id).where(term_examples.c.term == term)
    background = connection.scalars(
        select(images.c.embedding).where(
            images.c.id.in_(sample), images.c.id.not_in(answered), in_space
        )
    )
    embeddings = np.stack([floats(row.embedding) for row in examples])
    weights, bias = fit_term(
        embeddings,
        np.array([row.shows_term for row in examples]),
        floats(b"".join(background)).reshape(-1, embeddings.shape[1]),
    )
    cells = {
        "sequence": sequence,
        "embedding_space": space,
        "weights": weights.astype("<f4").tobytes(),
        "bias": float(bias),
    }
    insert = database.insert(taught_terms).values(term=term, **cells)
    connection.execute(insert.on_conflict_do_update(index_elements=["term"], set_=cells))
