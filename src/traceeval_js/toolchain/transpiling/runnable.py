"""Makes the files that Node runs from a program as written, with each function under its own name."""

import bisect
import functools
import re
from collections.abc import Mapping

import attrs
from tree_sitter import Node

from traceeval.backend import Failure, Outcome, Program, Sandbox, ServiceError
from traceeval_js.analysis.packages import Packages
from traceeval_js.analysis.resolution import Resolver
from traceeval_js.parsing import dialects, syntax
from traceeval_js.parsing.outline import MOST_SHARED_MODULES, Definition, Module, Outline, read_module
from traceeval_js.parsing.syntax import field
from traceeval_js.toolchain.node import NodeRuntime
from traceeval_js.toolchain.transpiling.compiler import Compiled, Job, compile_files
from traceeval_js.toolchain.transpiling.linking import Linker
from traceeval_js.toolchain.transpiling.settings import Settings

_NO_JAVASCRIPT = "@"


@attrs.frozen
class Runnable:
    """A program as Node gets it. A transpiled file stands beside its source, as `main.ts.cjs` or `.mjs`."""

    program: Program
    outline: Outline
    """Its definitions bear the names of those in the source."""
    renamed: Mapping[str, str] = attrs.Factory(dict)
    compiled: Mapping[str, Compiled] = attrs.Factory(dict)
    """By the path of the source."""

    def as_written(self, message: str) -> str:
        """Puts the source's paths, lines and syntax errors into what Node printed."""
        for path, result in self.compiled.items():
            if (renamed := self.renamed[path]) in message:
                message = _relocated(message, renamed, path, result)
        return message


class _UntraceableError(Exception):
    """Reports transpiled code that cannot be traced. The message becomes the tracer error's evidence."""


def make_runnable(
    program: Program, written: Outline, node: NodeRuntime, sandbox: Sandbox
) -> Runnable | Failure:
    """Transpiles a program's TypeScript and JSX, and points its imports at the results.

    Plain JavaScript stays as it is, except for imports that lack their ending or name a transpiled file.
    """
    packages = Packages.of(program)
    settings = Settings(written.modules, packages)
    transpiled = list(filter(dialects.needs_transpiling, written.modules))
    renamed = {
        module.path: module.path + (".mjs" if settings.is_esm(module) else ".cjs") for module in transpiled
    }
    linker = Linker({module.path: module for module in written.modules}, renamed, Resolver(packages))
    linked = {
        module.path: module.source if module.error else linker.linked(module, settings.is_esm(module))
        for module in written.modules
    }
    jobs = [
        Job(_name_for(module), linked[module.path].decode(), settings.options(module), _unused_mark(module))
        for module in transpiled
    ]
    try:
        results = compile_files(jobs, node, sandbox) if jobs else []
        changed = {
            module.path: _from_compiled(module, renamed[module.path], job.mark, result)
            for module, job, result in zip(transpiled, jobs, results, strict=True)
        }
    except ServiceError as error:
        outcome = Outcome.TIMEOUT if error.timed_out else Outcome.TRACER_ERROR
        return Failure(outcome, f"TypeScript's compiler did not finish. {error}")
    except _UntraceableError as error:
        return Failure(Outcome.TRACER_ERROR, str(error))
    for module in written.modules:
        if module.path not in renamed and linked[module.path] != module.source:
            changed[module.path] = _from_linked(module, linked[module.path])
    files = {**program.files, **{module.path: module.source for module in changed.values()}}
    return Runnable(
        attrs.evolve(program, files=files) if changed else program,
        Outline(tuple(changed.get(module.path, module) for module in written.modules)),
        renamed,
        dict(zip(renamed, results, strict=True)),
    )


def _name_for(module: Module) -> str:
    if not syntax.is_typescript(module.path):
        return "module.jsx"
    return "module.tsx" if module.path.endswith(".tsx") else "module.ts"


def _unused_mark(module: Module) -> str:
    mark = "function#"
    while mark.encode() in module.source:
        mark += "#"
    return mark


@functools.lru_cache(MOST_SHARED_MODULES)
def _from_linked(written: Module, source: bytes) -> Module:
    module = attrs.evolve(read_module(written.path, source), name=written.name)
    for definition, original in zip(module.definitions, written.definitions, strict=True):
        definition.name = original.name
    return module


@functools.lru_cache(MOST_SHARED_MODULES)
def _from_compiled(written: Module, path: str, mark: str, result: Compiled) -> Module:
    if result.error:
        # Like any file with a syntax error, it does no harm until it is loaded.
        return attrs.evolve(read_module(path, _NO_JAVASCRIPT.encode()), name=written.name)
    originals = {function.body.start_byte: function for function in written.functions}
    bodies = sorted([*originals, *(field(stub, "body").start_byte for stub in written.stubs)])
    _refuse_untraceable(written, result, len(bodies))
    first, *rest = re.split(rf"/\*{mark}(\d+)\*/ ?".encode(), result.text.encode(errors="replace"))
    source, marks = bytearray(first), list[tuple[int, Definition]]()
    for number, code in zip(rest[::2], rest[1::2], strict=True):
        if original := originals.get(bodies[int(number)]):
            marks.append((len(source), original))
        source += code
    module = attrs.evolve(read_module(path, bytes(source)), name=written.name)
    if module.error:
        return module
    functions = [function.node for function in module.functions]
    origins = {
        functions[bisect.bisect_left(functions, offset, key=_start)].id: original
        for offset, original in marks
    }
    if len(origins) != len(marks) or {original for _, original in marks} != set(originals.values()):
        raise _UntraceableError(f"{written.path} lost track of a function when it was transpiled.")
    module = module.without([function for function in functions if function.id not in origins])
    for function in module.functions:
        function.name = origins[function.node.id].name
    return module


def _start(function: Node) -> int:
    return function.start_byte


def _refuse_untraceable(written: Module, result: Compiled, functions: int) -> None:
    if written.error or result.functions != functions:
        place = f"{written.path}:{syntax.line(written.error)}" if written.error else written.path
        raise _UntraceableError(f"{place} has syntax that cannot be instrumented; write it another way.")
    for node in filter(syntax.is_await_using, written.flow):
        # Its helper disposes of resources in promise callbacks, which would hide their real caller.
        place = f"{written.path}:{syntax.line(node)}"
        raise _UntraceableError(f"{place} has `await using`, which cannot be traced; use try and finally.")


def _relocated(message: str, renamed: str, path: str, result: Compiled) -> str:
    place = re.escape(renamed)
    if result.error:
        said = rf"{place}:1\n{_NO_JAVASCRIPT}\n.*\n\s*SyntaxError: .*"
        return re.sub(said, lambda _: f"{path}:{result.error_line}\n\nSyntaxError: {result.error}", message)

    def in_source(found: re.Match[str]) -> str:
        lines = result.lines
        return f"{path}:{lines[min(int(found[1]), len(lines)) - 1]}" if found[1] else path

    return re.sub(rf"{place}(?::(\d+)(?::\d+)?)?", in_source, message)
