"""The taskset `traceeval-verifiers`. It stands apart, as verifiers finds a taskset by a top-level name."""

from collections.abc import Iterator
from pathlib import Path

import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarness

from traceeval import InputError
from traceeval.adapters import episodes

__all__ = ["CallGraphTaskset", "ReadingOnly"]


class ReadingOnly(NullHarness):
    """The taskset's default harness, with no tools. With the usual shell, a model would run the program."""


class CallGraphConfig(vf.TasksetConfig):
    """The flags under `--env.taskset`. All but `corpus` and `contrast` are those of `reward_rows`."""

    corpus: Path | None = None
    contrast: bool = True
    question: str = "graph"
    split: str | None = None
    languages: str = ""
    licences: str = ""
    variants: str = ""
    min_hardness: float | None = None
    step_by_step: bool = False


class CallGraphData(vf.TaskData):
    """One row."""

    gold: str


class CallGraphTask(vf.Task[CallGraphData]):
    """One instance, asked about in one turn."""

    @vf.reward
    async def traceeval(self, trace: vf.Trace) -> float:
        """The reward of the row. A reply that was cut off earns nothing, as under `traceeval eval`."""
        return 0.0 if trace.is_truncated else episodes.reward(trace.last_reply, self.data.gold)


class CallGraphTaskset(vf.Taskset[CallGraphTask, CallGraphConfig]):
    """The instances of one split of a corpus."""

    def load(self) -> Iterator[CallGraphTask]:
        if self.config.corpus is None:
            raise InputError("The taskset needs a corpus; add --env.taskset.corpus FOLDER.")
        options = self.config.model_dump(exclude=set(vf.TasksetConfig.model_fields))
        for row in episodes.rows(**options):
            system, user = (message["content"] for message in row["prompt"])
            key = f"{row['language']}/{row['id']}"
            data = CallGraphData(id=key, name=key, system_prompt=system, prompt=user, gold=row["gold"])
            yield CallGraphTask(data, self.config.task)
