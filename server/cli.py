"""`highstreet-server`. Commands import what they need when they run, so that `--help` is quick."""

import time
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from shared import cli
from shared.errors import UserError
from shared.web import options

if TYPE_CHECKING:
    from server.store import Store

MAX_QUOTA = 1_000_000_000
SECONDS_TO_START = 15

app = cli.make_app("Run a network of shops that learn from each other without sharing their orders.")


def main() -> None:
    cli.run(app)


@app.command()
def run(
    port: options.Port = 8443,
    host: options.Host = "127.0.0.1",
    public_url: options.PublicUrl = None,
    certificate: options.Certificate = None,
    private_key: options.PrivateKey = None,
    origins: options.Origins = None,
    link_by: Annotated[
        Literal["email", "phone", "member_id"] | None,
        typer.Option(help="What customers are matched by across shops (email at first). Fixed once a shop joins."),
    ] = None,
    round_every: Annotated[
        float, typer.Option(min=0.001, max=1e5, metavar="HOURS", help="The time between rounds.")
    ] = 24,
) -> None:
    """Run the coordinator. The first start creates its database, certificate authority and keys."""
    from shared.running import only_run

    if public_url and not public_url.startswith("https://"):
        raise UserError("--public-url must start with https://")
    home, allowed = cli.home("server"), options.origins(origins)
    with only_run(home):
        listener = options.listen(host, port, "https", public_url)
        from server import run as coordinator

        where = coordinator.Port(listener, certificate, private_key, allowed)
        coordinator.run(home, where, link_by, timedelta(hours=round_every))


@app.command()
def serve(
    port: options.Port = 8444,
    host: options.Host = "127.0.0.1",
    public_url: options.PublicUrl = None,
    certificate: options.Certificate = None,
    private_key: options.PrivateKey = None,
    origins: options.Origins = None,
) -> None:
    """Run a worker, which serves lists from the same folder and database as `run`. Start as many as you need."""
    allowed, listener = options.origins(origins), options.listen(host, port, "https", public_url)
    from server.run import Port, run_worker

    run_worker(_store(), Port(listener, certificate, private_key, allowed))


@app.command()
def console() -> None:
    """Print a link that signs you in to the console. It works once."""
    from server.store import network
    from shared.web.pages.logins import Logins

    store = _store()
    with store.reading() as session:
        url = network(session).url
    link = Logins(store.engine, url, "console").new_link()
    cli.emit({"link": link}, link)


@app.command()
def invite(
    name: Annotated[str | None, typer.Argument(help="The shop's name in this network.")] = None,
    names: Annotated[
        typer.FileText | None,
        typer.Option("--from", encoding="utf-8-sig", help="Invite each name in this file, one a line, and print CSV."),
    ] = None,
    quota: Annotated[int, typer.Option(min=0, max=MAX_QUOTA, help="People it may ask about in 30 days.")] = 100_000,
    days: Annotated[float, typer.Option(min=0, max=365, help="How long the invitation is valid.")] = 7,
) -> None:
    """Print a one-time invitation for a shop, or for each of many."""
    from server import members

    if (name is None) == (names is None):
        raise UserError("give either a shop's name or --from FILE")
    if not days:
        raise UserError("--days must be more than 0, or the invitation would have expired already")
    try:
        wanted = [line.strip() for line in names if line.strip()] if names else [name or ""]
    except UnicodeDecodeError as error:
        raise UserError("the file of names is not UTF-8 text") from error
    made = members.invite(_store(), wanted, quota, timedelta(days=days))
    rows = [{"name": shop, "invitation": str(invitation)} for shop, invitation in made.items()]
    if names:
        cli.emit(rows, members.as_csv(made))
    else:
        cli.emit(rows[0], rows[0]["invitation"])


@app.command("round")
def round_() -> None:
    """Run a round now, and wait for it."""
    from server import attempts
    from server.status import Outcome
    from shared.running import is_running

    store = _store()
    if not is_running(store.home):
        raise UserError("the coordinator is not running: start it with `highstreet-server run`")
    outcome = Outcome.of(attempts.follow(store, attempts.request(store), cli.progress))
    if outcome.state == "failed":
        raise UserError(f"the round failed, and nothing was published: {outcome.note}")
    cli.emit(outcome.model_dump(mode="json"), outcome.describe())


@app.command()
def rounds(count: Annotated[int, typer.Option("-n", min=1, max=10_000, help="How many to show.")] = 5) -> None:
    """Show the latest rounds, with the time that each step took and the cause of each failure."""
    from server.status import history

    found = history(_store(), count)
    text = "\n\n".join(outcome.in_full() for outcome in found) or "There has been no round yet."
    cli.emit([outcome.model_dump(mode="json") for outcome in found], text)


@app.command()
def status() -> None:
    """Show the shops, the snapshot that is served, and the latest round."""
    from server.status import read_status

    found = read_status(_store())
    cli.emit(found.model_dump(mode="json"), found.describe())


@app.command()
def quota(name: str, people: Annotated[int, typer.Argument(min=0, max=MAX_QUOTA)]) -> None:
    """Set how many people a shop may ask about in 30 days."""
    from server.quota import change

    change(_store(), name, people)
    cli.emit({"name": name, "quota": people}, f"{name} may ask about {people:,} people in 30 days.")


@app.command()
def remove(name: str) -> None:
    """Remove a shop: revoke its keys or its invitation, and withdraw its storefront."""
    from server import members

    members.remove(_store(), name)
    cli.emit({"removed": name}, f"Removed {name}.")


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Save the database, the keys and the storefronts in one file. The coordinator may be running."""
    from server import backup as backups

    backups.backup(_store(), file)
    cli.emit({"file": str(file)}, f"Wrote {file}. It holds the network's private keys, so keep it private.")


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")]) -> None:
    """Bring a network back, into a new folder and an empty database of either kind."""
    from server import backup as backups
    from server.store import Store
    from shared.running import only_run

    with only_run(home := cli.home("server")):
        backups.restore(store := Store(home), file)
    shops = len(store.shops())
    cli.emit({"shops": shops}, f"Restored {shops:,} shops. `remove` again any that has gone since the backup.")


def _store() -> "Store":
    """Waits for a first `run` that is still creating the network."""
    from server.store import Store
    from shared.running import is_running

    store, deadline = Store(cli.home("server")), time.monotonic() + SECONDS_TO_START
    while not store.is_set_up() and is_running(store.home) and time.monotonic() < deadline:
        time.sleep(0.1)
    return store
