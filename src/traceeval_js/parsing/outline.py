"""The functions and classes of a program, named once for the tracers, the index and the baseline."""

import bisect
import functools
from collections import Counter
from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval.backend import InputError, Program
from traceeval_js.parsing import names, stubs, syntax
from traceeval_js.parsing.repairs import parse_without_comments
from traceeval_js.parsing.syntax import field, has_token

MOST_SHARED_MODULES = 512
"""How many files a cache of work on `shared_outline`'s modules holds."""

_DEFINITIONS = syntax.FUNCTIONS | syntax.CLASSES
_LANDMARKS = _DEFINITIONS | (
    {"await_expression", "yield_expression", "for_in_statement", "catch_clause", "finally_clause"}
    | {"return_statement", "with_statement", "using_declaration"}
)
_NUMBERED_AS = {
    "arrow_function": "arrow",
    "function_expression": "function",
    "generator_function": "function",
    "class": "class",
}


@attrs.define(eq=False)
class Definition:
    """One function or class in the source. Several may bear one name."""

    node: Node
    name: str
    key: str
    """The last segment of the name, without its dot. Empty if it goes by its number."""
    alias: str | None
    parent: "Definition | None"
    """The function or class that it is written in."""
    constructor: "Definition | None" = None
    """Of a class that declares one."""
    outer: "Definition | None" = None
    """The one whose text holds it. That is its parent, unless it stands in a key or a decorator."""

    @property
    def is_class(self) -> bool:
        return self.node.type in syntax.CLASSES

    @property
    def is_async(self) -> bool:
        return has_token(self.node, "async")

    @property
    def is_generator(self) -> bool:
        return has_token(self.node, "*")

    @property
    def parameters(self) -> list[Node]:
        """Without TypeScript's `this`, which takes no argument. `syntax.with_default` reads each."""
        if (lone := self.node.child_by_field_name("parameter")) is not None:
            return [lone]
        written = syntax.parts(field(self.node, "parameters"))
        return [parameter for parameter in written if syntax.with_default(parameter)[0].type != "this"]

    @property
    def heritage(self) -> Node | None:
        """What a class extends."""
        return syntax.heritage(self.node)

    @property
    def instance_initializers(self) -> Iterator[Node]:
        """The initial values of a class's instance fields."""
        for member in self.body.named_children:
            if (value := member.child_by_field_name("value")) and not has_token(member, "static"):
                yield value

    @property
    def body(self) -> Node:
        return field(self.node, "body")


@attrs.define(eq=False)
class Module:
    """One parsed file, with the functions and classes that it defines."""

    path: str
    name: str
    source: bytes
    """As Node reads it: valid UTF-8, without a byte-order mark."""
    root: Node
    """Its tree, which holds no comments."""
    comments: list[Node]
    definitions: list[Definition] = attrs.Factory(list)
    """In source order. None are read from a file that has an `error`."""
    flow: list[Node] = attrs.Factory(list)
    """The statements and expressions at which a function may be left or entered again."""
    stubs: list[Node] = attrs.Factory(list)
    """The functions that a cut left out but for their signature. They are no definitions."""
    made_up: list[Node] = attrs.Factory(list)
    """In a transpiler's output, the functions that the source does not have. They are see-through."""

    @property
    def error(self) -> Node | None:
        return syntax.first_error(self.root)

    @property
    def functions(self) -> Iterator[Definition]:
        return (definition for definition in self.definitions if not definition.is_class)

    def without(self, made_up: list[Node]) -> "Module":
        """The same module, in which these functions are no definitions."""
        module, ids = attrs.evolve(self, definitions=[], made_up=made_up), {node.id for node in made_up}
        counts: Counter[tuple[str, str]] = Counter()
        for definition in self.definitions:
            if definition.node.id not in ids:
                module.definitions.append(_define(definition.node, module, counts))
        owners = ((node, self.function_around(node)) for node in self.flow)
        module.flow = [node for node, owner in owners if owner is None or owner.node.id not in ids]
        return module

    def around(self, node: Node) -> Iterator[Definition]:
        """The definitions that hold a piece of code, innermost first.

        A method does not hold its key, and nothing holds its own decorators.
        """
        return (found for found in self.covering(node) if not _in_heading(found.node, node.start_byte))

    def covering(self, node: Node) -> Iterator[Definition]:
        """The definitions whose text holds a piece of code, innermost first."""
        start, end = node.start_byte, node.end_byte
        position = bisect.bisect_right(self.definitions, start, key=lambda found: found.node.start_byte)
        definition = self.definitions[position - 1] if position else None
        while definition is not None:
            if end <= definition.node.end_byte:
                yield definition
            definition = definition.outer

    def function_around(self, node: Node) -> Definition | None:
        return next((definition for definition in self.around(node) if not definition.is_class), None)


