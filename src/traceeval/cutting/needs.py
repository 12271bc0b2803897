"""Works out what a reader must be shown to follow a run: what ran, and what that rests on."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence

from traceeval.backend import Part
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.runs import Run
from traceeval.graph import Edge

_MOST_REGISTERED = 12
"""Where more of a library's definitions add themselves to one registry, only the used ones are shown."""


class Loading:
    """The calls that were made while files were loaded, arranged for looking up."""

    def __init__(self, codebase: Codebase, edges: Iterable[Edge]) -> None:
        self.callees: defaultdict[str, set[str]] = defaultdict(set)
        self.callers: defaultdict[str, set[str]] = defaultdict(set)
        for caller, callee in edges:
            self.callees[caller].add(callee)
            self.callers[callee].add(caller)
        nodes = [codebase.nodes[name] for name in self.callees]
        self.files = {node.file for node in nodes if node.kind == "top_level"}


class Needs:
    """The parts that must be shown. It always includes all the top-level code that its parts use.

    Parts arrive in the order of sets, which differs from process to process. So a rule with two conditions
    is applied where each of them comes true.
    """

    def __init__(self, codebase: Codebase, loading: Loading) -> None:
        self.parts: set[Part] = set()
        self.used: set[str] = set()
        """The symbols that its parts refer to."""
        self._codebase, self._loading = codebase, loading
        self._files: set[str] = set()
        self._used_on_loading: set[str] = set()
        self._loaders: set[str] = set()
        self._pending: list[Part] = []

    def copy(self) -> "Needs":
        other = copy.copy(self)
        other.parts, other.used, other._files = set(self.parts), set(self.used), set(self._files)
        other._used_on_loading, other._loaders = set(self._used_on_loading), set(self._loaders)
        return other

    def add_run(self, run: Run) -> "Needs":
        """Adds every function that ran, and the top-level code that made a call."""
        codebase = self._codebase
        for name in run.ran:
            node = codebase.nodes[name]
            self._show_file(node.file)
            if node.kind == "top_level":
                self._show_calls(node.file, {callee for caller, callee in run.edges if caller == name})
            for part in codebase.parts_of[name]:
                self._pending.append(part)
                if part.is_function:
                    self._pending += (child for child in part.children if not child.is_function)
        return self.add(())

    def add(self, parts: Iterable[Part]) -> "Needs":
        self._pending += parts
        while self._pending:
            if (part := self._pending.pop()) not in self.parts:
                self._show(part)
        return self

    def _show(self, part: Part) -> None:
        codebase = self._codebase
        self.parts.add(part)
        self._show_file(codebase.file[part])
        if parent := codebase.parent[part]:
            self._pending.append(parent)
        self._come_into_sight(part.children)
        for symbol in part.uses - self.used:
            self.used.add(symbol)
            self._show_variable(symbol)
        for symbol in _evaluated_on_loading(part) - self._used_on_loading:
            self._used_on_loading.add(symbol)
            for definition in codebase.defining.get(symbol, ()):
                self._show_loaders(self._ran_on_loading(definition))

    def _show_file(self, path: str) -> None:
        if path not in self._files:
            self._files.add(path)
            self._come_into_sight(self._codebase.outline.get(path, ()))
            self._pending += (
                part
                for part in self._codebase.parts_in(path)
                if any(self._is_one_of_few(part, symbol) for symbol in part.registers & self.used)
            )

    def _come_into_sight(self, parts: Sequence[Part]) -> None:
        """Shows those that are due among the parts of a class or file that has just been shown."""
        self._pending += (
            part
            for part in parts
            if part.is_always_shown or (self._is_helper(part) and not self.used.isdisjoint(part.defines))
        )

    def _show_variable(self, symbol: str) -> None:
        """Shows where a symbol gets its value, and whatever added to that while files were loaded."""
        codebase = self._codebase
        self._pending += (
            part
            for part in codebase.defining.get(symbol, ())
            if not part.is_function or self._is_helper(part)
        )
        self._pending += (
            part
            for part in codebase.registering.get(symbol, ())
            if self._was_loaded(codebase.file[part]) and self._is_one_of_few(part, symbol)
        )
        for part in codebase.changing.get(symbol, ()):
            if changers := self._ran_on_loading(part):
                self._show_how_called(changers)

    def _is_helper(self, part: Part) -> bool:
        """A function beside a driver is shown if it is mentioned: what it would do is part of the input."""
        codebase = self._codebase
        is_in_sight = (
            parent in self.parts if (parent := codebase.parent[part]) else codebase.file[part] in self._files
        )
        return is_in_sight and not codebase.is_library(part)

    def _was_loaded(self, path: str) -> bool:
        return path in self._files or path in self._loading.files

    def _is_one_of_few(self, part: Part, symbol: str) -> bool:
        codebase = self._codebase
        if not codebase.is_library(part) or not codebase.functions_in.get(part):
            return True
        return sum(map(codebase.is_library, codebase.registering[symbol])) <= _MOST_REGISTERED

    def _ran_on_loading(self, part: Part) -> list[str]:
        return [name for name in self._codebase.functions_in.get(part, ()) if name in self._loading.callers]

    def _show_loaders(self, names: Iterable[str]) -> None:
        """Shows functions that ran while files were loaded, and what they called then."""
        pending = list(names)
        while pending:
            if (name := pending.pop()) not in self._loaders:
                self._loaders.add(name)
                self._pending += self._codebase.parts_of[name]
                pending += self._loading.callees.get(name, ())

    def _show_how_called(self, names: list[str]) -> None:
        """Shows such functions with the top-level code that led to them."""
        codebase, seen, starts = self._codebase, set(names), []
        for name in names:
            for caller in self._loading.callers.get(name, ()):
                if codebase.nodes[caller].kind == "top_level":
                    starts += self._calling(codebase.nodes[caller].file, name)
                elif caller not in seen:
                    seen.add(caller)
                    names.append(caller)
        self._pending += (part for name in names for part in codebase.parts_of[name])
        if (
            sum(codebase.is_library(part) and part in codebase.functions_in for part in starts)
            > _MOST_REGISTERED
        ):
            starts = [part for part in starts if part not in codebase.functions_in]
        self._pending += starts

    def _show_calls(self, path: str, callees: Iterable[str]) -> None:
        """Shows the statements of a file that called these. If one is called unseen, shows them all."""
        for callee in callees:
            self._pending += self._calling(path, callee) or (
                part for part in self._codebase.parts_in(path) if _evaluated_on_loading(part)
            )

    def _calling(self, path: str, callee: str) -> list[Part]:
        codebase = self._codebase
        symbols = {symbol for part in codebase.parts_of[callee] for symbol in part.defines}
        return [
            part for part in codebase.parts_in(path) if not symbols.isdisjoint(_evaluated_on_loading(part))
        ]


def _evaluated_on_loading(part: Part) -> frozenset[str]:
    return part.uses_on_loading if part.is_function else part.uses
