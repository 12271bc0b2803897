"""Reads the JSON layout of JCG, in which Java analysers name methods as class files do."""

from typing import Any

from traceeval.errors import InputError
from traceeval.graph_formats.edges import seen_through
from traceeval.graph_formats.jvm_methods import Method, source_names
from traceeval.index import Node


def is_jcg(parsed: object) -> bool:
    """Whether parsed JSON has JCG's layout. In ours, a caller of that name would hold names."""
    methods = parsed.get("reachableMethods") if isinstance(parsed, dict) else None
    return isinstance(methods, list) and not any(isinstance(each, str) for each in methods)


def read_jcg(parsed: Any, place: str, nodes: list[Node]) -> dict[str, list[str]]:
    """Each caller's callees, named after the `nodes` that they are. `place` names the file in errors."""
    lines: dict[Method, set[int]] = {}
    edges = set()
    try:
        for entry in parsed["reachableMethods"]:
            caller = _method(entry["method"])
            own_lines = lines.setdefault(caller, set())
            for site in entry["callSites"]:
                if (line := site.get("line") or 0) > 0:
                    own_lines.add(line)
                for callee in map(_method, site["targets"]):
                    lines.setdefault(callee, set())
                    if callee.name != "<clinit>":  # Initializing a class is no call.
                        edges.add((caller, callee))
    except (KeyError, TypeError, AttributeError, ValueError):
        raise InputError(
            f"{place} has JCG's layout, but a method or call site is damaged; write it again."
        ) from None
    # A bridge for a narrower return type has the name and parameters of the method that it calls.
    edges = {(a, b) for a, b in edges if a == b or a._replace(returns=b.returns) != b}
    names = source_names(lines, nodes)
    if nodes and lines and not names:
        raise InputError(
            f"{place} has none of the gold's methods, such as {nodes[0].name}; analyse the same program."
        )
    return seen_through(names, edges)


def _method(stored: Any) -> Method:
    return Method.of(stored["declaringClass"], stored["name"], stored["parameterTypes"], stored["returnType"])
