"""Tells plain JavaScript from what must be transpiled."""

from collections.abc import Iterable

from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module

_JSX = frozenset({"jsx_element", "jsx_self_closing_element"})


def has_jsx(module: Module) -> bool:
    """Says whether a module contains JSX. In a `.ts` file it never does."""
    may_have = b"</" in module.source or b"/>" in module.source
    return (
        may_have
        and not module.path.endswith((".ts", ".mts", ".cts"))
        and bool(syntax.find_all(module.root, _JSX, module.path))
    )


def needs_transpiling(module: Module) -> bool:
    """Says whether Node cannot run a module as it is, because of its suffix or its JSX."""
    return not module.path.endswith(syntax.JAVASCRIPT_SUFFIXES) or has_jsx(module)


def dialect_of(modules: Iterable[Module]) -> str | None:
    """`TypeScript`, `JSX` or `TypeScript with JSX`, if any of the modules is written in it."""
    transpiled = list(filter(needs_transpiling, modules))
    is_typed = any(syntax.is_typescript(module.path) for module in transpiled)
    used = [
        name
        for name, is_used in (("TypeScript", is_typed), ("JSX", any(map(has_jsx, transpiled))))
        if is_used
    ]
    return " with ".join(used) or None
