"""Measurements, their targets, and how each reads in a table."""

import statistics
from dataclasses import dataclass, field
from typing import NamedTuple


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{number(seconds / size)} {unit}"
    return f"{number(seconds / 1e-9)} ns"


@dataclass(frozen=True)
class AtLeast:
    """In a race: this many times as fast as the rival."""

    bound: float
    words = "at least"

    def met(self, value: float) -> bool:
        return value >= self.bound


@dataclass(frozen=True)
class Within:
    """In a race: taking no more than this many times the rival's time."""

    bound: float
    words = "within"

    def met(self, value: float) -> bool:
        return value * self.bound >= 1


@dataclass(frozen=True)
class AtMost:
    bound: float
    words = "at most"

    def met(self, value: float) -> bool:
        return value <= self.bound


Target = AtLeast | Within


def quantity(text: str, unit: str) -> str:
    return f"{text}x" if unit == "x" else f"{text} {unit}".strip()


def verdict(target: Target | AtMost | None, value: float | None, unit: str) -> str:
    if target is None:
        return ""
    wanted = f"{target.words} {quantity(f'{target.bound:g}', unit)}"
    if value is None:
        return wanted
    return f"{wanted}: {'met' if target.met(value) else 'MISSED'}"


class Cells(NamedTuple):
    """A row of the published table."""

    work: str
    ours: str
    rival: str = ""
    theirs: str = ""
    speed_up: str = ""
    cores: str = ""
    peaks: str = ""


@dataclass
class Timing:
    name: str
    amount: float = 1
    seconds: list[float] = field(default_factory=list)
    cores: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    missing: str = ""  # why a peer did not run

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def peak_mib(self) -> float:
        return self.peak_bytes / 2**20

    def describe(self, unit: str) -> str:
        """The median, and half the interquartile range as a share of it."""
        if self.missing:
            return f"missing ({self.missing})"
        time = duration(self.median / self.amount) + (f"/{unit}" if unit else "")
        if len(self.seconds) == 1:
            return f"{time}, one run"
        low, median, high = statistics.quantiles(self.seconds, method="inclusive")
        return f"{time} ±{(high - low) / 2 / median:.0%}"


@dataclass
class Row:
    work: str
    ours: Timing
    theirs: Timing
    target: Target | None
    unit: str
    published: bool = False

    @property
    def ratio(self) -> float | None:
        """How many times as fast as the rival; None if that is missing."""
        if self.theirs.missing:
            return None
        return (self.theirs.median / self.theirs.amount) / (self.ours.median / self.ours.amount)

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio is not None and not self.target.met(self.ratio)

    def cells(self) -> Cells:
        sides = [side for side in (self.ours, self.theirs) if not side.missing]
        return Cells(
            self.work,
            self.ours.describe(self.unit),
            self.theirs.name,
            self.theirs.describe(self.unit),
            f"{number(self.ratio)}x" if self.ratio else "",
            " / ".join(f"{statistics.median(side.cores):.1f}" for side in sides),
            " / ".join(f"{side.peak_mib:,.0f}" for side in sides),
        )

    def describe(self) -> str:
        work, ours, rival, theirs, ratio, cores, peaks = self.cells()
        target = verdict(self.target, self.ratio, "x")
        parts = (f"{self.ours.name} {ours}", f"{rival} {theirs}", ratio, target, f"cores {cores}", f"peak {peaks} MiB")
        return f"{work}\n    {' | '.join(filter(None, parts))}"


@dataclass
class Figure:
    work: str
    value: float
    unit: str
    target: AtLeast | AtMost | None
    published: bool = False

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.target.met(self.value)

    def cells(self) -> Cells:
        return Cells(self.work, quantity(number(self.value), self.unit))

    def describe(self) -> str:
        parts = (self.cells().ours, verdict(self.target, self.value, self.unit))
        return f"{self.work}\n    {' | '.join(filter(None, parts))}"


@dataclass
class Results:
    """What one module publishes."""

    hardware: str
    rows: list[Cells]
