"""Commands that run the agent, and say how it stands and what it earns."""

from datetime import timedelta
from typing import Annotated

import typer

from merchant_client.cli.opening import open_store
from shared import cli
from shared.errors import UserError
from shared.web import options

app = typer.Typer()


@app.command()
def run(
    port: options.Port = 8080,
    host: options.Host = "127.0.0.1",
    public_url: options.PublicUrl = None,
    certificate: options.Certificate = None,
    private_key: options.PrivateKey = None,
    origins: options.Origins = None,
    train_every: Annotated[
        float, typer.Option(min=0, max=1e6, metavar="MINUTES", help="How soon to retrain when data has changed.")
    ] = 60,
) -> None:
    """Serve the dashboard and the shop API, keep the models trained, and take part in the network's rounds."""
    from shared.running import only_run

    home, allowed = cli.home("merchant"), options.origins(origins)
    with only_run(home):
        listener = options.listen(host, port, "https" if certificate else "http", public_url)
        from merchant_client.service import run as agent

        agent.run(home, listener, certificate, private_key, allowed, timedelta(minutes=train_every))


@app.command()
def status() -> None:
    """Show the shop's data, model, network and agent, and what to do next."""
    from merchant_client.service.status import read_status

    with open_store() as store:
        found = read_status(store)
    cli.emit(found.model_dump(mode="json"), found.describe())


@app.command()
def dashboard() -> None:
    """Print a link that signs you in to the dashboard. It works once."""
    from merchant_client.service.state import State
    from shared.web.pages.logins import Logins

    with open_store() as store:
        if (agent := State.find(store.home)) is None:
            raise UserError("the agent is not running: start it with `run`")
        link = Logins(store.engine, agent.url, "dashboard").new_link()
    cli.emit({"link": link}, link)


@app.command()
def results(days: Annotated[int, typer.Option(min=1, max=3660, help="How far back to count.")] = 30) -> None:
    """Show the clicks, orders and revenue that followed recommendations, and what the holdout says."""
    from merchant_client.payoff.attribution import attribute
    from merchant_client.payoff.lift import measure

    with open_store() as store:
        followed, lift = attribute(store, days), measure(store)
    added = f"{lift.verdict}. {lift.explain()}" if lift else "To measure what they add, start a holdout: `holdout 20`."
    data = {"attribution": followed.model_dump(mode="json"), "lift": lift and lift.model_dump(mode="json")}
    cli.emit(data, f"{followed.describe()}\n{added}")


@app.command()
def holdout(percent: Annotated[int, typer.Argument(help="From 1 to 50, or 0 to stop.")]) -> None:
    """Show best sellers to a random share of people, so that `results` can say what recommendations add."""
    from merchant_client.payoff.holdout import start, stop

    with open_store() as store:
        if percent:
            start(store, percent)
        else:
            stop(store)
    cli.emit({"percent": percent}, f"{percent}% of people now get best sellers." if percent else "Holdout stopped.")
