"""Defines what an instance's `instance.json` holds. docs/formats.md describes each field."""

import hashlib
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from traceeval.backend.records import PromptRules
from traceeval.common.shapes import plain
from traceeval.graph import CallGraph
from traceeval.index import ProgramIndex
from traceeval.source.records import source_identity

FORMAT = 2
"""Only an instance in place needs it. The others are written as version 1, which older readers know."""

Role = Literal["library", "driver", "stand_in"]
VariantKind = Literal["renamed", "twin", "longer"]


@attrs.frozen(kw_only=True)
class InstanceOrigin:
    """Where an instance came from: its source, the version of that, and the test."""

    kind: str
    name: str
    version: str | None = None
    upstream: str | None = None
    checksum: str | None = None
    repository: str
    """What `split` keeps on one side."""
    file: str
    test: str
    commit: str | None = None
    committed: str | None = None
    """The commit's date in UTC."""
    since: str | None = None
    """The date since which a function that it runs has changed, if the build asked for that."""

    @property
    def identity(self) -> tuple[str, str, str | None]:
        """What tells its source from another in a corpus."""
        return source_identity(self.kind, self.name, self.version)


@attrs.frozen
class Licence:
    """The licence of an instance's library code, as an SPDX expression."""

    spdx: str
    notices: tuple[str, ...] = ()
    """The source's own licence files, as paths in the corpus."""


@attrs.frozen
class Harness:
    """What made an instance's driver: the generator, and any model with the files that it wrote."""

    generator: str
    model: str | None = None
    model_written: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class Witness:
    """One of the runs that an instance had to pass before it was accepted."""

    engine: str | None
    """None for the untraced run."""
    seed: int | None
    runtime: str
    confinement: str


@attrs.frozen
class Variant:
    """How a renamed copy, a twin or a ladder's rung relates to its original."""

    kind: VariantKind
    original: str
    """The id of the instance that it was made from."""
    node_map: dict[str, str] = attrs.Factory(dict)
    """Each node of the original to its name here. Empty for a twin, whose names are the same."""
    rung: int | None = None
    """For a longer run, the number of calls that it is meant to be near. The original names its ladder."""


@attrs.frozen
class Item:
    """One thing that is asked about a run, with the right answer."""

    node: str
    call: int | None
    """Which call of the node, counted from 1. None where all of its calls are meant."""
    answer: Any
    """A number, a text, or a list of nodes."""


Items = Mapping[str, Sequence[Item]]
"""An instance's items, by kind of question. A kind that found nothing to ask has an empty list."""


@attrs.frozen(kw_only=True)
class InPlace:
    """How to run the test of an instance that is an excerpt of a project."""

    project: str
    """The path in the corpus of the project's archive."""
    suite: str
    """The path in the corpus of the facts that its suite ran with."""
    names: dict[str, str] = attrs.Factory(dict)
    """The name here of each node that has another in the project, where more lambdas are counted."""


@attrs.frozen(kw_only=True)
class InstanceRecord:
    """The facts that are stored beside an instance's program and graph."""

    language: str
    dialect: str | None = None
    """What its code is written in, where that is not the plain language."""
    content_hash: str
    origin: InstanceOrigin
    licence: Licence
    harness: Harness
    files: dict[str, Role]
    requirements: tuple[str, ...] = ()
    witnesses: tuple[Witness, ...]
    hardness: float | None = None
    variant: Variant | None = None
    family: str | None = None
    """The id that it shares with the instances that show the same library code."""
    in_place: InPlace | None = None
    call_count: int | None = None
    """The length of its call log, if that is the same in every run."""
    nodes: tuple[str, ...]
    library_nodes: tuple[str, ...]


def instance_json(
    record: InstanceRecord,
    index: ProgramIndex,
    rules: PromptRules | None,
    baseline: CallGraph | None,
    items: Items | None = None,
) -> bytes:
    """Writes the content of `instance.json`. Only an instance in place gets the newer format version."""
    fields = {
        "format": FORMAT if record.in_place else 1,
        **plain(record),
        "index": plain(index),
        "prompt_rules": plain(rules),
        "static_baseline": baseline and sorted(baseline.edges),
    }
    return _by_line(fields if items is None else fields | {"questions": _plain_items(items)})


def with_items(stored: Mapping[str, Any], call_count: int | None, items: Items) -> bytes:
    """A stored `instance.json` with these items. Fields that this release does not know are kept."""
    fields = {**stored, "call_count": call_count, "questions": _plain_items(items)}
    if call_count is None:
        del fields["call_count"]
    return _by_line(fields)


def _plain_items(items: Items) -> dict[str, Any]:
    return {kind: [plain(item) for item in items[kind]] for kind in items}


def _by_line(fields: Mapping[str, Any]) -> bytes:
    """One line for each field, since an indented index would run to thousands."""
    lines = (f'  "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode("utf-8", "backslashreplace")


def hash_files(files: Mapping[str, bytes]) -> str:
    """Hashes the paths and contents of some files, whatever their order."""
    digest = hashlib.sha256()
    for path in sorted(files):
        digest.update(f"{json.dumps(path)} {len(files[path])}\n".encode())
        digest.update(files[path])
    return digest.hexdigest()


def content_hash(files: Mapping[str, bytes], graph: CallGraph) -> str:
    """Hashes an instance, to name it and to detect changes.

    Covers the sources' bytes and what the graph says, not how its file is laid out.
    """
    return "sha256:" + hashlib.sha256((hash_files(files) + json.dumps(graph.to_dict())).encode()).hexdigest()


def corpus_hash(content_hashes: Iterable[tuple[str, str]]) -> str:
    """Hashes the key and content hash of each instance, in order, so that equal corpora can be recognized."""
    digest = hashlib.sha256()
    for key, content_hash in content_hashes:
        digest.update(f"{key} {content_hash}\n".encode(errors="backslashreplace"))
    return f"sha256:{digest.hexdigest()}"


def differs_in_line_ends(files: Mapping[str, bytes], graph: CallGraph, record: InstanceRecord) -> bool:
    """Whether the files would have the recorded hash with other line ends, the library's and ours apart."""
    for ours, theirs in itertools.product((b"\n", b"\r\n"), repeat=2):
        converted = {
            path: content.replace(b"\r\n", b"\n").replace(
                b"\n", theirs if record.files.get(path) == "library" else ours
            )
            for path, content in files.items()
        }
        if content_hash(converted, graph) == record.content_hash:
            return True
    return False
