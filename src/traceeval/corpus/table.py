"""Describes instances as a pandas table, one row each."""

from collections.abc import Callable, Iterable
from typing import Any

from traceeval.common.frames import data_frame
from traceeval.corpus.instance import Instance
from traceeval.program import count_lines

_COLUMNS = (
    *("language", "id", "split", "repository", "variant", "licence", "verified"),
    *("hardness", "files", "lines", "nodes", "edges", "family", "in_place"),
)


def instance_table(instances: Iterable[Instance], split_of: Callable[[Instance], str | None]) -> Any:
    """Makes a `DataFrame` that says where each instance is from, and its size."""
    rows = (_row(instance, split_of(instance)) for instance in instances)
    return data_frame(rows, _COLUMNS).astype({"hardness": float})


def _row(instance: Instance, split: str | None) -> dict[str, Any]:
    sources = {path: instance.program.files[path] for path in instance.texts}
    derived = {
        "split": split,
        "files": len(sources),
        "lines": count_lines(sources),
        "nodes": len(instance.nodes),
        "edges": len(instance.graph.edges),
    }
    return {name: derived[name] if name in derived else getattr(instance, name) for name in _COLUMNS}
