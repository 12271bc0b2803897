"""Has the agent instrument a module's classes, given a table of the lines that each node is on."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node, Query, QueryCursor

from traceeval.backend import INSTALL_LIMITS, Command, Outcome, Program, Sandbox, TraceEvalError
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.declarations import Lambda, SourceClass, SourceMethod, class_around
from traceeval_java.analysis.outline import Outline
from traceeval_java.analysis.scopes import Scope
from traceeval_java.parsing import syntax
from traceeval_java.recording.build_tools import QUICK_JVM
from traceeval_java.recording.code import Code
from traceeval_java.recording.project import Project
from traceeval_java.toolchain.agent_jar import agent_jar
from traceeval_java.toolchain.jdk import find_jdk

_REFERENCES = Query(syntax.LANGUAGE, "(method_reference) @reference")

_Row = tuple[object, ...]


def instrument(project: Project, code: Code, folder: Path, sandbox: Sandbox) -> None:
    """Has the agent instrument a module's classes, and fills `folder` as BuiltClasses.java describes."""
    jdk, jar = find_jdk(), agent_jar()
    with jdk_api.LOCK:
        table = "".join("\t".join(map(str, row)) + "\n" for row in _table(project, code))
    with sandbox.workspace(Program({"table": table.encode()})) as workspace:
        main = (
            "-cp",
            str(jar),
            "traceeval.agent.compiler.BuiltClasses",
            str(project.root),
            "table",
            str(folder),
        )
        readable = (*jdk.readable, jar, project.root)
        command = Command((jdk.java, *QUICK_JVM, "-Xmx2g", *main), {}, readable, writable=(folder,))
        execution = sandbox.run(command, workspace, limits=INSTALL_LIMITS)
    if execution.outcome is not Outcome.OK:
        said = execution.stderr.strip().partition("\n")[0] or execution.outcome
        raise TraceEvalError(f"Its classes cannot be instrumented ({said}); try an older JDK.")


def _table(project: Project, code: Code) -> Iterator[_Row]:
    compiled = {path: project.as_compiled(path) for path in code.files}
    outline = Outline(Program({path: text for path, (text, _) in compiled.items()}), hints_by_file=code.hints)
    numbers = {node.name: number for number, node in enumerate(code.nodes, 1)}
    functions: dict[str, list[tuple[str, Node, str, _Row]]] = defaultdict(list)
    for scope in outline.scopes.values():
        functions[scope.file.path] += _functions(scope)
    for file in outline.files:
        place, own = code.files[file.path], functions[file.path]
        # A build may have rewritten the file, and then it can have functions that the source lacks.
        parses = bool(file.source) and not file.root.has_error and all(each[2] in numbers for each in own)
        yield (
            *("file", project.name_of(place.output.classes), place.key),
            "test" if file.path in code.test_files else "library",
            "parses" if parses else "does not parse",
            ",".join(map(str, compiled[file.path][1])),
        )
        for kind, node, name, rest in own if parses else ():
            yield kind, syntax.first_line(node), syntax.last_line(node), numbers[name], *rest
        for node in QueryCursor(_REFERENCES).captures(file.root).get("reference", []):
            yield "reference", syntax.first_line(node), syntax.last_line(node)


def _functions(scope: Scope) -> Iterator[tuple[str, Node, str, _Row]]:
    """Each with its kind of row, its place, its name as a node, and the rest of its row."""
    owner = _binary_pattern(class_around(scope))
    if isinstance(scope, Lambda):
        yield "lambda", scope.node, scope.name, (owner, _depth(scope))
    elif isinstance(scope, SourceMethod) and scope.body:
        yield "method", scope.node, scope.name, (owner, scope.method.name, ",".join(scope.erased_parameters))
    elif isinstance(scope, SourceClass):
        for part in scope.initializers(static=True):
            yield "method", part, scope.initializer_name, (owner, "<clinit>", "")


def _depth(scope: Scope | None) -> int:
    return 1 + _depth(scope.parent) if isinstance(scope, Lambda) else 0


def _binary_pattern(cls: SourceClass) -> str:
    if cls.parent is None:
        return re.escape(cls.name.replace(".", "/"))
    outer = class_around(cls.parent)
    number = "" if cls in outer.member_classes.values() else r"\d+"
    return rf"{_binary_pattern(outer)}\${number}" + (
        "" if cls.is_anonymous else re.escape(syntax.name(cls.node))
    )
