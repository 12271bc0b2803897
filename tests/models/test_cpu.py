"""The attention that a CPU uses in bf16, against the one that transformers has."""

import copy

import pytest

from traceeval.errors import InputError
from traceeval.models import cpu

pytestmark = pytest.mark.heavy

LENGTH = 300
"""Two blocks of queries and a part."""


@pytest.fixture
def networks():
    """The same weights with each attention. Heads share keys, and scores are far from even."""
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=50,
        hidden_size=48,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=6,
        num_key_value_heads=2,
        initializer_range=0.15,
    )
    theirs = transformers.AutoModelForCausalLM.from_config(config)
    cpu.speed_up_attention(ours := copy.deepcopy(theirs))
    assert ours.config._attn_implementation != theirs.config._attn_implementation
    return ours, theirs


def gap(ours, theirs):
    return float(((ours - theirs).norm() / theirs.norm()).detach())


def test_training_has_the_same_scores_and_gradients_but_for_rounding(networks):
    import torch

    tokens = torch.randint(50, (2, LENGTH))
    outputs = [network.train()(tokens, labels=tokens, use_cache=False) for network in networks]
    assert 1e-4 < gap(*(output.logits for output in outputs)) < 0.02
    for output in outputs:
        output.loss.backward()
    for ours, theirs in zip(*(network.parameters() for network in networks), strict=True):
        assert gap(ours.grad, theirs.grad) < 0.04


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("new_tokens", [1, 5, LENGTH])
def test_answering_has_the_same_scores(networks, padding, new_tokens):
    import torch

    tokens = torch.randint(50, (2, 20 + new_tokens))
    mask = torch.ones_like(tokens)
    mask[0, :padding] = 0

    def scores(network):
        cache = network.eval()(tokens[:, :20], mask[:, :20]).past_key_values
        return network(tokens[:, 20:], mask, past_key_values=cache).logits

    assert gap(*map(scores, networks)) < 1e-5


@pytest.mark.parametrize("is_native", [False, True])
def test_the_processor_decides_unless_the_variable_does(monkeypatch, is_native):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: is_native)
    for value, expected in (("", is_native), ("fp32", False), ("BF16", True)):
        monkeypatch.setenv(cpu.PRECISION_VARIABLE, value)
        assert cpu.uses_bf16() is expected
    monkeypatch.setenv(cpu.PRECISION_VARIABLE, "half")
    with pytest.raises(InputError, match="bf16 or fp32"):
        cpu.uses_bf16()
