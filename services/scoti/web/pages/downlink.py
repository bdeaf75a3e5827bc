"""The downlink's overview, its passes, and the rover's images."""

from typing import Annotated, Literal

from fastapi import Form, Response

from scoti.errors import BadInput
from scoti.rpc.callers import Role
from scoti.searching import RANKERS
from scoti.v1 import downlink_pb2 as pb
from scoti.v1.planning_pb2 import PassPolicy
from scoti.web.forms import Flag, Serial, Text
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()

_WAITING = pb.ListRoverImagesRequest.SELECTION_WAITING
_UNITS = {"kbit": 10**3, "Mbit": 10**6, "Gbit": 10**9}
# A simulated pass is slowed to about this long, so that it can be watched.
_WATCHED_SECONDS = 8
_LEAST_RATE = 100


@pages.get("/downlink", Role.VIEWER)
def overview(visit: Visit) -> Response:
    downlink = visit.client.downlink
    link = downlink.GetLinkStatus(pb.GetLinkStatusRequest())
    compared = downlink.CompareOrders(pb.CompareOrdersRequest())
    unit = _unit_for(compared.sent_order[-1].bits)
    curves = {
        "SCOTI": compared.sent_order,
        "The papers’ order": compared.published_order,
        "Capture order": compared.capture_order,
    }
    last = link.passes[0] if link.passes else None
    budget = last.policy.budget_bits if last else max(1000, link.rover.waiting_bits // 6)
    return visit.page(
        "downlink.html",
        contact=link,
        last=last,
        tasks=downlink.ListTasks(pb.ListTasksRequest(page_size=12)),
        arrived=downlink.ListRoverImages(pb.ListRoverImagesRequest(page_size=12)),
        waiting=downlink.ListRoverImages(
            pb.ListRoverImagesRequest(selection=_WAITING, page_size=8)
        ),
        compared=compared,
        unit=unit,
        series={
            name: [(point.bits / _UNITS[unit], point.relevant) for point in points]
            for name, points in curves.items()
            if len(points) > 1
        },
        units=_UNITS,
        budget_unit=_unit_for(budget),
        budget=budget / _UNITS[_unit_for(budget)],
        rankers=RANKERS,
    )


@pages.post("/downlink/passes", Role.EXPERT)
def start_pass(
    visit: Visit,
    budget: Annotated[float, Form(gt=0, le=10**9)],
    unit: Annotated[Literal["kbit", "Mbit", "Gbit"], Form()],
    novelty: Annotated[float, Form(ge=0, le=100)] = 10,
    ranker: Text = "terms",
    thumbnails: Flag = False,
    slowly: Flag = False,
) -> Response:
    if ranker not in RANKERS:
        raise BadInput(f"The ranker must be one of {', '.join(RANKERS)}.")
    bits = round(budget * _UNITS[unit])
    request = pb.StartPassRequest(
        policy=PassPolicy(budget_bits=bits, novelty=novelty / 100, ranker=RANKERS[ranker]),
        thumbnails=thumbnails,
        bits_per_second=max(bits // _WATCHED_SECONDS, _LEAST_RATE) if slowly else 0,
    )
    visit.client.downlink.StartPass(request)
    return visit.redirect("/downlink")


@pages.post("/downlink/passes/{number}/cut", Role.EXPERT)
def cut_pass(visit: Visit, number: Serial) -> Response:
    visit.client.downlink.CutPass(pb.CutPassRequest(number=number))
    return visit.redirect("/downlink")


@pages.get("/downlink/arrived", Role.VIEWER)
def arrived(visit: Visit, page: str = "") -> Response:
    listed = visit.client.downlink.ListRoverImages(pb.ListRoverImagesRequest(page_token=page))
    return visit.page("downlink_images.html", listed=listed, waiting=False)


@pages.get("/downlink/waiting", Role.VIEWER)
def waiting(visit: Visit, page: str = "") -> Response:
    request = pb.ListRoverImagesRequest(selection=_WAITING, page_token=page)
    listed = visit.client.downlink.ListRoverImages(request)
    return visit.page("downlink_images.html", listed=listed, waiting=True)


@pages.post("/downlink/request", Role.ANNOTATOR)
def request_image(
    visit: Visit, name: Text = "", withdraw: Flag = False, back: Text = "/downlink"
) -> Response:
    request = pb.RequestImageRequest(name=name.strip(), withdraw=withdraw)
    if all(image.delivered for image in visit.client.downlink.RequestImage(request).images):
        return visit.redirect(back, f"{request.name} has arrived already.")
    outcome = "no longer goes first" if withdraw else "goes first in the next pass"
    return visit.redirect(back, f"{request.name} {outcome}.")


@pages.get("/downlink/thumbnails/{key}", Role.VIEWER)
def thumbnail(visit: Visit, key: Serial) -> Response:
    webp = visit.client.downlink.ReadThumbnail(pb.ReadThumbnailRequest(key=key)).webp
    return Response(webp, 200, {"Cache-Control": "private, max-age=86400"}, "image/webp")


def _unit_for(bits: int) -> str:
    return next((unit for unit, scale in reversed(_UNITS.items()) if bits >= scale), "kbit")
