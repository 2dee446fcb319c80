"""A real network on this machine: a coordinator and agents as separate processes, started by their own commands."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from shared.errors import UserError

SECONDS_TO_START = 120
SECONDS_TO_STOP = 15


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass
class Service:
    """A coordinator or an agent: its data folder, its commands, and its `run` process."""

    program: str
    home: Path
    options: tuple[str, ...] = ()
    """More options for `run`."""
    environment: Mapping[str, str] = field(default_factory=dict)
    port: int = 0
    """A free one is chosen at the first start, and kept."""
    process: subprocess.Popen[bytes] | None = None
    verb: str = "run"
    """The command that `start` runs: `serve` makes it one of the coordinator's workers."""

    @property
    def url(self) -> str:
        return f"{'https' if self.program == 'highstreet-server' else 'http'}://127.0.0.1:{self.port}"

    @property
    def log(self) -> Path:
        return self.home.with_name(f"{self.home.name}.log")

    def command(self, *arguments: object, progress: Callable[[str], None] = lambda _: None) -> Any:
        """Run a command to its end and return its JSON. A failure is a UserError with the command's last line."""
        with (
            self._spawn(["--json", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
            ThreadPoolExecutor(1) as threads,
        ):
            assert process.stdout
            assert process.stderr
            output, last = threads.submit(process.stdout.read), ""
            try:
                for line in process.stderr:
                    progress(last := line.decode().rstrip())
                if process.wait():
                    raise UserError(f"{self.program} {arguments[0]}: {last.removeprefix('error: ')}")
            finally:
                process.kill()
            return json.loads(output.result())

    def http(self, key: str | None = None) -> httpx.Client:
        """A client for its API."""
        ca = self.home / "ca.pem"
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            verify=ssl.create_default_context(cafile=ca if ca.exists() else None),
            trust_env=False,
            timeout=30,
        )

    def start(self) -> None:
        """Start `run`, and return once it answers."""
        self.port = self.port or free_port()
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process = self._spawn([self.verb, "--port", self.port, *self.options], stdout=log, stderr=log)
        deadline = time.monotonic() + SECONDS_TO_START
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.HTTPError), self.http() as client:
                client.get("/healthz").raise_for_status()
                return
            time.sleep(0.2)
        last_words = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise UserError(f"{self.program} did not start in {self.home}: {last_words}")

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(SECONDS_TO_STOP)
            self.process.kill()
            self.process.wait()

    def _spawn(self, arguments: list[object], **streams: Any) -> subprocess.Popen[bytes]:
        program = shutil.which(self.program, path=sysconfig.get_path("scripts")) or self.program
        inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}  # not the user's own
        command = [program, "--home", str(self.home), *map(str, arguments)]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, env={**inherited, **self.environment}, **streams)


@dataclass(frozen=True)
class ProcessNetwork:
    coordinator: Service
    agents: dict[str, Service]

    def start_agents(self) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(Service.start, self.agents.values()))

    def round(self, progress: Callable[[str], None] = lambda _: None) -> Any:
        """Run a round, and return what `highstreet-server round --json` prints."""
        return self.coordinator.command("round", progress=progress)


@contextmanager
def process_network(
    folder: Path,
    shops: Mapping[str, Iterable[Path]],
    port: int = 0,
    coordinator_options: Iterable[str] = (),
    environment: Mapping[str, str] | None = None,
    progress: Callable[[str], None] = lambda _: None,
    start_agents: bool = True,
) -> Iterator[ProcessNetwork]:
    """Start a coordinator, and an agent for each shop that has imported its files and joined. Stops them all after.

    The data folders are `folder/coordinator` and `folder/shops/NAME`, each with its log beside it. `port` is the
    coordinator's; 0 for any.
    """
    environment = environment or {}
    coordinator = Service("highstreet-server", folder / "coordinator", tuple(coordinator_options), environment, port)
    agents = {name: Service("highstreet-merchant", folder / "shops" / name, (), environment) for name in shops}

    def enrol(name: str) -> None:
        if files := list(shops[name]):
            agents[name].command("import", *files)
        agents[name].command("join", coordinator.command("invite", name)["invitation"], "--yes")
        progress(f"{name} has imported its data and joined")

    with ExitStack() as stack:
        for service in (coordinator, *agents.values()):
            stack.callback(service.stop)
        coordinator.start()
        progress(f"The coordinator is at {coordinator.url}")
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(enrol, agents))
        network = ProcessNetwork(coordinator, agents)
        if start_agents:
            network.start_agents()
            progress("The agents are running")
        yield network
