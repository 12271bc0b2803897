"""Reads which symbols a piece of code defines, uses and changes."""

from collections.abc import Container, Iterable

import attrs
from tree_sitter import Node

from traceeval_js.analysis import scopes
from traceeval_js.cutting.links import EFFECTS, WHOLE, FileLinks, exported_keys
from traceeval_js.parsing import syntax
from traceeval_js.parsing.shapes import arguments, callee_name, dotted, key_name, required
from traceeval_js.parsing.syntax import field, parts

_MUTATORS = frozenset(
    {"push", "unshift", "pop", "shift", "splice", "sort", "reverse", "fill", "set", "add", "delete", "clear"}
)
_CHANGE_THEIR_ARGUMENT = frozenset(
    {"Object.assign", "Object.defineProperty", "Object.defineProperties", "Object.setPrototypeOf"}
)
_GLOBAL_OBJECTS = frozenset({"global:globalThis", "global:global", "global:window", "global:self"})
_DECLARATIONS = (
    syntax.FUNCTION_DECLARATIONS
    | syntax.NAMESPACES
    | {"class_declaration", "abstract_class_declaration", "enum_declaration", "import_alias"}
)
_IMPORTED = frozenset({"import_specifier", "import_clause", "namespace_import", "import_require_clause"})
_JSX_FACTORIES = ("React", "h", "Fragment")


@attrs.define
class Mentions:
    """The symbols that some code defines, uses and changes, not counting the parts nested in it.

    "On loading" means outside its functions, in code that runs when the file is loaded.
    """

    defines: set[str] = attrs.Factory(set)
    uses: set[str] = attrs.Factory(set)
    uses_on_loading: set[str] = attrs.Factory(set)
    changes: set[str] = attrs.Factory(set)
    changes_on_loading: set[str] = attrs.Factory(set)
    handed_over: set[str] = attrs.Factory(set)
    """The variables that loading calls a method of or passes to a call, which may change them too."""
    linked: set[str] = attrs.Factory(set)
    """What it imports or exports. That must exist if the code is to load, and need not be read."""
    has_function: bool = False


def read_mentions(items: Iterable[Node], leaving_out: Container[int], file: FileLinks) -> Mentions:
    """Collects the symbols that some nodes mention. `leaving_out` holds the ids of the inner parts' nodes."""
    reader = _Reader(file)
    pending = [(item, True) for item in reversed(list(items))]
    while pending:
        node, is_loading = pending.pop()
        if node.id in leaving_out:
            continue
        reader.found.defines.update(file.defined_at.get(node.id, ()))
        reader.found.linked.update(file.linked_at.get(node.id, ()))
        if node.id not in file.passed:
            inner = reader.read(node, is_loading)
            is_loading &= node.type not in syntax.FUNCTIONS
            pending.extend((child, is_loading or child.type == "decorator") for child in reversed(inner))
    return reader.found


