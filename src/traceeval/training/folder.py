"""The output folder of `train`, which a kill at any moment leaves fit to resume."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import attrs
import filelock

from traceeval.answering.notes import TRAINING_FORMAT
from traceeval.common.shapes import structured
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import read_stored
from traceeval.common.textfiles.whole import write_whole
from traceeval.errors import InputError
from traceeval.models.checkpoints import TRAINING_FILE

Record = dict[str, Any]
"""What `TRAINING_FILE` holds. docs/training.md lists the fields."""

_CONFIGS = ("config.json", "adapter_config.json")


@attrs.frozen
class _Plan:
    settings: dict[str, Any] = attrs.Factory(dict)


@attrs.frozen
class _Essentials:
    repositories: list[str]
    plan: _Plan = _Plan()


def read_record(folder: Path) -> Record | None:
    """Reads the record of the training that made a folder, or returns None if it has none."""
    path = folder / TRAINING_FILE
    if not path.is_file():
        return None
    stored = read_stored(path, TRAINING_FORMAT)
    structured(stored, _Essentials, str(path), "restore it")
    return stored


def write_record(folder: Path, record: Record) -> None:
    """Stores a training's record in a model's or checkpoint's folder."""
    write_whole(folder / TRAINING_FILE, json_bytes({"format": TRAINING_FORMAT} | record))


class OutputFolder:
    """The folder that `train` writes to: its prepared examples, its checkpoints, and finally the model."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = state = path / ".traceeval"
        self.replies = state / "replies.jsonl"
        self._work = state / "training"
        self.train_tokens = self._work / "train.arrow"
        self.val_tokens = self._work / "val.arrow"
        self.staged = self._work / "model"
        self.checkpoints = path / "checkpoints"

    @contextlib.contextmanager
    def claimed(self, *, leading: bool) -> Iterator[None]:
        """Locks the folder for a block.

        Of processes that train together, the leading one holds it for all.
        """
        if self.path.is_file() or (self.path.is_dir() and self._is_someone_elses()):
            raise InputError(f"{self.path} holds something that `train` did not write; name a new folder.")
        self._work.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            if leading:
                try:
                    stack.enter_context(filelock.FileLock(self._state / "training.lock", timeout=0))
                except filelock.Timeout:
                    raise InputError(
                        f"Another command is training into {self.path}; wait, or use another folder."
                    ) from None
            yield

    def finished(self, plan: Record) -> Record | None:
        record = read_record(self.path)
        if record is None or not any((self.path / name).exists() for name in _CONFIGS):
            return None
        self._refuse_another_plan(record, plan, "a model that was trained")
        return record

    def prepared(self, plan: Record, prepare: Callable[[], Record]) -> Record:
        """Calls `prepare` once for a plan, so that a resumed run and every process see the same examples."""
        with filelock.FileLock(self._state / "examples.lock"):
            if latest := self.latest_checkpoint:
                self._refuse_another_plan(read_record(latest) or {}, plan, "a training that was begun")
            if (record := read_record(self._work)) is None or record.get("plan") != plan:
                (self._work / TRAINING_FILE).unlink(missing_ok=True)
                write_record(self._work, record := {"format": TRAINING_FORMAT, "plan": plan} | prepare())
            for checkpoint in self._checkpoints():
                if not (checkpoint / TRAINING_FILE).exists():
                    shutil.rmtree(checkpoint)
            return record

    @property
    def latest_checkpoint(self) -> Path | None:
        """The record is written last, so a checkpoint without one was cut short."""
        whole = [each for each in self._checkpoints() if (each / TRAINING_FILE).exists()]
        return max(whole, key=lambda each: int(each.name.rpartition("-")[2]), default=None)

    def publish(self) -> None:
        """Moves the staged model in. The folder is no model until its configuration arrives, last."""
        for path in sorted(self.staged.iterdir(), key=lambda each: each.name in _CONFIGS):
            if (target := self.path / path.name).is_dir():
                shutil.rmtree(target)
            path.replace(target)

    def tidy(self) -> None:
        """Keeps only the model and a teacher's replies."""
        for folder in (self.checkpoints, self._work):
            shutil.rmtree(folder, ignore_errors=True)

    def _checkpoints(self) -> list[Path]:
        return [each for each in self.checkpoints.glob("checkpoint-*") if each.name[11:].isdigit()]

    def _is_someone_elses(self) -> bool:
        if self._work.is_dir() or (self.path / TRAINING_FILE).exists():
            return False
        return any(not each.name.startswith(".") for each in self.path.iterdir())

    def _refuse_another_plan(self, record: Record, plan: Record, what: str) -> None:
        earlier, now = _flat(record.get("plan", {})), _flat(plan)
        if differing := sorted(name for name in {*earlier, *now} if earlier.get(name) != now.get(name)):
            raise InputError(
                f"{self.path} holds {what} with another {', '.join(differing)}; "
                "give the same as then, or name a new folder."
            )


def _flat(plan: Record) -> Record:
    return {name: value for name, value in plan.items() if name != "settings"} | dict(
        plan.get("settings", {})
    )
