"""Templates, in which every value is escaped, and the filters that they format with."""

from datetime import UTC, datetime
from urllib.parse import urlencode

from google.protobuf.timestamp_pb2 import Timestamp
from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.filesize import decimal

from scoti.web.charts import lay_out_chart


def link(path: str, /, **parameters: object) -> str:
    """A path with those of the parameters that have a value."""
    given = {name: value for name, value in parameters.items() if value or value == 0}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def _moment(time: Timestamp | datetime) -> str:
    if isinstance(time, Timestamp):
        if not time.seconds:
            return ""
        time = time.ToDatetime(UTC)
    return f"{time:%Y-%m-%d %H:%M} UTC"


def _count(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' if noun and number != 1 else ''}".strip()


def _percent(share: float) -> str:
    return f"{share:.0%}"


_environment = Environment(
    loader=PackageLoader("scoti.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals.update(link=link, lay_out_chart=lay_out_chart)
_environment.filters.update(moment=_moment, count=_count, percent=_percent, size=decimal)


def render(template: str, /, **context: object) -> str:
    return _environment.get_template(template).render(context)
