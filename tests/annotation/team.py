"""A deployment with images in it, and people to review them."""

import pytest

from scoti.v1 import annotation_pb2 as pb
from scoti.v1.accounts_pb2 import CreateAccountRequest, CreateTokenRequest
from scoti.v1.archive_pb2 import GetImageRequest, ListImagesRequest

IMAGES = 40

on_both_databases = pytest.mark.parametrize(
    "copy_archive", ["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)], indirect=True
)


class Person:
    def __init__(self, client):
        self.service = client.annotation

    def vote(self, image, text, **fields):
        return self.service.Vote(pb.VoteRequest(image_id=image.id, text=text, **fields)).review

    def withdraw(self, image):
        return self.service.WithdrawVote(pb.WithdrawVoteRequest(image_id=image.id)).review

    def review(self, image):
        return self.service.GetReview(pb.GetReviewRequest(image_id=image.id)).review

    def lease(self, count=1, query=""):
        request = pb.LeaseReviewsRequest(count=count, query=query)
        return [review.image for review in self.service.LeaseReviews(request).reviews]

    def history(self, image=None, **fields):
        request = pb.ListHistoryRequest(image_id=image.id if image else "", **fields)
        return self.service.ListHistory(request)

    def import_text(self, text, **fields):
        request = pb.ImportCaptionsRequest(data=text.encode(), file_name="ours", **fields)
        return self.service.ImportCaptions(iter([request]))

    def export_text(self, form="CAPTION_FORMAT_UNSPECIFIED"):
        pieces = self.service.ExportCaptions(pb.ExportCaptionsRequest(format=form))
        return b"".join(piece.data for piece in pieces).decode()


class Team:
    def __init__(self, client):
        self.client = client
        self.owner = Person(client)

    def person(self, name, role="annotator"):
        accounts = self.client.accounts
        accounts.CreateAccount(CreateAccountRequest(name=name, role=f"ROLE_{role.upper()}"))
        token = accounts.CreateToken(CreateTokenRequest(account=name)).secret
        return Person(self.client.acting_as(token))

    def image(self, reference):
        return self.client.archive.GetImage(GetImageRequest(reference=reference)).image

    def accepted(self, image):
        """What the archive has, which is what searches see."""
        return self.image(image.id).accepted

    def least_sure(self):
        request = ListImagesRequest(selection="SELECTION_TO_REVIEW")
        return list(self.client.archive.ListImages(request).images)

    def found(self, query):
        return [match.id for match in self.client.search(query, limit=IMAGES).matches]
