"""Hands tokens to TRL's trainer, set up for the machine that it is on."""

import inspect
import math
import re
from typing import Any

from traceeval.common.progress import note, progress
from traceeval.errors import InputError, TraceEvalError
from traceeval.models import cpu
from traceeval.models.checkpoints import Checkpoint, first_line
from traceeval.models.pretrained import load_network
from traceeval.training.folder import OutputFolder, Record, write_record
from traceeval.training.libraries import library, loading
from traceeval.training.recipe import Recipe
from traceeval.training.tokens import IGNORED, Encoder

_WARMUP_SHARE = 0.05
_FAILED_WRITE = re.compile(r"while serializing|unexpected pos|PytorchStreamWriter failed")
"""How safetensors and torch, which raise no `OSError`, report a full disk."""
_MOST_TOKENS_KEPT = 2048
"""Up to this many in a batch, a CPU keeps activations rather than spend a third more time on them."""


def check_devices(processes: int) -> None:
    """Refuses several GPUs in one process, where transformers would use a DataParallel that TRL rejects."""
    if processes == 1 and (count := library("torch").cuda.device_count()) > 1:
        raise InputError(
            f"{count} GPUs are visible to one process; use them all with `accelerate launch --multi_gpu "
            "-m traceeval train ...`, or choose one with CUDA_VISIBLE_DEVICES=0."
        )


def make_trainer(
    checkpoint: Checkpoint, encoder: Encoder, recipe: Recipe, folder: OutputFolder, record: Record
) -> Any:
    """Sets up TRL's `SFTTrainer` for a recipe and the prepared tokens, on whatever device there is."""
    torch, trl, datasets = library("torch"), library("trl"), library("datasets")
    cuda = torch.cuda.is_available()
    on_cpu = not cuda and not torch.backends.mps.is_available()
    bf16 = cpu.uses_bf16() if on_cpu else cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    seed, alone = record["plan"]["seed"], record["plan"]["processes"] == 1
    # Before the network is loaded, so that DeepSpeed and FSDP can shard it as it comes in.
    arguments = trl.SFTConfig(
        output_dir=str(folder.checkpoints),
        seed=seed,
        learning_rate=recipe.rate,
        warmup_steps=_WARMUP_SHARE,
        num_train_epochs=recipe.epochs,
        max_steps=recipe.max_steps or -1,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.accumulate,
        use_cpu=on_cpu,
        bf16=bf16,
        fp16=cuda and not bf16,
        activation_checkpointing=not on_cpu or record["longest"] * recipe.batch_size > _MOST_TOKENS_KEPT,
        dataloader_pin_memory=cuda,
        ddp_find_unused_parameters=False,
        # The labels are made, and TRL would cut examples at 1,024 tokens.
        dataset_kwargs={"skip_prepare_dataset": True},
        max_length=None,
        save_steps=recipe.save_steps,
        save_total_limit=2,
        logging_steps=1,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
    )
    # Weights that learn stay in full precision, where small updates are not rounded away.
    placing = {"dtype": torch.bfloat16 if bf16 and not recipe.full else torch.float32}
    library("transformers").set_seed(seed)
    with loading(checkpoint):
        network = load_network(checkpoint, **placing)
    if on_cpu and bf16:
        cpu.speed_up_attention(network)
    adapter = library("peft").LoraConfig(
        task_type="CAUSAL_LM",
        r=recipe.rank,
        lora_alpha=2 * recipe.rank,
        target_modules="all-linear",
        revision=checkpoint.revision,
    )
    tokenizer = encoder.tokenizer
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.convert_ids_to_tokens(encoder.end)
    can_skip_prompt = on_cpu and alone and "logits_to_keep" in inspect.signature(network.forward).parameters
    with loading(checkpoint):
        trainer = (_thrifty_trainer() if can_skip_prompt else trl.SFTTrainer)(
            model=network,
            args=arguments,
            train_dataset=datasets.Dataset.from_file(str(folder.train_tokens)),
            eval_dataset=datasets.Dataset.from_file(str(folder.val_tokens)) if recipe.validate else None,
            processing_class=tokenizer,
            peft_config=None if recipe.full else adapter,
            callbacks=[_watcher(folder, record)],
        )
    trainer.remove_callback(library("transformers").PrinterCallback)
    return trainer


def fit(trainer: Any, folder: OutputFolder) -> Record:
    """Trains from the latest checkpoint, if there is one, and stages the model. Gives what was measured."""
    latest = folder.latest_checkpoint
    if latest and trainer.is_world_process_zero():
        note(f"Going on from {latest}.")
    try:
        trainer.train(resume_from_checkpoint=latest and str(latest))
        val_loss = trainer.evaluate()["eval_loss"] if trainer.eval_dataset else None
        trainer.save_model(str(folder.staged))
    except library("torch").OutOfMemoryError:
        raise TraceEvalError(
            "The GPU ran out of memory; lower --batch-size or --max-length, or use a smaller model."
        ) from None
    except (library("safetensors").SafetensorError, RuntimeError) as error:
        if not _FAILED_WRITE.search(str(error)):
            raise
        raise TraceEvalError(
            f"The weights could not be written to {folder.path} ({first_line(error)}); "
            "free some room and run the same command again."
        ) from None
    trainer.accelerator.wait_for_everyone()
    arguments = trainer.args
    return {
        "steps": trainer.state.global_step,
        "losses": [round(line["loss"], 5) for line in trainer.state.log_history if "loss" in line],
        "val_loss": val_loss,
        "device": arguments.device.type,
        "precision": "bf16" if arguments.bf16 else "fp16" if arguments.fp16 else "fp32",
        "gradient_checkpointing": bool(arguments.activation_checkpointing),
    }


def _thrifty_trainer() -> Any:
    class ThriftyTrainer(library("trl").SFTTrainer):  # type: ignore[misc]
        """On a CPU, TRL scores the whole vocabulary at each token of the prompt, only to drop that."""

        def compute_loss(
            self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
        ) -> Any:
            first_label = int((inputs["labels"] != IGNORED).any(dim=0).nonzero()[0])
            labels = inputs["labels"][:, first_label - 1 :]
            outputs = model(
                **{**inputs, "labels": labels, "use_cache": False},
                logits_to_keep=labels.shape[1],
                num_items_in_batch=num_items_in_batch,
            )
            return (outputs.loss, outputs) if return_outputs else outputs.loss

    return ThriftyTrainer


def _watcher(folder: OutputFolder, record: Record) -> Any:
    class Watcher(library("transformers").TrainerCallback):  # type: ignore[misc]
        bar: Any = None

        def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            if state.is_world_process_zero:
                self.bar = progress(None, "train", total=state.max_steps, done=state.global_step, unit="step")

        def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
            if "loss" not in logs:
                return
            if not math.isfinite(logs["loss"]):
                raise TraceEvalError(
                    f"The loss is {logs['loss']} at step {state.global_step}; "
                    "train into a new folder with a lower --learning-rate."
                )
            if self.bar is not None:
                self.bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)
                self.bar.update()

        def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            args.distributed_state.wait_for_everyone()
            if state.is_world_process_zero:
                write_record(folder.checkpoints / f"checkpoint-{state.global_step}", record)

        def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            if self.bar is not None:
                self.bar.close()

    return Watcher()
