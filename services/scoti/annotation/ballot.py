"""All that is known of one image's captions and votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Table, select

from scoti.annotation.rule import Rule, Tally
from scoti.annotation.tables import imported_captions, proposals, reviews, votes
from scoti.storage.database import Database

# The sources of captions that bring none of their own.
APPROVED = "model-approved"
WRITTEN = "annotator-written"
IMPORTED = "imported"


class Caption(NamedTuple):
    text: str
    source: str
    edited_from: str


NO_CAPTION = Caption("", "", "")


class Candidate(NamedTuple):
    caption: Caption
    author: str


class Vote(NamedTuple):
    text: str
    by_expert: bool


@dataclass
class Ballot:
    accepted: Caption
    # By text: the imported ones first, then the others as they came.
    candidates: dict[str, Candidate]
    proposed: set[str]
    imported: str
    votes: dict[str, Vote]
    lease_holder: str
    lease_expires: float

    def voters(self, text: str) -> list[str]:
        return [voter for voter, vote in self.votes.items() if vote.text == text]

    def tallies(self, rule: Rule) -> dict[str, Tally]:
        tallies = {}
        for text in self.candidates:
            cast = [vote.by_expert for vote in self.votes.values() if vote.text == text]
            # An import gives its first caption just enough votes, so people can still overrule it.
            granted = rule.votes_to_accept if text == self.imported else 0
            if cast or granted:
                tallies[text] = Tally(sum(cast), len(cast) + granted)
        return tallies


def caption_columns(table: Table) -> list[Column[Any]]:
    return [table.c[field] for field in Caption._fields]


def read_ballot(connection: Connection, image_id: str) -> Ballot:
    def candidates_in(table: Table, order: str) -> list[Candidate]:
        query = select(*caption_columns(table), table.c.author).where(table.c.image_id == image_id)
        rows = connection.execute(query.order_by(table.c[order]))
        return [Candidate(Caption(*row[:3]), row.author) for row in rows]

    imported = candidates_in(imported_captions, "position")
    proposed = candidates_in(proposals, "number")
    candidates: dict[str, Candidate] = {}
    for candidate in imported + proposed:
        candidates.setdefault(candidate.caption.text, candidate)
    cast = connection.execute(select(votes).where(votes.c.image_id == image_id).order_by("voter"))
    by_voter = {row.voter: Vote(row.text, row.by_expert) for row in cast}
    review = connection.execute(select(reviews).where(reviews.c.image_id == image_id)).first()
    return Ballot(
        accepted=Caption(review.text, review.source, review.edited_from) if review else NO_CAPTION,
        candidates=candidates,
        proposed={candidate.caption.text for candidate in proposed},
        imported=imported[0].caption.text if imported else "",
        votes=by_voter,
        lease_holder=(review.lease_holder or "") if review else "",
        lease_expires=review.lease_expires if review else 0,
    )


def lock_reviews(database: Database, connection: Connection, image_ids: Sequence[str]) -> None:
    """Makes others wait until this transaction ends. Give the ids in sorted order."""
    rows = [{"image_id": image_id} for image_id in image_ids]
    connection.execute(database.insert(reviews).on_conflict_do_nothing(), rows)
    locking = select(reviews.c.image_id).where(reviews.c.image_id.in_(image_ids))
    connection.execute(locking.order_by(reviews.c.image_id).with_for_update()).all()


def accepted_captions(connection: Connection, image_ids: Sequence[str]) -> dict[str, list[Caption]]:
    """Each image's accepted caption, followed by any that were imported together with it."""
    together: dict[str, list[Caption]] = {}
    imported = (
        select(imported_captions.c.image_id, *caption_columns(imported_captions))
        .where(imported_captions.c.image_id.in_(image_ids))
        .order_by(imported_captions.c.image_id, imported_captions.c.position)
    )
    for image_id, *caption in connection.execute(imported):
        together.setdefault(image_id, []).append(Caption(*caption))
    accepted = select(reviews.c.image_id, *caption_columns(reviews)).where(
        reviews.c.image_id.in_(image_ids), reviews.c.text != ""
    )
    found = {}
    for image_id, *fields in connection.execute(accepted):
        first, others = Caption(*fields), together.get(image_id, [])
        if first in others:
            others.remove(first)
            found[image_id] = [first, *others]
        else:
            found[image_id] = [first]
    return found
