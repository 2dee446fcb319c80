"""Running the cases, each in a fresh process, and showing their figures."""

import importlib
import multiprocessing
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from merchant_client.lists import in_columns
from shared import cli
from shared.errors import UserError

try:
    from simulations.bench.measuring import Bench, Figure, Scale
except ModuleNotFoundError as error:
    raise UserError(f"the benchmarks need {error.name}: install Highstreet with its `bench` extra") from error


class Results(BaseModel):
    machine: str
    scale: Scale
    seed: int
    figures: list[Figure]


def run(cases: list[str], scale: Scale, seed: int, keep: Path | None) -> Results:
    figures: list[Figure] = []
    with nullcontext(keep) if keep else TemporaryDirectory(prefix="highstreet-") as folder:
        for case in cases:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                figures += child.submit(_measure, case, Bench(Path(folder).absolute(), scale, seed)).result()
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"
    return Results(machine=f"{machine}, Highstreet {version('highstreet')}", scale=scale, seed=seed, figures=figures)


def _measure(case: str, bench: Bench) -> list[Figure]:
    cli.progress(f"Measuring {case}")
    figures = []
    for figure in importlib.import_module(f"{__package__}.{case}").measure(bench):
        cli.progress(f"  {in_columns([_row(figure)])}")
        figures.append(figure)
    return figures


def as_text(results: Results) -> str:
    rows = [["Work", "Highstreet", "Peer", "Ratio", "Target"], *map(_row, results.figures)]
    return f"{in_columns(rows)}\n\n{results.machine}. A ratio under 1 is less than the peer's."


def _row(figure: Figure) -> list[str]:
    peer = ratio = target = ""
    if figure.peer_value:
        peer = f"{figure.peer}: {_amount(figure.peer_value, figure.unit)}"
        times = figure.value / figure.peer_value
        ratio = f"{times:.2f}" if times >= 0.1 else f"{times:.2g}"
    if figure.target is not None:
        most = f"{figure.target:.2f}" if figure.peer_value else _amount(figure.target, figure.unit)
        target = f"{most}, {'met' if figure.met else 'missed'}"
    return [figure.work, _amount(figure.value, figure.unit), peer, ratio, target]


def _amount(value: float, unit: str) -> str:
    """
    >>> _amount(0.0000412, "s"), _amount(95.3, "s"), _amount(1234.5, "MB")
    ('41.2 µs', '95.3 s', '1,234 MB')
    """
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
