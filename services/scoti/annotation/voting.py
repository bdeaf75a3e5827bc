"""Casting and withdrawing votes."""

from sqlalchemy import Connection

from scoti.annotation import history
from scoti.annotation.ballot import (
    APPROVED,
    NO_CAPTION,
    WRITTEN,
    Ballot,
    Candidate,
    Caption,
    Vote,
    lock_reviews,
    read_ballot,
)
from scoti.annotation.history import Action
from scoti.annotation.outbox import TO_SEND
from scoti.annotation.queue import release
from scoti.annotation.rule import Rule
from scoti.annotation.tables import proposals, reviews, votes
from scoti.errors import BadInput
from scoti.rpc.callers import Caller, Role
from scoti.storage.database import Database
from scoti.terms.text import clean_text, has_words


class Voting:
    def __init__(self, database: Database, rule: Rule) -> None:
        self._database = database
        self._rule = rule

    def ballot(self, image_id: str) -> Ballot:
        with self._database.read() as connection:
            return read_ballot(connection, image_id)

    def vote(self, voter: Caller, image_id: str, text: str, model_caption: str) -> None:
        text = clean_text(text, "The caption")
        model_caption = clean_text(model_caption, "The model's caption")
        if not has_words(text):
            raise BadInput("The caption has no words. Write what the image shows.")
        with self._database.write() as connection:
            lock_reviews(self._database, connection, [image_id])
            ballot = read_ballot(connection, image_id)
            caption, author = _candidate(ballot, text, model_caption, voter.name)
            deeds = []
            if caption.text not in ballot.proposed:
                proposal = {"image_id": image_id, "author": author, **caption._asdict()}
                connection.execute(proposals.insert(), proposal)
            if caption.text not in ballot.candidates and author:
                deeds.append((image_id, Action.PROPOSED, caption.text))
            ballot.candidates[caption.text] = Candidate(caption, author)

            vote = Vote(caption.text, by_expert=voter.role >= Role.EXPERT)
            if ballot.votes.get(voter.name) != vote:
                ballot.votes[voter.name] = vote
                connection.execute(
                    self._database.insert(votes)
                    .values(image_id=image_id, voter=voter.name, **vote._asdict())
                    .on_conflict_do_update(
                        index_elements=["image_id", "voter"], set_=vote._asdict()
                    )
                )
                deeds.append((image_id, Action.VOTED, vote.text))
            history.record(connection, voter.name, deeds)
            release(connection, voter.name, reviews.c.image_id == image_id)
            self._settle(connection, image_id, ballot, voter.name)

    def withdraw(self, voter: Caller, image_id: str) -> None:
        with self._database.write() as connection:
            lock_reviews(self._database, connection, [image_id])
            ballot = read_ballot(connection, image_id)
            if vote := ballot.votes.pop(voter.name, None):
                mine = (votes.c.image_id == image_id) & (votes.c.voter == voter.name)
                connection.execute(votes.delete().where(mine))
                history.record(connection, voter.name, [(image_id, Action.WITHDREW, vote.text)])
                self._settle(connection, image_id, ballot, voter.name)

    def _settle(self, connection: Connection, image_id: str, ballot: Ballot, actor: str) -> None:
        text, undecided = self._rule.decide(ballot.tallies(self._rule), ballot.accepted.text)
        change = reviews.update().where(reviews.c.image_id == image_id).values(undecided=undecided)
        if text != ballot.accepted.text:
            accepted = ballot.candidates[text].caption if text else NO_CAPTION
            change = change.values(**accepted._asdict(), **TO_SEND)
            action = Action.ACCEPTED if text else Action.REOPENED
            history.record(connection, actor, [(image_id, action, text)])
        connection.execute(change)


def _candidate(ballot: Ballot, text: str, model_caption: str, voter: str) -> Candidate:
    """A text that differs from an earlier one only in case or a last stop must not split votes."""

    def folded(caption: str) -> str:
        return caption.casefold().rstrip(". ")

    if text in ballot.candidates:
        return ballot.candidates[text]
    for known, candidate in ballot.candidates.items():
        if folded(known) == folded(text):
            return candidate
    if folded(text) == folded(model_caption):
        return Candidate(Caption(model_caption, APPROVED, model_caption), author="")
    return Candidate(Caption(text, WRITTEN, model_caption), voter)
