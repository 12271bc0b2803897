"""The `report` command, which shows the scores of runs and compares them."""

from pathlib import Path

import click

from traceeval import reporting
from traceeval.answering.run import INFO_FILE
from traceeval.cli.options import json_option
from traceeval.common.progress import note
from traceeval.errors import InputError
from traceeval.reporting.page import MOST_PROGRAMS
from traceeval.scoring import PROFILES


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option(
    "--output",
    "-o",
    "outputs",
    metavar="FILE",
    multiple=True,
    help="Also write a .html, .json, .csv, .md, .tex or .txt file. May be repeated.",
)
@click.option("--format", type=click.Choice(reporting.FORMATS), default="text", help="What to print.")
@click.option("--profile", type=click.Choice(PROFILES), help="Score under it, not under the runs' own.")
@click.option("--corpus", metavar="CORPUS", help="Where the corpus is, if it has moved or the run has none.")
@click.option("--cutoff", metavar="DATE", help="Score apart the instances whose commit is after this day.")
@click.option("--no-baselines", is_flag=True, help="Leave out the baselines.")
@click.option(
    "--programs",
    type=click.IntRange(min=0),
    default=MOST_PROGRAMS,
    show_default=True,
    help="The most programs that the page shows with their source. Its figures cover all.",
)
@json_option
def command(
    runs: tuple[str, ...],
    outputs: tuple[str, ...],
    format: str,
    profile: str | None,
    corpus: str | None,
    cutoff: str | None,
    no_baselines: bool,
    programs: int,
    as_json: bool,
) -> None:
    """Show runs' scores, intervals, comparisons and failure kinds.

    A RUN is a folder that `eval` or `score` wrote, or a results file of the paper's release, or a
    folder of those.
    """
    for output in outputs:
        reporting.format_of(output)
        _refuse_to_overwrite(Path(output).resolve(), [Path(run).resolve() for run in runs])
    report = reporting.report(runs, profile=profile, corpus=corpus, baselines=not no_baselines, cutoff=cutoff)
    click.echo(reporting.render(report, "json" if as_json else format, programs=programs), nl=False)
    for output in outputs:
        reporting.save(report, output, programs=programs)
        note(f"Wrote {output}")


def _refuse_to_overwrite(output: Path, runs: list[Path]) -> None:
    if output in runs or (output.name == INFO_FILE and output.exists()):
        raise InputError(f"{output} holds a run, which the report would replace; choose another name.")
