"""The `split` command, which assigns whole repositories to train, test and val."""

import click

from traceeval.cli.options import json_option, print_json, show
from traceeval.curation.split import split_corpus
from traceeval.source.repository import repository_name


def _pairs(context: click.Context, option: click.Parameter, written: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for pair in written:
        name, _, repository = (part.strip() for part in pair.partition("="))
        if not (name and repository):
            raise click.BadParameter(f"{pair!r} is not NAME=REPOSITORY.")
        pairs[repository_name(name) or name] = repository_name(repository) or repository
    return pairs


@click.command()
@click.argument("corpus")
@click.option("--test", type=float, metavar="SHARE", help="The share of each language.  [default: 0.2]")
@click.option("--val", type=float, metavar="SHARE", help="Likewise, for choosing settings.  [default: 0]")
@click.option("--seed", type=int, metavar="N", help="Chooses among equally good splits.  [default: 0]")
@click.option(
    "--repository",
    "repositories",
    multiple=True,
    metavar="NAME=REPOSITORY",
    callback=_pairs,
    help="Count a package or repository under another repository.",
)
@click.option("--reset", is_flag=True, help="Forget the present split.")
@json_option
def command(corpus: str, reset: bool, as_json: bool, **settings: object) -> None:
    """Assign whole repositories to train, test and val.

    Run again, it assigns only what is new. Other shares or another seed split afresh.
    """
    chosen = {name: value for name, value in settings.items() if value is not None}
    summary = split_corpus(corpus, chosen, reset=reset)
    if as_json:
        print_json(summary.to_dict())
    else:
        show(summary)
