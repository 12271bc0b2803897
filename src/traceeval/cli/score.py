"""The `score` command, which scores files of predicted graphs against the gold."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from traceeval.cli.options import json_option, print_json
from traceeval.common.text import printable
from traceeval.errors import InputError
from traceeval.scoring import DEFAULT_PROFILE, PROFILES, Score, score
from traceeval.scoring.profiles import CALLERS
from traceeval.scoring.result import without_edges
from traceeval.scoring.stored import is_folder_of_graphs

if TYPE_CHECKING:
    from traceeval.answering.run import Run

_MOST_LISTED = 20
_EDGE_SETS = ("missed", "invented", "set_aside")


@click.command()
@click.argument("pred")
@click.argument("gold")
@click.option("--language", metavar="L", help="Whose name rules apply. Of a corpus, score only this one.")
@click.option("--profile", type=click.Choice(PROFILES), default=DEFAULT_PROFILE, show_default=True)
@click.option(
    "--callers",
    type=click.Choice(CALLERS),
    default="all",
    help="`ran` sets aside edges from functions that did not run.  [default: all]",
)
@click.option("--split", metavar="S", help="Of a corpus, score only this split.")
@click.option("--output", "-o", metavar="RUN", help="Keep a folder's predictions as a run, for `report`.")
@click.option("--name", help="What reports call that run.  [default: the name of PRED]")
@json_option
def command(
    pred: str,
    gold: str,
    language: str | None,
    profile: str,
    callers: str,
    split: str | None,
    output: str | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Score a predicted graph file against the gold, or a folder of them against a corpus.

    The folder holds <language>/<id>.json or <language>/<id>/callgraph.json. A missing prediction
    counts as no edges.
    """
    if output and callers != "all":
        raise InputError("A kept run is reported among all callers; give either --output or --callers.")
    if is_folder_of_graphs(pred):
        from traceeval.reporting.graph_files import run_of_folder

        run = run_of_folder(
            Path(pred).expanduser(), gold, output, name=name, profile=profile, split=split, language=language
        )
        _show_run(run, callers, as_json)
        return
    if split or output or name:
        raise InputError(
            "--split, --output and --name need a folder of predictions and a corpus; give those."
        )
    result = score(pred, gold, language=language, profile=profile, callers=callers)
    if as_json:
        print_json(result.to_dict() | {kind: sorted(getattr(result, kind)) for kind in _EDGE_SETS})
        return
    click.echo(_figures(result))
    for kind in _EDGE_SETS:
        edges = sorted(getattr(result, kind))
        for caller, callee in edges[:_MOST_LISTED]:
            click.echo(printable(f"{kind.replace('_', ' '):<9}  {caller} -> {callee}"))
        if len(edges) > _MOST_LISTED:
            click.echo(f"{'':<9}  and {len(edges) - _MOST_LISTED:,} more; --json lists all")
    _sign(result)


def _show_run(run: "Run", callers: str, as_json: bool) -> None:
    languages: dict[str, Score] = {}
    missing = 0
    for answered in run:
        (answer,) = answered.answers
        missing += answer.failure is not None
        result = without_edges(score(answer.edges, answered.gold, profile=run.info.profile, callers=callers))
        earlier = languages.get(answered.language)
        languages[answered.language] = earlier + result if earlier else result
    first, *others = languages.values()
    total = sum(others, first)
    summary = run.summary()
    contrasts = {name: figures["contrast"] for name, figures in summary.languages.items()}
    for remark in run.info.notes:
        click.echo(printable(remark), err=True)
    if as_json:
        each = {name: {"contrast": contrasts[name]} | result.to_dict() for name, result in languages.items()}
        counts = {"instances": len(run), "missing": missing}
        print_json({"contrast": summary.contrast} | total.to_dict() | counts | {"languages": each})
        return
    for language, result in (languages | {"all (micro)": total}).items():
        contrast = contrasts.get(language, summary.contrast)
        first_figure = "" if summary.contrast is None else f"contrast {_contrast(contrast):>6}  "
        click.echo(f"{printable(language):<12}{first_figure}{_figures(result)}")
    click.echo(f"{len(run):,} instances, {missing:,} of them with no prediction, which counts as no edges.")
    if summary.contrast is not None and len(languages) > 1:
        click.echo("The contrast of all is the mean over the languages that have one.")
    _sign(total)


def _sign(result: Score) -> None:
    for line in filter(None, (result.note, result.signature)):
        click.echo(printable(line))


def _contrast(contrast: float | None) -> str:
    return "-" if contrast is None else f"{contrast:.3f}"


def _figures(result: Score) -> str:
    return (
        f"precision {result.precision:.3f}  recall {result.recall:.3f}  F1 {result.f1:.3f}  "
        f"(tp {result.tp:,}, fp {result.fp:,}, fn {result.fn:,})"
    )
