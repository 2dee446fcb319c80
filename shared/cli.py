"""What the three commands share: `--home` and `--json` in any position, and one-line errors."""

import io
import json
import os
import sys
from pathlib import Path
from typing import Any

import click
import typer
from typer.utils import get_params_from_function

from shared.errors import UserError


def make_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )


def home(role: str) -> Path:
    """The data folder: `--home`, else HIGHSTREET_HOME, else one for this role in the user's application data."""
    chosen = click.get_current_context().meta.get("home") or os.environ.get("HIGHSTREET_HOME")
    return Path(chosen or Path(click.get_app_dir("highstreet")) / role).expanduser().absolute()


def emit(data: object, text: str) -> None:
    """Print a command's result: `data` under `--json`, else `text`."""
    print(json.dumps(data, ensure_ascii=False) if click.get_current_context().meta.get("json") else text)


def printable(text: str) -> str:
    """Users' text with nothing in it that a terminal would act on."""
    return "".join(character if character.isprintable() else " " for character in text)


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(app: typer.Typer) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a redirected stream a code page that lacks most names
        sys.stdout.reconfigure(encoding="utf-8")
    command = typer.main.get_command(app)
    _add_common_options(command)
    _mend_help(command)
    try:
        sys.exit(command.main(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        sys.exit(error.format_message())
    except click.Abort:
        sys.exit("Stopped.")
    except click.ClickException as error:
        _fail(error.format_message())
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    sys.exit("error: " + " ".join(message.split()))


def _mend_help(command: click.Command) -> None:
    """Flower holds Typer below 0.21, which escapes brackets in plain help and loses an argument's to Click 8.5."""
    typer.core.HAS_RICH = False
    vars(command)["format_arguments"] = lambda *_: None  # Typer lists them too
    declared = get_params_from_function(command.callback) if command.callback else {}
    for parameter in command.params:
        if isinstance(parameter, typer.core.TyperArgument):
            parameter.help = getattr(declared[str(parameter.name)].default, "help", None)
    for child in getattr(command, "commands", {}).values():
        _mend_help(child)


def _add_common_options(command: click.Command) -> None:
    def remember(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[str(option.name)] = value

    common: dict[str, Any] = {"expose_value": False, "callback": remember}
    command.params += [
        click.Option(["--home"], metavar="DIR", help="The data folder (or set HIGHSTREET_HOME).", **common),
        click.Option(["--json"], is_flag=True, help="Print the result as JSON.", **common),
    ]
    for child in getattr(command, "commands", {}).values():
        _add_common_options(child)
