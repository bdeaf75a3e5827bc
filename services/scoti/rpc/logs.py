"""Structured logs on standard error, each line with its request id."""

import logging

import structlog
from structlog.typing import EventDict, WrappedLogger

from scoti.rpc.callers import request_id


def log_as_json() -> None:
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.stdlib.ExtraAdder(),
            _add_request_id,
            structlog.processors.format_exc_info,
        ],
        processor=structlog.processors.JSONRenderer(),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("scoti").setLevel(logging.INFO)


def _add_request_id(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    if traced := request_id.get():
        event["request_id"] = traced
    return event
