"""Imports the libraries of the `train` extra, and loads a model with them."""

import contextlib
import os
from collections.abc import Iterator
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

from traceeval.errors import InputError, UnavailableError
from traceeval.installing import how_to_add_extra
from traceeval.models.checkpoints import Checkpoint, first_line

_NEEDED = ("torch", "transformers", "accelerate", "datasets", "peft", "trl")


def require() -> None:
    if missing := [name for name in _NEEDED if find_spec(name) is None]:
        raise _unavailable(f"{missing[0]}, which is not installed")
    # TRL reports each run to its makers otherwise.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise _unavailable(f"{name}, which cannot be imported ({first_line(error)})") from None


def versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _NEEDED}


def _unavailable(what: str) -> UnavailableError:
    return UnavailableError(f"Training needs {what}; {how_to_add_extra('train')}.")


@contextlib.contextmanager
def loading(checkpoint: Checkpoint) -> Iterator[dict[str, Any]]:
    """Gives the arguments of `from_pretrained`, and explains its failures."""
    try:
        yield {"revision": checkpoint.revision}
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Training cannot start from {checkpoint.location} ({first_line(error)}); "
            "give a causal language model that transformers supports and that fits in memory."
        ) from None


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    transformers = library("transformers")
    with loading(checkpoint) as source:
        has_own = transformers.utils.has_file
        if not checkpoint.base or has_own(checkpoint.location, "tokenizer_config.json", **source):
            return transformers.AutoTokenizer.from_pretrained(checkpoint.location, **source)
    return load_tokenizer(checkpoint.base)


def load_network(checkpoint: Checkpoint, **placing: Any) -> Any:
    """An adapter is merged into its base, and a new one will name it as its own base."""
    beneath = checkpoint.base and load_network(checkpoint.base, **placing)
    with loading(checkpoint) as source:
        if beneath is None:
            networks = library("transformers").AutoModelForCausalLM
            return networks.from_pretrained(checkpoint.location, **source, **placing)
        adapted = library("peft").PeftModel.from_pretrained(beneath, checkpoint.location, **source)
        network = adapted.merge_and_unload().requires_grad_()
    network.name_or_path = checkpoint.location
    return network
