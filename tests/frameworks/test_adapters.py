"""Each adapter under the real framework, with a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import traceeval
from tests.models.server import serving
from tests.training.families import always_g
from traceeval.adapters.lm_eval import write_task
from traceeval.adapters.verl import write_rows
from traceeval.training import contrast_rows

pytestmark = pytest.mark.heavy


def streamed(body):
    delta = {"role": "assistant", "content": always_g(body["messages"])}
    about = {"id": "reply", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    chunk = about | {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]}
    return (
        200,
        f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode(),
        {"Content-Type": "text/event-stream"},
    )


def test_verifiers_asks_without_tools_and_pays_the_contrast(corpus):
    commands = Path(sys.executable).parent
    with serving(streamed) as server:
        # The defaults of verifiers are a hosted model, a hosted sandbox and an upload.
        local = ["--client.base-url", f"{server.url}/v1", "--client.api-key-var", "SCRIPTED_KEY"]
        local += ["--env.agent.runtime.type", "subprocess", "--no-push"]
        taskset = ["traceeval-verifiers", "--env.taskset.corpus", corpus]
        subprocess.run(
            [commands / "vf-eval", *taskset, "-m", "scripted", *local, "--no-rich", "-o", "out"],
            env=os.environ | {"SCRIPTED_KEY": "none", "PATH": f"{commands}:{os.environ['PATH']}"},
            check=True,
            timeout=240,
        )
    prompts = [row["prompt"] for row in contrast_rows(corpus)]
    assert sorted((body["messages"] for body in server.bodies), key=str) == sorted(prompts, key=str)
    assert not any(body.get("tools") for body in server.bodies)
    (stored,) = Path("out").glob("*/traces.jsonl")
    traces = [trace for line in stored.read_text().splitlines() for trace in json.loads(line)["traces"]]
    rewards = {trace["task"]["data"]["id"]: trace["rewards"]["traceeval"]["score"] for trace in traces}
    assert rewards == {"toy/a_0": 1, "toy/a_1": -1}


def test_verl_reads_the_rows_and_scores_responses(corpus):
    import torch
    from omegaconf import OmegaConf
    from verl import DataProto
    from verl.trainer.ppo.reward import get_custom_reward_fn
    from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn
    from verl.workers.reward_manager import NaiveRewardManager

    class Bytes:
        def decode(self, ids, **_):
            return bytes(ids.tolist()).decode()

    write_rows(corpus, "train.parquet")
    settings = OmegaConf.create({"filter_overlong_prompts": False, "cache_dir": "cache"})
    rows = list(RLHFDataset("train.parquet", Bytes(), settings))
    assert [row["raw_prompt"] for row in rows] == [row["prompt"] for row in contrast_rows(corpus)]
    batch = DataProto.from_single_dict(collate_fn(rows))
    responses = torch.tensor([list(always_g(row["raw_prompt"]).encode()) for row in rows])
    prompts = torch.full((2, 1), ord("?"))
    mask = torch.ones_like(torch.cat([prompts, responses], dim=1))
    batch.batch.update({"prompts": prompts, "responses": responses, "attention_mask": mask})
    function = {"path": "pkg://traceeval.adapters.verl", "name": "compute_score"}
    score = get_custom_reward_fn(OmegaConf.create({"reward": {"custom_reward_function": function}}))
    assert NaiveRewardManager(Bytes(), 0, score)(batch).sum(dim=1).tolist() == [1, -1]


def sees_the_input(messages):
    """Right about a_1, silent about b_0, and otherwise as `always_g`."""
    text = messages[-1]["content"]
    return "" if "# b_0" in text else always_g(messages).replace('["lib.g"]', '["lib.h"]', "# a_1" in text)


@pytest.mark.parametrize(
    ("question", "script", "metrics"),
    [
        ("graph", sees_the_input, ["contrast", "f1", "precision", "recall"]),
        ("count", lambda messages: '{"1": 3, "2": 4}', ["accuracy"]),
    ],
)
def test_the_harness_gives_the_figures_of_eval(corpus, question, script, metrics):
    import lm_eval
    from lm_eval.api.model import LM
    from lm_eval.tasks import TaskManager

    asked, ours = [], []

    class Scripted(LM):
        loglikelihood = loglikelihood_rolling = None
        tokenizer_name = "scripted"

        def apply_chat_template(self, chat_history, add_generation_prompt=True):
            return json.dumps(chat_history)

        def generate_until(self, requests):
            assert not any(request.args[1]["until"] for request in requests)
            asked.extend(json.loads(request.args[0]) for request in requests)
            return list(map(script, asked))

    write_task(corpus, "my tasks", split="train", question=question)
    tasks = TaskManager(include_path="my tasks", include_defaults=False)
    results = lm_eval.simple_evaluate(
        Scripted(), tasks=["traceeval"], task_manager=tasks, apply_chat_template=True
    )
    run = traceeval.evaluate(
        corpus, lambda each: ours.append(each) or script(each), split="train", question=question
    )
    figures, summary = results["results"]["traceeval"], run.summary()
    assert sorted(asked, key=str) == sorted(ours, key=str)
    assert [figures[f"{name},none"] for name in metrics] == [summary.average[name] for name in metrics]
    assert (0 < summary.average[metrics[0]] < 1, figures["failed,none"]) == (True, summary.failed)
