"""Runs inside Triton, in place of NVIDIA's PyTorch backend, which NVIDIA's wheel leaves out."""

import json
from pathlib import Path
from typing import Any

import torch
import triton_python_backend_utils as triton  # type: ignore[import-not-found]
from torch.utils import dlpack

from scoti.models.export import load_exported


class TritonPythonModel:
    """Tensors cross by DLPack, since the wheel's NumPy interface needs NumPy 1."""

    def initialize(self, arguments: dict[str, str]) -> None:
        config = json.loads(arguments["model_config"])
        self._input = config["input"][0]["name"]
        self._outputs = [output["name"] for output in config["output"]]
        if threads := config["parameters"].get("INTRA_OP_THREAD_COUNT"):
            torch.set_num_threads(int(threads["string_value"]))
        self._module = load_exported(Path(triton.get_model_dir(), "model.pt"))

    def execute(self, requests: list[Any]) -> list[Any]:
        parts = [
            dlpack.from_dlpack(triton.get_input_tensor_by_name(request, self._input).to_dlpack())
            for request in requests
        ]
        sizes = [len(part) for part in parts]
        outputs = [output.split(sizes) for output in self._module(torch.cat(parts))]
        return [self._response(rows) for rows in zip(*outputs, strict=True)]

    def _response(self, rows: tuple[torch.Tensor, ...]) -> Any:
        tensors = [
            triton.Tensor.from_dlpack(name, tensor.contiguous().__dlpack__())
            for name, tensor in zip(self._outputs, rows, strict=True)
        ]
        return triton.InferenceResponse(tensors)
