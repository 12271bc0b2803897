"""Cuts a library so that what is left still runs: an excerpt, with stubs for what must exist."""

import enum
import re
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import attrs

from traceeval.backend import Cutter, LibraryOutline, Node, Part, Program, count_lines
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.cut import Scissors, TooLongError
from traceeval.cutting.excerpt import Excerpt, Page
from traceeval.cutting.needs import Loading, Needs
from traceeval.cutting.runs import Run
from traceeval.cutting.surroundings import surroundings


class Breadth(enum.IntEnum):
    """How much is shown besides what ran. Each is tried when the one before gives another graph."""

    USED = enum.auto()
    """The top-level code that shown code uses."""
    LOADERS = enum.auto()
    """And the body of any stub whose function ran while files were loaded."""
    FILES = enum.auto()
    """And all the top-level code of the files that are shown."""
    LIBRARY = enum.auto()
    """And that of every file."""


@attrs.frozen(kw_only=True, eq=False, slots=False)
class DriverRun(Run):
    """A run whose driver is no part of the codebase. `entered` has all the library's nodes that ran."""

    uses: frozenset[str]
    """The library's symbols that the driver refers to."""

    @cached_property
    def ran(self) -> frozenset[str]:
        return self.entered


class WholeLibrary(Codebase):
    """A library without drivers. Each stub is a part of its own, beside its function."""

    def __init__(self, code: Program, nodes: Sequence[Node], cutter: Cutter, outline: LibraryOutline) -> None:
        super().__init__(code, nodes, (), cutter, outline.parts)
        self.stubs: dict[Part, Part] = {}
        for part in list(self.file):
            if part.stub:
                self.stubs[part] = stub = Part(lines=part.lines, uses=part.stub.uses)
                self.file[stub], self.parent[stub] = self.file[part], self.parent[part]
                self.size[stub] = len(part.stub.text.splitlines())

    def named_in(self, message: str) -> frozenset[Part]:
        """The definitions whose names occur in a compiler's or runtime's message."""
        words = set(re.findall(r"[\w$]+", message))
        return frozenset(self.stubs.get(part, part) for part in self.file if part.name in words)


class ProgramScissors(Scissors):
    """Cuts the library of programs that run alone. `breadth` and `more` say what to show besides."""

    codebase: WholeLibrary

    def __init__(self, library: WholeLibrary) -> None:
        super().__init__(library, ())
        self.breadth = Breadth.USED
        self.more: frozenset[Part] = frozenset()
        self._least_needs: WeakKeyDictionary[Run, frozenset[Part]] = WeakKeyDictionary()
        # Every member of a family asks for the same.
        self._written = lru_cache(maxsize=1)(self._write_anew)

    def needs(self, run: Run) -> frozenset[Part]:
        if self.breadth is not Breadth.USED:
            return super().needs(run)
        if run not in self._least_needs:
            self._least_needs[run] = super().needs(run)
        return self._least_needs[run]

    def least(self, family: Sequence[Run]) -> dict[str, bytes]:
        """The files that they need, without prose and decoys."""
        needs = self._start(self._loading(frozenset().union(*(run.loading for run in family))))
        return self._write(needs.add(part for run in family for part in self.needs(run)).parts, False).files

    def around(self, functions: Sequence[str], budget: int) -> dict[str, bytes]:
        """What a driver's writer is shown of these functions. Raises `TooLongError` for the first."""
        parts = [self.codebase.parts_of.get(name, []) for name in functions]
        needs = self._start(self._loading(frozenset())).add(parts[0])
        if (lines := count_lines(self._write(needs.parts, False).files)) >= budget:
            raise TooLongError(lines)
        steps = [needs, *surroundings(self.codebase, self.codebase.stubs, needs, parts, budget)]
        written = (
            self._write(step.parts, prose).files for step in reversed(steps) for prose in (True, False)
        )
        return next(files for files in written if count_lines(files) < budget)

    def _start(self, loading: Loading) -> Needs:
        return _ProgramNeeds(self.codebase, loading, self.breadth).add(self.more)

    def _write(self, parts: Collection[Part], with_prose: bool) -> Excerpt:
        return self._written(frozenset(parts), with_prose)

    def _write_anew(self, parts: frozenset[Part], with_prose: bool) -> Excerpt:
        library, files = self.codebase, {}
        used = {symbol for part in parts for symbol in part.uses}
        for path in sorted({library.file[part] for part in parts}):
            page = _ProgramPage(library, path, parts, used, with_prose)
            page.write(library.outline[path], 1, len(page.source), {})
            files[path] = b"".join(line for _, line in page.lines)
        return Excerpt(files, {})


class _ProgramNeeds(Needs):
    _codebase: WholeLibrary

    def __init__(self, codebase: WholeLibrary, loading: Loading, breadth: Breadth) -> None:
        super().__init__(codebase, loading)
        self._breadth = breadth
        if breadth >= Breadth.LIBRARY:
            for path in codebase.outline:
                self._show_file(path)

    def add_run(self, run: Run) -> Needs:
        assert isinstance(run, DriverRun)
        for symbol in run.uses - self.used:
            self.used.add(symbol)
            self._show_variable(symbol)
        return super().add_run(run)

    def _show_variable(self, symbol: str) -> None:
        super()._show_variable(symbol)
        parents = self._codebase.parent
        for part in self._codebase.defining.get(symbol, ()):
            if part.is_function and (parents[part] is None or parents[part] in self.parts):
                self._make_exist(part)

    def _come_into_sight(self, parts: Sequence[Part]) -> None:
        """Also keeps those that must exist."""
        super()._come_into_sight(parts)
        for part in parts:
            is_required = part.stub is not None and part.stub.is_required
            is_used = part.is_function and not self.used.isdisjoint(part.defines)
            if is_required or is_used or self._breadth >= Breadth.FILES:
                self._make_exist(part)

    def _make_exist(self, part: Part) -> None:
        self._pending.append(self._codebase.stubs.get(part, part))
        if self._breadth >= Breadth.LOADERS:
            self._show_loaders(self._ran_on_loading(part))


class _ProgramPage(Page):
    _codebase: WholeLibrary

    def _stand_in(self, parts: list[Part]) -> None:
        stubs = self._codebase.stubs
        for part in parts:
            if part.stub and stubs[part] in self._shown:
                self.lines += ((None, line) for line in part.stub.text.splitlines(keepends=True))
        if absent := [part for part in parts if stubs.get(part) not in self._shown]:
            super()._stand_in(absent)

    def _shorten(self, first: int, last: int) -> None:
        """Prose goes without a mark, since no run depends on it."""
