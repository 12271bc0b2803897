"""Makes the imports of a freshly cut program resolve."""

import ast
import itertools
import sys
from collections.abc import Iterator, Sequence

import attrs

from traceeval.backend import Candidate, Program
from traceeval_python.cutting.symbols import bound_names, imported
from traceeval_python.parsing.modules import Module, parse_program

_EMPTIED = b"...  # left out\n"


class Mender:
    """Takes names that are gone out of import statements, and puts back modules that must exist, empty."""

    def __init__(self, whole: Sequence[Module]) -> None:
        self._whole = {module.name: module for module in whole}
        self._packages = {package for name in self._whole for package in _packages_of(name)}

    def mend(self, family: Sequence[Candidate]) -> list[Candidate]:
        first = family[0]
        library = parse_program(Program({path: first.program.files[path] for path in first.library_files}))
        drivers = [parse_program(one.driver) for one in family]
        cut = _Cut(library, self._whole, self._packages, [module for own in drivers for module in own])
        files = {module.path: cut.pruned(module) for module in library}
        for name in sorted(cut.emptied()):
            files[self._whole[name].path] = _EMPTIED if self._whole[name].source.strip() else b""
        return [
            attrs.evolve(
                one,
                program=Program({**files, **one.driver.files}),
                library_files=frozenset(files),
                requirements=one.requirements if cut.imports_packages(own) else (),
            )
            for one, own in zip(family, drivers, strict=True)
        ]


class _Cut:
    def __init__(
        self, library: list[Module], whole: dict[str, Module], packages: set[str], drivers: list[Module]
    ) -> None:
        self._library = {module.name: module for module in library}
        self._whole, self._known = whole, packages.union(whole)
        self._bound = {module.name: _bindings(module) for module in library}
        self._modules = set(self._library)
        """Those that must exist."""
        self._outside: set[str] = set()
        mentioned = {
            getattr(node, "id", None) or getattr(node, "attr", None)
            for module in (*library, *drivers)
            for node in ast.walk(module.tree)
        }
        for module in (*library, *drivers):
            for node in ast.walk(module.tree):
                if not isinstance(node, ast.Import | ast.ImportFrom):
                    continue
                is_prunable = module.name in self._library and node in module.tree.body
                if isinstance(node, ast.Import):
                    self._modules.update(alias.name for alias in node.names)
                for name, origin, member in imported(module, node):
                    if module.name in self._library:
                        self._outside.add(origin)
                    if member and (not is_prunable or name in mentioned):
                        self._modules.update((origin, f"{origin}.{member}"))
        self._modules &= self._known
        self._modules.update([package for name in self._modules for package in _packages_of(name)])

    def emptied(self) -> set[str]:
        """The modules that must exist, and of which nothing is shown."""
        return self._modules.intersection(self._whole).difference(self._library)

    def imports_packages(self, driver: list[Module]) -> bool:
        own = (
            origin for one in driver for node in ast.walk(one.tree) for _, origin, _ in imported(one, node)
        )
        tops = {origin.partition(".")[0] for origin in self._outside.union(own)}
        return bool(tops - self._known - sys.stdlib_module_names - {one.name.split(".")[0] for one in driver})

    def pruned(self, module: Module) -> bytes:
        lines = module.source.splitlines(keepends=True)
        ending = b"\r\n" if b"\r\n" in module.source else b"\n"
        for node in reversed(_alone_on_their_lines(module.tree.body)):
            if (text := self._pruned(module, node)) is not None:
                new = [text.encode(module.encoding) + ending] if text else []
                lines[node.lineno - 1 : node.end_lineno] = new
        return b"".join(lines)

    def _pruned(self, module: Module, node: ast.stmt) -> str | None:
        """The statement without the names that are gone, or None if it has none."""
        match node:
            case ast.ImportFrom(origin, aliases, level):
                found = zip(aliases, imported(module, node), strict=True)
                kept = [alias for alias, (_, home, member) in found if self._exists(home, member or "")]
                if len(kept) < len(aliases):
                    return ast.unparse(ast.ImportFrom(origin, kept, level)) if kept else ""
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                names = [str(item.value) for item in items if isinstance(item, ast.Constant)]
                left = [name for name in names if self._exists(module.name, name)]
                if len(left) < len(names) == len(items):
                    return f"__all__ = {left if isinstance(node.value, ast.List) else tuple(left)}"
        return None

    def _exists(self, module: str, name: str, seen: tuple[tuple[str, str], ...] = ()) -> bool:
        if module not in self._known or f"{module}.{name}" in self._modules:
            return True
        if name == "*" or (module, name) in seen:
            return name == "*" and module in self._modules
        bound, seen = self._bound.get(module, {}), (*seen, (module, name))
        if name in bound:
            return any(origin is None or self._exists(*origin, seen) for origin in bound[name])
        if name in set(bound_names(self._whole[module].tree.body) if module in self._whole else ()):
            return False
        stars = [origin[0] for origin in bound.get("*", ()) if origin]
        return "__getattr__" in bound or any(self._exists(star, name, seen) for star in stars)


def _bindings(module: Module) -> dict[str, list[tuple[str, str] | None]]:
    """Where each top-level name is imported from by a statement that may be pruned. None for any other."""
    found: dict[str, list[tuple[str, str] | None]] = {}
    for node in module.tree.body:
        if isinstance(node, ast.ImportFrom):
            for name, origin, member in imported(module, node):
                found.setdefault(name, []).append((origin, member or ""))
        else:
            for name in bound_names([node]):
                found.setdefault(name, []).append(None)
    return found


def _alone_on_their_lines(body: list[ast.stmt]) -> list[ast.stmt]:
    shared = {after.lineno for before, after in itertools.pairwise(body) if before.end_lineno == after.lineno}
    return [node for node in body if node.lineno not in shared and node.end_lineno not in shared]


def _packages_of(name: str) -> Iterator[str]:
    return (name[:end] for end, dot in enumerate(name) if dot == ".")
