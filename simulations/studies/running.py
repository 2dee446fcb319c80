"""Running a study: its data, its steps with progress and resumption, and its files."""

import hashlib
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import joblib  # type: ignore[import-untyped]
import numpy as np
import pandas as pd

from shared import cli
from shared.errors import UserError
from shared.files import write_atomically
from simulations.reports.findings import Report
from simulations.reports.output import Output
from simulations.research import libraries
from simulations.research.scores import Scores
from simulations.research.shops import Shops, complete_journey, customers_of, load_shops, only_customers, since
from simulations.synthetic import MARK, Synthetic

QUICK_CUSTOMERS, QUICK_SALES = 120, 12_000
_SOURCES = "shared", "merchant_client", "server", "simulations"

Step = Callable[[], Scores]
"""It may run in another process, so it shares nothing with other steps."""


@dataclass(frozen=True)
class Run:
    shops: Shops
    seeds: range
    quick: bool
    kept: Path
    """Where finished steps lie."""
    jobs: int = 1

    def steps(self, steps: dict[str, Step]) -> Scores:
        """The scores of all, each labelled with the part of its name before any comma."""
        files, waiting = {name: self.kept / f"{_digest([name.encode()])}.parquet" for name in steps}, []
        for number, (name, step) in enumerate(steps.items(), 1):
            label = f"[{number}/{len(steps)}] {name}"
            if files[name].exists():
                cli.progress(f"{label}: kept from an earlier run")
            else:
                waiting.append(joblib.delayed(_take)(step, label, files[name]))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A worker stopped")  # joblib replaces one that has grown, between steps
            joblib.Parallel(max(1, min(self.jobs, len(waiting))), batch_size=1, max_nbytes=None)(waiting)
        scores = Scores.joined(
            Scores(pd.read_parquet(file)).labelled(step=name.partition(",")[0]) for name, file in files.items()
        )
        if not len(scores.rows):
            raise UserError("nothing could be tested: no known customer has a sale or a rating to hold out")
        return scores


def _take(step: Step, label: str, file: Path) -> None:
    cli.progress(label)
    start = time.monotonic()
    write_atomically(file, step().rows.to_parquet(index=False))
    cli.progress(f"{label}: done in {time.monotonic() - start:.0f} s")


@dataclass(frozen=True)
class Study:
    run: Callable[[Run], Report]
    needs: Literal["purchases", "reviews", "events"]
    seeds: int
    libraries: tuple[str, ...] = ()
    """The optional modules that its baselines come from."""


def conduct(
    study: Study, data: Path | None, quick: bool, seed: int, seeds: int | None, out: Path, jobs: int = 1
) -> Output:
    out.mkdir(parents=True, exist_ok=True)
    shops, source, synthetic = _shops(study, data, quick)
    versions = libraries.versions()
    fingerprint = _digest([repr((versions, quick, seed)).encode(), *_code(), *_contents(shops)])
    chosen = range(seed, seed + (seeds or (1 if quick else study.seeds)))
    run = Run(shops, chosen, quick, out / "steps" / fingerprint, jobs)
    report = study.run(run)
    if absent := libraries.absent(*study.libraries):
        skipped = f"The baselines that need {', '.join(absent)} were skipped: {libraries.how_to_install(*absent)}"
        report = replace(report, notes=[skipped, *report.notes])
    if quick:
        report = replace(report, notes=["This quick run tries the machinery on a small sample.", *report.notes])
    settings = {"data": source, "quick": quick, "seeds": list(run.seeds), "fingerprint": fingerprint}
    output = Output(report, settings, versions, synthetic)
    output.write(out)
    return output


def _shops(study: Study, data: Path | None, quick: bool) -> tuple[Shops, str, bool]:
    """With what to call them, and whether they are synthetic."""
    if not data and study.needs != "purchases" and not quick:
        raise UserError(f"this study needs {study.needs}: give --data PATH (docs/research.md lists public files)")
    cli.progress("Importing the shops")
    if data:
        shops, source = load_shops(data), data.resolve().name
        synthetic = any((folder / MARK).exists() for folder in [data, *data.resolve().parents[:3]])
    elif study.needs == "purchases":
        shops, source, synthetic = complete_journey(QUICK_CUSTOMERS if quick else None), "The Complete Journey", False
    else:
        wanted = {"reviews": study.needs == "reviews", "events": study.needs == "events"}
        plan = Synthetic(shops=1, customers=QUICK_CUSTOMERS, orders=2, **wanted)
        shops, source, synthetic = load_shops(plan), "synthetic", True
    lacking = [name for name, shop in shops.items() if not len(getattr(shop, study.needs))]
    if not (shops := {name: shop for name, shop in shops.items() if name not in lacking}):
        raise UserError(f"{data} has no {study.needs}, which this study needs")
    if lacking:
        cli.progress(cli.printable(f"Left out, for having no {study.needs}: {', '.join(lacking)}"))
    return _sample(shops) if quick else shops, source, synthetic


def _sample(shops: Shops) -> Shops:
    """Some customers of each shop, the same ones where shops share them, and their latest sales."""
    shuffled = np.random.default_rng(0).permutation(customers_of(*shops.values()))
    shops = {
        name: only_customers(shop, shuffled[np.isin(shuffled, customers_of(shop))][:QUICK_CUSTOMERS])
        for name, shop in shops.items()
    }
    days = np.sort(np.concatenate([shop.sales["day"] for shop in shops.values()]))
    return {name: since(shop, days[-QUICK_SALES]) for name, shop in shops.items()} if len(days) > QUICK_SALES else shops


def _code() -> Iterable[bytes]:
    """So that no step is kept across a change to a model."""
    root = Path(__file__).parents[2]
    return (file.read_bytes() for package in _SOURCES for file in sorted((root / package).rglob("*.py")))


def _contents(shops: Shops) -> Iterable[bytes]:
    for name, data in shops.items():
        yield f"{name} {data.timezone} {data.catalogue.model_dump_json()}".encode()
        for table in data.purchases, data.reviews, data.events:
            yield pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
