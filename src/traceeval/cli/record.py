"""The `record` command, which records the call graphs of a project's own tests."""

import click

from traceeval.cli.options import jobs_option, json_option, print_json, run_options, show, suite_options
from traceeval.recording.record import RecordOptions, record_source
from traceeval.recording.running import SUITE_LIMITS
from traceeval.recording.selection import tests_pattern
from traceeval.tracing.settings import RunSettings


@click.command()
@click.argument("source")
@click.option("--output", "-o", required=True, metavar="DIR", help="The recording to make or continue.")
@click.option("--isolate", is_flag=True, help="Give each test the graph that it has as the only one run.")
@suite_options
@click.option("--language", "languages", multiple=True, metavar="L", help="Only these languages.")
@jobs_option
@json_option
@run_options(SUITE_LIMITS)
def command(
    source: str,
    output: str,
    isolate: bool,
    tests: tuple[str, ...],
    test_command: str | None,
    languages: tuple[str, ...],
    jobs: int | None,
    as_json: bool,
    settings: RunSettings,
) -> None:
    """Record the call graphs of a project's own tests.

    SOURCE is a folder, a git URL or a package, as for build. Its tests run in a private copy, in an
    environment that is set up for them unless you give one. DIR/callgraph.json is the whole suite's graph.
    """
    options = RecordOptions(
        isolate=isolate,
        pattern=tests_pattern(tests),
        languages=languages,
        command=test_command,
        jobs=jobs,
        settings=settings,
    )
    recording = record_source(source, output, options)
    if as_json:
        print_json(recording.summary())
    else:
        show(recording)
