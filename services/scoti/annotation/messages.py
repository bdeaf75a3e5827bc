"""The service's records as messages."""

import time

from scoti.annotation.ballot import Ballot
from scoti.annotation.history import Event
from scoti.annotation.rule import Rule
from scoti.annotation.saved_searches import SavedSearch
from scoti.rpc.times import timestamp
from scoti.v1 import annotation_pb2 as pb
from scoti.v1.image_pb2 import AcceptedCaption, Image


def review_message(image: Image, ballot: Ballot, rule: Rule, viewer: str) -> pb.Review:
    leased = ballot.lease_expires > time.time()
    review = pb.Review(
        image=image,
        lease_holder=ballot.lease_holder if leased else "",
        lease_expire_time=timestamp(ballot.lease_expires if leased else None),
        rule=str(rule),
    )
    # The image was read before the vote, and the archive may not have heard of that yet.
    review.image.ClearField("accepted")
    if ballot.accepted.text:
        review.image.accepted.CopyFrom(AcceptedCaption(**ballot.accepted._asdict()))
    for text in filter(None, dict.fromkeys([image.output.caption, *ballot.candidates])):
        candidate, voters = ballot.candidates.get(text), ballot.voters(text)
        review.captions.add(
            text=text,
            author=candidate.author if candidate else "",
            source=candidate.caption.source if candidate else "model",
            voters=voters,
            from_model=text == image.output.caption,
            accepted=text == ballot.accepted.text,
            mine=viewer in voters,
        )
    return review


def event_message(event: Event) -> pb.HistoryEvent:
    return pb.HistoryEvent(
        image_id=event.image_id,
        user=event.actor,
        action=pb.HistoryEvent.Action.Value(f"ACTION_{event.action.upper()}"),
        text=event.text,
        time=timestamp(event.time),
    )


def search_message(search: SavedSearch, new_matches: int = 0) -> pb.SavedSearch:
    return pb.SavedSearch(
        name=search.name,
        query=search.query,
        seen_number=search.seen_number,
        seen_time=timestamp(search.seen_time),
        new_matches=new_matches,
    )