@attrs.frozen
class Outline:
    """All the modules of a program, with their definitions named."""

    modules: tuple[Module, ...]

    @property
    def nodes(self) -> tuple[str, ...]:
        functions = (function.name for module in self.modules for function in module.functions)
        return tuple(dict.fromkeys((*(module.name for module in self.modules), *functions)))

    @property
    def node_files(self) -> dict[str, str]:
        """The file of each node. Of nodes with one name, the first decides."""
        files: dict[str, str] = {}
        for module in self.modules:
            for name in (module.name, *(function.name for function in module.functions)):
                files.setdefault(name, module.path)
        return files

    @property
    def aliases(self) -> dict[str, str]:
        functions = (function for module in self.modules for function in module.functions)
        return {function.alias: function.name for function in functions if function.alias}


def find_entry(program: Program) -> str:
    """The file that starts a program. One that Node runs as it is comes before one to transpile."""
    found = [path for suffix in syntax.SUFFIXES if (path := f"main{suffix}") in program.files]
    found = [path for path in found if path.endswith(syntax.JAVASCRIPT_SUFFIXES)] or found
    if len(found) > 1:
        raise InputError(f"It has several entries, {' and '.join(found)}; keep one.")
    if not found:
        raise InputError("It has no main.js, main.mjs, main.cjs or main.ts; add one that starts the program.")
    return found[0]


def outline(program: Program) -> Outline:
    """Reads and names the definitions in each of a program's modules."""
    counts: Counter[tuple[str, str]] = Counter()
    sources = program.sources(syntax.SUFFIXES)
    return Outline(tuple(_read(path, code, counts) for path, code in sources.items() if syntax.is_code(path)))


def shared_outline(program: Program) -> Outline:
    """The same as `outline`, for programs that share most of their files, as those of one library do.

    A file that was read lately gives the very same `Module` again, so the caller must not change it.
    """
    counts: Counter[tuple[str, str]] = Counter()
    modules = []
    for path, code in program.sources(syntax.SUFFIXES).items():
        if syntax.is_code(path):
            module, own = _read_alone(path, code)
            if counts.keys().isdisjoint(own):
                counts.update(own)
            else:
                # An earlier file has a scope of the same name, and the numbers go on from there.
                module = _read(path, code, counts)
            modules.append(module)
    return Outline(tuple(modules))


@functools.lru_cache(MOST_SHARED_MODULES)
def _read_alone(path: str, content: bytes) -> tuple[Module, Counter[tuple[str, str]]]:
    counts: Counter[tuple[str, str]] = Counter()
    return _read(path, content, counts), counts


def read_module(path: str, content: bytes) -> Module:
    """Reads one file, as if the program had no other."""
    return _read(path, content, Counter())


def _read(path: str, content: bytes, counts: Counter[tuple[str, str]]) -> Module:
    source = content.decode("utf-8-sig", "replace").encode()
    root, comments = parse_without_comments(source, path)
    module = Module(path, names.module_name(path), source, root, comments)
    if not root.has_error:
        for node in syntax.find_all(root, _LANDMARKS, path):
            if node.type in syntax.FUNCTIONS and stubs.is_stub(node):
                module.stubs.append(node)
            elif node.type in _DEFINITIONS:
                module.definitions.append(_define(node, module, counts))
            else:
                module.flow.append(node)
    return module


def _in_heading(definition: Node, offset: int) -> bool:
    if definition.type in syntax.CLASSES:
        return any(offset < found.end_byte for found in definition.children_by_field_name("decorator"))
    return definition.type == "method_definition" and offset < field(definition, "name").end_byte


def _define(node: Node, module: Module, counts: Counter[tuple[str, str]]) -> Definition:
    parent = next(module.around(node), None)
    scope = (parent or module).name
    if parent is None and syntax.is_typescript(module.path):
        scope += names.namespaces_around(node)
    path = names.segments(node)
    name, alias = scope + "".join(path), None
    if node.type in _NUMBERED_AS and names.own_name(node) is None:
        kind = _NUMBERED_AS[node.type]
        counts[scope, kind] += 1
        numbered = f"{scope}.<{kind}{counts[scope, kind]}>"
        name, alias = (name, numbered) if path else (numbered, None)
    definition = Definition(node, name, path[-1].removeprefix(".") if path else "", alias, parent)
    definition.outer = next(module.covering(node), None)
    if parent is not None and parent.is_class and node.parent == parent.body:
        definition.alias = parent.alias and parent.alias + path[-1]
        is_computed = field(node, "name").type == "computed_property_name"
        if definition.key == "constructor" and not is_computed and not has_token(node, "static"):
            parent.constructor = definition
    return definition
