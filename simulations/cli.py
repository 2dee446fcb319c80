"""`highstreet-sim`. Commands import what they need when they run, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from shared import cli
from shared.errors import UserError
from simulations import audit, bench

app = cli.make_app("Whole networks on this machine: a demo, predictions to evaluate, a privacy audit and benchmarks.")


@app.command()
def demo(
    keep_running: Annotated[bool, typer.Option("--keep-running", help="Leave the network up to explore.")] = False,
) -> None:
    """Run a real network of four shops on public grocery data, and show what a first-time visitor gets."""
    from simulations.demo import run

    run(keep_running)


@app.command()
def predict(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="With shops/NAME/*.csv and queries.csv.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the answers.")],
    alone: Annotated[bool, typer.Option("--alone", help="Train each shop without the network.")] = False,
    coordinator: Annotated[bool, typer.Option("--coordinator", help="Ask the coordinator, not the agents.")] = False,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="One method instead of the blend.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same answers.")] = 0,
) -> None:
    """Import each shop, run a round, and answer the queries."""
    if alone and coordinator:
        raise UserError("--alone has no coordinator to ask")
    from simulations.predict import predict

    summary = predict(folder, out, alone, coordinator, method, seed, cli.progress)
    coverage = "".join(
        f"\nThe {kind} lists cover {part:.0%} of the catalogue." for kind, part in summary.coverage.items()
    )
    cli.emit(summary.model_dump(), f"Answered {summary.queries:,} queries in {out}.{coverage}")


app.command("audit")(audit.command)
app.command("bench")(bench.command)


def main() -> None:
    cli.run(app)
