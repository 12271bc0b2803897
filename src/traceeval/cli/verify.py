"""The `verify` command, which traces every instance again and lists those that differ."""

import click

from traceeval.building.verify import verify_corpus
from traceeval.building.workers.cluster import workers_for
from traceeval.cli.options import jobs_option, json_option, print_json, run_options, scheduler_option, show
from traceeval.corpus.corpus import load
from traceeval.tracing.settings import RunSettings


@click.command()
@click.argument("corpus")
@click.option("--language", "languages", multiple=True, metavar="L", help="Only these languages.")
@click.option("--split", metavar="S", help="Only this split.")
@click.option("--engine", metavar="E", help="Trace with this engine instead of the default.")
@jobs_option
@scheduler_option
@json_option
@run_options()
def command(
    corpus: str,
    languages: tuple[str, ...],
    split: str | None,
    engine: str | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    settings: RunSettings,
) -> None:
    """Trace every instance again and list those that differ."""
    chosen = load(corpus).select(split=split, languages=languages)
    with workers_for(jobs, scheduler) as workers:
        verification = verify_corpus(chosen, engine, settings, workers)
    if as_json:
        print_json(verification.to_dict())
    else:
        show(verification)
    if verification.differences:
        raise click.exceptions.Exit(1)
