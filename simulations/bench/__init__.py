"""`highstreet-sim bench`. A case is a module here with a function `measure`, and a line in `CASES`."""

from pathlib import Path
from typing import Annotated

import typer

from shared import cli
from shared.errors import UserError

CASES = {
    "lists": "one list in process, and `recommend --all`",
    "http": "the agent's and the coordinator's API, and their memory",
    "commands": "how soon a command answers",
    "importing": "`import`",
    "training": "`train`, the first time and on the next night",
    "growth": "time and memory at ten times the size",
    "bncf": "BNCF against the paper's loop",
    "masked_sum": "the masked sum against Flower's SecAgg+",
    "rounds": "whole rounds, in process and over the real SuperLink",
}


def command(
    cases: Annotated[list[str] | None, typer.Argument(metavar="[CASE]...", help=f"Of {', '.join(CASES)}.")] = None,
    large: Annotated[bool, typer.Option("--large", help="Add the largest inputs, which take over an hour.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Tiny inputs, to check that it runs.")] = False,
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the made-up shops here, for next time.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Another seed gives other inputs.")] = 0,
) -> None:
    """Time each feature beside its peer. Run it on an idle machine."""
    if unknown := set(cases or []) - CASES.keys():
        raise UserError(f"there is no case {min(unknown)!r}: choose from {', '.join(CASES)}")
    if large and quick:
        raise UserError("choose one of --large and --quick")
    from simulations.bench.running import as_text, run

    results = run(cases or list(CASES), "large" if large else "quick" if quick else "usual", seed, keep)
    cli.emit(results.model_dump(), as_text(results))
