"""Relevant images against bits: for the order that was sent, and for two that were not."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from scoti import _scorer
from scoti.downlink.frames import Frame
from scoti.downlink.ground.tables import images, known_captions, tasks
from scoti.downlink.planner import Policy, plan
from scoti.downlink.relevance import by_captions, task_scores
from scoti.downlink.tasks import MAX_TASKS, Task
from scoti.images.file_names import metadata_from_name
from scoti.scoring.rankers import Ranker
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary
from scoti.terms.query import parse_query
from scoti.v1.downlink_pb2 import CompareOrdersResponse

_LATEST = 5000
_MAX_POINTS = 300


def compare_orders(connection: Connection, glossary: Glossary) -> CompareOrdersResponse:
    told = (images.c.name, images.c.bits, images.c.caption, images.c.arrival)
    query = (
        select(*told, known_captions.c.caption.label("known"))
        .outerjoin(known_captions, known_captions.c.name == images.c.name)
        .where(images.c.number.is_not(None))
    )
    rows = connection.execute(query.order_by(images.c.number.desc()).limit(_LATEST)).all()[::-1]
    asked = select(tasks.c.text).where(~tasks.c.cancelled).order_by(tasks.c.id.desc())
    texts = connection.scalars(asked.limit(MAX_TASKS)).all()

    truths = [_frame(row.name, row.bits, row.known or row.caption) for row in rows]
    relevant = _meet_a_task(truths, texts, glossary)
    sent = sorted((at for at, row in enumerate(rows) if row.arrival), key=lambda i: rows[i].arrival)
    spent = sum(rows[at].bits for at in sent)
    captioned = [Frame(row.name, row.bits, row.caption) for row in rows]
    everything = Policy(sum(row.bits for row in rows) or 1, ranker=Ranker.BLEU)
    published = plan(captioned, [], [Task(text) for text in texts], everything, glossary).order

    def curve(order: Iterable[int]) -> list[CompareOrdersResponse.Point]:
        points = [(0, 0)]
        for at in order:
            bits, count = points[-1]
            if bits + rows[at].bits > spent:
                points.append((spent, count))
                break
            points.append((bits + rows[at].bits, count + relevant[at]))
        thinned = [*points[: -1 : len(points) // _MAX_POINTS + 1], points[-1]]
        return [CompareOrdersResponse.Point(bits=bits, relevant=count) for bits, count in thinned]

    return CompareOrdersResponse(
        sent_order=curve(sent),
        capture_order=curve(range(len(rows))),
        published_order=curve(verdict.at for verdict in published),
        images=len(rows),
        known_captions=sum(bool(row.known) for row in rows),
        relevant=sum(relevant),
    )


def _frame(name: str, bits: int, caption: str) -> Frame:
    its = metadata_from_name(name)
    return Frame(name, bits, caption, mission=its.mission, camera=its.camera, sol=its.sol)


def _meet_a_task(frames: Sequence[Frame], texts: Sequence[str], glossary: Glossary) -> list[bool]:
    asked = (term for text in texts for term in caption_terms(text, glossary).named)
    frames, terms = by_captions(frames, glossary, asked)
    queries = [parse_query(text, frozenset(terms), glossary) for text in texts]
    scores = task_scores(frames, terms, queries, glossary)
    return [best >= _scorer.LIKELY for best in scores.max(axis=1, initial=0).tolist()]
