"""The parts of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from simulations.research.scores import Comparison

Cell = str | int | float | Comparison | None
Verdict = Literal["holds", "does not hold", "unclear"]
Source = Literal["the paper", "us", "control"]
"""A control tests the harness on synthetic data. The others are claims of accuracy."""
NEGLIGIBLE = 1.02


@dataclass(frozen=True)
class Table:
    name: str
    """Its CSV file's."""
    title: str
    note: str
    rows: Sequence[Mapping[str, Cell]]
    digits: int = 4

    @property
    def columns(self) -> list[str]:
        """Without those of a paper that has no figure for any row."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if not name.startswith("paper: ") or any(row.get(name) for row in self.rows)]

    def is_text(self, column: str) -> bool:
        return any(isinstance(row.get(column), str) for row in self.rows)

    def shown(self) -> list[list[str]]:
        return [[self._shown(row.get(name)) for name in self.columns] for row in self.rows]

    def _shown(self, cell: Cell) -> str:
        if isinstance(cell, int | float):
            return f"{cell:,}" if isinstance(cell, int) else f"{cell:,.{self.digits}f}"
        return "–" if cell is None else str(cell)


class Point(NamedTuple):
    panel: str
    series: str
    x: str
    y: float | Comparison | None


@dataclass(frozen=True)
class Plot:
    title: str
    axis: str
    points: Sequence[Point]
    curves: bool = False
    """The values of `x` have an order, so points are joined."""


Part = Table | Plot


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: Mapping[str, Comparison | None]
    """Each must bear the claim out."""
    expect: Literal["higher", "lower", "no gain"] = "higher"
    source: Source = "the paper"

    @property
    def verdict(self) -> Verdict:
        verdicts = {self._judge(each) for each in self.evidence.values()}
        return "does not hold" if "does not hold" in verdicts else "holds" if verdicts == {"holds"} else "unclear"

    def _judge(self, found: Comparison | None) -> Verdict:
        """The interval and every seed must be on one side."""
        if found is None:
            return "unclear"
        low, high = min(found.low, *found.seeds), max(found.high, *found.seeds)
        holds, fails = {
            "higher": (low > 1, high <= 1),
            "lower": (high < 1, low >= 1),
            "no gain": (high < NEGLIGIBLE and low <= 1, low > 1),
        }[self.expect]
        return "holds" if holds else "does not hold" if fails else "unclear"


@dataclass(frozen=True)
class Report:
    title: str
    parts: Sequence[Part]
    claims: Sequence[Claim]
    notes: Sequence[str] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    """The study's own, beside the command's."""
