"""Outlines Python files: a part for each statement of a module, and for each method of a class."""

import ast
import posixpath
from collections.abc import Iterator, Mapping, Sequence

import attrs

from traceeval.backend import Part, Program, Span
from traceeval_python.cutting.symbols import Symbols, bound_names
from traceeval_python.parsing.modules import Module, parse_shared
from traceeval_python.tracing.shim.naming import first_line

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = _Function | ast.ClassDef
_MUTATORS = frozenset({"add", "append", "extend", "insert", "register", "setdefault", "update"})
_READ_BY_PYTEST = frozenset({"pytestmark", "pytest_plugins"})


class PythonCutter:
    """Tells the core into which parts a Python file can be cut. It implements `Cutter`."""

    language = "python"

    def outline(self, code: Program) -> Mapping[str, Sequence[Part]]:
        modules = parse_shared(code)
        symbols = Symbols(modules)
        return {module.path: Outliner(module, symbols).top_level() for module in modules}

    def mark(self, text: str) -> str:
        # A comment would not do as a block's only content.
        return f"...  # {text}"


class Outliner:
    """Divides one module into parts."""

    def __init__(self, module: Module, symbols: Symbols) -> None:
        self._module, self._symbols = module, symbols
        self._lines = module.source.splitlines()
        self._is_conftest = posixpath.basename(module.path) == "conftest.py"

    def top_level(self) -> list[Part]:
        body = self._module.tree.body
        if not body:
            return [Part(lines=Span(1, len(self._lines)))] if self._lines else []
        futures = [
            n for n, one in enumerate(body) if isinstance(one, ast.ImportFrom) and one.module == "__future__"
        ]
        # Nothing may stand before those imports, and a file's encoding is declared in its first lines.
        head = futures[-1] + 1 if futures else 0
        groups = [body[:head]] * bool(head) + _by_line(body[head:])
        parts = self._parts(groups, 0, None)
        if head or b"coding" in b"".join(self._lines[:2]):
            parts[0] = attrs.evolve(parts[0], is_always_shown=True, prose=())
        return parts

    def _parts(self, groups: list[list[ast.stmt]], previous: int, owner: frozenset[str] | None) -> list[Part]:
        """Makes a part of each group of statements. `owner` has the symbols of the class that they are in."""
        parts: list[Part] = []
        for group in groups:
            start = first_line(group[0]) if isinstance(group[0], _Definition) else group[0].lineno
            while (
                isinstance(group[0], _Definition)
                and group[0].decorator_list
                and b"@" not in self._lines[start - 1]
            ):
                start -= 1
            indentation = self._lines[start - 1][: group[0].col_offset]
            for number in range(start - 1, previous, -1):
                if (line := self._lines[number - 1]).startswith(indentation + b"#") or (number == 1 and line):
                    start = number
                elif line.strip():
                    break
            last = group[-1].end_lineno or start
            while last < len(self._lines) and _is_comment_within(self._lines[last], indentation):
                last += 1
            parts.append(self._part(group, Span(start, last), owner))
            previous = last
        return parts

    def _part(self, group: list[ast.stmt], lines: Span, owner: frozenset[str] | None) -> Part:
        first = group[0]
        if isinstance(first, ast.FunctionDef | ast.AsyncFunctionDef):
            return self._function(first, lines, owner)
        if isinstance(first, ast.ClassDef) and first.body[0].lineno > first.lineno:
            return self._class(first, lines, owner)
        names = set(bound_names(group))
        loaded: list[ast.AST] = [one for one in group if not isinstance(one, ast.Import | ast.ImportFrom)]
        if isinstance(first, ast.If) and _is_for_type_checkers(first):
            loaded = [first.test]
        uses = frozenset(self._symbols.used_by(self._module, loaded))
        if owner is not None:
            # A class's own statements are what it is: its fields, its members' aliases.
            members = {f".{node.id}" for one in group for node in ast.walk(one) if isinstance(node, ast.Name)}
            return Part(lines=lines, uses=uses | members, is_always_shown=True, prose=self._prose(group))
        altered = {symbol for one in group for symbol in self._altered(one, frozenset())}
        has_effect = not _is_main_guard(first) and any(_has_effect(one) for one in group)
        return Part(
            lines=lines,
            name=min(names) if len(names) == 1 and loaded else "",
            defines=frozenset({self._own(name) for name in names} | self._of_conftest(has_effect)),
            uses=uses,
            registers=frozenset(altered if not _is_main_guard(first) else ()),
            is_always_shown=has_effect or not names.isdisjoint(_READ_BY_PYTEST),
            prose=self._prose(group),
        )

    def _class(self, node: ast.ClassDef, lines: Span, owner: frozenset[str] | None) -> Part:
        own = frozenset({self._own(node.name) if owner is None else f".{node.name}"})
        header = [*node.decorator_list, *node.bases, *node.keywords]
        header_end = max(
            [node.lineno, *(one.end_lineno or 0 for one in (*node.bases, *(k.value for k in node.keywords)))]
        )
        is_split = self._lines[node.body[0].lineno - 1][: node.body[0].col_offset].strip() == b""
        children = self._parts(_by_line(node.body), header_end, own) if is_split else []
        hooks = [*node.decorator_list, *(keyword.value for keyword in node.keywords)]
        return Part(
            lines=lines,
            name=node.name,
            # An inner class goes with the outer one, since a member's bare name fits classes anywhere.
            defines=own if owner is None else frozenset(),
            uses=frozenset(self._symbols.used_by(self._module, header if is_split else [node])),
            registers=self._registries(hooks),
            is_always_shown=owner is not None,
            children=tuple(children),
        )

    def _function(self, node: _Function, lines: Span, owner: frozenset[str] | None) -> Part:
        module, arguments = self._module, node.args
        inner = list(ast.walk(node))
        parameters = [one for one in inner if isinstance(one, ast.arg)]
        declared = {name for one in inner if isinstance(one, ast.Global) for name in one.names}
        stored = {one.id for one in inner if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
        own_parameters = {one.arg for one in ast.walk(arguments) if isinstance(one, ast.arg)}
        local = frozenset((own_parameters | set(bound_names(node.body))) - declared)
        header = [*node.decorator_list, *arguments.defaults, *filter(None, arguments.kw_defaults)]
        on_loading = self._symbols.used_by(module, header)
        if owner is not None:
            on_loading |= {
                f".{one.id}" for top in header for one in ast.walk(top) if isinstance(one, ast.Name)
            }
        # Frameworks read the annotations of the functions that they decorate.
        annotations = [one.annotation for one in parameters if one.annotation and node.decorator_list]
        uses = (
            on_loading
            | self._symbols.used_by(module, node.body, local)
            | self._symbols.used_by(module, annotations)
        )
        if node.name.startswith("test"):
            uses |= {
                f"conftest:{module.path[:end]}" for end, one in enumerate(f"/{module.path}") if one == "/"
            }
        is_hook = self._is_conftest and owner is None and node.name.startswith("pytest_")
        defines = {self._own(node.name)} if owner is None else {f".{node.name}"}
        if owner is not None and node.name.startswith("__") and node.name.endswith("__"):
            defines |= owner
        changes = {self._own(name) for name in declared & stored}
        changes |= {symbol for statement in node.body for symbol in self._altered(statement, local)}
        return Part(
            lines=lines,
            is_function=not is_hook,
            name=node.name,
            defines=frozenset(defines | self._of_conftest(is_hook)),
            uses=frozenset(uses),
            uses_on_loading=frozenset(on_loading),
            changes=frozenset(changes),
            registers=self._registries(node.decorator_list) if owner is None else frozenset(),
            prose=self._prose([node]),
        )

    def _registries(self, decorators: list[ast.expr]) -> frozenset[str]:
        """The objects that a definition is added to, as by `@app.route("/")` or `@convert.register`."""
        called = [one.func if isinstance(one, ast.Call) else one for one in decorators]
        owners = [one.value for one in called if isinstance(one, ast.Attribute)]
        return frozenset(symbol for one in owners for symbol in self._symbols.variable(self._module, one))

    def _altered(self, statement: ast.stmt, local: frozenset[str]) -> Iterator[str]:
        """The top-level variables whose objects a statement alters, as far as its syntax tells."""
        for node in ast.walk(statement):
            if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                yield from self._symbols.variable(self._module, node, local)
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                is_whole_statement = isinstance(statement, ast.Expr) and statement.value is node and not local
                if node.func.attr in _MUTATORS or is_whole_statement:
                    yield from self._symbols.variable(self._module, node.func.value, local)

    def _prose(self, group: list[ast.stmt]) -> tuple[Span, ...]:
        """Docstrings, and the comments above statements, where they have their lines to themselves."""
        statements = [node for one in group for node in _statements(one)]
        ends = {one.end_lineno for one in statements}
        found = []
        for one in statements:
            line, last = self._lines[one.lineno - 1], one.end_lineno or one.lineno
            indentation, first = line[: one.col_offset], one.lineno
            if indentation.strip() or isinstance(one, _Definition) or line.lstrip().startswith(b"elif"):
                continue
            while (
                first > 3 and first - 1 not in ends and self._lines[first - 2].startswith(indentation + b"#")
            ):
                first -= 1
            is_text = isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant)
            if is_text and not self._lines[last - 1][one.end_col_offset :].strip():
                found.append(Span(first, last))
            elif first < one.lineno:
                found.append(Span(first, one.lineno - 1))
        return tuple(found)

    def _own(self, name: str) -> str:
        return f"{self._module.name}:{name}"

    def _of_conftest(self, applies: bool) -> set[str]:
        """What a `conftest.py` does when it is loaded bears on every test below it."""
        return (
            {f"conftest:{self._module.path.removesuffix('conftest.py')}"}
            if applies and self._is_conftest
            else set()
        )


