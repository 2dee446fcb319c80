"""One round, in a process of its own: Flower keeps a run's identity in globals, and the memory is freed after it."""

import logging
import sys
import tempfile
from functools import partial
from pathlib import Path

from server import attempts, published
from server.authority import Authority
from server.round import run_round
from server.snapshot import Snapshot
from server.store import Store
from shared.children import live
from shared.errors import UserError
from shared.federation.federation import Federation
from shared.federation.flower.job import run_on_superlink

log = logging.getLogger(__name__)


def main(home: str, attempt_id: str, superlink: str) -> None:
    """Started while the shops are being called, so that it has loaded by the time that they are there."""
    tempfile.tempdir = home  # unfinished uploads wait in files, and a container's /tmp is in memory
    store, attempt = Store(Path(home)), int(attempt_id)
    names = attempts.wait_until_seated(store, attempt)
    report = partial(attempts.report, store, attempt)

    def job(federation: Federation) -> Snapshot:
        try:
            previous = published.begin_round(store) or Snapshot(number=attempts.last_number(store))
            previous = published.with_kept_pairs(store.home, previous)
            return run_round(federation, previous, report, keep_pairs=partial(published.keep_pairs, store.home))
        finally:
            for problem in federation.problems:
                report(problem)

    try:
        snapshot = run_on_superlink(superlink, Authority(store.home).certificate.read_bytes(), names, job)
        if not snapshot.shops:
            raise UserError("no shop reached the last step")
        published.publish(store, snapshot)
    except Exception as error:
        if not isinstance(error, UserError):
            log.exception("The round raised an exception")
        attempts.fail(store, str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}")
        return
    shops, contributors = list(snapshot.shops), list(snapshot.contributors)
    attempts.finish(store, attempt, round=snapshot.number, shops=shops, contributors=contributors, note=snapshot.note)


if __name__ == "__main__":
    live(lambda _: main(*sys.argv[1:]))
