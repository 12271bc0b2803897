"""Reads code2flow's JSON."""

from typing import Any

from traceeval.errors import InputError
from traceeval.graph_formats.edges import by_caller


def is_code2flow(parsed: object) -> bool:
    """Whether parsed JSON has code2flow's layout. In ours, a caller named `graph` would hold a list."""
    graph = parsed.get("graph") if isinstance(parsed, dict) else None
    return isinstance(graph, dict) and "edges" in graph


def read_code2flow(parsed: Any, place: str) -> dict[str, list[str]]:
    """Each caller's callees. `place` names the file in errors."""
    try:
        names = {uid: dotted_name(node["name"]) for uid, node in parsed["graph"]["nodes"].items()}
        return by_caller(names, [(edge["source"], edge["target"]) for edge in parsed["graph"]["edges"]])
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"{place} is code2flow's JSON, but a node or edge is damaged; write it again."
        ) from None


def dotted_name(name: str) -> str:
    """One of code2flow's names, in our spelling."""
    return name.removesuffix("::(global)").replace("::", ".")
