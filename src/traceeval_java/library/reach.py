"""Follows uses and virtual dispatch from some parts to all that they need, such as a test's helpers."""

from collections.abc import Iterable

import attrs

from traceeval_java.library import dispatch
from traceeval_java.library.catalog import Catalog
from traceeval_java.library.declarations import File, Member, Part, TypeDeclaration
from traceeval_java.library.uses import LooseName, uses_of

_SERIALIZATION_HOOKS = ("writeObject", "readObject", "writeReplace", "readResolve", "readObjectNoData")


@attrs.define
class Reach:
    """A growing set of parts that includes everything its parts need.

    Dictionaries stand for sets, so that nothing depends on the order of hashes.
    """

    library: Catalog | None = None
    """It is there whole, so its parts are only noted, and not followed."""
    in_library: dict[Part, None] = attrs.Factory(dict)
    kept: dict[Part, None] = attrs.Factory(dict)
    files: dict[File, None] = attrs.Factory(dict)
    foreign: dict[str, None] = attrs.Factory(dict)
    members: dict[TypeDeclaration, tuple[Member, ...]] = attrs.Factory(dict)
    """Every kept type, with its kept members."""
    _subtypes: dict[TypeDeclaration, tuple[TypeDeclaration, ...]] = attrs.Factory(dict)
    _loose: dict[LooseName, None] = attrs.Factory(dict)

    def grow(self, parts: Iterable[Part]) -> "Reach":
        """Adds the parts and all that they need."""
        pending = list(parts)
        touched: dict[TypeDeclaration, None] = {}
        while pending:
            while pending:
                part = pending.pop()
                if part.file.universe is self.library:
                    self.in_library[part] = None
                elif part not in self.kept:
                    self._keep(part, pending)
                    if isinstance(part, Member | TypeDeclaration):
                        touched[part.owner if isinstance(part, Member) else part] = None
            # One at a time, since the constructor that is added may call those of the others.
            while touched and not pending:
                declared, _ = touched.popitem()
                if dispatch.needs_constructor(declared, self.members[declared]):
                    pending.append(dispatch.cheapest_constructor(declared))
        return self

    def _keep(self, part: Part, pending: list[Part]) -> None:
        self.kept[part] = None
        self.files[part.file] = None
        uses = uses_of(part)
        pending.extend(uses.parts)
        self.foreign.update(uses.foreign)
        for created in uses.created:
            pending.extend(method for method in dispatch.object_methods(created) if not method.is_local)
        for name in uses.loose:
            if name not in self._loose:
                self._loose[name] = None
                pending.extend(member for declared in self.members for member in _named(declared, name))
        if isinstance(part, TypeDeclaration):
            self._keep_type(part, pending)
        elif isinstance(part, Member):
            self._enter(part.owner, pending)
            self.members[part.owner] += (part,)
            if part.is_virtual:
                for subtype in self._subtypes.get(part.owner, ()):
                    pending.extend(dispatch.relatives(part, subtype))

    def _enter(self, declared: TypeDeclaration, pending: list[Part]) -> None:
        if declared not in self.members:
            self.members[declared] = ()
            pending.extend(member for name in self._loose for member in _named(declared, name))

    def _keep_type(self, declared: TypeDeclaration, pending: list[Part]) -> None:
        self._enter(declared, pending)
        for ancestor in declared.lineage:
            self._subtypes[ancestor] = (*self._subtypes.get(ancestor, ()), declared)
            is_whole = ancestor.file.universe is self.library
            for method in ancestor.members if is_whole else self.members.get(ancestor, ()):
                if method.is_virtual:
                    related = dispatch.relatives(method, declared)
                    pending.extend(other for other in related if other.file.universe is not self.library)
        # Whoever is handed the class or its instances may call these by reflection.
        pending.extend(member for member in declared.constructors if not member.parameters)
        pending.extend(hook for name in _SERIALIZATION_HOOKS for hook in declared.callables.get(name, ()))


def _named(declared: TypeDeclaration, loose: LooseName) -> list[Member]:
    name, count = loose
    found = [method for method in declared.callables.get(name, ()) if count is None or method.takes(count)]
    if count is None and name in declared.fields:
        found.append(declared.fields[name])
    return found
