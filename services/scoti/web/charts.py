"""The geometry of a line chart, for the macro in templates/charts.html."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

Point = tuple[float, float]

# The plot's edges within the SVG's 480 by 260 view box.
LEFT, RIGHT, TOP, BOTTOM = 52, 464, 12, 216


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    start: float
    end: float

    def place(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    lines: dict[str, list[Point]]


def lay_out_chart(series: Mapping[str, Iterable[Point]], from_zero: bool = True) -> Chart | None:
    """None when there is no point to draw."""
    lines = {
        name: [(x, y) for x, y in points if math.isfinite(x) and math.isfinite(y)]
        for name, points in series.items()
    }
    xs = [x for line in lines.values() for x, _ in line]
    ys = [y for line in lines.values() for _, y in line] + [0.0] * from_zero
    if not xs:
        return None
    return Chart(Axis(_round_ticks(xs), LEFT, RIGHT), Axis(_round_ticks(ys), BOTTOM, TOP), lines)


def _round_ticks(values: list[float]) -> list[float]:
    low, high = min(values), max(values)
    high = high if high > low else low + 1
    least = (high - low) / 5
    if all(float(value).is_integer() for value in values) and high > 1:
        least = max(least, 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(at * step, 12) for at in range(first, max(last, first + 1) + 1)]
