"""Outlines JavaScript and TypeScript files, so that the core can cut excerpts from them."""

from collections.abc import Iterator, Mapping, Sequence

import attrs
from tree_sitter import Node

from traceeval.backend import Part, Program, Span
from traceeval_js.analysis import scopes
from traceeval_js.analysis.packages import Packages
from traceeval_js.analysis.resolution import Resolver
from traceeval_js.analysis.scopes import declared_names
from traceeval_js.cutting.lines import Group, comments_between, groups_in, is_pragma, prose_in
from traceeval_js.cutting.links import EFFECTS, Links
from traceeval_js.cutting.mentions import Mentions, read_mentions
from traceeval_js.cutting.nesting import lists_in, value_of
from traceeval_js.parsing import names, syntax
from traceeval_js.parsing.outline import Module, outline
from traceeval_js.parsing.shapes import arguments, dotted
from traceeval_js.parsing.syntax import field, parts
from traceeval_js.parsing.testcalls import registrations_in, role_of

_MEMBER_LISTS = frozenset({"class_body", "object"})
_IMPLICIT = frozenset({"constructor", "toString", "valueOf", "toJSON", "then", "next"})
_DEEPEST = 30


class JavaScriptCutter:
    """Splits files into statements, members and tests, and says how they refer to each other."""

    language = "javascript"

    def outline(self, code: Program) -> Mapping[str, Sequence[Part]]:
        return outline_files(code, FileOutliner)[0]

    def mark(self, text: str) -> str:
        return "// ... " + " ".join(text.split())


def outline_files(code: Program, outliner: "type[FileOutliner]") -> tuple[dict[str, list[Part]], Links]:
    """The top-level parts of each source file, and the links that their symbols were followed by."""
    modules = [
        module
        for module in outline(code).modules
        # The core also ends a line at a lone carriage return, and the parser does not.
        if not module.root.has_error and module.source.count(b"\r") == module.source.count(b"\r\n")
    ]
    links = Links(modules, Resolver(Packages.of(code)))
    found = {module.path: outliner(module, links).parts() for module in modules}
    sources = code.sources(syntax.SUFFIXES)
    return {path: found[path] if path in found else _whole(sources[path]) for path in sources}, links


def _whole(content: bytes) -> list[Part]:
    return [Part(lines=Span(1, len(content.splitlines())), is_always_shown=True)] if content.strip() else []


