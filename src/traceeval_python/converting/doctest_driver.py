"""Writes a doctest as a script that compares what each example prints."""

import ast
import builtins
import doctest
import re

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_python.converting.names import read_names
from traceeval_python.converting.shortcuts import Shortcuts, defining_module
from traceeval_python.converting.skipping import BAD_DOCTEST
from traceeval_python.converting.suite import SuiteFile
from traceeval_python.converting.writing import Writer, import_as
from traceeval_python.cutting.symbols import bound_names
from traceeval_python.library.project import Project
from traceeval_python.library.units import PARSE_ERRORS, Module, parse
from traceeval_python.parsing.usage import Function, chain_of

_RAISES = """
try:
    BODY
except BaseException as _error:
    assert CHECK
else:
    raise AssertionError('nothing was raised')
"""
_RESET = "_output.truncate(_output.seek(0))"


def driver(
    project: Project,
    examples: list[doctest.Example],
    flags: int,
    module: Module | None,
    conftests: list[SuiteFile],
) -> list[ast.stmt]:
    """Writes the statements that run a doctest's examples and check their output.

    `module` is the one whose docstring holds the examples, and whose names they can use.
    """
    steps = [(example, _flags(example, flags)) for example in examples]
    steps = [(example, own) for example, own in steps if not own & doctest.SKIP]
    if not steps:
        raise SkipError(reasons.MARKED_SKIP, "doctest: +SKIP")
    try:
        bodies = [parse(example.source).body for example, _ in steps]
    except PARSE_ERRORS as error:
        raise SkipError(BAD_DOCTEST, f"an example is not Python ({error})") from None
    bodies = [[node for node in body if getattr(node, "module", None) != "__future__"] for body in bodies]
    written = [node for body in bodies for node in body]
    bodies.insert(0, _namespace(project, written, module, conftests))
    names = read_names(ast.Module([*bodies[0], *written], []))
    writer = Writer(dict.fromkeys(names.used - set(dir(builtins))) | names.bound)
    shortcuts = Shortcuts(project, writer, names)
    opening, *bodies = [shortcuts.visit(ast.Module(body, [])).body for body in bodies]
    script = writer.statements("sys.stdout = _output = io.StringIO()")
    unchecked = False
    for (example, own), body in zip(steps, bodies, strict=True):
        if example.want and unchecked:
            script += writer.statements("assert not _output.getvalue()")
        unchecked = not example.want and (unchecked or any(map(_may_print, body)))
        script += _example(writer, example, own, _Display(writer).visit(ast.Module(body, [])).body)
    if unchecked:
        script += writer.statements("assert not _output.getvalue()")
    elif steps[-1][0].want:
        script.pop()
    return [*writer.imports(), *opening, *script]


def _flags(example: doctest.Example, flags: int) -> int:
    for flag, is_on in example.options.items():
        flags = flags | flag if is_on else flags & ~flag
    return flags


def _may_print(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.Import | ast.ImportFrom | Function) and any(
        isinstance(node, ast.Call | ast.Expr | ast.With | ast.Attribute | ast.Subscript)
        for node in ast.walk(statement)
    )


def _example(writer: Writer, example: doctest.Example, flags: int, body: list[ast.stmt]) -> list[ast.stmt]:
    if example.exc_msg is None:
        if not example.want:
            return body
        # doctest does not mind whether output ends with a newline.
        check = _comparison(writer, r"_output.getvalue().removesuffix('\n')", example.want[:-1], flags)
        return writer.statements(f"BODY\nassert CHECK\n{_RESET}", BODY=body, CHECK=check)
    kind, colon, message = example.exc_msg.partition(":")
    # The class's module is left out on both sides: it is `__main__` for one that the example defines.
    kind = kind.strip().rpartition(".")[2] or kind.strip()
    if flags & doctest.IGNORE_EXCEPTION_DETAIL:
        check = _comparison(writer, "type(_error).__name__", kind, flags)
    else:
        message_part = "''.join(traceback.format_exception_only(_error)[-1].partition(':')[1:])"
        said = f"type(_error).__name__ + {message_part}.rstrip()"
        check = _comparison(writer, said, kind + colon + message.rstrip(), flags)
    return writer.statements(_RAISES + _RESET, BODY=body or [ast.Pass()], CHECK=check)


