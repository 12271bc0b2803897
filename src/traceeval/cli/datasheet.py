"""The `datasheet` command, which describes a corpus in Markdown."""

from pathlib import Path

import click

from traceeval.cli.options import json_option
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.whole import write_whole
from traceeval.corpus.corpus import load
from traceeval.curation.datasheet import describe
from traceeval.curation.datasheet_page import as_markdown
from traceeval.reporting.baseline_scores import baseline_scores


@click.command()
@click.argument("corpus")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this file."
)
@click.option("--licence", "licences", multiple=True, metavar="SPDX", help="Only instances under these.")
@click.option("--baselines", is_flag=True, help="Also score every baseline on every kind of question.")
@json_option
def command(
    corpus: str, output: Path | None, licences: tuple[str, ...], baselines: bool, as_json: bool
) -> None:
    """Describe a corpus in Markdown, from its data."""
    chosen = load(corpus).select(licences=licences)
    sheet = describe(chosen)
    if baselines:
        sheet["baselines"] = baseline_scores(chosen)
    content = json_bytes(sheet) if as_json else as_markdown(sheet).encode(errors="backslashreplace")
    if output:
        write_whole(output, content)
    else:
        click.echo(content, nl=False)
