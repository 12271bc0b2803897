"""The `build` command, which turns libraries into verified instances."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import click
from click.core import ParameterSource

from traceeval.building.build import build_sources, raise_failures
from traceeval.building.options import BUILD_LIMITS, DEFAULT_REPAIRS, BuildOptions
from traceeval.building.workers.cluster import workers_for
from traceeval.cli.options import (
    jobs_option,
    json_option,
    print_json,
    run_options,
    scheduler_option,
    show,
    suite_options,
)
from traceeval.models import Budget, Settings, open_model
from traceeval.models.records import DEFAULT_MAX_TOKENS
from traceeval.recording.running import SUITE_LIMITS
from traceeval.recording.selection import tests_pattern
from traceeval.sandbox import Limits
from traceeval.tracing.settings import RunSettings


def build_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """The flags that `build` and `run` share. They arrive as one `BuildOptions`, `options`."""

    @click.option("--in-place", is_flag=True, help="Run each project's own tests, and show excerpts of it.")
    @suite_options
    @click.option("--limit", type=click.IntRange(min=1), metavar="N", help="At most N for each source.")
    @click.option("--max-lines", type=click.IntRange(min=1), metavar="N", help="The size of a program.")
    @click.option(
        "--min-edges", type=click.IntRange(min=1), metavar="N", help="Only programs with N edges or more."
    )
    @click.option(
        "--min-calls", type=click.IntRange(min=1), metavar="N", help="Only those that make N calls or more."
    )
    @click.option(
        "--since", metavar="DATE", help="Only runs of functions that git shows as changed since then."
    )
    @click.option("--language", "languages", multiple=True, metavar="L", help="Only these languages.")
    @click.option(
        "--repository", metavar="NAME", help="The repository that `split` counts the sources under."
    )
    @click.option(
        "--log",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Append each rejection, with its evidence and program, to this JSON Lines file.",
    )
    @run_options(BUILD_LIMITS)
    @functools.wraps(function)
    def with_options(settings: RunSettings, **arguments: Any) -> Any:
        names = (
            "in_place",
            "test_command",
            "limit",
            "max_lines",
            "min_edges",
            "min_calls",
            "since",
            "languages",
            "repository",
            "log",
        )
        chosen: dict[str, Any] = {name: arguments.pop(name) for name in names} | {
            "tests": tests_pattern(arguments.pop("tests"))
        }
        if chosen["in_place"]:
            settings = attrs.evolve(settings, limits=_for_suites(settings.limits))
        return function(options=BuildOptions(settings=settings, **chosen), **arguments)

    return with_options


def writer_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """The flags for a model that writes drivers, which `build` and `vary` share."""
    options = (
        click.option("--base-url", metavar="URL", help="Of a compatible server."),
        click.option("--temperature", default=0.0, show_default=True, metavar="T", help="Of sampling."),
        click.option(
            "--max-tokens", default=DEFAULT_MAX_TOKENS, show_default=True, metavar="N", help="Of one reply."
        ),
        click.option("--reasoning-effort", metavar="E", help="Such as low or high."),
        click.option("--request-budget", type=int, metavar="N", help="Stop asking after N requests."),
        click.option("--token-budget", type=int, metavar="N", help="Stop asking after N tokens."),
    )
    for add in reversed(options):
        function = add(function)
    return function


def _for_suites(limits: Limits) -> Limits:
    """A whole test suite has higher limits than a program, but for those that the user set."""
    source_of = click.get_current_context().get_parameter_source
    given = {
        name: value
        for name, value in attrs.asdict(limits).items()
        if source_of(name) is not ParameterSource.DEFAULT
    }
    return attrs.evolve(SUITE_LIMITS, **given)


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--output", "-o", required=True, metavar="CORPUS", help="The corpus to make or add to.")
@click.option("--model", "-m", metavar="M", help="Writes drivers for the functions that tests do not reach.")
@writer_options
@click.option("--repairs", default=DEFAULT_REPAIRS, show_default=True, metavar="N", help="Of each driver.")
@click.option("--requests", type=click.IntRange(min=1), metavar="N", help="Requests at once.  [default: 8]")
@jobs_option
@scheduler_option
@json_option
@build_options
def command(
    sources: tuple[str, ...],
    output: str,
    model: str | None,
    repairs: int,
    request_budget: int | None,
    token_budget: int | None,
    requests: int | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    options: BuildOptions,
    **asking: Any,
) -> None:
    """Turn libraries into verified programs.

    A SOURCE is a folder, a git URL (with @revision if you like), pypi:name==1.0, npm:name@1.0 or
    maven:group:artifact:1.0.
    """
    options = attrs.evolve(
        options,
        model=open_model(model, Settings(**asking)) if model else None,
        repairs=repairs,
        budget=Budget(tokens=token_budget, requests=request_budget),
        concurrent_requests=requests,
    )
    with workers_for(jobs, scheduler) as workers:
        summary = build_sources(sources, output, options, workers)
    if as_json:
        print_json(summary.to_dict())
    elif summary.sources:
        show(summary)
    raise_failures(summary)
