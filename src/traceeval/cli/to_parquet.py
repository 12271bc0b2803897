"""The `to-parquet` command, which writes a corpus as a Parquet dataset."""

import click

from traceeval.cli.options import json_option, print_json, show
from traceeval.corpus.corpus import load


def _listed(context: click.Context, option: click.Parameter, written: tuple[str, ...]) -> list[str]:
    return [name for names in written for name in names.split(",") if name.strip()]


@click.command()
@click.argument("corpus")
@click.option("--output", "-o", metavar="FOLDER", required=True, help="A new folder.")
@click.option("--split", metavar="S", help="Only this split.")
@click.option("--language", "languages", multiple=True, metavar="L", callback=_listed, help="Only these.")
@click.option("--licence", "licences", multiple=True, metavar="SPDX", callback=_listed, help="Only these.")
@json_option
def command(
    corpus: str, output: str, split: str | None, languages: list[str], licences: list[str], as_json: bool
) -> None:
    """Write a corpus as Parquet, with a dataset card."""
    rows = load(corpus).select(split=split, languages=languages, licences=licences).to_parquet(output)
    if as_json:
        print_json({"rows": sum(rows.values()), "splits": rows})
    else:
        splits = ", ".join(f"{count:,} {name}" for name, count in rows.items())
        show(f"Wrote {sum(rows.values()):,} rows to {output}: {splits}.")
