"""The `from-parquet` command, which restores a corpus from a Parquet dataset."""

import click

from traceeval.cli.options import json_option, print_json, show
from traceeval.corpus.parquet import from_parquet


@click.command()
@click.argument("dataset")
@click.option("--output", "-o", metavar="CORPUS", required=True, help="A new folder.")
@click.option("--partial", is_flag=True, help="Accept fewer rows than were exported.")
@json_option
def command(dataset: str, output: str, partial: bool, as_json: bool) -> None:
    """Restore a corpus from Parquet: a folder, or one file."""
    corpus = from_parquet(dataset, output, partial=partial)
    if as_json:
        print_json({"instances": len(corpus), "languages": corpus.languages})
    else:
        show(f"Restored {len(corpus):,} instances to {output}.")
