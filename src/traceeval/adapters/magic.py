"""The `%%traceeval` cell magic."""

import argparse
import keyword
import shlex
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

from traceeval.common.text import printable_lines
from traceeval.errors import InputError, TraceEvalError

if TYPE_CHECKING:
    from traceeval.tracing.result import Trace

_USAGE = "%%traceeval [LANGUAGE] [--engine E] [--timeout S] [--output VARIABLE] [--unconfined]"
_MOST_PRINTED = 4000


class CellError(TraceEvalError):
    """Stops the notebook and shows only the cause, since our traceback would say nothing about the cell."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"The first line cannot be read ({message}); write {_USAGE}.")


def register(shell: Any) -> None:
    def traceeval(line: str, cell: str) -> None:
        """Runs the cell as a program of its own, and draws its call graph.

            %%traceeval [LANGUAGE] [--engine E] [--timeout S] [--output VARIABLE] [--unconfined]

        The language is Python unless you name another. `--output`, or `-o`, stores the `Trace`.
        """
        try:
            _trace_cell(line, cell, shell.user_ns)
        except TraceEvalError as error:
            raise CellError(str(error)) from None

    shell.register_magic_function(traceeval, magic_kind="cell")


def _trace_cell(line: str, cell: str, variables: dict[str, Any]) -> None:
    options = _read(line)
    variable = options.pop("output")
    # Whatever goes wrong, the variable must not go on holding the graph of an earlier text.
    variables.pop(variable, None)
    result = _traced(cell, options)
    if variable:
        variables[variable] = result
    if not result.ok:
        if result.stdout:
            print(printable_lines(result.stdout[-_MOST_PRINTED:]).removesuffix("\n"))
        raise TraceEvalError(result.describe())
    import_module("IPython.display").display(result)


def _traced(cell: str, options: dict[str, Any]) -> "Trace":
    from traceeval.tracing.api import trace
    from traceeval.tracing.result import TraceError

    try:
        # The blank line stands for the magic's own, so that errors give the cell's line numbers.
        return trace(source=cell if cell.startswith("#!") else "\n" + cell, **options)
    except TraceError as error:
        return error.trace


def _read(line: str) -> dict[str, Any]:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("language", nargs="?")
    parser.add_argument("--engine")
    parser.add_argument("--timeout", type=float)
    parser.add_argument("--output", "-o")
    parser.add_argument("--unconfined", dest="confine", action="store_false")
    try:
        words = shlex.split(line, comments=True)
    except ValueError as error:
        parser.error(str(error).lower())
    options = vars(parser.parse_args(words))
    if (name := options["output"]) is not None and (not name.isidentifier() or keyword.iskeyword(name)):
        raise InputError(f"{name!r} cannot be a variable; give --output a name such as result.")
    return options
