"""Finds the imports that a name needs, so that a program can do without the others."""

from collections.abc import Sequence

from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.model import Class
from traceeval_java.library.declarations import File, Import, Part, declaration_of, member_of


def is_class_name(name: str) -> bool:
    """Guesses whether a name is a class's: it starts with a capital, but is not all capitals."""
    return name[:1].isupper() and not name.isupper()


def is_third_party(line: Import) -> bool:
    """Whether what it imports is neither the source's nor the JDK's."""
    is_own_package = line.is_wildcard and line.file.universe.has_package(".".join(line.names))
    return not (line.target or is_own_package or jdk_api.provides(line.imported))


def members_named_by(line: Import) -> list[Part]:
    """The source's members that a static import of one name brings."""
    if not line.is_static or line.is_wildcard or not (holder := line.target):
        return []
    name = line.names[-1]
    methods = [method for method in holder.methods_named(name) if "static" in method.flags]
    members = map(member_of, filter(None, [holder.field(name), *methods]))
    return [part for part in (*members, declaration_of(holder.member_class(name))) if part]


def for_type(name: str, file: File) -> Sequence[Import]:
    """The imports that bring a class's simple name. If it cannot be found, those that may."""
    if named := file.imports_named(name):
        return named
    wildcards, universe = file.imports_named("*"), file.universe
    if found := file.simple_type(name):
        return [line for line in wildcards if universe.qualified((*line.names, name)) is found.cls]
    packages = [line for line in wildcards if not line.is_static]
    return (
        [line for line in packages if universe.classpath.provider(".".join([*line.names, name]))]
        or list(filter(is_third_party, packages))
        or [line for line in packages if jdk_api.provides(line.imported)]
    )


def for_member(name: str, file: File) -> list[Import]:
    """The static imports that are known to bring a field or method of this name."""
    wildcards = (line for line in file.imports_named("*") if line.target and _offers(line.target, name))
    return [line for line in (*file.imports_named(name), *wildcards) if line.is_static]


def for_unknown_member(name: str, file: File, *, may_be_inherited: bool) -> Sequence[Import]:
    """The imports that may bring a method or constant which cannot be found."""
    if named := file.imports_named(name):
        return named
    unseen = [line for line in file.imports_named("*") if not line.target]
    provider = file.universe.classpath.provider
    # A name such as JSON could be a class too.
    classes = [line for line in unseen if name.isupper() and provider(".".join([*line.names, name]))]
    return classes + [
        line
        for line in unseen
        if line.is_static
        and (not may_be_inherited or jdk_api.provides(line.imported) or provider(line.imported))
    ]


def _offers(holder: Class, name: str) -> bool:
    return bool(holder.field(name)) or any("static" in method.flags for method in holder.methods_named(name))
