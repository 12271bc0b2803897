"""Imports the libraries of the `train` extra."""

import contextlib
import os
from collections.abc import Iterator
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

from traceeval.common.installing import how_to_add_extra
from traceeval.errors import InputError, UnavailableError
from traceeval.models.checkpoints import Checkpoint, first_line
from traceeval.models.pretrained import LOADING_ERRORS, WHAT_LOADS

_NEEDED = ("torch", "transformers", "accelerate", "datasets", "peft", "trl")


def require() -> None:
    """Checks that the `train` extra is installed, without importing it, and turns its telemetry off by
    default.
    """
    if missing := [name for name in _NEEDED if find_spec(name) is None]:
        raise _unavailable(f"{missing[0]}, which is not installed")
    # TRL reports each run to its makers otherwise.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def library(name: str) -> Any:
    """Imports one of the training libraries. If that fails, it raises an error that says what to install."""
    try:
        return import_module(name)
    except ImportError as error:
        raise _unavailable(f"{name}, which cannot be imported ({first_line(error)})") from None


def versions() -> dict[str, str]:
    """Returns the installed version of each training library, for the record."""
    return {name: metadata.version(name) for name in _NEEDED}


def _unavailable(what: str) -> UnavailableError:
    return UnavailableError(f"Training needs {what}; {how_to_add_extra('train')}.")


@contextlib.contextmanager
def loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Turns a failure to load a checkpoint inside the block into an `InputError` that says what can be
    loaded.
    """
    try:
        yield
    except LOADING_ERRORS as error:
        raise InputError(
            f"Training cannot start from {checkpoint.location} ({first_line(error)}); {WHAT_LOADS}."
        ) from None
