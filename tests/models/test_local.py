"""`hf:` on a tiny network with random weights, made here so that nothing is downloaded."""

import json
import shutil

import pytest

from traceeval.models import Asker, Ending, Request, Settings, open_model
from traceeval.models.pretrained import fit_to_template

pytestmark = pytest.mark.heavy

CONTEXT = 48
TEMPLATE = "{% for m in messages %}{{ m.role[0] }} {{ m.content }} {% endfor %}a"
CHAT = [{"role": "system", "content": "b c"}, {"role": "user", "content": "d"}]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import tokenizers
    import torch
    import transformers

    words = ["<end>", *"abcdefghijklmnopqrstuvwxyz"]
    plain = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "z"))
    plain.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=plain, eos_token="<end>")
    tokenizer.chat_template = TEMPLATE
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=len(words),
        n_positions=CONTEXT,
        n_embd=16,
        n_layer=1,
        n_head=2,
        initializer_range=0.5,
        bos_token_id=0,
        eos_token_id=0,
    )
    path = tmp_path_factory.mktemp("model")
    transformers.GPT2LMHeadModel(config).save_pretrained(path)
    tokenizer.save_pretrained(path)
    return path


def replies(folder, prompts, jobs=8, **settings):
    requests = [(None, Request([{"role": "user", "content": text}], n)) for n, text in enumerate(prompts)]
    asker = Asker(open_model(f"hf:{folder}", Settings(**settings)), jobs=jobs)
    return [(reply.text, reply.ending, reply.tokens) for _, reply in asker.ask_all(requests)]


def test_a_batch_answers_as_each_prompt_would_alone(folder):
    prompts = ["b", "c d e f", "g h " * 21, "i " * CONTEXT, "k l"]
    batched = replies(folder, prompts)
    assert batched == replies(folder, prompts, jobs=1)
    assert batched[2][1:] == (Ending.TRUNCATED, CONTEXT)
    assert batched[3] == ("", Ending.TOO_LONG, 0)
    assert max(len(text.split()) for text, _, _ in batched) > CONTEXT - 44


def test_a_model_may_have_its_own_rule_for_where_a_reply_ends(folder):
    [(whole, _, _)] = replies(folder, ["b"])
    model = open_model(f"hf:{folder}", Settings())
    model.is_finished = lambda text: len(text.split()) == 2
    reply = model.complete(Request([{"role": "user", "content": "b"}]))
    assert (reply.text.split(), reply.ending) == (whole.split()[:2], Ending.DONE)
    assert len(whole.split()) > 2


def test_the_end_token_ends_a_reply_and_sampling_is_seeded(folder):
    sampled = replies(folder, ["b"] * 8, temperature=5)
    assert sampled == replies(folder, ["b"] * 8, temperature=5)
    assert len(set(sampled)) > 1
    assert any(ending is Ending.DONE for _, ending, _ in sampled)
    assert not any("<end>" in text for text, _, _ in sampled)


def test_an_adapter_is_applied_to_its_base(folder, tmp_path):
    import peft
    import transformers

    config = peft.LoraConfig(
        target_modules=["c_attn"], fan_in_fan_out=True, init_lora_weights=False, lora_alpha=99
    )
    peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(folder), config).save_pretrained(
        tmp_path
    )
    assert replies(tmp_path, ["b c"]) != replies(folder, ["b c"])


@pytest.mark.parametrize(
    ("template", "roles"),
    [
        (TEMPLATE, ["system", "user"]),
        ("{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}", ["user"]),
        ("{% for m in messages if m.role == 'user' %}{{ m.content }}{% endfor %}", ["user"]),
    ],
)
def test_a_template_that_refuses_or_drops_the_system_role_still_gets_its_text(folder, template, roles):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = template
    fitted = fit_to_template(tokenizer, CHAT)
    assert [message["role"] for message in fitted] == roles
    assert "b c" in fitted[0]["content"]


@pytest.mark.parametrize(
    ("saved", "extra", "applied"),
    [
        ({}, {}, {"top_k": 0}),
        ({"top_k": 5, "typical_p": 0.5}, {}, {"top_k": 5, "typical_p": 0.5}),
        ({"top_k": 5, "top_p": 0.5}, {"top_k": None, "top_p": None}, {"top_k": 0}),
        ({"top_k": 5}, {"top_k": 7}, {"top_k": 7}),
    ],
)
def test_sampling_is_narrowed_only_as_recorded(folder, tmp_path, monkeypatch, saved, extra, applied):
    import transformers

    shutil.copytree(folder, tmp_path / "model")
    (tmp_path / "model" / "generation_config.json").write_text(json.dumps(saved | {"do_sample": True}))
    network, used = transformers.GPT2LMHeadModel, {}
    processors = network._get_logits_processor

    def watched(self, generation_config, **options):
        used.update(generation_config.to_dict())
        return processors(self, generation_config, **options)

    monkeypatch.setattr(network, "_get_logits_processor", watched)
    model = open_model(f"hf:{tmp_path / 'model'}", Settings(temperature=1, max_tokens=2, extra=extra))
    sent = model.complete(Request(CHAT)).sent
    for settings in (sent, used):
        named = {name: settings.get(name) for name in ("top_k", "top_p", "typical_p")}
        assert {name: value for name, value in named.items() if value not in (None, 1)} == applied
