"""How soon a command answers, start-up included."""

from collections.abc import Iterator
from statistics import median

from simulations.bench.measuring import Bench, Figure, run_command
from simulations.bench.shops import email, sizes, trained_shop


def measure(bench: Bench) -> Iterator[Figure]:
    def timed(work: str, target: float, *command: object) -> Figure:
        runs = [run_command(str(command[0]), *command[1:]) for _ in range(1 if bench.scale == "quick" else 5)]
        return Figure(work=work, value=median(run.seconds for run in runs), unit="s", target=target)

    for program in "highstreet-merchant", "highstreet-server", "highstreet-sim":
        yield timed(f"`{program} --help`", 0.3, program, "--help")
    for size in sizes(bench):
        merchant = "highstreet-merchant", "--home", trained_shop(bench, size)
        yield timed(f"`status`, {size}", 1, *merchant, "status")
        yield timed(f"`recommend --email`, {size}", 1, *merchant, "recommend", "--email", email(1))
        yield timed(f"`recommend --basket`, {size}", 1, *merchant, "recommend", "--basket", "p1", "--basket", "p2")