def _by_line(statements: list[ast.stmt]) -> list[list[ast.stmt]]:
    """Statements that share a line cannot be parted."""
    groups: list[list[ast.stmt]] = []
    for statement in statements:
        if groups and groups[-1][-1].end_lineno == statement.lineno:
            groups[-1].append(statement)
        else:
            groups.append([statement])
    return groups


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    """A statement and all those inside it, without a walk through their expressions."""
    if isinstance(node, ast.stmt):
        yield node
    for field in ("body", "handlers", "orelse", "finalbody", "cases"):
        for inner in getattr(node, field, ()):
            yield from _statements(inner)


def _is_comment_within(line: bytes, indentation: bytes) -> bool:
    return line.lstrip().startswith(b"#") and line.startswith((indentation + b" ", indentation + b"\t"))


def _has_effect(statement: ast.stmt) -> bool:
    """Whether it is there for what it does to something else, such as a bare call."""
    if isinstance(statement, ast.Expr):
        return not isinstance(statement.value, ast.Constant)
    if isinstance(statement, ast.Assign):
        return not any(isinstance(target, ast.Name | ast.Tuple) for target in statement.targets)
    blocks = [child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.stmt)]
    return not isinstance(statement, _Definition) and any(map(_has_effect, blocks))


def _is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def _is_for_type_checkers(statement: ast.If) -> bool:
    return ast.unparse(statement.test).endswith("TYPE_CHECKING") and not statement.orelse
