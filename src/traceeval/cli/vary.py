"""The `vary` command, which adds renamed copies, twins and ladders to a corpus."""

import contextlib
from typing import Any

import click

from traceeval.building.options import BUILD_LIMITS
from traceeval.building.variants import MADE, add_variants
from traceeval.building.workers.workers import Workers
from traceeval.cli.build import writer_options
from traceeval.cli.options import jobs_option, json_option, print_json, run_options, show
from traceeval.corpus.corpus import load
from traceeval.corpus.layout import USUAL_VARIANT_KINDS, VARIANT_KINDS
from traceeval.corpus.record import VariantKind
from traceeval.errors import TraceEvalError
from traceeval.models import Budget, Settings, open_model
from traceeval.tracing.settings import RunSettings


@click.command()
@click.argument("corpus")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(VARIANT_KINDS),
    default=USUAL_VARIANT_KINDS,
    help="What to make.  [default: renamed and twin]",
)
@click.option("--split", metavar="S", help="Only this split.")
@click.option("--language", "languages", multiple=True, metavar="L", help="Only these languages.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only a seeded sample of N instances.")
@click.option("--model", "-m", metavar="M", help="Writes the drivers of ladders that tests do not give.")
@writer_options
@jobs_option
@json_option
@run_options(BUILD_LIMITS)
def command(
    corpus: str,
    kinds: tuple[VariantKind, ...],
    split: str | None,
    languages: tuple[str, ...],
    limit: int | None,
    model: str | None,
    request_budget: int | None,
    token_budget: int | None,
    jobs: int | None,
    as_json: bool,
    settings: RunSettings,
    **asking: Any,
) -> None:
    """Add renamed copies and twins, or ladders of longer runs, each traced again."""
    chosen = load(corpus).select(split=split, languages=languages)
    chosen = chosen.sample(limit) if limit else chosen
    writer = open_model(model, Settings(**asking)) if model else None
    with Workers(jobs) as workers, contextlib.closing(writer) if writer else contextlib.nullcontext():
        budget = Budget(tokens=token_budget, requests=request_budget)
        counts = add_variants(chosen, kinds, settings, workers, writer, budget)
    results = {kind: (counted.pop(MADE, 0), dict(counted.most_common())) for kind, counted in counts.items()}
    if as_json:
        kinds_made: dict[str, object] = {
            kind: {"made": made, "rejected": rejected} for kind, (made, rejected) in results.items()
        }
        print_json({"instances": len(chosen), **kinds_made})
    else:
        for kind, (made, rejected) in results.items():
            show(f"{kind}: {made} of {len(chosen)}")
            for reason, count in rejected.items():
                show(f"{count:>7}  {reason}")
    if not any(made for made, _ in results.values()):
        raise TraceEvalError("No variant could be made; try more instances.")
