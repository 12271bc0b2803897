"""Tells one set of Hugging Face weights from another, without loading them."""

import hashlib
from pathlib import Path

import attrs

from traceeval.common.textfiles.json_text import read_json
from traceeval.errors import InputError
from traceeval.models.model import import_extra
from traceeval.models.records import digest

_ADAPTER_CONFIG = "adapter_config.json"
_CONFIGS = ("config.json", _ADAPTER_CONFIG)
_SHAPES_REPLIES = (".safetensors", ".bin", ".json", ".jinja", ".model", ".txt")
"""Weights, configuration, tokenizer and chat template."""

TRAINING_FILE = "traceeval-training.json"
"""Names the repositories that a model was trained on."""


@attrs.frozen
class Checkpoint:
    """One set of Hugging Face weights: where it is, and a fingerprint that tells it from others."""

    location: str
    """A folder, or a name on the hub."""
    revision: str | None
    """The hub's commit."""
    fingerprint: str
    base: "Checkpoint | None"
    """The model that an adapter applies to."""


def find_checkpoint(name: str, pinned: str | None = None) -> Checkpoint:
    """Finds the weights in a folder or on the hub. `pinned` is a revision to take in place of the latest."""
    folder = Path(name).expanduser()
    revision = None
    if folder.is_dir():
        if not any((folder / kind).is_file() for kind in _CONFIGS):
            raise InputError(f"{folder} has no config.json, so it holds no model; check the path.")
        name, fingerprint = str(folder.resolve()), _fingerprint(folder)
    elif name.startswith(("/", ".", "~")):
        raise InputError(
            f"{name} is not a folder; give a model's folder, or its name on the Hugging Face hub."
        )
    else:
        folder = _snapshot(name, pinned)
        revision = fingerprint = folder.name
    if not (folder / _ADAPTER_CONFIG).is_file():
        return Checkpoint(name, revision, fingerprint, None)
    match config := read_json(folder / _ADAPTER_CONFIG):
        case {"base_model_name_or_path": str(base_name)} if Path(base_name).resolve() != folder.resolve():
            # An adapter fits only the weights that it was trained on.
            base = find_checkpoint(base_name, config.get("revision"))
            return Checkpoint(name, revision, digest([fingerprint, base.fingerprint]), base)
    raise InputError(f"{folder / _ADAPTER_CONFIG} names no base model; set base_model_name_or_path in it.")


def _fingerprint(folder: Path) -> str:
    hashes = {}
    for path in folder.iterdir():
        if path.suffix in _SHAPES_REPLIES and path.name != TRAINING_FILE and path.is_file():
            with path.open("rb") as stream:
                hashes[path.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digest(hashes)


def _snapshot(name: str, revision: str | None) -> Path:
    """The hub's cache folder for a model, which is named after the commit."""
    hub = import_extra("huggingface_hub", "hf")
    reasons = []
    for config in _CONFIGS:
        try:
            return Path(hub.hf_hub_download(name, config, revision=revision)).parent
        except Exception as error:
            reasons.append(first_line(error))
    raise InputError(
        f"{name} is not a folder, and the Hugging Face hub did not serve it ({reasons[0]}); check the name."
    )


def first_line(error: Exception) -> str:
    """Returns the first line of a library's error, or else its type's name, to quote in a message."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
