"""Runs small programs written inline, and spells their graphs briefly."""

from collections.abc import Mapping

from traceeval import Trace
from traceeval.backend import Program, RunOptions
from traceeval.sandbox import Limits, pool
from traceeval.tracing.witness import witness
from traceeval_js.tracing.tracer import JavaScriptTracer

Files = str | Mapping[str, str | bytes]


def program_of(files: Files) -> Program:
    files = {"main.js": files} if isinstance(files, str) else files
    return Program({path: code.encode() if isinstance(code, str) else code for path, code in files.items()})


def run(
    files: Files | Program,
    engine: str | None = "probe",
    *,
    limits: Limits | None = None,
    confine: bool = True,
    **options,
) -> Trace:
    program = files if isinstance(files, Program) else program_of(files)
    with pool.borrow(limits or Limits(), confine=confine) as sandbox:
        return witness(JavaScriptTracer(), program, RunOptions(engine=engine, **options), sandbox)


def edges(spelling: str) -> set[tuple[str, str]]:
    """`a: b c; b: c`, where `@` is `main`, `@x~y` is `x y`, and any other name is in `main`."""

    def full(name: str) -> str:
        return (name[1:].replace("~", " ") or "main") if name.startswith("@") else f"main.{name}"

    groups = (group.split(":") for group in spelling.replace("\n", ";").split(";") if group.strip())
    return {(full(caller.strip()), full(callee)) for caller, callees in groups for callee in callees.split()}
