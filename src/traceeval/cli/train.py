"""The `train` command, which fine-tunes a model on a corpus."""

from collections.abc import Callable
from typing import Any

import click

from traceeval.cli.example_options import example_command
from traceeval.cli.options import json_option, print_json, show
from traceeval.training.recipe import Recipe
from traceeval.training.tuning import is_leading, train


def _setting(flag: str, meaning: str, kind: type = int) -> Callable[[Any], Any]:
    default = getattr(Recipe(), flag.removeprefix("--").replace("-", "_"))
    metavar = "N" if kind is int else "X"
    return click.option(flag, type=kind, default=default, show_default=True, metavar=metavar, help=meaning)


@example_command
@click.argument("corpus")
@click.option("--model", "-m", metavar="hf:NAME", required=True, help="The model to start from.")
@click.option("--output", "-o", metavar="DIR", required=True, help="Afterwards, hf:DIR is a model.")
@click.option("--full", is_flag=True, help="Train every weight, not a LoRA adapter.")
@_setting("--rank", "Of the adapter.")
@_setting("--learning-rate", "At its peak.  [default: 2e-4; --full: 2e-5]", float)
@_setting("--epochs", "Passes over the examples.", float)
@_setting("--max-steps", "Train for N steps instead.")
@_setting("--batch-size", "Examples at once on each device.")
@_setting("--accumulate", "Batches in one step.")
@_setting("--max-length", "Leave out examples of more tokens.")
@_setting("--validate", "Measure the final loss on N instances of the val split.")
@_setting("--save-steps", "Steps between checkpoints.")
@json_option
def command(corpus: str, model: str, output: str, as_json: bool, **options: Any) -> None:
    """Fine-tune a model on the train split."""
    record = train(corpus, model, output, **options)
    if not is_leading():
        return
    if as_json:
        print_json(record)
        return
    val_loss = "" if record["val_loss"] is None else f" Its loss on val is {record['val_loss']:.3f}."
    show(f"hf:{output} is trained: {record['steps']:,} steps on {record['examples']:,} examples.{val_loss}")
