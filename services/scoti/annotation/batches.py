"""The archive takes 1,000 images a call, and SQL statements are kept to the same size."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

BATCH = 1000

Item = TypeVar("Item")


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))