def _comparison(writer: Writer, got: str, want: str, flags: int) -> ast.expr:
    if not flags & doctest.DONT_ACCEPT_BLANKLINE:
        want = re.sub(r"(?m)^<BLANKLINE>[ \t]*$", "", want)
    if flags & doctest.NORMALIZE_WHITESPACE:
        got, want = f"' '.join(({got}).split())", " ".join(want.split())
    if flags & doctest.ELLIPSIS and "..." in want:
        pattern = "(?s)" + ".*".join(map(re.escape, want.split("...")))
        return writer.expression(f"re.fullmatch(WANT, {got})", WANT=ast.Constant(pattern))
    return writer.expression(f"{got} == WANT", WANT=ast.Constant(want))


class _Display(ast.NodeTransformer):
    """Shows the value of each expression statement, as the interactive prompt does."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def generic_visit(self, node: ast.AST) -> ast.AST:
        return node if isinstance(node, Function | ast.ClassDef) else super().generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.Call) and getattr(node.value.func, "id", "") == "print":
            return node
        return ast.Expr(self._writer.expression("sys.displayhook(VALUE)", VALUE=node.value))


def _namespace(
    project: Project, statements: list[ast.stmt], module: Module | None, conftests: list[SuiteFile]
) -> list[ast.stmt]:
    """Imports for the names that the examples use without defining them."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    own = {*bound_names(statements), *(node.arg for node in nodes if isinstance(node, ast.arg))}
    chains = [chain for chain in map(chain_of, nodes) if chain and chain[0] not in own]
    free = {chain[0] for chain in chains}
    # `cache = cache()` reads the module's name before binding its own.
    free.update(_read_before_bound(statements))
    layout = project.layout
    tops = sorted({layout.names[path].partition(".")[0] for path in layout.library})
    imports = []
    for name in sorted(free - {"_", "__name__", "__file__", "__doc__"}):
        if module and project.bindings(module, name):
            imports.append(import_as(*defining_module(project, module, name), name))
        elif hasattr(builtins, name):
            continue
        elif supplied := _from_conftest(conftests, name):
            imports += supplied
        elif name in tops:
            prefixes = {
                ".".join(chain[:length]) for chain in chains if chain[0] == name for length in (2, 3, 4)
            }
            imports += [
                import_as(each, None, each) for each in sorted({name, *prefixes & layout.paths.keys()})
            ]
        elif homes := [top for top in map(project.module, tops) if top and project.bindings(top, name)]:
            imports.append(import_as(*defining_module(project, homes[0], name), name))
    return imports


def _read_before_bound(statements: list[ast.stmt]) -> set[str]:
    early: set[str] = set()
    bound: set[str] = set()
    for statement in statements:
        names = read_names(statement)
        is_simple = isinstance(statement, ast.Assign | ast.Expr | ast.AugAssign)
        own = {target.id for target in getattr(statement, "targets", ()) if isinstance(target, ast.Name)}
        early |= (names.used - bound - (set(names.bound) - own)) if is_simple and "*" not in bound else set()
        bound.update(names.bound)
    return early


def _from_conftest(conftests: list[SuiteFile], name: str) -> list[ast.stmt]:
    """What `doctest_namespace[name] = value` in a `conftest.py` gives, where the value is an import."""
    for conftest in conftests:
        for node in ast.walk(conftest.tree):
            match node:
                case ast.Assign([ast.Subscript(ast.Name("doctest_namespace"), ast.Constant(key))]) if (
                    key == name
                ):
                    if not isinstance(node.value, ast.Call) and (dotted := conftest.dotted(node.value)):
                        module, _, member = dotted.rpartition(".")
                        return [import_as(module, member, name) if module else import_as(member, None, name)]
    return []
