"""OpenAnnotator: the queue of images to review, and votes on their captions."""

from fastapi import Response

from scoti.errors import BadInput
from scoti.rpc.callers import Role
from scoti.v1 import annotation_pb2 as pb
from scoti.v1.archive_pb2 import GetArchiveStatusRequest
from scoti.v1.scoring_pb2 import SearchRequest
from scoti.web.forms import Text
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()


@pages.get("/annotate", Role.ANNOTATOR)
def annotate(visit: Visit, q: str = "", last: str = "") -> Response:
    # The second image is leased so that its picture can load while the first is judged.
    request = pb.LeaseReviewsRequest(query=q, count=2)
    try:
        reviews, error = list(visit.client.annotation.LeaseReviews(request).reviews), ""
    except BadInput as refusal:
        reviews, error = [], str(refusal)
    # An empty queue may be the query's fault, which only a search can say.
    ask_why = q.strip() and not (reviews or error)
    found = visit.client.scoring.Search(SearchRequest(query=q, page_size=1)) if ask_why else None
    return visit.page(
        "annotate.html",
        400 if error else 200,
        q=q,
        last=last,
        reviews=reviews,
        error=error,
        found=found,
        archive=visit.client.archive.GetArchiveStatus(GetArchiveStatusRequest()),
    )


@pages.post("/images/{image_id}/vote", Role.ANNOTATOR)
def vote(
    visit: Visit, image_id: str, text: Text = "", model_caption: Text = "", to: Text = ""
) -> Response:
    request = pb.VoteRequest(image_id=image_id, text=text, model_caption=model_caption)
    review = visit.client.annotation.Vote(request).review
    accepted = any(caption.mine and caption.accepted for caption in review.captions)
    outcome = "It is accepted." if accepted else "It needs more votes."
    notice = f"You voted for “{text.strip()[:200]}”. {outcome}"
    return visit.redirect(to or f"/images/{image_id}", notice)


@pages.post("/images/{image_id}/withdraw", Role.ANNOTATOR)
def withdraw(visit: Visit, image_id: str) -> Response:
    visit.client.annotation.WithdrawVote(pb.WithdrawVoteRequest(image_id=image_id))
    return visit.redirect(f"/images/{image_id}", "Your vote is withdrawn.")


@pages.post("/images/{image_id}/skip", Role.ANNOTATOR)
def skip(visit: Visit, image_id: str, to: Text = "/annotate") -> Response:
    visit.client.annotation.SkipReview(pb.SkipReviewRequest(image_id=image_id))
    return visit.redirect(to, "Skipped. The image is left to others.")
