"""Model versions, retraining rounds, and what people's captions hold."""

from collections import defaultdict

from fastapi import Response

from scoti.errors import NotFound
from scoti.rpc.callers import Role
from scoti.v1 import retraining_pb2 as pb
from scoti.v1.archive_pb2 import GetArchiveStatusRequest
from scoti.web.charts import Point
from scoti.web.forms import Text
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()

_METRICS = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr")


@pages.get("/models", Role.VIEWER)
def models(visit: Visit, version: str = "") -> Response:
    service = visit.client.retraining
    status = service.GetRetrainingStatus(pb.GetRetrainingStatusRequest())
    listed = service.ListVersions(pb.ListVersionsRequest())
    named = {summary.name: summary for summary in listed.versions}
    chosen = named.get(version) if version else named.get(status.live_version, listed.versions[0])
    if chosen is None:
        raise NotFound(f"There is no model version {version[:80]}. The models page lists them.")
    counted = service.CountTerms(pb.CountTermsRequest())
    categories = defaultdict(list)
    for count in counted.counts:
        categories[count.category].append(count)
    return visit.page(
        "models.html",
        retraining=status,
        archive=visit.client.archive.GetArchiveStatus(GetArchiveStatusRequest()),
        versions=listed.versions,
        history=listed.history,
        rounds=service.ListRounds(pb.ListRoundsRequest()).rounds,
        chosen=chosen,
        curve=lambda stage, field: _line(chosen, stage, field),
        metrics=_METRICS,
        counted=counted,
        categories=categories,
    )


def _line(version: pb.VersionSummary, stage: str, field: str) -> list[Point]:
    return [
        (point.epoch, value)
        for point in version.curve
        for present, value in point.ListFields()
        if point.stage == stage and present.name == field
    ]


@pages.get("/models/{name}/download", Role.VIEWER)
def download(visit: Visit, name: str) -> Response:
    pieces = visit.client.retraining.DownloadVersion(pb.DownloadVersionRequest(version=name))
    return visit.download(f"scoti-{name}.zip", (piece.data for piece in pieces), "application/zip")


@pages.post("/models/retrain", Role.EXPERT)
def retrain(visit: Visit) -> Response:
    started = visit.client.retraining.StartRound(pb.StartRoundRequest()).round
    return visit.redirect("/models", f"Round {started.number} is under way.")


@pages.post("/models/cancel", Role.EXPERT)
def cancel(visit: Visit) -> Response:
    cancelled = visit.client.retraining.CancelRound(pb.CancelRoundRequest()).round
    return visit.redirect("/models", f"Round {cancelled.number} is cancelled.")


@pages.post("/models/promote", Role.ADMIN)
def promote(visit: Visit, name: Text = "") -> Response:
    visit.client.retraining.PromoteVersion(pb.PromoteVersionRequest(version=name))
    return visit.redirect("/models", f"{name} is live.")


@pages.post("/models/rollback", Role.ADMIN)
def roll_back(visit: Visit) -> Response:
    live = visit.client.retraining.RollBack(pb.RollBackRequest()).live_version
    return visit.redirect("/models", f"{live} is live again.")
