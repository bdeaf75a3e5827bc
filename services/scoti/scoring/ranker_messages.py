"""Rankers as the API names them."""

from scoti.errors import BadInput
from scoti.scoring.rankers import Ranker
from scoti.v1 import scoring_pb2 as pb

RANKER_MESSAGES = {
    Ranker.TERMS: pb.RANKER_TERMS,
    Ranker.BLEU: pb.RANKER_BLEU,
    Ranker.BLEU_SMOOTHED: pb.RANKER_BLEU_SMOOTHED,
}
_RANKERS = {message: ranker for ranker, message in RANKER_MESSAGES.items()}


def ranker_from(message: pb.Ranker.ValueType, *, default: Ranker) -> Ranker:
    if message == pb.RANKER_UNSPECIFIED:
        return default
    if message not in _RANKERS:
        raise BadInput(f"This server has no ranker {message}. Choose from {', '.join(Ranker)}.")
    return _RANKERS[message]
