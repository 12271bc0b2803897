import os
from pathlib import Path

import pytest

from traceeval.backend import Program
from traceeval.errors import UnavailableError
from traceeval.graph import CallGraph, Edge
from traceeval_java.tracing.tracer import JavaTracer

SUITE = sorted((Path(__file__).parents[1] / "conformance" / "java").iterdir())
CORNERS = sorted((Path(__file__).parent / "programs").iterdir())
MAIN = "Main:main(java.lang.String[])"

JDKS = [None, *filter(None, os.environ.get("TRACEEVAL_TEST_JDKS", "").split(os.pathsep))]
"""None is the default one."""


def _why_unavailable() -> str:
    try:
        JavaTracer().runtime(None)
    except UnavailableError as error:
        if os.environ.get("TRACEEVAL_REQUIRE_AGENT") == "1":
            raise
        return str(error)
    return ""


needs_java = pytest.mark.skipif(bool(_why_unavailable()), reason=_why_unavailable())


def program(source: str, others: dict[str, str] | None = None) -> Program:
    return Program({path: text.encode() for path, text in {"Main.java": source, **(others or {})}.items()})


def main_with(statements: str, members: str = "") -> Program:
    return program(
        "import java.util.*;\nimport java.util.function.*;\npublic class Main {\n"
        f"public static void main(String[] args) throws Exception {{ {statements} }}\n{members}\n}}\n"
    )


def edges(text: str) -> set[Edge]:
    """From lines of `caller -> callee callee ...`."""
    lines = (line.split() for line in text.strip().splitlines())
    return {(caller, callee) for caller, _, *callees in lines for callee in callees}


def gold_edges(case: Path) -> set[Edge]:
    """Of one of `SUITE` or `CORNERS`."""
    listed = case / "edges.txt"
    return (
        edges(listed.read_text()) if listed.exists() else set(CallGraph.load(case / "callgraph.json").edges)
    )
