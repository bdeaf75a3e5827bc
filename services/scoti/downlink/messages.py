"""The planner's inputs and verdicts, to and from their messages."""

import zlib

from scoti.downlink.planner import DEFAULT_NOVELTY, Policy
from scoti.downlink.tasks import Task
from scoti.downlink.verdicts import Verdict
from scoti.errors import BadInput
from scoti.rpc.times import timestamp
from scoti.scoring.rankers import Ranker
from scoti.v1 import planning_pb2 as pb
from scoti.v1 import scoring_pb2
from scoti.v1.onboard_pb2 import Catalogue

_RANKERS = {
    scoring_pb2.RANKER_UNSPECIFIED: Ranker.TERMS,
    scoring_pb2.RANKER_TERMS: Ranker.TERMS,
    scoring_pb2.RANKER_BLEU: Ranker.BLEU,
    scoring_pb2.RANKER_BLEU_SMOOTHED: Ranker.BLEU_SMOOTHED,
}
_RAW_DEFLATE = -15
_YEAR_10000 = 253_402_300_800


def task_from(message: pb.DownlinkTask, delivered: int = 0) -> Task:
    expires = message.expire_time.seconds if message.HasField("expire_time") else None
    if expires is not None and not 0 <= expires < _YEAR_10000:
        raise BadInput("A task's expiry must lie between the years 1970 and 9999.")
    weight = message.weight if message.HasField("weight") else 1.0
    return Task(message.text.strip(), weight, message.quota or None, expires, delivered)


def task_message(task: Task) -> pb.DownlinkTask:
    return pb.DownlinkTask(
        text=task.text,
        weight=task.weight,
        quota=task.quota or 0,
        expire_time=timestamp(task.expires),
    )


def policy_from(message: pb.PassPolicy) -> Policy:
    if message.ranker not in _RANKERS:
        raise BadInput(f"There is no ranker {message.ranker}. See the Ranker enum.")
    novelty = message.novelty if message.HasField("novelty") else DEFAULT_NOVELTY
    return Policy(message.budget_bits, novelty, _RANKERS[message.ranker])


def policy_message(policy: Policy) -> pb.PassPolicy:
    ranker = scoring_pb2.Ranker.Value(f"RANKER_{policy.ranker.name}")
    return pb.PassPolicy(budget_bits=policy.budget, novelty=policy.novelty, ranker=ranker)


def verdict_message(verdict: Verdict) -> pb.Verdict:
    cause = pb.Cause.ValueType(verdict.cause)
    return pb.Verdict(cause=cause, reason=verdict.reason, served=verdict.served)


def compress_catalogue(catalogue: Catalogue) -> bytes:
    return zlib.compress(catalogue.SerializeToString(), level=9, wbits=_RAW_DEFLATE)


def expand_catalogue(compressed: bytes) -> Catalogue:
    return Catalogue.FromString(zlib.decompress(compressed, wbits=_RAW_DEFLATE))
