"""The `datasheet` command, which describes a corpus in Markdown."""

from pathlib import Path

import click

from traceeval.cli.options import json_option
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.whole import write_whole
from traceeval.corpus.corpus import load
from traceeval.curation.datasheet import describe
from traceeval.curation.datasheet_page import as_markdown


@click.command()
@click.argument("corpus")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this file."
)
@click.option("--licence", "licences", multiple=True, metavar="SPDX", help="Only instances under these.")
@json_option
def command(corpus: str, output: Path | None, licences: tuple[str, ...], as_json: bool) -> None:
    """Describe a corpus in Markdown, from its data."""
    sheet = describe(load(corpus).select(licences=licences))
    content = json_bytes(sheet) if as_json else as_markdown(sheet).encode(errors="backslashreplace")
    if output:
        write_whole(output, content)
    else:
        click.echo(content, nl=False)
