"""Divides one Java file into parts, and says what each defines and uses."""

from collections.abc import Iterable, Iterator

import attrs
from tree_sitter import Node, Query, QueryCursor

from traceeval.backend import Part, Span
from traceeval_java.analysis.declarations import SourceClass, SourceMethod
from traceeval_java.analysis.outline import Outline
from traceeval_java.analysis.scopes import File
from traceeval_java.cutting.symbols import Symbols, instance_of, providers_of
from traceeval_java.parsing import syntax

_COMMENTS = Query(syntax.LANGUAGE, "[(line_comment) (block_comment)] @comment")
CALLED_UNSEEN = frozenset({"toString", "equals", "hashCode", "compareTo", "iterator", "close"})
_SUPPLIES_PARAMETERS = frozenset({"Parameters", "DataPoint", "DataPoints", "Factory"})


class Outliner:
    """Divides one file into parts. `providers` are the symbols of methods that supply tests' parameters."""

    def __init__(self, file: File, outline: Outline, providers: frozenset[str]) -> None:
        self._file, self._scopes, self._providers = file, outline.scopes, providers
        self._symbols = Symbols(file, outline)
        self._has_lombok = any(line.names[0] == "lombok" for line in file.imports)
        self._comment_lines = frozenset(_lines_of_comments(file))

    def top_level(self) -> list[Part]:
        parts = self._parts(_by_line(self._file.root.children), None)
        end = len(self._file.source.rstrip().splitlines())
        if parts and parts[-1].lines.last < end:
            parts.append(Part(lines=Span(parts[-1].lines.last + 1, end)))
        return parts

    def _parts(self, groups: Iterable[list[Node]], owner: SourceClass | None) -> list[Part]:
        """A part for each group that has code, with the comments above it."""
        parts: list[Part] = []
        start = None
        for group in groups:
            start = start or syntax.first_line(group[0])
            if code := [node for node in group if node.type not in syntax.COMMENTS]:
                lines = Span(start, syntax.last_line(group[-1]))
                members = [node for node in code if node.is_named]
                # An enum's semicolon, alone on its line, is its class's own text.
                if members or owner is None:
                    parts.append(self._with_prose(self._joined(members, lines, owner)))
                start = None
        return parts

    def _joined(self, members: list[Node], lines: Span, owner: SourceClass | None) -> Part:
        parts = [self._member(member, lines, owner, may_split=len(members) == 1) for member in members]
        if len(parts) == 1:
            return parts[0]
        return Part(
            lines=lines,
            is_function=bool(parts) and all(part.is_function for part in parts),
            name=", ".join(part.name for part in parts if part.name),
            # What merely shares a method's name must not bring a field or a class along.
            defines=frozenset(
                s
                for part in parts
                for s in part.defines
                if not s.startswith(".") or all(each.is_function for each in parts)
            ),
            uses=frozenset().union(*(part.uses for part in parts)),
            changes=frozenset().union(*(part.changes for part in parts)),
            registers=frozenset().union(*(part.registers for part in parts)),
            is_always_shown=any(part.is_always_shown for part in parts),
        )

    def _member(self, node: Node, lines: Span, owner: SourceClass | None, *, may_split: bool) -> Part:
        scope = self._scopes.get(node)
        if isinstance(scope, SourceClass):
            return self._class(scope, lines, may_split)
        if isinstance(scope, SourceMethod):
            return self._method(scope, lines)
        if owner is None:
            return (
                self._import(node, lines)
                if node.type == "import_declaration"
                else Part(lines=lines, is_always_shown=True)
            )
        uses = self._symbols.used_in([node], owner)
        if node.type == "enum_constant":
            return Part(
                lines=lines,
                uses=frozenset({*uses, f"{owner.name}#new", *instance_of(owner)}),
                is_always_shown=True,
            )
        if node.type in syntax.FIELDS:
            return self._fields(node, lines, owner, uses)
        if node.type == "static_initializer":
            changed = self._symbols.changed_in(node, owner)
            own = {
                symbol
                for symbol in uses
                if symbol.startswith(f"{owner.name}#") and not symbol.endswith(("#new", "#this"))
            }
            return Part(
                lines=lines, defines=frozenset(own), uses=frozenset(uses), registers=frozenset(changed)
            )
        return Part(lines=lines, defines=frozenset({f"{owner.name}#this"}), uses=frozenset(uses))

    def _import(self, node: Node, lines: Span) -> Part:
        names = syntax.dotted(node)
        holders = (self._file.universe.qualified(each) for each in (names, names[:-1]))
        uses = frozenset(cls.name for cls in holders if cls and cls.is_in_program)
        if syntax.child_of_type(node, "asterisk"):
            return Part(lines=lines, uses=uses, is_always_shown=True)
        return Part(lines=lines, defines=frozenset({f"{self._file.path}:{names[-1]}"}), uses=uses)

    def _class(self, cls: SourceClass, lines: Span, may_split: bool) -> Part:
        """Members on the lines of its braces cannot be left out, and so are its own text."""
        inside = [
            node
            for child in cls.body.children
            for node in (child.children if child.type == "enum_body_declarations" else [child])
        ]
        groups = _by_line(inside)[1:-1] if may_split else []
        apart = frozenset(node for group in groups for node in group)
        uses = self._symbols.used_in([cls.node], cls, without=apart) - {cls.name}
        kept = [member for member in cls.members if member not in apart]
        is_constant = cls.node.type == "enum_constant"
        if is_constant:
            uses |= {f"{cls.bases[0].name}#new", *instance_of(cls)}
        return Part(
            lines=lines,
            name=syntax.name(cls.node),
            defines=frozenset({cls.name, *self._defined_by(kept, lines, cls)}),
            uses=frozenset(uses),
            is_always_shown=is_constant,
            children=tuple(self._parts(groups, cls)),
        )

    def _defined_by(self, members: list[Node], lines: Span, cls: SourceClass) -> Iterator[str]:
        for member in members:
            defines = self._member(member, lines, cls, may_split=False).defines
            yield from (symbol for symbol in defines if not symbol.startswith("."))

    def _fields(self, node: Node, lines: Span, owner: SourceClass, uses: set[str]) -> Part:
        names = [syntax.name(declarator) for declarator in node.children_by_field_name("declarator")]
        defines = {f"{owner.name}#{name}" for name in names}
        # A framework reads a static field by its annotation, as with a rule.
        if not owner.is_static_member(node) or syntax.annotation_names(node) - {
            "Deprecated",
            "SuppressWarnings",
        }:
            defines.add(f"{owner.name}#this")
        accessors = ("get", "is", "set", "with") if self._has_lombok else ()
        reached_by = [
            *names,
            *(f"{verb}{name[:1].upper()}{name[1:]}" for name in names for verb in accessors),
        ]
        return Part(
            lines=lines,
            name=", ".join(names),
            defines=frozenset(defines),
            uses=frozenset(uses - {f"{owner.name}#{name}" for name in names}),
            registers=frozenset(f".{name}" for name in reached_by),
        )

    def _method(self, method: SourceMethod, lines: Span) -> Part:
        owner, node, name = method.owner, method.node, syntax.name(method.node)
        uses = self._symbols.used_in([node], owner).union(providers_of(method))
        if method.body is None:
            # It is shown where its class is and some shown code calls a method of its name.
            is_essential = (
                node.type == "annotation_type_element_declaration" or owner.functional_method is method.method
            )
            return Part(
                lines=lines,
                name=name,
                uses=frozenset(uses),
                registers=frozenset({f".{name}"}),
                is_always_shown=is_essential,
            )
        if not owner.is_static_member(node):
            uses |= instance_of(owner)
        if method.is_constructor:
            defines = {f"{owner.name}#new"}
            uses |= {f"{base.name}#new" for base in owner.bases[:1] if base.cls and base.cls.is_in_program}
        else:
            defines = {f".{name}", *([f"{owner.name}#this"] if name in CALLED_UNSEEN else [])}
        supplies = self._supplied_by(method)
        return Part(
            lines=lines,
            # A supplier of parameters runs before its test, so it is shown for being used.
            is_function=not supplies,
            name=name,
            defines=frozenset(supplies or defines),
            uses=frozenset(uses),
            changes=frozenset(self._symbols.changed_in(node, owner)),
            registers=frozenset(defines if supplies else ()),
        )

    def _supplied_by(self, method: SourceMethod) -> set[str]:
        """The symbols that lead to it, if it supplies parameters."""
        owner, name, annotations = method.owner, method.method.name, syntax.annotation_names(method.node)
        is_static = owner.is_static_member(method.node)
        if name == "provideArguments" or (is_static and not annotations.isdisjoint(_SUPPLIES_PARAMETERS)):
            return {f"{owner.name}#this"}
        if "Test" in " ".join(annotations):
            return set()
        labels = [
            part
            for each in syntax.annotations(method.node)
            for part in syntax.walk(each)
            if part.type == "string_fragment"
        ]
        names = [name, *map(syntax.text, labels if "DataProvider" in annotations else ())]
        return {
            f"{cls.name}#{each}" for cls in owner.ancestors if cls.is_in_program for each in names
        } & self._providers

    def _with_prose(self, part: Part) -> Part:
        spans: list[Span] = []
        edges = [
            part.lines.first,
            *(n for child in part.children for n in (child.lines.first, child.lines.last + 1)),
            part.lines.last + 1,
        ]
        for first, end in zip(edges[::2], edges[1::2], strict=True):
            for number in filter(self._comment_lines.__contains__, range(first, end)):
                follows = spans and spans[-1].last == number - 1
                spans.append(Span(spans.pop().first if follows else number, number))
        return attrs.evolve(part, prose=tuple(spans))


def _by_line(nodes: Iterable[Node]) -> list[list[Node]]:
    """What shares a line cannot be parted."""
    groups: list[list[Node]] = []
    for node in nodes:
        if groups and syntax.last_line(groups[-1][-1]) == syntax.first_line(node):
            groups[-1].append(node)
        else:
            groups.append([node])
    return groups


def _lines_of_comments(file: File) -> Iterator[int]:
    """The lines of the comments that share none with code."""
    lines = file.source.split(b"\n")
    for comment in QueryCursor(_COMMENTS).captures(file.root).get("comment", []):
        (first, start), (last, end) = comment.start_point, comment.end_point
        if not lines[first][:start].strip() and not lines[last][end:].strip():
            yield from range(first + 1, last + 2)
