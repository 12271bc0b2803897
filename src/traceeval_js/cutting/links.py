"""Follows imports and exports, so that the use of a name leads to its definition in another file.

A variable's symbol is `path:scope:name`, an export's is `path>name`, and a member's is `.name`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from tree_sitter import Node

from traceeval_js.analysis import scopes
from traceeval_js.analysis.resolution import Resolver
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module
from traceeval_js.parsing.shapes import dotted, key_name, required
from traceeval_js.parsing.syntax import field, parts

WHOLE = "*"
"""The export that stands for all of a module's."""
ASSIGNED = "="
"""The export that stands for what is assigned to `module.exports`."""
EFFECTS = "!"
"""The export that stands for what loading a module does, where it is imported for nothing else."""
_ANY_FILE = "?"
_LINKING = frozenset({"import_statement", "export_statement", "variable_declarator", "assignment_expression"})


class Links:
    """Records, for a whole project, which symbols each symbol leads to through imports and exports."""

    def __init__(self, modules: Iterable[Module], resolver: Resolver) -> None:
        self.resolver = resolver
        self.leads: defaultdict[str, set[str]] = defaultdict(set)
        self.exports: defaultdict[str, set[str]] = defaultdict(set)
        """The names that each file exports."""
        self.passing_on: list[tuple[FileLinks, Node, str]] = []
        """Each statement that exports all that another file does."""
        self.files: Mapping[str, FileLinks] = {module.path: FileLinks(module, self) for module in modules}
        self._reached: dict[str, frozenset[str]] = {}
        is_growing = True
        while is_growing:
            is_growing = False
            for file, statement, source in self.passing_on:
                for name in self.exports[source] - self.exports[file.path] - {"default", ASSIGNED}:
                    file.export(name, statement, f"{source}>{name}")
                    is_growing = True

    def reached(self, symbols: Iterable[str]) -> frozenset[str]:
        """The symbols, and all that they lead on to."""
        return frozenset().union(*map(self._reached_from, symbols))

    def _reached_from(self, start: str) -> frozenset[str]:
        if start not in self._reached:
            seen, pending = {start}, [start]
            while pending:
                symbol = pending.pop()
                path, is_export, name = symbol.rpartition(">")
                following = set(self.leads.get(symbol, ()))
                if is_export:
                    # The default export of a CommonJS module is the whole of its exports.
                    is_whole = name == WHOLE or (name == "default" and name not in self.exports[path])
                    names = self.exports[path] if is_whole else ()
                    following.update(f"{path}>{one}" for one in (ASSIGNED, *names))
                pending += following - seen
                seen |= following
            self._reached[start] = frozenset(seen)
        return self._reached[start]


