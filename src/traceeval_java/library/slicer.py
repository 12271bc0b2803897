"""Supplies the library code for drivers that are written elsewhere, such as by a model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import attrs

from traceeval.backend import HarnessOptions, Slice, Source, Target
from traceeval.backend.reasons import SkipError
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.declarations import SourceMethod
from traceeval_java.library import slices
from traceeval_java.library.catalog import Catalog
from traceeval_java.library.declarations import File, Member, Part, TypeDeclaration
from traceeval_java.library.layout import Layout, as_utf8, read_layout
from traceeval_java.library.pruning import LOMBOK, Pruned, prune
from traceeval_java.library.reach import Reach
from traceeval_java.library.uses import uses_of


class JavaSlicer:
    """Reads a Java library for the drivers that a model writes, and gives the rules for them."""

    language = "java"
    driver_rules = (
        "The driver is `public class Main` with `public static void main(String[] args) throws Throwable`, "
        "in Java 17. Begin it with the `package` line of the target's file, so that it can use what is not "
        "public, and import the library's other classes by name. "
        "A stand-in for a third-party class `a.b.C` is the file `a/b/C.java` in `package a.b;`, with just "
        "the members that the library uses."
    )

    def read(self, source: Source, options: HarnessOptions) -> "JavaLibrary":
        return JavaLibrary(read_layout(source, options.environment))


class JavaLibrary:
    """A source's Java library, which lists its targets and turns a driver into a program."""

    def __init__(self, layout: Layout) -> None:
        self._catalog = layout.catalog
        self._files = [file for file in layout.library if not file.problem]
        self._layout = layout

    @cached_property
    def _pruned(self) -> Pruned:
        return prune(self._layout)

    @cached_property
    def _types(self) -> list[TypeDeclaration]:
        return [declared for file in self._files for top in file.types for declared in top.with_nested()]

    @cached_property
    def _members(self) -> dict[Target, Member]:
        return {
            Target(node=member.scope.name, file=member.file.path): member
            for declared in self._types
            for member in declared.members
            if isinstance(member.scope, SourceMethod) and _is_callable(member)
        }

    def targets(self) -> Sequence[Target]:
        with jdk_api.LOCK:
            return list(self._members)

    def around(self, target: Target) -> Slice:
        with jdk_api.LOCK:
            member = self._members[target]
            return self._library_for([member, *self._way_to_an_instance(member)], self._catalog)

    def _library_for(self, parts: list[Part], catalog: Catalog) -> Slice:
        """The whole, unless the parts reach what that lacks. Then only what they reach, for stand-ins."""
        obstacles = self._pruned.obstacles
        reach = Reach().grow(parts if obstacles else ())
        met = [obstacles[part] for part in reach.kept if part in obstacles]
        if lombok := next((obstacle for obstacle in met if obstacle.reason == LOMBOK), None):
            raise SkipError(LOMBOK, lombok.detail)
        if met:
            return slices.cut(reach, catalog)
        foreign = (name for part in parts for name in uses_of(part).foreign)
        requirements, missing = slices.third_party(foreign, catalog)
        whole = self._pruned.whole
        jars = tuple(sorted({*whole.requirements, *requirements}))
        return attrs.evolve(whole, requirements=jars, missing_imports=missing)

    def _way_to_an_instance(self, member: Member) -> list[Part]:
        """The shortest constructor or factory that gives an object to call the member on."""
        if member.is_static or member.is_constructor:
            return []
        return sorted(self._makers(member.owner), key=lambda part: part.node.end_byte - part.start)[:1]

    def _makers(self, owner: TypeDeclaration) -> Iterator[Part]:
        concrete = [owner] if _is_concrete(owner) else [found for found in self._types if _is_concrete(found)]
        for declared in concrete:
            if owner not in declared.lineage:
                continue
            if not declared.constructors:
                yield declared
            for member in declared.members:
                is_factory = member.is_static and member.result_type.cls in (owner.cls, declared.cls)
                if "private" not in member.modifiers and (member.is_constructor or is_factory):
                    yield member

    def slice(self, driver: Mapping[str, bytes]) -> Slice:
        layer = self._catalog.layer()
        read = (File(path, as_utf8(driver[path]), layer, whole=True) for path in sorted(driver))
        # The compiler has the better words for a file that does not parse.
        files = [file for file in read if file.path.endswith(".java") and not file.problem]
        for file in files:
            layer.add(file)
        with jdk_api.LOCK:
            return self._library_for(list(slices.every_part(files)), layer)


def _is_concrete(declared: TypeDeclaration) -> bool:
    return declared.kind in ("class", "enum", "record") and "abstract" not in declared.modifiers


def _is_callable(member: Member) -> bool:
    """Says whether a driver in the same package could call a method or constructor."""
    return (
        member.node.child_by_field_name("body") is not None
        and (member.is_method or (member.is_constructor and member.owner.kind != "enum"))
        and not member.is_main
        and not any("private" in scope.modifiers for scope in member.nesting)
    )
