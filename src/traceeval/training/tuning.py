"""`train`: from a corpus and a model to a folder that `hf:` loads."""

import json
import os
from pathlib import Path
from typing import Any

import attrs

from traceeval.common.progress import note
from traceeval.common.shapes import structured
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.whole import naming, write_whole
from traceeval.corpus.corpus import Corpus
from traceeval.errors import InputError, TraceEvalError
from traceeval.models.checkpoints import TRAINING_FILE, Checkpoint, find_checkpoint
from traceeval.training import libraries
from traceeval.training.card import TEMPLATE_FILE, model_card
from traceeval.training.examples import ExampleSet, describe
from traceeval.training.folder import OutputFolder, Record, read_record, write_record
from traceeval.training.recipe import Recipe
from traceeval.training.teacher import FAILED
from traceeval.training.tokens import Encoder, Restore, Rewrite
from traceeval.training.trainer import check_devices, fit, make_trainer
from traceeval.version import __version__

_SEEDS = range(2**32)


@attrs.frozen
class _Outcome:
    """What the record of a finished training must tell."""

    steps: int
    examples: int
    val_loss: float | None


def is_leading() -> bool:
    """Says whether this is the main process. Of those that `accelerate launch` starts, only one is."""
    return os.environ.get("RANK", "0") == "0"


def train(
    corpus: Corpus | StrPath,
    model: str,
    output: StrPath,
    *,
    rewrite: Rewrite | None = None,
    restore: Restore | None = None,
    **options: Any,
) -> Record:
    """Fine-tunes `hf:NAME` into the folder `output`, and gives the record that is stored with it.

    Calling again goes on from the latest checkpoint. The options are those of `traceeval train`, and
    docs/training.md describes them. `rewrite` changes each example's messages before they are taught.
    If it gives replies a layout of its own, `restore` turns one back, so that it can be checked.
    """
    if restore and not rewrite:
        raise InputError("`restore` reads the replies that `rewrite` writes; give both, or leave it out.")
    recipe = Recipe(**{name: options.pop(name) for name in attrs.fields_dict(Recipe) if name in options})
    location = _location(model)
    chosen = ExampleSet(corpus, **options)
    if chosen.options.seed not in _SEEDS:
        raise InputError(f"The seed is {chosen.options.seed}; give a number from 0 to {_SEEDS[-1]}.")
    held_out = _held_out(corpus, chosen, recipe.validate, options) if recipe.validate else None
    libraries.require()
    checkpoint = find_checkpoint(location)
    plan = _plan(checkpoint, chosen, recipe, rewrite)
    folder, leading = OutputFolder(Path(output).expanduser()), is_leading()
    with folder.claimed(leading=leading), naming(folder.path):
        if finished := folder.finished(plan):
            structured(finished, _Outcome, str(folder.path / TRAINING_FILE), "restore it")
            folder.tidy()
            return finished
        check_devices(plan["processes"])
        encoder = Encoder(checkpoint, recipe.max_length, rewrite, restore)
        record = folder.prepared(plan, lambda: _prepare(checkpoint, encoder, chosen, held_out, folder))
        if leading:
            for sentence in chosen.selection.notes:
                note(sentence)
            left_out = f"; {describe(record['left_out'])}" if record["left_out"] else ""
            note(f"Training on {record['examples']:,} examples of {record['tokens']:,} tokens{left_out}.")
        measured = fit(make_trainer(checkpoint, encoder, recipe, folder, record), folder)
        record = record | measured | {"versions": {"traceeval": __version__} | libraries.versions()}
        if leading:
            write_record(folder.staged, record)
            write_whole(folder.staged / "README.md", model_card(record).encode(errors="backslashreplace"))
            if chosen.template is not None:
                write_whole(folder.staged / TEMPLATE_FILE, chosen.template.encode())
            folder.publish()
            folder.tidy()
        return record


def _location(model: str) -> str:
    scheme, _, name = (part.strip() for part in str(model).partition(":"))
    if scheme.lower() != "hf" or not name:
        raise InputError(
            f"Only hf:NAME-OR-FOLDER can be trained here, not {model}; "
            "for a hosted service, write its examples with `traceeval export`."
        )
    return name


def _held_out(
    corpus: Corpus | StrPath, chosen: ExampleSet, count: int, options: dict[str, Any]
) -> ExampleSet:
    if chosen.selection.split == "val" or "val" not in chosen.selection.corpus.splits:
        raise InputError(
            "--validate needs a val split that is not trained on; make one with `traceeval split --val 0.1`."
        )
    changed: dict[str, Any] = {"split": "val", "limit": count}
    return ExampleSet(corpus, **options | changed)


def _plan(checkpoint: Checkpoint, chosen: ExampleSet, recipe: Recipe, rewrite: Rewrite | None) -> Record:
    """All that must stay the same for a training to be resumed, as it reads when it has been stored."""
    plan = {
        "model": checkpoint.location,
        "weights": checkpoint.fingerprint,
        "corpus_hash": chosen.selection.corpus.hash,
        "split": chosen.selection.split,
        "selection": chosen.selection.filters,
        "protocol": chosen.prompter.protocol,
        "prompt": chosen.prompter.description,
        "reasoning": chosen.reasoning,
        "settings": recipe.shaping,
        "seed": chosen.options.seed,
        "processes": int(os.environ.get("WORLD_SIZE", 1)),
    }
    if rewrite:
        plan["rewrite"] = getattr(rewrite, "__name__", type(rewrite).__name__)
    return dict(json.loads(json.dumps(plan)))


def _prepare(
    checkpoint: Checkpoint,
    encoder: Encoder,
    chosen: ExampleSet,
    held_out: ExampleSet | None,
    folder: OutputFolder,
) -> Record:
    inherited = _repositories_of(checkpoint)
    census = encoder.write(chosen, folder.train_tokens, folder.replies)
    if chosen.left_out[FAILED] and chosen.options.request_budget != 0:
        raise TraceEvalError(
            f"{chosen.left_out[FAILED]:,} of the teacher's requests failed; run the same command again to "
            "ask for only those, or add --request-budget 0 to train without them."
        )
    validated = encoder.write(held_out, folder.val_tokens, folder.replies).examples if held_out else 0
    return attrs.asdict(census) | {
        "repositories": sorted(census.repositories | inherited),
        "left_out": dict(chosen.left_out),
        "val_examples": validated,
    }


def _repositories_of(checkpoint: Checkpoint | None) -> set[str]:
    """What a model has been trained on stays in the models that are made from it."""
    if checkpoint is None:
        return set()
    record = read_record(Path(checkpoint.location))
    return {*(record["repositories"] if record else ()), *_repositories_of(checkpoint.base)}
