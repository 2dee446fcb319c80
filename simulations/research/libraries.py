"""The libraries that results depend on. Those of the baselines are optional."""

import platform
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

from shared.errors import UserError

OPTIONAL = {
    "cornac": "cornac",
    "implicit": "implicit",
    "surprise": "scikit-surprise",
    "tensorflow": "tensorflow",
    "torch_geometric": "torch-geometric",
    "torch_rechub": "torch-rechub",
}
"""The package of each module."""
_ALWAYS = "highstreet", "flwr", "gensim", "numpy", "pandas", "scikit-learn", "scipy", "torch"


class MissingLibraryError(UserError):
    pass


def library(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if (package := module.partition(".")[0]) != (error.name or "").partition(".")[0]:
            raise
        raise MissingLibraryError(f"this baseline needs {OPTIONAL[package]}: {how_to_install(package)}") from None


def absent(*modules: str) -> list[str]:
    return [module for module in modules if not find_spec(module)]


def how_to_install(*modules: str) -> str:
    """TensorFlow is over a gigabyte, so it has an extra of its own."""
    return f"pip install -e '.[research{',tensorflow' * ('tensorflow' in modules)}]'"


def versions() -> dict[str, str]:
    """Of those that are installed."""
    names = *_ALWAYS, *OPTIONAL.values(), "tensorflow-cpu"
    installed = {name: each.version for name in names for each in metadata.distributions(name=name)}
    return {"python": platform.python_version()} | installed
