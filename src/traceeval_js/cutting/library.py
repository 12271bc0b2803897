"""Outlines a library for programs that run alone, where all that a part names must exist."""

import posixpath
from collections.abc import Iterator, Sequence

import attrs
from tree_sitter import Node

from traceeval.backend import Candidate, Part, Program, Stub
from traceeval.backend.edits import Edit, edited, replacing
from traceeval_js.analysis import scopes
from traceeval_js.analysis.imports import runtime_imports
from traceeval_js.analysis.packages import Packages
from traceeval_js.analysis.resolution import Resolver
from traceeval_js.cutting.cutter import FileOutliner, JavaScriptCutter, outline_files
from traceeval_js.cutting.lines import Group, comments_between
from traceeval_js.cutting.links import Links
from traceeval_js.cutting.mentions import Mentions, read_mentions
from traceeval_js.cutting.nesting import value_of
from traceeval_js.parsing import stubs, syntax
from traceeval_js.parsing.outline import outline
from traceeval_js.parsing.shapes import parameters

_CODE = syntax.FUNCTIONS | syntax.CLASSES | {"call_expression", "new_expression"}


class JavaScriptProgramCutter(JavaScriptCutter):
    """Outlines a JavaScript or TypeScript library so that programs can be cut from it."""

    def outline_library(self, library: Program) -> "JavaScriptOutline":
        return JavaScriptOutline(library, f"{self.mark('left out')}\n".encode())


class JavaScriptOutline:
    """A library's parts, with the means to link a driver to them and to complete the cut programs.

    It implements `LibraryOutline`. `emptied` is the content of a file of which nothing is shown.
    """

    def __init__(self, library: Program, emptied: bytes) -> None:
        self._library, self._emptied = library, emptied
        self.parts, self._links = outline_files(library, _ProgramOutliner)

    def used_by(self, driver: Program) -> frozenset[str]:
        modules = [module for module in outline(driver).modules if not module.root.has_error]
        links = Links(modules, self._resolver(driver))
        found = [read_mentions([module.root], (), links.files[module.path]) for module in modules]
        return self._links.reached(links.reached(symbol for one in found for symbol in one.uses | one.linked))

    def finish(self, family: Sequence[Candidate]) -> list[Candidate]:
        """Puts back, empty, the files that are still imported, and the settings of their folders."""
        first = family[0]
        files = {path: first.program.files[path] for path in first.library_files}
        shown = list(self._imported(Program(files), first.driver))
        imported = [[*shown, *self._imported(one.driver, one.driver)] for one in family]
        for kind, name in sorted({found for own in imported for found in own}):
            if kind == "file" and name in self.parts:
                files.setdefault(name, self._emptied)
        paths = [*files, *(path for one in family for path in one.driver.files)]
        for path, content in self._library.files.items():
            folder = posixpath.join(posixpath.dirname(path), "")
            if path not in self.parts and any(other.startswith(folder) for other in paths):
                files[path] = content
        return [
            attrs.evolve(
                one,
                program=Program({**files, **one.driver.files}),
                library_files=frozenset(files),
                requirements=tuple(
                    needed for needed in one.requirements if ("package", needed.rpartition("==")[0]) in own
                ),
            )
            for one, own in zip(family, imported, strict=True)
        ]

    def _resolver(self, driver: Program) -> Resolver:
        return Resolver(Packages.of(Program({**self._library.files, **driver.files})))

    def _imported(self, code: Program, driver: Program) -> Iterator[tuple[str, str]]:
        resolver = self._resolver(driver)
        for module in outline(code).modules:
            for found in runtime_imports(module):
                target = resolver.resolve(module.path, found.specifier, is_esm=found.is_esm)
                yield target.kind, target.name


class _ProgramOutliner(FileOutliner):
    def adapted(self, part: Part, group: Group, own: Mentions) -> Part:
        part = attrs.evolve(part, uses=part.uses | self.links.reached(own.linked))
        functions = [value_of(item) for item in group.code]
        if not part.is_function or any(function.type not in syntax.FUNCTIONS for function in functions):
            return part
        return attrs.evolve(part, stub=Stub(text=self._stub(group, functions), uses=part.uses_on_loading))

    def _stub(self, group: Group, functions: list[Node]) -> bytes:
        source = self.module.source
        first = next(item for item in group.items if item.type == "decorator" or item in group.code)
        last = group.code[-1]
        start = source.rfind(b"\n", 0, first.start_byte) + 1
        end = start + sum(len(line) + 1 for line in self.lines[syntax.line(first) - 1 : group.last])
        comments = comments_between(self.module.comments, group.items[0].start_byte, max(end, last.end_byte))
        edits = [edit for function in functions for edit in _without_code(function)]
        edits += (replacing(comment, "") for comment in comments)
        moved = [(max(at - start, 0), until - start, new) for at, until, new in edits if until > start]
        ending = b"\r\n" if b"\r\n" in source else b"\n"
        lines = edited(source[start:end], moved).splitlines()
        return b"".join(line.rstrip() + ending for line in lines if line.strip())


def _without_code(function: Node) -> Iterator[Edit]:
    yield replacing(syntax.field(function, "body"), stubs.BODY)
    for pattern in scopes.pattern_parts(parameters(function)):
        default = syntax.with_default(pattern)[1]
        if default is not None and any(part.type in _CODE for part in syntax.walk(default)):
            yield replacing(default, "undefined")
