"""Outlines a library for programs that run alone, where all that shown code needs to compile must exist.

To the symbols of symbols.py it adds `pkg.C#name()`, for the methods of that name which one class declares.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs
from tree_sitter import Node

from traceeval.backend import Candidate, Part, Program, Span, Stub
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.declarations import SourceClass, SourceMethod
from traceeval_java.analysis.model import OBJECT, Class
from traceeval_java.analysis.outline import Outline
from traceeval_java.analysis.scopes import File
from traceeval_java.cutting.parts import CALLED_UNSEEN, Outliner
from traceeval_java.cutting.symbols import instance_of
from traceeval_java.library.slices import names_third_party
from traceeval_java.parsing import syntax
from traceeval_java.parsing.sources import java_sources
from traceeval_java.parsing.stubs import stub_for

_WILDCARD = re.compile(rb"(?m)^[ \t]*import\s+([\w.]+)\.\*\s*;[ \t]*(?:\r?\n)?")
_CLASS_NAME = re.compile(r'"((?:\w+\.)+[A-Z][\w$]*)"')


class JavaOutline:
    """A Java library's parts, with the means to link a driver to them. It implements `LibraryOutline`."""

    def __init__(self, library: Program) -> None:
        self._named: defaultdict[str, list[SourceClass]] = defaultdict(list)
        with jdk_api.LOCK:
            outline = Outline(library)
            self.parts = {
                file.path: _ProgramOutliner(file, outline, library.files[file.path]).top_level()
                for file in outline.files
            }
        for cls in outline.classes:
            if not cls.is_anonymous:
                self._named[syntax.name(cls.node)].append(cls)
        self._packages = {file.package.encode() for file in outline.files}

    def used_by(self, driver: Program) -> frozenset[str]:
        """Returns the symbols that a driver may use. It goes by names, so the library is not read again."""
        names: set[str] = set()
        made: set[str] = set()
        for source in java_sources(driver).values():
            for node in syntax.walk(syntax.parse(source)):
                if node.type in ("identifier", "type_identifier"):
                    names.add(syntax.text(node))
                elif node.type == "string_literal" and (found := _CLASS_NAME.fullmatch(syntax.text(node))):
                    names.update(re.split(r"[.$]", found[1]))
                elif written := _constructed(node):
                    made.update(syntax.dotted(written)[-1:])
        classes = [cls for name in names for cls in self._named.get(name, ())]
        used = {f".{name}" for name in names}
        with jdk_api.LOCK:
            in_sight = {ancestor for cls in classes for ancestor in cls.ancestors if ancestor is not cls}
            for cls in classes:
                outer = cls.parent
                if (
                    isinstance(outer, SourceClass)
                    and outer not in in_sight
                    and syntax.name(outer.node) not in names
                ):
                    continue
                used.add(cls.name)
                if syntax.name(cls.node) in made:
                    used |= {f"{cls.name}#new", *instance_of(cls)}
        return frozenset(used)

    def finish(self, family: Sequence[Candidate]) -> Sequence[Candidate]:
        return list(map(self._mended, family))

    def _mended(self, candidate: Candidate) -> Candidate:
        """A package of which nothing is shown cannot be imported, and no jar is asked for in vain."""
        shown = {path.rpartition("/")[0].replace("/", ".").encode() for path in candidate.library_files}
        gone = self._packages - shown
        own = {path.rpartition("/")[0].replace("/", ".").encode() for path in candidate.driver.files}
        files = {}
        for path, content in candidate.program.files.items():
            absent = gone if path in candidate.library_files else gone - own
            files[path] = _without_imports_of(absent, content)
        needs_jars = bool(candidate.requirements) and names_third_party(files)
        return attrs.evolve(
            candidate, program=Program(files), requirements=candidate.requirements if needs_jars else ()
        )


def _without_imports_of(packages: set[bytes], source: bytes) -> bytes:
    return _WILDCARD.sub(lambda line: b"" if line[1] in packages else line[0], source)


def _constructed(node: Node) -> Node | None:
    """The name of the class whose constructor this calls."""
    if node.type == "object_creation_expression":
        return node.child_by_field_name("type")
    is_reference = node.type == "method_reference" and node.children[-1].type == "new"
    return syntax.parts(node)[0] if is_reference or node.type == "superclass" else None


