"""The rover's records as the planner's frames, all in the terms of its present model."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select

from scoti.downlink.frames import NO_SIGNATURE, Flaw, Frame, pack
from scoti.downlink.onboard.tables import details, images, state, versions
from scoti.downlink.taught import TaughtTerms
from scoti.rpc.image_messages import floats
from scoti.v1.image_pb2 import TaughtTerm

# Views older than this many deliveries no longer make an image a repeat.
_REMEMBERED = 100_000
_EMBEDDINGS_AT_ONCE = 2000


class Holdings:
    def __init__(self, connection: Connection, taught: Iterable[TaughtTerm], through: int) -> None:
        """Leaves out images whose captions the ground lacks: those after sequence `through`."""
        self._versions = {row.version: row for row in connection.execute(select(versions))}
        self._model = self._versions[connection.scalar(select(state.c.version))]
        self._taught = TaughtTerms(taught, self._model.terms, self._model.embedding_space)
        self.terms = self._taught.terms

        waiting = select(images).where(images.c.delivered == 0, images.c.sequence <= through)
        sent = select(images).where(images.c.delivered > 0).order_by(images.c.delivered.desc())
        self.rows = sorted(connection.execute(waiting), key=lambda row: row.number)
        self.waiting = self._frames(connection, self.rows)
        self.sent = self._frames(
            connection, connection.execute(sent.limit(_REMEMBERED)).all()[::-1]
        )

    def _frames(self, connection: Connection, rows: Sequence[Row[Any]]) -> list[Frame]:
        frames = [self._frame(row) for row in rows]
        if self._taught.names:
            for start in range(0, len(rows), _EMBEDDINGS_AT_ONCE):
                part = slice(start, start + _EMBEDDINGS_AT_ONCE)
                numbers = [r.number for r in rows[part] if self._comparable(r)]
                query = select(details.c.number, details.c.embedding)
                stored = dict(connection.execute(query.where(details.c.number.in_(numbers))).all())
                embeddings = [floats(stored.get(row.number, b"")) for row in rows[part]]
                frames[part] = self._taught.extend(frames[part], embeddings)
        return frames

    def _comparable(self, row: Row[Any]) -> bool:
        return bool(self._versions[row.version].embedding_space == self._model.embedding_space)

    def _frame(self, row: Row[Any]) -> Frame:
        probabilities, signature = row.probabilities, row.signature
        if row.version != self._model.version or not probabilities:
            values = np.frombuffer(probabilities, "<f4").tolist()
            known = dict(zip(self._versions[row.version].terms, values, strict=False))
            probabilities = pack([known.get(term, 0.0) for term in self._model.terms])
            signature = signature if self._comparable(row) else NO_SIGNATURE
        return Frame(
            name=row.name,
            bits=row.bits,
            caption=row.caption,
            probabilities=probabilities,
            signature=signature,
            speckle=row.speckle,
            flaw=Flaw(row.flaw),
            mission=row.mission,
            camera=row.camera,
            sol=row.sol,
            is_thumbnail=row.is_thumbnail,
            frame_id=row.frame_id,
        )
