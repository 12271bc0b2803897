"""The `questions` command, which gives stored instances the items that they lack."""

from collections import Counter

import click

from traceeval.backend.registry import installed
from traceeval.building.options import BUILD_LIMITS
from traceeval.building.questions import add_items
from traceeval.building.workers.workers import Workers
from traceeval.cli.options import jobs_option, json_option, print_json, run_options, show
from traceeval.common.text import counted
from traceeval.corpus.corpus import load
from traceeval.corpus.layout import VARIANT_KINDS
from traceeval.corpus.writer import writing
from traceeval.errors import TraceEvalError
from traceeval.questions.registry import item_kinds
from traceeval.tracing.settings import RunSettings


@click.command()
@click.argument("corpus")
@click.option("--split", metavar="S", help="Only this split.")
@click.option("--language", "languages", multiple=True, metavar="L", help="Only these languages.")
@jobs_option
@json_option
@run_options(BUILD_LIMITS)
def command(
    corpus: str,
    split: str | None,
    languages: tuple[str, ...],
    jobs: int | None,
    as_json: bool,
    settings: RunSettings,
) -> None:
    """Give instances the items for --question that they lack.

    `build` makes them. This is for an older corpus, or a kind of question that a plug-in adds.
    """
    chosen = load(corpus).select(split=split, languages=languages, variants=VARIANT_KINDS)
    for language in chosen.languages:
        installed().tracer(language).runtime(settings.environments.get(language))
    with writing(chosen.layout.root) as writer, Workers(jobs) as workers:
        outcome = add_items(chosen, writer, settings, workers)
    kinds = {name: Counter(instances=0, items=0) for name in item_kinds()}
    for instance in chosen:
        for name in kinds.keys() & instance.items.keys():
            kinds[name].update(instances=int(bool(instance.items[name])), items=len(instance.items[name]))
    passed_over = dict((+outcome.passed_over).most_common())
    if as_json:
        print_json(
            {"instances": len(chosen), "added": outcome.added, "passed_over": passed_over, "kinds": kinds}
        )
    else:
        show(f"Logged the calls of {outcome.added:,} of {counted(len(chosen), 'instance')}.")
        for reason, count in passed_over.items():
            show(f"{count:>7}  {reason}")
        for name, found in kinds.items():
            show(f"{name}: {counted(found['items'], 'item')} in {counted(found['instances'], 'instance')}")
    for key, evidence in outcome.failures.items():
        raise TraceEvalError(
            f"{counted(len(outcome.failures), 'instance')} could not be run as stored, and the same command "
            f"tries again. {key}: {evidence}"
        )
    if not any(found["items"] for found in kinds.values()):
        raise TraceEvalError("No instance has anything to ask about; build longer runs, with --min-calls.")
