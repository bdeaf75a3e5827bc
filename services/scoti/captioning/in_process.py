"""Runs the TorchScript module in this process."""

import os
import threading

import torch

from scoti.captioning.runner import Network, Outputs, Pixels
from scoti.captioning.settings import CaptioningSettings
from scoti.models.export import load_module
from scoti.models.version import ModelVersion


class InProcessRunner:
    """On a CPU each core takes whole batches: threads that share one wait for each other."""

    def __init__(self, settings: CaptioningSettings) -> None:
        self._settings = settings
        self._thread = threading.local()
        self._lock = threading.Lock()
        on_cpu = settings.device == "cpu"
        self.batch_size = 8 if on_cpu else 64
        self.workers = _cores() if on_cpu else 2

    def load(self, version: ModelVersion) -> Network:
        module = load_module(version, self._settings.device, self._settings.precision)

        def run(pixels: Pixels) -> Outputs:
            self._keep_to_one_core()
            return Outputs._make(tensor.cpu().numpy() for tensor in module(torch.tensor(pixels)))

        return run

    def close(self) -> None:
        """Nothing is held open."""

    def _keep_to_one_core(self) -> None:
        if hasattr(self._thread, "confined"):
            return
        with self._lock:
            usual = torch.get_num_threads()
            torch.set_num_threads(1)
            # That also set the default of threads to come, such as one that trains.
            restore = threading.Thread(target=torch.set_num_threads, args=(usual,))
            restore.start()
            restore.join()
        self._thread.confined = True


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
