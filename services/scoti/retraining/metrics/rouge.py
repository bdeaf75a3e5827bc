"""ROUGE-L (Lin, 2004) as the COCO evaluation has it: the best precision with the best recall."""

from collections.abc import Sequence

from scoti.retraining.metrics.ngrams import Words

BETA = 1.2


def rouge_l(caption: Words, references: Sequence[Words]) -> float:
    shared = [_longest_common_subsequence(caption, reference) for reference in references]
    if not any(shared):
        return 0.0
    precision = max(shared) / len(caption)
    recall = max(n / len(words) for n, words in zip(shared, references, strict=True) if n)
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def _longest_common_subsequence(caption: Words, reference: Words) -> int:
    above = [0] * (len(reference) + 1)
    for word in caption:
        row = [0]
        for place, other in enumerate(reference):
            row.append(above[place] + 1 if word == other else max(above[place + 1], row[-1]))
        above = row
    return above[-1]
