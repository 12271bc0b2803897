"""Slices for drivers that are written elsewhere, such as by a model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from traceeval.backend import HarnessOptions, Program, Slice, Source, Target, count_lines
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.declarations import SourceMethod
from traceeval_java.analysis.outline import Outline
from traceeval_java.slicing import cutting
from traceeval_java.slicing.catalog import Catalog
from traceeval_java.slicing.declarations import File, Member, Part, Type
from traceeval_java.slicing.layout import Layout, as_utf8, read_layout
from traceeval_java.slicing.padding import padded
from traceeval_java.slicing.reach import reach_from
from traceeval_java.slicing.typenames import lineage, result_type

_SHOWN_SHARE = 0.75
"""Of the line budget, so that a driver fits beside what it was shown."""


class JavaSlicer:
    language = "java"
    driver_rules = (
        "The driver is `public class Main` with `public static void main(String[] args) throws Throwable`, "
        "in Java 17. Begin it with the `package` line of the target's file, so that it can use what is not "
        "public, and import the library's other classes by name. "
        "A stand-in for a third-party class `a.b.C` is the file `a/b/C.java` in `package a.b;`, with just "
        "the members that the library uses."
    )

    def read(self, source: Source, options: HarnessOptions) -> "JavaLibrary":
        return JavaLibrary(read_layout(source, options.environment), options.max_lines)


class JavaLibrary:
    def __init__(self, layout: Layout, max_lines: int) -> None:
        self._catalog = layout.catalog
        self._files = [file for file in layout.library if not file.problem]
        self._max_lines = max_lines

    @cached_property
    def _types(self) -> list[Type]:
        return [declared for file in self._files for top in file.types for declared in top.with_nested()]

    @cached_property
    def _members(self) -> dict[Target, Member]:
        with jdk_api.LOCK:
            outline = Outline(Program({file.path: file.source for file in self._files}))
            names = {
                (scope.file.path, node.start_point[0], node.start_point[1]): scope.name
                for node, scope in outline.scopes.items()
                if isinstance(scope, SourceMethod)
            }
        return {
            Target(node=name, file=member.file.path): member
            for declared in self._types
            for member in declared.members
            if _is_callable(member)
            if (name := names.get((member.file.path, member.node.start_point[0], member.node.start_point[1])))
        }

    def targets(self) -> Sequence[Target]:
        return list(self._members)

    def around(self, target: Target) -> Slice:
        member = self._members[target]
        room = int(self._max_lines * _SHOWN_SHARE)
        return self._cut([member, *self._way_to_an_instance(member)], room, self._catalog)

    def _cut(self, parts: list[Part], room: int, catalog: Catalog) -> Slice:
        return cutting.cut(padded(reach_from(parts, room, give_up=False), self._catalog, room), catalog)

    def _way_to_an_instance(self, member: Member) -> list[Part]:
        """The shortest constructor or factory that gives an object to call the member on."""
        if member.is_static or member.is_constructor:
            return []
        return sorted(self._makers(member.owner), key=lambda part: part.node.end_byte - part.start)[:1]

    def _makers(self, owner: Type) -> Iterator[Part]:
        concrete = [owner] if _is_concrete(owner) else [found for found in self._types if _is_concrete(found)]
        for declared in concrete:
            if owner not in lineage(declared):
                continue
            if not declared.constructors:
                yield declared
            for member in declared.members:
                is_factory = member.is_static and result_type(member).declared in (owner, declared)
                if "private" not in member.modifiers and (member.is_constructor or is_factory):
                    yield member

    def slice(self, driver: Mapping[str, bytes]) -> Slice:
        layer = self._catalog.layer()
        read = (File(path, as_utf8(driver[path]), layer, whole=True) for path in sorted(driver))
        # The compiler has the better words for a file that does not parse.
        files = [file for file in read if file.path.endswith(".java") and not file.problem]
        for file in files:
            layer.add(file)
        return self._cut(list(cutting.every_part(files)), self._max_lines - count_lines(driver), layer)


def _is_concrete(declared: Type) -> bool:
    return declared.kind in ("class", "enum", "record") and "abstract" not in declared.modifiers


def _is_callable(member: Member) -> bool:
    """By a driver in its package."""
    return (
        member.node.child_by_field_name("body") is not None
        and (member.is_method or (member.is_constructor and member.owner.kind != "enum"))
        and not member.is_main
        and not any("private" in scope.modifiers for scope in member.scopes)
    )