class _ProgramOutliner(Outliner):
    def __init__(self, file: File, outline: Outline, saved: bytes) -> None:
        super().__init__(file, outline, frozenset())
        self._lines = file.source.split(b"\n")
        self._ending = b"\r\n" if b"\r\n" in saved else b"\n"

    def _member(self, node: Node, lines: Span, owner: SourceClass | None, *, may_split: bool) -> Part:
        part = super()._member(node, lines, owner, may_split=may_split)
        cls = self._scopes.get(node)
        if isinstance(cls, SourceClass):
            on_its_braces = [each for each in cls.members if not _is_in(each, part.children)]
            uses = {*_needed_by_class(cls), *self._needed_within(on_its_braces)}
        else:
            uses = set(self._needed_within([node]))
        if owner and node.type in syntax.FIELDS and _is_blank_final(node):
            # It needs what gives it a value: a static block that defines its symbol, or a constructor.
            uses |= part.defines if owner.is_static_member(node) else {f"{owner.name}#new"}
        if node.type == "import_declaration" and syntax.child_of_type(node, "static"):
            uses.add(f".{syntax.dotted(node)[-1]}")
        return attrs.evolve(part, uses=part.uses | uses)

    def _needed_within(self, nodes: list[Node]) -> Iterator[str]:
        """What the classes and methods in them need and do not name."""
        for each in (inner for node in nodes for inner in syntax.walk(node)):
            scope = self._scopes.get(each)
            if isinstance(scope, SourceClass):
                yield from _needed_by_class(scope)
            elif isinstance(scope, SourceMethod):
                yield from _needed_by_method(scope)

    def _method(self, method: SourceMethod, lines: Span) -> Part:
        owner, node, name = method.owner, method.node, syntax.name(method.node)
        if method.is_constructor:
            defines = {f"{owner.name}#new"}
        else:
            defines = {f".{name}", f"{owner.name}#{name}()"}
            defines |= {f"{owner.name}#this"} if name in CALLED_UNSEEN else set()
        uses = self._symbols.used_in([node], owner)
        if method.body and not owner.is_static_member(node):
            uses |= {f"{owner.name}#new", *instance_of(owner)}
        return Part(
            lines=lines,
            is_function=True,
            name=name,
            defines=frozenset(defines),
            uses=frozenset(uses),
            changes=frozenset(self._symbols.changed_in(node, owner)),
            is_always_shown=node.type == "annotation_type_element_declaration",
            stub=self._stub(method),
        )

    def _stub(self, method: SourceMethod) -> Stub | None:
        owner, node = method.owner, method.node
        error = owner.simple_type("Error", owner.body.start_byte)
        text = stub_for(node, hides_error=error is not None and error.name != "java.lang.Error")
        if text is None or method.body is None:
            return None
        unwritten = frozenset({method.body, *(n for n in syntax.walk(node) if n.type in syntax.ANNOTATIONS)})
        written = [node, *filter(None, [method.delegation])]
        line = self._lines[node.start_point[0]]
        return Stub(
            text=line[: len(line) - len(line.lstrip())] + text.encode() + self._ending,
            uses=frozenset({*self._symbols.used_in(written, owner, unwritten), *_needed_by_method(method)}),
            is_required=owner.has_unknown_ancestor
            and not method.is_constructor
            and method.method.flags.isdisjoint(("static", "private")),
        )


def _is_in(node: Node, parts: Sequence[Part]) -> bool:
    return bool(parts) and parts[0].lines.first <= syntax.first_line(node) <= parts[-1].lines.last


def _is_blank_final(field: Node) -> bool:
    values = (each.child_by_field_name("value") for each in field.children_by_field_name("declarator"))
    return "final" in syntax.modifiers(field) and not all(values)


def _declared_in_lineage(cls: Class, name: str) -> Iterator[str]:
    return (f"{each.name}#{name}()" for each in cls.ancestors if each.is_in_program and name in each.methods)


def _needed_by_class(cls: SourceClass) -> Iterator[str]:
    for outside in cls.ancestors:
        for name, methods in () if outside.is_in_program else outside.methods.items():
            if any("abstract" in method.flags for method in methods):
                yield from _declared_in_lineage(cls, name)
    if method := cls.functional_method:
        yield from _declared_in_lineage(cls, method.name)  # A lambda implements it without naming it.
    if cls.bases and cls.bases[0].name != OBJECT:
        # The constructor that javac would add in place of the written ones may not compile.
        yield from (f"{cls.name}#new", f"{cls.bases[0].name}#new")
    if "sealed" in syntax.modifiers(cls.node) and not cls.node.child_by_field_name("permits"):
        pending = [top for top in cls.file.universe.top_level.values() if isinstance(top, SourceClass)]
        for other in pending:
            if other.file is cls.file:
                pending += other.member_classes.values()
                yield from [other.name] if cls in other.ancestors else ()


def _needed_by_method(written: SourceMethod) -> Iterator[str]:
    method, owner = written.method, written.owner
    if "abstract" in method.flags:
        yield f".{method.name}"  # Every class that is shown must implement it.
    if not written.is_constructor and "static" not in method.flags:
        own = f"{owner.name}#{method.name}()"
        yield from (each for each in _declared_in_lineage(owner, method.name) if each != own)
