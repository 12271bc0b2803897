"""The `export` command, which writes chat examples for fine-tuning."""

from typing import Any

import attrs
import click

from traceeval.cli.example_options import example_command
from traceeval.cli.options import json_option, print_json, show
from traceeval.common.progress import note
from traceeval.errors import TraceEvalError
from traceeval.training import export
from traceeval.training.examples import describe
from traceeval.training.teacher import FAILED


@example_command
@click.argument("corpus")
@click.option("--output", "-o", metavar="FILE.jsonl", required=True, help="One example a line.")
@click.option(
    "--messages-only", is_flag=True, help="Leave out language and id, for a service that is strict."
)
@json_option
def command(corpus: str, output: str, as_json: bool, **options: Any) -> None:
    """Write chat examples for fine-tuning, with the prompt that eval sends."""
    result = export(corpus, output, **options)
    for sentence in result.notes:
        note(sentence)
    if as_json:
        print_json(attrs.asdict(result))
    else:
        left_out = f"; {describe(result.left_out)}" if result.left_out else ""
        show(f"Wrote {result.examples:,} examples to {output}{left_out}.")
    if FAILED in result.left_out:
        raise TraceEvalError("Some requests failed; run the same command again to ask for only those.")
