"""The command line that all studies share."""

import signal
from importlib import import_module
from pathlib import Path
from typing import Annotated

import click
import typer

from shared import cli


class _Homeless(typer.core.TyperCommand):
    """A study has no use for `--home`."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [each for each in super().get_params(ctx) if each.name != "home"]


def main(name: str, summary: str) -> None:
    app = cli.make_app(summary)

    @app.command(cls=_Homeless, help=summary)
    def command(
        data: Annotated[
            Path | None,
            typer.Option(metavar="PATH", exists=True, help="A folder with shops/NAME/, or one shop's folder or file."),
        ] = None,
        quick: Annotated[bool, typer.Option("--quick", help="A small sample and one seed, in under a minute.")] = False,
        seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first seed.")] = 0,
        seeds: Annotated[int | None, typer.Option(min=1, max=100, help="How many seeds to run.")] = None,
        out: Annotated[
            Path | None,
            typer.Option(metavar="DIR", file_okay=False, help="For the results. A stopped run resumes from it."),
        ] = None,
        jobs: Annotated[int, typer.Option(min=1, max=64, help="How many steps to run at once.")] = 2,
    ) -> None:
        from simulations.studies.running import conduct

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers stop too
        out = out or Path("build", "reports", name + "-quick" * quick)
        output = conduct(import_module(f"simulations.studies.{name}").STUDY, data, quick, seed, seeds, out, jobs)
        cli.emit(output.data(), output.text())
        cli.progress(f"The report is {out / 'report.html'}, with CSV and JSON beside it.")

    cli.run(app)