class _Reader:
    def __init__(self, file: FileLinks) -> None:
        self.found = Mentions()
        self._file, self._is_loading = file, True
        self._declaring: set[int] = set()

    def read(self, node: Node, is_loading: bool) -> list[Node]:
        """Notes what the node itself says, and returns the nodes in it that remain to be read."""
        self._is_loading, kind = is_loading, node.type
        self.found.has_function |= kind in syntax.FUNCTIONS
        if kind in ("interface_declaration", "type_alias_declaration"):
            self.found.defines.add(self._file.variable(field(node, "name")))
        elif kind in scopes.REFERENCES:
            self._reference(node)
        elif kind in _DECLARATIONS:
            self._declare(scopes.declared_by(node))
        elif kind == "variable_declarator":
            self._declare(scopes.pattern_parts([field(node, "name")]))
        elif kind == "import_statement" and parts(node)[0].type == "string":
            self._use(f"{self._file.file_of(syntax.string_value(parts(node)[0]), is_esm=True)}>{EFFECTS}")
        elif kind in _IMPORTED:
            self._declare(parts(node))
        elif kind in ("assignment_expression", "augmented_assignment_expression", "update_expression"):
            for target in scopes.pattern_parts([parts(node)[0]] if _is_pattern(parts(node)[0]) else []):
                self._change(target)
            self._change(parts(node)[0])
        elif kind in ("call_expression", "new_expression"):
            self._call(node)
        elif kind in ("jsx_element", "jsx_self_closing_element"):
            self._use(*map(self._file.top_level, _JSX_FACTORIES))
        if kind == "member_expression":
            self._use("." + syntax.text(field(node, "property")))
        elif kind in ("shorthand_property_identifier_pattern", "pair_pattern"):
            self._use("." + key_name(node.child_by_field_name("key") or node))
        elif kind == "subscript_expression" and (key := syntax.string_value(field(node, "index"))):
            self._use(f".{key}")
        if kind in syntax.TYPES:
            return []
        return parts(node)[:1] if kind in ("as_expression", "satisfies_expression") else node.named_children

    def _use(self, *symbols: str) -> None:
        self.found.uses.update(symbols)
        if self._is_loading:
            self.found.uses_on_loading.update(symbols)

    def _declare(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.type in scopes.REFERENCES:
                self._declaring.add(node.id)
                if self._is_loading or (node.parent and node.parent.type in syntax.FUNCTION_DECLARATIONS):
                    self.found.defines.add(self._file.variable(node))

    def _reference(self, node: Node) -> None:
        if node.id in self._declaring:
            return
        symbol, key = self._file.variable(node), _key_after(node)
        self._use(symbol)
        if symbol in self._file.modules:
            source, imported = self._file.modules[symbol]
            self._use(f"{source}>{key or imported}")
        elif key and symbol in _GLOBAL_OBJECTS:
            self._use(f"global:{key}")
        elif node.text == b"exports" or (node.text == b"module" and key == "exports"):
            whole = node.parent if node.text == b"module" else node
            if whole is not None and (key := _key_after(whole)):
                self._use(f"{self._file.path}>{key}")

    def _symbol_of(self, expression: Node) -> str | None:
        """The variable, export or global that an expression such as `a.b.c` starts from."""
        root, keys = dotted(expression)
        if (exported := exported_keys(expression)) is not None:
            return f"{self._file.path}>{exported[0] if len(exported) > 1 else '='}"
        if root.type not in scopes.REFERENCES:
            return None
        symbol = self._file.variable(root)
        return f"global:{keys[0]}" if keys and symbol in _GLOBAL_OBJECTS else symbol

    def _change(self, target: Node) -> None:
        if (symbol := self._symbol_of(target)) is not None:
            (self.found.changes_on_loading if self._is_loading else self.found.changes).add(symbol)

    def _call(self, call: Node) -> None:
        given, name = arguments(call), callee_name(call)
        specifier = syntax.string_value(given[0]) if name == "import" and given else required(call)
        if (source := self._file.file_of(specifier)) is not None:
            is_for_effect = call.parent is not None and call.parent.type == "expression_statement"
            self._use(f"{source}>{EFFECTS if is_for_effect else _key_after(call) or WHOLE}")
        callee = syntax.unparenthesized(parts(call)[0])
        receivers = [field(callee, "object")] if callee.type == "member_expression" else []
        if name in _CHANGE_THEIR_ARGUMENT and given:
            self._change(given[0])
        elif receivers and name.rpartition(".")[2] in _MUTATORS:
            self._change(receivers[0])
        elif self._is_loading:
            symbols = filter(None, map(self._symbol_of, (*receivers, *given)))
            self.found.handed_over.update(one for one in symbols if not one.startswith("global:"))


def _is_pattern(node: Node) -> bool:
    return node.type.endswith("_pattern")


def _key_after(node: Node) -> str | None:
    holder = node.parent
    is_object = holder is not None and holder.type == "member_expression" and field(holder, "object") == node
    return syntax.text(field(holder, "property")) if holder is not None and is_object else None