class FileLinks:
    """The symbols of one file's variables, imports and exports."""

    def __init__(self, module: Module, links: Links) -> None:
        self.path, self._links, self._root = module.path, links, module.root
        self._variables = scopes.resolve(module.root)
        self.modules: dict[str, tuple[str, str]] = {}
        """For each variable that may hold a whole module, its file and the export that it was given."""
        self.defined_at: defaultdict[int, set[str]] = defaultdict(set)
        """The exports that a node gives, by its id."""
        self.linked_at: defaultdict[int, set[str]] = defaultdict(set)
        """The symbols that must exist for a node to import or export them, by its id."""
        self.passed: set[int] = set()
        """The ids of nodes that only hand a value on. Whoever uses the new name uses the value."""
        for node in syntax.find_all(module.root, _LINKING, module.path):
            getattr(self, f"_{node.type}")(node)

    def variable(self, identifier: Node) -> str:
        scope, name = self._variables.get(identifier.start_byte) or (0, scopes.name_of(identifier))
        return f"{self.path}:{scope}:{name}" if scope else f"global:{name}"

    def top_level(self, name: str) -> str:
        return f"{self.path}:{self._root.id}:{name}"

    def file_of(self, specifier: str | None, *, is_esm: bool = False) -> str | None:
        """The project's file that an import names. An alias that cannot be resolved may name any."""
        if specifier is None:
            return None
        found = self._links.resolver.resolve(self.path, specifier, is_esm=is_esm)
        return found.name if found.kind == "file" else None if found.kind == "built_in" else _ANY_FILE

    def export(self, name: str, place: Node, *values: str) -> None:
        symbol = f"{self.path}>{name}"
        self._links.exports[self.path].add(name)
        self._links.leads[symbol].update(values)
        if name not in ("default", ASSIGNED):
            self._links.leads[f"{_ANY_FILE}>{name}"].add(symbol)
        self.defined_at[place.id].add(symbol)

    def _hand_on(self, name: str, place: Node, value: Node) -> None:
        """Exports a value, which may be no more than a variable or another module."""
        value = syntax.unparenthesized(value)
        root, keys = dotted(value)
        if value.type in scopes.REFERENCES:
            variable = self.variable(value)
            held = [">".join(self.modules[variable])] if variable in self.modules else []
            self.export(name, place, variable, *held)
            self.linked_at[place.id].add(variable)
        elif source := self.file_of(required(root)):
            self.export(name, place, f"{source}>{keys[0] if keys else WHOLE}")
        else:
            self.export(name, place)
            return
        self.passed.add(value.id)

    def _bind(self, local: Node, source: str, name: str) -> None:
        if name in (WHOLE, "default"):
            self.modules[self.variable(local)] = source, name
        if name != WHOLE:
            self._links.leads[self.variable(local)].add(f"{source}>{name}")

    def _import_statement(self, node: Node) -> None:
        inner = list(syntax.walk(node))
        specifier = next(syntax.string_value(part) for part in inner if part.type == "string")
        if (source := self.file_of(specifier, is_esm=True)) is None:
            return
        for part in inner:
            if part.type == "import_specifier":
                local, name = parts(part)[-1], key_name(field(part, "name"))
            elif part.type == "identifier" and part.parent and part.parent.type != "import_specifier":
                local, name = part, "default" if part.parent.type == "import_clause" else WHOLE
            else:
                continue
            self._bind(local, source, name)
            if name != WHOLE and source != _ANY_FILE:
                self.linked_at[part.id].add(f"{source}>{name}")

    def _export_statement(self, node: Node) -> None:
        written = node.child_by_field_name("source")
        source = self.file_of(written and syntax.string_value(written), is_esm=True)
        clause = next((part for part in parts(node) if part.type.startswith(("export_", "namespace_"))), None)
        if (declaration := node.child_by_field_name("declaration")) is not None:
            for name in scopes.declared_by(declaration):
                exported = "default" if syntax.has_token(node, "default") else scopes.name_of(name)
                self.export(exported, name, self.variable(name))
        elif (value := node.child_by_field_name("value")) is not None:
            self._hand_on("default", node, value)
        elif syntax.has_token(node, "="):
            self._assign_exports(node, parts(node)[0])
        elif clause is None:
            if source is not None:
                self._links.passing_on.append((self, node, source))
        elif clause.type == "namespace_export":
            self.export(key_name(clause.children[-1]), node, f"{source}>{WHOLE}")
        else:
            for specifier in parts(clause):
                name, exported = field(specifier, "name"), key_name(specifier.children[-1])
                origin = f"{source}>{key_name(name)}" if written else self.variable(name)
                self.export(exported, specifier, origin)
                self.linked_at[specifier.id].add(origin)
                self.passed.update(part.id for part in parts(specifier))

    def _variable_declarator(self, node: Node) -> None:
        if (value := node.child_by_field_name("value")) is None:
            return
        target, (root, keys) = field(node, "name"), dotted(value)
        if (source := self.file_of(required(root))) is None:
            return
        if target.type == "identifier":
            self._bind(target, source, keys[0] if keys else WHOLE)
        elif not keys and all(picked := list(_picked(target))):
            for local, name in filter(None, picked):
                self._bind(local, source, name)
        else:
            return
        self.passed.add(value.id)

    def _assignment_expression(self, node: Node) -> None:
        keys = exported_keys(field(node, "left"))
        if keys == []:
            self._assign_exports(node, field(node, "right"))
        elif keys is not None and len(keys) == 1:
            self._hand_on(keys[0], node, field(node, "right"))

    def _assign_exports(self, place: Node, value: Node) -> None:
        value = syntax.unparenthesized(value)
        if (source := self.file_of(required(value))) is not None:
            self._links.passing_on.append((self, place, source))
            self.export(ASSIGNED, place, f"{source}>{ASSIGNED}")
            self.passed.add(value.id)
            return
        self._hand_on(ASSIGNED, place, value)
        for member in parts(value) if value.type == "object" else ():
            if member.type == "pair":
                self._hand_on(key_name(field(member, "key")), member, field(member, "value"))
            elif member.type == "shorthand_property_identifier":
                self._hand_on(syntax.text(member), member, member)


def exported_keys(target: Node) -> list[str] | None:
    """The keys after `exports` or `module.exports`. None for any other target."""
    root, keys = dotted(target)
    if root.text == b"module" and keys[:1] == ["exports"]:
        return keys[1:]
    return keys if root.text == b"exports" else None


def _picked(pattern: Node) -> Iterator[tuple[Node, str] | None]:
    """Each variable of `{ a, b: c }` with its key. None for a part that does more than that."""
    for part in parts(pattern):
        if part.type == "shorthand_property_identifier_pattern":
            yield part, syntax.text(part)
        elif part.type == "pair_pattern" and field(part, "value").type == "identifier":
            yield field(part, "value"), key_name(field(part, "key"))
        else:
            yield None