class FileOutliner:
    """Makes the parts of one file."""

    def __init__(self, module: Module, links: Links) -> None:
        self.module, self.links, self._file = module, links, links.files[module.path]
        self.lines = module.source.split(b"\n")
        self._holding_tests: set[int] = set()
        self._making_tests: set[str] = set()
        """The functions that register tests or are given to the runner, as a test's body."""
        for call in registrations_in(module):
            self._note_test(call)

    def parts(self) -> list[Part]:
        root = self.module.root
        return [self._part(group, root, True, frozenset(), 0) for group in self._groups(root)]

    def adapted(self, part: Part, group: Group, own: Mentions) -> Part:
        """Lets a subclass change each part as it is made."""
        return part

    def _groups(self, listing: Node) -> list[Group]:
        return groups_in(listing, self.lines, self.module.comments)

    def _own_comments(self, group: Group, children: Sequence[Part]) -> list[Node]:
        theirs = {line for child in children for line in range(child.lines.first, child.lines.last + 1)}
        found = comments_between(self.module.comments, group.items[0].start_byte, group.items[-1].end_byte)
        return [comment for comment in found if syntax.line(comment) not in theirs]

    def _note_test(self, call: Node) -> None:
        body = syntax.unparenthesized(arguments(call)[-1])
        body = parts(body)[0] if body.type == "call_expression" else body
        if body.type == "identifier":
            self._making_tests.add(self._file.variable(body))
        holder = call.parent
        while holder is not None and holder.id not in self._holding_tests:
            self._holding_tests.add(holder.id)
            if holder.type in syntax.FUNCTION_DECLARATIONS or holder.type == "variable_declarator":
                self._making_tests.add(self._file.variable(field(holder, "name")))
            holder = holder.parent

    def _part(self, group: Group, listing: Node, is_loaded: bool, owner: frozenset[str], depth: int) -> Part:
        """Makes the part for one group, with its children.

        `is_loaded` says that the list is no ordinary function's body. `owner` is its class or object.
        """
        values = [value_of(item) for item in group.code]
        lists = [found for item in group.code for found in lists_in(item, self._holding_tests)]
        inner = [
            (child, found, runs)
            for found, runs in (lists if depth < _DEEPEST else ())
            for child in self._groups(found)
            if runs or all(value_of(item).type in syntax.FUNCTIONS | syntax.CLASSES for item in child.code)
        ]
        left_out = {item.id for child, _, _ in inner for item in child.items}
        own = read_mentions(group.items, left_out, self._file)
        variables = frozenset(own.defines) or owner
        children = tuple(
            self._part(child, found, runs and is_loaded, variables, depth + 1) for child, found, runs in inner
        )
        roles = {role_of(value) for value in values}
        is_function = bool(values) and all(value.type in syntax.FUNCTIONS for value in values)
        is_function |= roles == {"test"} and own.has_function
        keys = [key for item in group.code for key in _keys_given(item)]
        if is_function and "test" not in roles:
            own.defines.update((f".{key}" for key in keys) if keys else own.changes_on_loading)
            if any(key in _IMPLICIT or key.startswith("[") for key in keys):
                own.defines.update(owner if listing.type in _MEMBER_LISTS else own.changes_on_loading)
        own.uses.update(f"{symbol}()" for symbol in own.defines & self._making_tests)
        part = Part(
            lines=Span(group.first, group.last),
            is_function=is_function,
            name=", ".join(dict.fromkeys(keys or (name for item in group.code for name in _declared(item)))),
            defines=frozenset(own.defines),
            uses=self.links.reached(own.uses),
            uses_on_loading=self.links.reached(own.uses_on_loading),
            changes=self.links.reached(own.changes),
            registers=self._registers(own, values, is_function),
            is_always_shown="hook" in roles
            or (not is_function and self._is_always_shown(group, listing, is_loaded, own)),
            children=children,
            prose=tuple(prose_in(self._own_comments(group, children), self.lines)),
        )
        part = self.adapted(part, group, own)
        if (
            listing.type == "program"
            and not is_function
            and not own.defines
            and group.code
            and not any(roles)
        ):
            part = attrs.evolve(part, defines=frozenset({f"{self.module.path}>{EFFECTS}"}))
        return part if is_function or not own.has_function else self._with_functions_run_at_once(part, own)

    def _with_functions_run_at_once(self, part: Part, own: Mentions) -> Part:
        """Marks a statement as the caller of the functions in it, and keeps a wrapper's code with it."""
        itself = frozenset({f"{self.module.path}:line {part.lines.first}"})
        part = attrs.evolve(part, defines=part.defines | itself, uses=part.uses | itself)
        if not part.children or not self._holds_wrapper(part):
            return part
        body = Part(
            lines=part.lines,
            is_function=True,
            is_always_shown=True,
            defines=itself,
            children=part.children,
            prose=part.prose,
        )
        return attrs.evolve(part, children=(body,), prose=())

    def _holds_wrapper(self, part: Part) -> bool:
        inner = part.children[0].lines
        return any(
            part.lines.first <= syntax.line(function.node) < inner.first
            and inner.last < syntax.last_line(function.node) <= part.lines.last
            and function.node.id not in self._holding_tests
            for function in self.module.functions
        )

    def _registers(self, own: Mentions, values: list[Node], is_function: bool) -> frozenset[str]:
        if is_function:
            return frozenset()
        making_tests = {f"{symbol}()" for symbol in own.uses_on_loading & self._making_tests}
        if any(role_of(value) or value.id in self._holding_tests for value in values):
            return frozenset(making_tests)
        is_for_effect = not own.defines
        changed = own.changes_on_loading | (own.handed_over | own.changes if is_for_effect else set())
        return frozenset(making_tests | self.links.reached(changed - _assigned_exports(own)))

    def _is_always_shown(self, group: Group, listing: Node, is_loaded: bool, own: Mentions) -> bool:
        if not group.code:
            return any(map(is_pragma, group.items))
        if listing.type in _MEMBER_LISTS:
            is_export = any(">" in symbol for symbol in own.defines)
            return not is_export and any(item.type not in syntax.TYPES for item in group.code)
        if not is_loaded:
            return True
        return any(map(self._shapes_the_run, group.code))

    def _shapes_the_run(self, item: Node) -> bool:
        """Whether a statement matters although no name leads to it: a directive, a mock, a bare import."""
        if item.type in ("hash_bang_line", "return_statement"):
            return True
        if item.type == "import_statement":
            return parts(item)[0].type == "string"
        if item.type != "expression_statement" or item.id in self._holding_tests:
            return False
        value = syntax.unparenthesized(parts(item)[0])
        root, keys = value, list[str]()
        while root.type in ("call_expression", "assignment_expression"):
            root, keys = dotted(parts(root)[0])
        if root.text in (b"vi", b"jest", b"require", b"chai", b"expect"):
            return True
        return value.type == "string" or (root.text == b"process" and keys[:1] == ["env"])


def _assigned_exports(own: Mentions) -> set[str]:
    """Assigning one export does not change the others."""
    return {symbol.rpartition(">")[0] + ">=" for symbol in own.defines if ">" in symbol}


def _keys_given(item: Node) -> Iterator[str]:
    """The keys under which a member or an assignment stores its value."""
    if item.type in syntax.FIELDS or item.type == "method_definition":
        yield names.key_segment(syntax.member_key(item)).removeprefix(".")
    elif item.type == "pair":
        yield names.key_segment(field(item, "key")).removeprefix(".")
    elif item.type == "expression_statement":
        value = syntax.unparenthesized(parts(item)[0])
        while value.type == "assignment_expression":
            yield from dotted(field(value, "left"))[1][-1:]
            value = syntax.unparenthesized(field(value, "right"))


def _declared(item: Node) -> Iterator[str]:
    declaration = item.child_by_field_name("declaration") or item
    if declaration.type.endswith("_declaration") or declaration.type in syntax.NAMESPACES:
        return map(scopes.name_of, scopes.declared_by(declaration))
    return declared_names(item) if item.type == "variable_declarator" else iter(())
