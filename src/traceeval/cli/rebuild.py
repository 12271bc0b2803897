"""The `rebuild` command, which builds a corpus from a manifest and checks the result."""

from pathlib import Path

import click

from traceeval.building.manifest import REFERENCE, REFERENCE_SHORT, read_manifest, write_manifest
from traceeval.building.options import BUILD_LIMITS
from traceeval.building.rebuild import rebuild
from traceeval.building.workers.cluster import workers_for
from traceeval.cli.options import jobs_option, json_option, print_json, run_options, scheduler_option, show
from traceeval.common.progress import note
from traceeval.corpus.splits import SIDES
from traceeval.curation.split import EmptySideError, split_corpus
from traceeval.errors import InputError
from traceeval.tracing.settings import RunSettings


@click.command()
@click.argument("manifest", required=False, type=click.Path(path_type=Path))
@click.option("--output", "-o", required=True, metavar="CORPUS", help="The corpus to make.")
@click.option("--short", is_flag=True, help="The reference corpus's short edition, for small models.")
@click.option("--split", type=click.Choice(SIDES), help="Only the sources of this split.")
@click.option("--update", is_flag=True, help="Record in MANIFEST what came out.")
@jobs_option
@scheduler_option
@json_option
@run_options(BUILD_LIMITS)
def command(
    manifest: Path | None,
    output: str,
    short: bool,
    split: str | None,
    update: bool,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    settings: RunSettings,
) -> None:
    """Build the reference corpus, or another MANIFEST's, and check it."""
    if update and manifest is None:
        raise InputError("--update changes a manifest; name the file.")
    if update and split:
        raise InputError("--update records the whole manifest; leave out --split.")
    if short and manifest:
        raise InputError("--short is a manifest of ours; give it or your own, not both.")
    path = manifest or (REFERENCE_SHORT if short else REFERENCE)
    recipe = read_manifest(path)
    with workers_for(jobs, scheduler) as workers:
        rebuilt = rebuild(recipe, path.parent, output, settings, workers, split)
    if rebuilt.sides:
        note(str(split_corpus(output, {}, reset=True, sides=rebuilt.sides)))
    # A split is kept once made, so one of half the corpus would never become the manifest's.
    elif recipe.split is not None and not rebuilt.failures:
        chosen = {**recipe.split, "seed": int(recipe.split.get("seed", 0))}
        try:
            note(str(split_corpus(output, chosen)))
        except EmptySideError as error:
            note(f"Warning: {error}")  # The instances are what a manifest vouches for, and they are there.
    if update and not rebuilt.failures:
        write_manifest(path, rebuilt.found)
        note(f"Recorded what came out in {path}.")
        for entry in recipe.sources:
            if entry.hash is None:  # A first hash differs from nothing, but a replaced one is worth knowing.
                rebuilt.differences.pop(entry.source, None)
    if as_json:
        print_json(rebuilt.to_dict())
    else:
        show(rebuilt)
    if rebuilt.failures or (rebuilt.differences and not update):
        raise click.exceptions.Exit(1)
