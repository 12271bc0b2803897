"""Options and output that several commands share."""

import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from traceeval.common.text import printable_lines

if TYPE_CHECKING:
    from traceeval.sandbox import Limits

jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="How many at once.  [default: one for each core]"
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run programs on this Dask cluster.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")

_LIMIT_FLAGS = {
    "timeout": ("--timeout", "S", "Seconds that one run may take"),
    "memory_mib": ("--max-memory", "MIB", "Memory of one run"),
    "processes": ("--max-processes", "N", "Processes alive at once"),
    "file_mib": ("--max-file", "MIB", "Size of a file that a program writes"),
    "output_mib": ("--max-output", "MIB", "What a program may print"),
    "calls": ("--max-calls", "N", "Length of a call log"),
}


def show(result: object) -> None:
    """Prints a result for people. Names and errors in it may be anyone's, so escapes are spelt out."""
    click.echo(printable_lines(str(result)))


def suite_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """The flags of the commands that run a project's own tests."""
    tests = click.option(
        "--tests", multiple=True, metavar="PATTERN", help="Only tests whose id contains this; * is any text."
    )
    runner = click.option(
        "--test-command", metavar="COMMAND", help="Runs a test file, where the runner is not a known one."
    )
    return tests(runner(function))


def print_json(value: object) -> None:
    """Prints a result as indented JSON on standard output, for `--json`."""
    click.echo(json.dumps(value, indent=2))


def run_options(defaults: "Limits | None" = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The flags of every command that runs programs. They arrive as one `RunSettings`, `settings`."""
    return functools.partial(_with_run_options, defaults)


def _with_run_options(defaults: "Limits | None", function: Callable[..., Any]) -> Callable[..., Any]:
    from traceeval.backend.registry import installed
    from traceeval.sandbox import Limits
    from traceeval.tracing.settings import RunSettings

    offered = {
        f"environment_{number}": (tracer.language, tracer.environment_option)
        for number, tracer in enumerate(installed().tracers.values())
        if tracer.environment_option
    }

    @functools.wraps(function)
    def with_settings(unconfined: bool, **arguments: Any) -> Any:
        limits = Limits(**{name: arguments.pop(name) for name in _LIMIT_FLAGS})
        given = {language: arguments.pop(name) for name, (language, _) in offered.items()}
        environments = {language: place for language, place in given.items() if place}
        return function(settings=RunSettings(limits, not unconfined, environments), **arguments)

    options = [
        click.option(f"--{option.flag}", name, metavar="PATH", help=option.help)
        for name, (_, option) in offered.items()
    ]
    for name, (flag, metavar, meaning) in _LIMIT_FLAGS.items():
        default = getattr(defaults or Limits(), name)
        options.append(
            click.option(flag, name, metavar=metavar, default=default, show_default=True, help=f"{meaning}.")
        )
    options.append(click.option("--unconfined", is_flag=True, help="Run programs with your own rights."))
    command: Callable[..., Any] = with_settings
    for add in reversed(options):
        command = add(command)
    return command
