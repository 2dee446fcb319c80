"""What a case is given, what it reports, and how it times things."""

import shutil
import subprocess
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
from pydantic import BaseModel, computed_field

from shared.errors import UserError

Scale = Literal["quick", "usual", "large"]


@dataclass(frozen=True)
class Bench:
    folder: Path
    """Cases share it, so that they can share inputs."""
    scale: Scale
    """`large` adds to the `usual` inputs, and `quick` replaces them with tiny ones."""
    seed: int

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder of inputs that `make` fills, unless an earlier case or run has. Copy it before changing it."""
        folder = self.folder / f"{name}-{self.seed}"
        if not (done := folder / ".made").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            done.touch()
        return folder


class Figure(BaseModel):
    """One measurement. Less is better in every unit."""

    work: str
    value: float
    unit: Literal["s", "MB"]
    peer: str = ""
    peer_value: float | None = None
    target: float | None = None
    """The most that it should be: as a multiple of the peer's value or, without a peer, in its unit."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def met(self) -> bool | None:
        return None if self.target is None else self.value <= self.target * (self.peer_value or 1)


@dataclass
class Cost:
    seconds: float = 0
    megabytes: float = 0
    """The peak of the resident memory of a process and its children together."""


@contextmanager
def cost(pid: int | None = None) -> Iterator[Cost]:
    """What the block cost in time, and in the memory of that process, or else this one. It is filled in at the end."""
    found, process, stop = Cost(), psutil.Process(pid), threading.Event()

    def watch() -> None:
        while True:
            with suppress(psutil.Error):
                resident = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
                found.megabytes = max(found.megabytes, resident / 1e6)
            if stop.wait(0.05):
                return

    watcher, start = threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        yield found
    finally:
        found.seconds = time.perf_counter() - start
        stop.set()
        watcher.join()


def run_command(program: str, *arguments: object) -> Cost:
    """Run a program of this environment to its end, start-up included."""
    command = [shutil.which(program, path=sysconfig.get_path("scripts")) or program, *map(str, arguments)]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with process, cost(process.pid) as found:
        errors = process.communicate()[1]
    if process.returncode:
        raise UserError(f"{program} failed: {errors.decode().strip().splitlines()[-1:]}")
    return found
