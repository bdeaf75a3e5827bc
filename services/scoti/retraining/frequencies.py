"""How often people's captions name each term."""

from collections import Counter
from dataclasses import dataclass

from scoti.client import Client
from scoti.retraining.rounds.material import accepted_images
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary
from scoti.v1.archive_pb2 import GetArchiveStatusRequest, ListTaughtTermsRequest

MOST_CAPTIONS = 5000


@dataclass(frozen=True)
class Frequencies:
    # The archive's change feed was at this place.
    sequence: int
    captions: int
    terms: Counter[str]


class TermCounter:
    """Counts again only when the archive has changed."""

    def __init__(self, peers: Client, glossary: Glossary) -> None:
        self._peers, self._glossary = peers, glossary
        self._last: Frequencies | None = None

    def __call__(self) -> Frequencies:
        sequence = self._peers.archive.GetArchiveStatus(GetArchiveStatusRequest()).sequence
        if self._last is None or self._last.sequence != sequence:
            self._last = self._count(sequence)
        return self._last

    def _count(self, sequence: int) -> Frequencies:
        taught = self._peers.archive.ListTaughtTerms(ListTaughtTermsRequest()).terms
        known = frozenset(term.term for term in taught)
        texts = Counter(i.accepted.text for i in accepted_images(self._peers, MOST_CAPTIONS))
        terms: Counter[str] = Counter()
        for text, times in texts.items():
            terms.update(dict.fromkeys(caption_terms(text, self._glossary, known).named, times))
        return Frequencies(sequence, texts.total(), terms)
