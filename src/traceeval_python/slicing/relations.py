"""Ties between definitions that no name shows: inheritance, and statements run for their effect."""

import ast

import attrs

from traceeval_python.slicing import implicit
from traceeval_python.slicing.project import Project
from traceeval_python.slicing.units import Module, Unit
from traceeval_python.slicing.usage import Chain, Function, chain_of

_INERT_BASES = ("builtins.", "abc.", "collections.", "typing.Generic", "typing.Protocol")


@attrs.define
class Ancestry:
    classes: list[Unit] = attrs.Factory(list)
    """The bases that the source defines, direct or not."""
    callbacks: set[str] = attrs.Factory(set)
    """Members that bases from the standard library use."""
    prefixes: set[str] = attrs.Factory(set)
    opaque: bool = False
    """A base is from a third party, and may use any member."""
    introspected: bool = False
    """A decorator, metaclass or base may read its fields, as for dataclasses and enums."""


class Relations:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._ancestries: dict[Unit, Ancestry] = {}
        self._effects: dict[Module, dict[Unit, list[Unit]]] = {}
        self._distant: dict[str, dict[Unit, list[Unit]]] = {}

    def ancestry(self, unit: Unit) -> Ancestry:
        if unit in self._ancestries:
            return self._ancestries[unit]
        self._ancestries[unit] = found = Ancestry()
        node = unit.node
        if not isinstance(node, ast.ClassDef):
            return found
        found.introspected = any(
            (chain_of(item) or ("",))[-1] not in ("ABCMeta", "total_ordering", "final")
            for item in [*node.decorator_list, *(keyword.value for keyword in node.keywords)]
        )
        for base in node.bases:
            chain = chain_of(base.value if isinstance(base, ast.Subscript) else base)
            meanings = self._project.meanings(unit.module, chain) if chain else []
            found.introspected |= not meanings
            for meaning in meanings:
                if isinstance(meaning, Unit) and meaning.is_class:
                    above = self.ancestry(meaning)
                    found.classes += [meaning, *above.classes]
                    found.callbacks |= above.callbacks
                    found.prefixes |= above.prefixes
                    found.opaque |= above.opaque
                    found.introspected |= above.introspected or "__init_subclass__" in meaning.members
                elif isinstance(meaning, str) and (called := implicit.called_by_base(meaning)):
                    found.callbacks |= called[0]
                    found.prefixes |= called[1]
                    found.introspected |= not meaning.startswith(_INERT_BASES)
                else:
                    found.introspected = True
                    found.opaque |= isinstance(meaning, str) and not implicit.is_standard(meaning)
        return found

    def effects(self, module: Module) -> dict[Unit, list[Unit]]:
        """For each definition, the statements of this module that change or register it."""
        if module not in self._effects:
            found = self._effects[module] = dict[Unit, list[Unit]]()
            for unit in module.units:
                for subject in self._subjects(unit):
                    if subject is not unit and "__all__" not in subject.names:
                        found.setdefault(subject, []).append(unit)
        return self._effects[module]

    def distant_effects(self, subject: Unit) -> list[Unit]:
        """Those in the other modules that importing its package would load."""
        name = subject.module.name.partition(".")[0]
        if name not in self._distant:
            found = self._distant[name] = dict[Unit, list[Unit]]()
            top = self._project.module(name)
            for module in [top, *self._project.loaders(top)] if top else []:
                for changed, units in self.effects(module).items():
                    if changed.module is not module:
                        found.setdefault(changed, []).extend(units)
        return self._distant[name].get(subject, [])

    def _subjects(self, unit: Unit) -> list[Unit]:
        module, head, node = unit.module, unit.head, unit.node
        if unit.owner or any(chain[0] == "__all__" for chain in head.changed):
            return []
        if isinstance(node, Function | ast.ClassDef):
            # `@dispatcher.register(int)` changes the dispatcher, and `@register` what its body changes.
            found = [subject for chain in head.calls for subject in self._changed_by_call(module, chain)]
            return [subject for subject in found if subject.module.is_library or not module.is_library]
        changed = [chain for chain in head.changed if chain[-1] != "__doc__"]
        subjects = [subject for chain in changed for subject in self._definitions(module, chain)]
        if unit.names and not isinstance(node, ast.For | ast.If | ast.Try):
            return subjects
        subjects += [subject for chain in head.calls for subject in self._changed_by_call(module, chain)]
        if subjects or unit.names or not (changed or head.calls) or len(changed) < len(head.changed):
            return subjects
        # `Sequence.register(Stack)` and `install(Stack)` concern what they are given.
        given = [chain for _, chain in head.references if chain not in head.calls]
        subjects = [subject for chain in given for subject in self._definitions(module, chain)]
        if subjects:
            return subjects
        # `random.seed(0)` matters to whoever uses `random`.
        roots = [chain[0] for chain in [*changed, *head.calls] if chain[1:2] != ("path",) and len(chain) > 1]
        return [binding for root in roots for binding, _ in module.bindings.get(root, ())]

    def _definitions(self, module: Module, chain: Chain) -> list[Unit]:
        return [meaning for meaning in self._project.meanings(module, chain) if isinstance(meaning, Unit)]

    def _changed_by_call(self, module: Module, chain: Chain, depth: int = 0) -> list[Unit]:
        subjects = []
        for callee in self._definitions(module, chain):
            if chain[-1] not in callee.names and len(chain) > 1:
                subjects += [callee] if depth == 0 else []
            elif callee.is_function:
                for changed in callee.body.changed:
                    subjects += self._definitions(callee.module, changed)
                for inner in dict.fromkeys(callee.body.calls) if depth < 1 else ():
                    subjects += self._changed_by_call(callee.module, inner, depth + 1)
        return subjects
