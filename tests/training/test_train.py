"""Real runs of TRL on a tiny network with random weights, made here so that nothing is downloaded."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest

import traceeval
from tests.answering.helpers import LIBRARY, PERFECT
from tests.support import command, spawn, wait_until
from tests.training.helpers import add_instance, write_splits
from traceeval.models.checkpoints import TRAINING_FILE, find_checkpoint
from traceeval.models.cpu import PRECISION_VARIABLE
from traceeval.training import graph_reward, reward_rows, train, tuning
from traceeval.training.tokens import IGNORED, Encoder

pytestmark = pytest.mark.heavy

END = "<end>"
TURNS = "{{ m.role }}: {{ m.content }}<end>\n{% endfor %}{% if add_generation_prompt %}assistant: {% endif %}"
CHAT_TEMPLATE = "{% for m in messages %}" + TURNS
ANSWER = '{"lib.f": ["lib.g"], "main": ["lib.f"]}'
QUICK = {"template": "$sources", "max_steps": 2, "accumulate": 1}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """It pads with its end token, as SmolLM2 does."""
    import tokenizers
    import torch
    import transformers

    plain = tokenizers.ByteLevelBPETokenizer()
    plain.train_from_iterator([LIBRARY, ANSWER], min_frequency=1, special_tokens=[END, "<other>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(plain.to_str()), eos_token=END, pad_token=END
    )
    tokenizer.chat_template = CHAT_TEMPLATE
    torch.set_num_threads(1)
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.2,
        max_position_embeddings=4096,
        eos_token_id=0,
    )
    path = tmp_path_factory.mktemp("base model")
    transformers.LlamaForCausalLM(config).save_pretrained(path)
    tokenizer.save_pretrained(path)
    return path


@pytest.fixture
def trainers(monkeypatch):
    """Each trainer that `train` makes."""
    made, make = [], tuning.make_trainer
    monkeypatch.setattr(tuning, "make_trainer", lambda *given: made.append(make(*given)) or made[-1])
    return made


def edited(base, folder, file, change):
    shutil.copytree(base, folder)
    (folder / file).write_text(change((base / file).read_text()))
    return folder


def evaluated(corpus, model, **options):
    options = {"template": "$sources", "max_tokens": 40} | options
    return traceeval.evaluate(corpus, f"hf:{model}", **options).summary()


@pytest.mark.parametrize("method", [(), ("--full",)])
def test_a_trained_model_loads_answers_and_stops(base, corpus, tmp_path, method):
    (template := tmp_path / "prompt.txt").write_text("$sources")
    model = tmp_path / "modèle 1"
    flags = ("--model", f"hf:{base}", "-o", model, "--template", template, "--seed", 7, *method)
    flags += ("--max-steps", 60, "--accumulate", 1, "--learning-rate", 0.01, "--validate", 5, "--json")
    result = command("train", corpus, *flags)
    assert result.exit_code == 0, result.output
    record = json.loads(result.stdout)
    assert (record["repositories"], record["val_examples"]) == (["a", "b"], 1)
    assert record["val_loss"] < record["losses"][0] / 4
    assert "60 of 60 steps" in result.stderr
    assert "in no split: 1" in result.stderr
    assert (model / "adapter_config.json").exists() != bool(method)
    assert not (model / "checkpoints").exists()

    card = (model / "README.md").read_text()
    for fact in (traceeval.load(corpus).select(split="train").hash, "seed: 7", '"learning_rate": 0.01'):
        assert fact in card
    assert (model / "prompt-template.md").read_text() == "$sources"

    assert evaluated(corpus, base).to_dict()["languages"]["python"]["f1"] == 0
    after = evaluated(corpus, model)
    assert after.to_dict()["languages"]["python"]["f1"] == 1
    assert not any("trained on" in sentence for sentence in after.notes)
    assert any("flatters it: a, b" in sentence for sentence in evaluated(corpus, model, split="train").notes)

    weights = find_checkpoint(str(model)).fingerprint
    assert json.loads(command("train", corpus, *flags).stdout) == record
    assert "another seed" in command("train", corpus, *flags, "--seed", 8).stderr
    assert find_checkpoint(str(model)).fingerprint == weights


def test_the_loss_covers_the_answer_and_its_end_and_nothing_is_cut(
    base, corpus, tmp_path, trainers, monkeypatch
):
    import torch
    import trl

    monkeypatch.setenv(PRECISION_VARIABLE, "fp32")
    add_instance(corpus, "long_0", library="x" * 1500)
    add_instance(corpus, "longer_0", library="x" * 2500)
    write_splits(corpus, train=["a_0", "long_0", "longer_0"])
    record = train(corpus, f"hf:{base}", tmp_path / "model", max_length=2000, batch_size=2, **QUICK)
    assert record["left_out"] == {"they have more than 2,000 tokens": 1}
    assert (record["repositories"], record["gradient_checkpointing"]) == (["a", "long"], True)

    [trainer] = trainers
    batch = dict(next(iter(trainer.get_train_dataloader())))
    assert batch["input_ids"].shape[1] == record["longest"] > 1500
    assert (batch["input_ids"] == 0).sum() > 1000
    taught = [trainer.processing_class.decode(labels[labels != IGNORED]) for labels in batch["labels"]]
    assert taught == [ANSWER + END] * 2

    with torch.no_grad():
        scores = trainer.model(batch["input_ids"], batch["attention_mask"]).logits[:, :-1]
        expected = torch.nn.functional.cross_entropy(scores.transpose(1, 2), batch["labels"][:, 1:]).item()
        twice = {"num_items_in_batch": 2 * (batch["labels"] != IGNORED).sum()}
        for compute_loss in (type(trainer).compute_loss, trl.SFTTrainer.compute_loss):
            assert compute_loss(trainer, trainer.model, dict(batch)).item() == pytest.approx(
                expected, rel=1e-4
            )
            assert compute_loss(trainer, trainer.model, dict(batch), **twice).item() == pytest.approx(
                expected / 2, rel=1e-4
            )


@pytest.mark.parametrize("full", [False, True])
def test_a_cpu_learns_in_bf16_as_in_fp32_and_keeps_what_learns_in_fp32(
    base, corpus, tmp_path, trainers, monkeypatch, full
):
    import torch

    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    losses = {}
    for precision in ("fp32", "bf16"):
        monkeypatch.setenv(PRECISION_VARIABLE, precision)
        recipe = QUICK | {"max_steps": 10, "learning_rate": 0.01, "full": full}
        record = train(corpus, f"hf:{base}", tmp_path / precision, **recipe)
        assert record["precision"] == precision
        losses[precision] = record["losses"]
    assert losses["bf16"] != losses["fp32"]
    assert losses["bf16"] == pytest.approx(losses["fp32"], rel=0.05)
    types = {(each.requires_grad, each.dtype) for each in trainers[1].model.parameters()}
    assert types == {(True, torch.float32)} | (set() if full else {(False, torch.bfloat16)})


def test_rewritten_examples_are_taught_if_they_still_score_one(base, corpus, tmp_path, trainers):
    def replying(text):
        return lambda instance, _: [
            {"role": "user", "content": instance.repository},
            {"role": "assistant", "content": text},
        ]

    reordered = '{"main": ["lib.f"], "lib.f": ["lib.g"]}'
    model = tmp_path / "model"
    train(corpus, f"hf:{base}", model, rewrite=replying(reordered), **QUICK)
    taught = trainers[0].processing_class.decode(trainers[0].train_dataset[0]["input_ids"])
    assert taught == f"user: a{END}\nassistant: {reordered}{END}"
    assert "does not apply" in (model / "README.md").read_text()
    with pytest.raises(traceeval.TraceEvalError, match="another rewrite"):
        train(corpus, f"hf:{base}", model, **QUICK)
    with pytest.raises(traceeval.TraceEvalError, match="python/a_0 does not score 1"):
        train(corpus, f"hf:{base}", tmp_path / "wrong", rewrite=replying('{"main": ["lib.f"]}'), **QUICK)

    own_layout = {"rewrite": replying(reordered[::-1]), **QUICK}
    train(corpus, f"hf:{base}", tmp_path / "own", restore=lambda _, reply: reply[::-1], **own_layout)
    assert reordered[::-1] in trainers[-1].processing_class.decode(trainers[-1].train_dataset[0]["input_ids"])
    with pytest.raises(traceeval.TraceEvalError, match="does not score 1"):
        train(corpus, f"hf:{base}", tmp_path / "lossy", restore=lambda *_: "{}", **own_layout)
    with pytest.raises(traceeval.TraceEvalError, match="give both"):
        train(corpus, f"hf:{base}", tmp_path / "half", restore=lambda _, reply: reply, **QUICK)


def test_several_gpus_with_no_launcher_are_refused(base, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    result = command("train", corpus, "--model", f"hf:{base}", "-o", tmp_path / "model")
    assert (result.exit_code, "CUDA_VISIBLE_DEVICES=0" in result.stderr) == (2, True)


@pytest.mark.parametrize("share_of_weights", [0.9, 1.5], ids=["weights", "optimizer"])
def test_no_room_for_a_checkpoint_names_the_folder(base, corpus, tmp_path, share_of_weights):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = int((base / "model.safetensors").stat().st_size * share_of_weights)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with pytest.raises(traceeval.TraceEvalError, match=r"could not be written to .*tuned"):
            train(corpus, f"hf:{base}", tmp_path / "tuned", full=True, **QUICK)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert train(corpus, f"hf:{base}", tmp_path / "tuned", full=True, **QUICK)["steps"] == 2


def test_no_example_left_is_an_error(base, corpus, tmp_path):
    result = command("train", corpus, "--model", f"hf:{base}", "-o", tmp_path / "model", "--max-length", 20)
    assert result.exit_code == 1
    assert "3 left out because they have more than 20 tokens); raise --max-length" in result.stderr


@pytest.mark.parametrize(
    "chat_template",
    [
        CHAT_TEMPLATE,
        "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + CHAT_TEMPLATE,
        "{% for m in messages if m.role != 'system' %}" + TURNS,
        "",
    ],
    ids=["system", "refuses", "drops", "none"],
)
def test_a_prompt_has_the_tokens_that_eval_gives_it(base, corpus, tmp_path, monkeypatch, chat_template):
    import transformers

    model = edited(base, tmp_path / "model", "chat_template.jinja", lambda _: chat_template)
    sent = []

    def generate(self, input_ids, **_):
        sent.extend(input_ids.tolist())
        return input_ids.repeat(1, 2)

    monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", generate)
    evaluated(corpus, model, template=None)
    encoder = Encoder(find_checkpoint(str(model)), 4096)
    assert sent == [encoder.prompt(next(reward_rows(corpus, split="test"))["prompt"])]
    assert "Toy names are dotted." in encoder.tokenizer.decode(sent[0])


def test_a_reply_ends_once_with_the_token_that_closes_a_turn(base, tmp_path):
    model = edited(base, tmp_path / "model", "chat_template.jinja", lambda old: old.replace(END, "<other>"))
    reply = Encoder(find_checkpoint(str(model)), 99).reply(f"a {END} b")
    assert (reply.count(0), reply[-1]) == (1, 0)
    (model / "generation_config.json").write_text('{"eos_token_id": [0, 1]}')
    assert Encoder(find_checkpoint(str(model)), 99).reply("a")[-1] == 1


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_killed_training_ends_as_one_that_was_left_alone(base, corpus, tmp_path, monkeypatch, precision):
    monkeypatch.setenv(PRECISION_VARIABLE, precision)
    (template := tmp_path / "prompt.txt").write_text("$sources")
    flags = ("--model", f"hf:{base}", "--template", template, "--max-steps", 60, "--accumulate", 2)
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    process = spawn(
        "train", corpus, *flags, "-o", killed, "--save-steps", 2, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    try:
        wait_until(lambda: process.poll() is not None or list(killed.glob(f"*/*/{TRAINING_FILE}"))[1:], 300)
    finally:
        process.kill()
        _, errors = process.communicate()
    assert process.returncode == -signal.SIGKILL, errors
    assert command("eval", corpus, "--model", f"hf:{killed}").exit_code == 2
    assert "another rank" in command("train", corpus, *flags, "-o", killed, "--rank", 4).stderr

    assert "Going on from" in command("train", corpus, *flags, "-o", killed).stderr
    command("train", corpus, *flags, "-o", whole)
    for file in ("adapter_model.safetensors", TRAINING_FILE):
        assert (killed / file).read_bytes() == (whole / file).read_bytes()


@pytest.mark.parametrize("full", [False, True])
def test_a_model_made_from_a_trained_one_keeps_its_weights_and_its_repositories(base, corpus, tmp_path, full):
    first, second = tmp_path / "first", tmp_path / "second"
    train(corpus, f"hf:{base}", first, **QUICK | {"max_steps": 60, "learning_rate": 0.01})
    record = train(corpus, f"hf:{first}", second, split="val", full=full, **QUICK)
    assert record["repositories"] == ["a", "b", "v"]
    assert evaluated(corpus, second).to_dict()["languages"]["python"]["f1"] == 1


def test_repositories_whose_answers_a_prompt_shows_count_as_trained_on(base, corpus, tmp_path):
    record = train(corpus, f"hf:{base}", tmp_path / "model", licences="Apache-2.0", examples=1, **QUICK)
    assert (record["examples"], record["repositories"]) == (1, ["a", "b"])


def test_a_loss_that_is_no_number_stops_the_training(base, corpus, tmp_path):
    with pytest.raises(traceeval.TraceEvalError, match="lower --learning-rate"):
        train(corpus, f"hf:{base}", tmp_path / "model", learning_rate=1e30, **QUICK | {"max_steps": 9})
    assert not (tmp_path / "model" / "adapter_config.json").exists()


def test_a_step_of_grpo_learns_from_the_reward(base, corpus, tmp_path):
    import datasets
    import torch
    import transformers
    import trl

    model = tmp_path / "model"
    train(corpus, f"hf:{base}", model, full=True, **QUICK | {"max_steps": 60, "learning_rate": 0.01})
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    rows = list(reward_rows(corpus, tokenizer=tokenizer, template="$sources"))
    assert graph_reward([PERFECT], [rows[0]["gold"]]) == [1]
    arguments = trl.GRPOConfig(
        str(tmp_path / "grpo"),
        max_steps=1,
        learning_rate=0.001,
        per_device_train_batch_size=32,
        num_generations=32,
        max_completion_length=40,
        temperature=1.5,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = trl.GRPOTrainer(
        str(model), graph_reward, arguments, datasets.Dataset.from_list(rows), processing_class=tokenizer
    )
    before = trainer.model.lm_head.weight.clone()
    trainer.train()
    assert 0 < trainer.state.log_history[0]["rewards/graph_reward/mean"] < 1
    assert not torch.equal(before, trainer.model.lm_head.weight)


# torch's rendezvous listens on every interface, so it gets a network that has only loopback.
ON_LOOPBACK_ALONE = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


def test_accelerate_launch_trains_one_model_in_two_processes(base, corpus, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("a network of its own takes root")
    (template := tmp_path / "prompt.txt").write_text("$sources")
    launch = ("-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2, "-m", "traceeval")
    training = ("train", corpus, "--model", f"hf:{base}", "-o", tmp_path / "model", "--template", template)
    recipe = ("--max-steps", 6, "--accumulate", 1, "--learning-rate", 0.01, "--json")
    launched = subprocess.run(
        ["unshare", "--net", sys.executable, "-c", ON_LOOPBACK_ALONE, *map(str, launch + training + recipe)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert launched.returncode == 0, launched.stderr
    record = json.loads(launched.stdout)
    assert (record["plan"]["processes"], record["steps"]) == (2, 6)
    assert record["losses"][-1] < record["losses"][0]
    assert evaluated(corpus, tmp_path / "model").instances
