"""What the Python backend's tests share."""

import os
import textwrap
from pathlib import Path

import pytest

import traceeval
from traceeval.backend import Program, RunOptions
from traceeval.sandbox import Limits, pool
from traceeval.tracing.witness import witness
from traceeval_python.tracing.tracer import PythonTracer

CONFORMANCE = sorted(path for path in (Path(__file__).parents[1] / "conformance" / "python").iterdir())
ENGINES = ("probe", "settrace")

_EXTRA = [path for path in os.environ.get("TRACEEVAL_TEST_PYTHONS", "").split(os.pathsep) if path]
_NONE = pytest.mark.skip(reason="no other interpreters: list some in TRACEEVAL_TEST_PYTHONS")
PYTHONS = [pytest.param(None, id="own"), *(_EXTRA or [pytest.param("", id="others", marks=_NONE)])]
"""Values of `--python` to test under."""


def program_of(files: str | dict[str, str | bytes]) -> Program:
    """A program from the text of `main.py`, or from each file's."""
    texts = {"main.py": files} if isinstance(files, str) else files
    return Program(
        {
            path: textwrap.dedent(text).lstrip("\n").encode() if isinstance(text, str) else text
            for path, text in texts.items()
        }
    )


def run(program, engine="probe", python=None, **options):
    """The trace, whether or not it is ok."""
    program = program_of(program) if isinstance(program, str | dict) else program
    environments = {"python": python} if python else None
    try:
        return traceeval.trace(
            program, language="python", engine=engine, environments=environments, **options
        )
    except traceeval.TraceError as error:
        return error.trace


def witnessed(program, options):
    with pool.borrow(Limits(), confine=True) as sandbox:
        return witness(PythonTracer(), program_of(program), options, sandbox)


def untraced(program, python=None):
    return witnessed(program, RunOptions(engine=None, environment=python))


def edges_of(text: str) -> set[tuple[str, str]]:
    """Reads `main > .f .g; .f > pkg.h`, where a leading dot stands for `main.`."""

    def full(name: str) -> str:
        return f"main{name}" if name.startswith(".") else name

    groups = [group.split(" > ") for group in text.replace("\n", ";").split(";") if group.strip()]
    return {(full(caller.strip()), full(callee)) for caller, callees in groups for callee in callees.split()}
