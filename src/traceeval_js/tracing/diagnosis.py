"""Tells from Node's last words why a run failed."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from traceeval.backend import Command, Execution, Failure, Outcome, Program, Sandbox
from traceeval_js.toolchain.node import NodeRuntime

SHIM = Path(__file__).resolve().parent / "shim"

_OUT_OF_MEMORY = re.compile(
    r"^(?:FATAL ERROR: .*(?:out of memory|Allocation failed).*|# Fatal .*(?:out of memory|OOM).*"
    r"|RangeError: (?:Array buffer allocation failed|Failed to allocate memory).*|.*std::bad_alloc.*)$",
    re.M,
)
# One that the program throws, or gets from `eval` or `JSON.parse`, has another frame on top.
_SYNTAX_ERROR = re.compile(
    r"^(?P<place>[^\n]+:\d+)\n(?:[^\n]*\n){1,3}?(?P<message>SyntaxError: [^\n]*)\n(?:(?!    at )[^\n]*\n)*"
    r"    at [^\n]*node:(?:internal/modules/|internal/vm)",
    re.M,
)


def out_of_memory(execution: Execution, sandbox: Sandbox) -> Failure | None:
    """Returns a failure that names the limit if Node said that it ran out of memory, and else None."""
    if execution.outcome is not Outcome.OK and (found := _OUT_OF_MEMORY.search(execution.stderr)):
        limit = f"the limit is {sandbox.limits.memory_mib} MiB, and --max-memory allows more"
        return Failure(Outcome.OUT_OF_MEMORY, f"{found[0].strip('# ')} ({limit}).")
    return None


def syntax_error(execution: Execution) -> Failure | None:
    """Returns a failure with the place and message if Node stopped at a syntax error, and else None."""
    if execution.outcome is Outcome.CRASH and (found := _SYNTAX_ERROR.search(execution.stderr)):
        return Failure(Outcome.SYNTAX_ERROR, f"{found['place']}: {found['message']}")
    return None


def compiling(texts: Mapping[str, str], node: NodeRuntime, sandbox: Sandbox) -> set[str] | None:
    """The files that Node accepts, as a script or as a module. None are run. None if it cannot say."""
    command = Command(
        (str(node.executable), "--experimental-vm-modules", str(SHIM / "check.cjs")),
        readable=(*node.readable, SHIM),
    )
    with sandbox.workspace(Program({"texts.json": json.dumps(texts).encode()})) as workspace:
        execution = sandbox.run(command, workspace)
    return set(json.loads(execution.stdout)) if execution.outcome is Outcome.OK else None
