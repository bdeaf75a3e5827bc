"""The API's methods, with what protos/ says of each: who may call it, and if a retry is safe."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache

from google.protobuf.descriptor import MethodDescriptor

import scoti.v1
from scoti.v1 import access_pb2


def _methods() -> Iterator[MethodDescriptor]:
    for module in pkgutil.iter_modules(scoti.v1.__path__, "scoti.v1."):
        if module.name.endswith("_pb2"):
            for service in importlib.import_module(
                module.name
            ).DESCRIPTOR.services_by_name.values():
                yield from service.methods


@cache
def permissions() -> dict[str, int]:
    """The least role for each method's path. A method that states none is not in the table."""
    return {
        f"/{method.containing_service.full_name}/{method.name}": role
        for method in _methods()
        if (role := method.GetOptions().Extensions[access_pb2.least_role])
    }


@cache
def safe_to_retry() -> list[dict[str, str]]:
    """Idempotent methods, named as gRPC's service config wants them."""
    return [
        {"service": method.containing_service.full_name, "method": method.name}
        for method in _methods()
        if method.GetOptions().idempotency_level
    ]
