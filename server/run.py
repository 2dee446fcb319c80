"""Starting and stopping the coordinator, and the workers that help it serve lists."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI

from server import attempts, console, published
from server.api import make_app, make_worker_app
from server.authority import Authority
from server.store import Store, network
from server.supervisor import Supervisor
from shared.errors import UserError
from shared.federation.flower.superlink import SuperLink
from shared.identity import LinkField
from shared.logs import start_logging
from shared.web.options import Listener
from shared.web.serving import CertificateWatcher, configure, repeating, serve

RENEW_EVERY = timedelta(days=30)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Port:
    """Where a process answers, and with which certificate if not one of the network's own."""

    listener: Listener
    certificate: Path | None
    private_key: Path | None
    origins: Sequence[str]

    @property
    def hosts(self) -> list[str]:
        return [urlsplit(self.listener.url).hostname or "localhost", self.listener.socket.getsockname()[0]]


def run(home: Path, port: Port, field: LinkField | None, round_every: timedelta) -> None:
    start_logging()
    store, url = Store(home), port.listener.url
    store.check_folder()
    if not store.is_set_up() and (home / published.FILE).exists():  # a new one would turn all its shops away
        raise UserError(f"{home} is the folder of a network that is not in this database: check DATABASE_URL")
    authority = Authority(home)
    own = authority.issue(port.hosts)
    superlink = SuperLink(home / "flower", own, own, authority.certificate)
    supervisor = Supervisor(store, superlink, round_every)
    app = make_app(store, lambda: superlink.url, authority.certificate, port.origins)
    console.mount(app, store, url)
    with ExitStack() as stack:
        server = stack.enter_context(_secured(app, port, authority, own))
        store.set_up(url, authority.to_trust(port.certificate), field)
        if published.serving(home).current() is None and attempts.last_number(store) and store.shops():
            log.warning("The snapshot is lost, so a round will make a new one")
            attempts.request(store)
        stack.enter_context(repeating(supervisor.step))
        stack.callback(supervisor.stop)
        log.info("The coordinator is at %s. Add a shop with `highstreet-server invite NAME`.", url)
        serve(server, port.listener)


def run_worker(store: Store, port: Port) -> None:
    start_logging()
    with store.reading() as session:
        network(session)
    store.check_folder()
    authority, app = Authority(store.home), make_worker_app(store, port.origins)
    with (
        TemporaryDirectory(prefix="highstreet-") as folder,
        _secured(app, port, authority, authority.issue(port.hosts, Path(folder))) as server,
    ):
        log.info("Serving lists at %s", port.listener.url)
        serve(server, port.listener)


@contextmanager
def _secured(app: FastAPI, port: Port, authority: Authority, own: Path) -> Iterator[uvicorn.Server]:
    """A server whose certificate is kept current."""
    server = configure(app, port.certificate, port.private_key, own)
    watcher = CertificateWatcher(server)

    def renew() -> float:
        authority.renew(own, port.hosts, RENEW_EVERY)
        return watcher.step()

    with repeating(renew):
        yield server
