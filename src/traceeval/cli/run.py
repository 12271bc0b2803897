"""The `run` command, which builds, evaluates and reports in one go."""

from pathlib import Path

import click

from traceeval import reporting
from traceeval.answering.baselines import baseline_named
from traceeval.answering.evaluate import evaluate
from traceeval.building.build import build_sources, raise_failures
from traceeval.building.options import BuildOptions
from traceeval.building.workers.workers import Workers
from traceeval.cli.build import build_options
from traceeval.cli.options import jobs_option, show
from traceeval.corpus.writer import slug
from traceeval.errors import TraceEvalError
from traceeval.models import Settings, open_model
from traceeval.source.git import without_credentials


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--output", "-o", type=Path, metavar="DIR", help="[default: traceeval-out/ and the source's name]"
)
@click.option("--model", "-m", metavar="M", default="baseline:static", show_default=True, help="Who answers.")
@click.option("--base-url", metavar="URL", help="Of a compatible server.")
@jobs_option
@build_options
def command(
    sources: tuple[str, ...],
    output: Path | None,
    model: str,
    base_url: str | None,
    jobs: int | None,
    options: BuildOptions,
) -> None:
    """Build, evaluate and report in one.

    DIR gets corpus/, runs/ and report.html. Running it again continues where it stopped.
    """
    if not baseline_named(model):
        open_model(model, Settings(base_url=base_url))  # A mistyped name should not wait for the build.
    output = output or Path("traceeval-out", slug(" ".join(map(_name, sources))))
    with Workers(jobs) as workers:
        built = build_sources(sources, output / "corpus", options, workers)
    if built.sources:
        show(f"{built}\n")
    if not built.accepted:
        raise_failures(built)
    run = evaluate(output / "corpus", model, output / "runs" / slug(model), base_url=base_url)
    reporting.publish(run, output / "report.html")
    show(f"\nReport: {output / 'report.html'}")
    raise_failures(built)
    if not run.summary().complete:
        raise TraceEvalError("Some instances have no reply and count as no edges; run this again to retry.")


def _name(source: str) -> str:
    return Path(source).resolve().name if Path(source).is_dir() else without_credentials(source)
