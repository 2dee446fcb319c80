"""The commonest part of a report: methods side by side, each against one of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from simulations.reports.findings import Cell, Claim, Plot, Point, Source, Table
from simulations.research.scores import Scores

ERRORS = "MAE", "RMSE"


@dataclass(frozen=True)
class League:
    scores: Scores
    metrics: Sequence[str]
    """Methods are compared on the first."""

    def table(
        self,
        name: str,
        title: str,
        note: str,
        methods: Iterable[str],
        reference: str,
        paper: Mapping[str, Mapping[str, float]] | None = None,
    ) -> tuple[Table, Plot]:
        """`paper` holds the paper's columns, by method."""
        rows: list[dict[str, Cell]] = []
        points, against = [], f"{self.metrics[0]} / that of {reference}"
        for method in methods:
            found = None if method == reference else self.scores.compare(self.metrics[0], method, reference)
            points.append(Point("", "", method, 1 if method == reference else found))
            rows.append(
                {
                    "method": method,
                    **{metric: self.scores.mean(metric, method) for metric in self.metrics},
                    against: found,
                    **{f"paper: {column}": values.get(method) for column, values in (paper or {}).items()},
                }
            )
        better = "lower" if self.metrics[0] in ERRORS else "higher"
        return Table(name, title, note, rows), Plot("", f"{against} ({better} is better)", points)

    def beats(self, text: str, ours: str, *others: str, source: Source = "the paper") -> Claim:
        metric = self.metrics[0]
        evidence = {f"{ours} / {other}, {metric}": self.scores.compare(metric, ours, other) for other in others}
        return Claim(text, evidence, "lower" if metric in ERRORS else "higher", source)
