"""A report as text for the terminal, and as CSV, JSON and one HTML file that needs nothing else."""

import base64
import csv
import io
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import rich.box
import rich.console
import rich.table

from merchant_client.importers.spreadsheet import guard
from shared.files import write_atomically
from simulations.reports.findings import Cell, Plot, Report, Table
from simulations.reports.plots import draw
from simulations.research.scores import Comparison

READING = (
    "A comparison is the ratio of two means over the same cases, with a 95% interval from resampling customers. A "
    "claim holds, or does not, when that interval and every seed lie on one side of 1. Intervals are not corrected for "
    "their number. A dash marks what was not run or had too few cases."
)
SYNTHETIC = "This data is synthetic. It says nothing about accuracy, so only controls are judged on it."


@dataclass(frozen=True)
class Output:
    report: Report
    settings: Mapping[str, object]
    versions: Mapping[str, str]
    synthetic: bool = False

    @property
    def title(self) -> str:
        return self.report.title + (" (synthetic data)" if self.synthetic else "")

    @property
    def notes(self) -> list[str]:
        return [SYNTHETIC] * self.synthetic + [*self.report.notes, READING]

    @property
    def verdicts(self) -> Table:
        rows: list[dict[str, Cell]] = [
            {
                "claim": claim.text,
                "from": claim.source,
                "verdict": "unclear" if self.synthetic and claim.source != "control" else claim.verdict,
                "evidence": "\n".join(f"{name}: {found or 'not measured'}" for name, found in claim.evidence.items()),
            }
            for claim in self.report.claims
        ]
        return Table("verdicts", "Verdicts", "", rows)

    @property
    def tables(self) -> list[Table]:
        return [*(part for part in self.report.parts if isinstance(part, Table)), self.verdicts]

    def data(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "synthetic": self.synthetic,
            "settings": {**self.settings, **self.report.settings},
            "versions": self.versions,
            "notes": self.notes,
            "tables": {
                table.name: {"title": table.title, "note": table.note, "rows": _flat(table)} for table in self.tables
            },
        }

    def text(self) -> str:
        width = None if sys.stdout.isatty() else 140
        console = rich.console.Console(file=io.StringIO(), width=width, markup=False, emoji=False, highlight=False)
        console.print(self.title)
        for table in self.tables:
            grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for name in table.columns:
                grid.add_column(name, justify="left" if table.is_text(name) else "right", overflow="fold")
            for row in table.shown():
                grid.add_row(*row)
            console.print(f"\n{table.title}\n", grid, *filter(None, [table.note]), sep="\n")
        console.print("", *self.notes, sep="\n")
        assert isinstance(console.file, io.StringIO)
        return "\n".join(line.rstrip() for line in console.file.getvalue().splitlines())

    def html(self) -> str:
        page = files(__package__).joinpath("report.html").read_text("utf-8")
        template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(page)
        return template.render(output=self, settings=self.data()["settings"], image=_image)

    def write(self, folder: Path) -> None:
        for table in self.tables:
            write_atomically(folder / f"{table.name}.csv", _csv(_flat(table)))
        write_atomically(folder / "results.json", json.dumps(self.data(), indent=2, allow_nan=False).encode())
        write_atomically(folder / "report.html", self.html().encode())


def _flat(table: Table) -> list[dict[str, object]]:
    """With two more columns for the interval of each comparison."""
    compared = {name for row in table.rows for name, cell in row.items() if isinstance(cell, Comparison)}

    def cells(name: str, cell: Cell) -> dict[str, object]:
        if name not in compared:
            return {name: cell}
        values = (cell.value, cell.low, cell.high) if isinstance(cell, Comparison) else (None,) * 3
        return dict(zip([name, f"{name} low", f"{name} high"], values, strict=True))

    return [{k: v for name in table.columns for k, v in cells(name, row.get(name)).items()} for row in table.rows]


def _csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    text = io.StringIO()
    lines = [*(list[object](row) for row in rows[:1]), *(list(row.values()) for row in rows)]
    csv.writer(text).writerows([guard(cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
    return text.getvalue().encode()


def _image(plot: Plot) -> str | None:
    svg = draw(plot)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" if svg else None
