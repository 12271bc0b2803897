"""The `trace` command, which runs one program and prints its call graph."""

import click

from traceeval.cli.options import run_options
from traceeval.common.progress import note
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.errors import InputError
from traceeval.sandbox import Outcome
from traceeval.source.folder import read_program
from traceeval.tracing.api import trace_one
from traceeval.tracing.result import TraceError
from traceeval.tracing.settings import RunSettings


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--engine", metavar="E", help="probe (the default), or the language's second witness.")
@click.option("--language", metavar="L", help="Needed only if the folder has entries in several.")
@run_options()
def command(folder: str, engine: str | None, language: str | None, settings: RunSettings) -> None:
    """Run a program and print its call graph."""
    result = trace_one(read_program(folder), language, engine, settings)
    if result.outcome is Outcome.INVALID_PROGRAM:
        raise InputError(f"{folder} cannot be traced. {result.evidence}")
    if result.graph is None:
        raise TraceError(result)
    if result.started_process:
        note("The program started another process or a worker, whose calls are not in the graph.")
    click.echo(json_bytes(result.graph.to_dict()), nl=False)
