"""Short forms of the calls that many tests make."""

from scoti.images.products import Product
from scoti.rpc.file_chunks import chunks_of
from scoti.v1 import downlink_pb2 as pb

AMPLE = 10**9


def submit(client, text, **fields):
    return client.downlink.SubmitTask(pb.SubmitTaskRequest(task={"text": text, **fields})).status


def task(client, task_id):
    return client.downlink.GetTask(pb.GetTaskRequest(id=task_id)).status


def upload(client, *files):
    products = [file if isinstance(file, Product) else Product(file) for file in files]
    requests = (pb.UploadToRoverRequest(chunk=c) for p in products for c in chunks_of(p))
    return client.downlink.UploadToRover(requests).loaded


def start_pass(client, budget, *, thumbnails=False, rate=0, **policy):
    request = pb.StartPassRequest(
        policy={"budget_bits": budget, **policy}, thumbnails=thumbnails, bits_per_second=rate
    )
    return client.downlink.StartPass(request).started


def watch(client, started):
    replies = client.downlink.WatchPass(pb.WatchPassRequest(number=started.number))
    return (reply.latest for reply in replies)


def run_pass(client, budget, **options):
    *_, ended = watch(client, start_pass(client, budget, **options))
    return ended


def delivered(client, task_id=0):
    """In the order of arrival."""
    request = pb.ListRoverImagesRequest(task_id=task_id, page_size=1000)
    return list(client.downlink.ListRoverImages(request).images)[::-1]


def waiting(client):
    request = pb.ListRoverImagesRequest(selection="SELECTION_WAITING", page_size=1000)
    return list(client.downlink.ListRoverImages(request).images)


def link_status(client):
    return client.downlink.GetLinkStatus(pb.GetLinkStatusRequest())
