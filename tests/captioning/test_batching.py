import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoti.captioning.batching import Batcher
from scoti.captioning.runner import Outputs
from scoti.captioning.settings import CaptioningSettings
from scoti.errors import Overloaded


class Echo:
    """A network that gives each row back, and can hold its worker."""

    def __init__(self, held=False):
        self.batches = []
        self.entered, self.released = threading.Event(), threading.Event()
        if not held:
            self.released.set()

    def __call__(self, rows):
        self.entered.set()
        assert self.released.wait(60)
        self.batches.append(rows.tolist())
        return Outputs(*[rows] * 5)


@pytest.fixture
def busy():
    """A batcher whose one worker is inside the network, on the row 0."""
    network = Echo(held=True)
    with closing(Batcher(batch_size=4, workers=1, capacity=12)) as batcher:
        batcher.submit(network, np.array([0]))
        assert network.entered.wait(60)
        yield batcher, network
        network.released.set()


@settings(max_examples=40)
@given(st.lists(st.integers(1, 20), min_size=1, max_size=8), st.integers(1, 8), st.integers(1, 3))
def test_every_caller_gets_its_own_rows_in_order(sizes, batch_size, workers):
    network = Echo()
    jobs = [np.arange(size) + 100 * caller for caller, size in enumerate(sizes)]
    with closing(Batcher(batch_size=batch_size, workers=workers, capacity=16)) as batcher:
        futures = [batcher.submit(network, rows, wait=True) for rows in jobs]
        for rows, future in zip(jobs, futures, strict=True):
            assert future.result().token_ids.tolist() == rows.tolist()
    assert max(map(len, network.batches)) <= batch_size


def test_callers_that_wait_together_share_a_batch(busy):
    batcher, network = busy
    futures = [batcher.submit(network, np.array([row])) for row in (1, 2, 3)]
    network.released.set()
    futures[-1].result()
    assert network.batches == [[0], [1, 2, 3]]


def test_two_versions_never_share_a_batch(busy):
    batcher, network = busy
    other = Echo()
    futures = [batcher.submit(net, np.array([row])) for row, net in [(1, other), (2, network)]]
    network.released.set()
    assert [future.result().token_ids.tolist() for future in futures] == [[1], [2]]
    assert other.batches == [[1]]


def test_one_picture_overtakes_a_bulk_call(busy):
    batcher, network = busy
    bulk = batcher.submit(network, np.arange(10, 21))
    batcher.submit(network, np.array([1]))
    network.released.set()
    bulk.result()
    assert network.batches[1][0] == 1


def test_a_full_queue_refuses_while_the_worker_is_still_busy(busy):
    batcher, network = busy
    batcher.submit(network, np.arange(12))
    with pytest.raises(Overloaded, match="12 views waiting"):
        batcher.submit(network, np.array([1]))


def test_a_caller_that_asks_to_wait_gets_room_later(busy):
    batcher, network = busy
    batcher.submit(network, np.arange(12))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(batcher.submit, network, np.array([99]), wait=True)
        network.released.set()
        assert waiting.result().result().token_ids.tolist() == [99]


def test_cancelled_work_frees_its_room_and_is_never_run(busy):
    batcher, network = busy
    batcher.submit(network, np.arange(12)).cancel()
    later = batcher.submit(network, np.array([99]))
    network.released.set()
    later.result()
    assert network.batches == [[0], [99]]


def test_a_failed_batch_fails_its_callers_and_no_later_one():
    def broken(_rows):
        raise RuntimeError("out of memory")

    with closing(Batcher(batch_size=4, workers=1, capacity=12)) as batcher:
        with pytest.raises(RuntimeError, match="out of memory"):
            batcher.submit(broken, np.arange(9)).result()
        assert batcher.submit(Echo(), np.array([7])).result().token_ids.tolist() == [7]


def test_the_default_queue_holds_a_bulk_add_and_the_largest_mosaic():
    network, capacity = Echo(held=True), CaptioningSettings().captioning_queue
    with closing(Batcher(batch_size=4, workers=1, capacity=capacity)) as batcher:
        futures = [batcher.submit(network, np.arange(size)) for size in (128, 128, 128, 512)]
        network.released.set()
        assert [len(future.result().token_ids) for future in futures] == [128, 128, 128, 512]
