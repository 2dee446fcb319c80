"""`import`, start-up included, beside pandas reading the same file into memory."""

import timeit
from collections.abc import Iterator
from functools import partial

import pandas as pd

from simulations.bench.measuring import Bench, Figure, run_command
from simulations.bench.shops import TINY, Size, merchant, next_day_file, orders_file, scratch_home, sizes

TIMES_READ_CSV = 8
_READ_CSV = "import sys, pandas; pandas.read_csv(sys.argv[1])"
_PROCESS = "a process that calls read_csv"


def measure(bench: Bench) -> Iterator[Figure]:
    for size in dict.fromkeys([TINY, *sizes(bench)]):
        yield from _imports(bench, size)


def _imports(bench: Bench, size: Size) -> Iterator[Figure]:
    file, work = orders_file(bench, size), f"Import {size.lines:,} lines"
    process = run_command("python", "-c", _READ_CSV, file)
    with scratch_home(bench) as home:
        first = merchant(home, "import", file)
        yield Figure(
            work=work, value=first.seconds, unit="s", peer=_PROCESS, peer_value=process.seconds, target=TIMES_READ_CSV
        )
        if size != TINY:
            call = min(timeit.repeat(partial(pd.read_csv, file), number=1, repeat=3))
            yield Figure(
                work=work, value=first.seconds, unit="s", peer="the call alone", peer_value=call, target=TIMES_READ_CSV
            )
        yield Figure(
            work=f"{work}: memory", value=first.megabytes, unit="MB", peer=_PROCESS, peer_value=process.megabytes
        )
        again = merchant(home, "import", file)
        yield Figure(
            work=f"{work} again", value=again.seconds, unit="s", peer="the first time", peer_value=first.seconds
        )
        day = merchant(home, "import", next_day_file(bench, size))
    with scratch_home(bench) as home:
        merchant(home, "settings")  # makes the store
        yield Figure(
            work=f"Import a day's orders on top of {size.lines:,} lines",
            value=day.seconds,
            unit="s",
            peer="into an empty store",
            peer_value=merchant(home, "import", next_day_file(bench, size)).seconds,
        )
