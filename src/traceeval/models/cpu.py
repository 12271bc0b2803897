"""Runs a network in bf16 on a processor that has instructions for it, for `hf:` and `train` alike."""

import os
from typing import Any

from traceeval.errors import InputError
from traceeval.models.model import import_extra

PRECISION_VARIABLE = "TRACEEVAL_CPU_PRECISION"

_ATTENTION = "traceeval_cpu"
_UNUSUAL_OPTIONS = ("softcap", "position_bias")
_QUERIES_AT_ONCE = 128
_MOST_TOKENS_IN_BLOCKS = 4096
"""Blocks keep their scores for the backward pass, so their memory grows with the square of the length."""


def uses_bf16() -> bool:
    """Says whether a CPU computes in bf16. Where that has to be emulated, it is slower than fp32."""
    if (asked := os.environ.get(PRECISION_VARIABLE, "").strip().lower()) not in ("", "bf16", "fp32"):
        raise InputError(f"{PRECISION_VARIABLE} is {asked!r}; set it to bf16 or fp32, or unset it.")
    torch = import_extra("torch", "hf")
    return asked == "bf16" if asked else torch.cpu._is_avx512_bf16_supported()


def speed_up_attention(network: Any) -> None:
    """Replaces torch's fused attention, which on a CPU gains little from bf16, and decodes slower in it."""
    if network.config._attn_implementation == "sdpa" and network.is_backend_compatible():
        transformers = import_extra("transformers", "hf")
        transformers.AttentionInterface.register(_ATTENTION, attend)
        transformers.AttentionMaskInterface.register(
            _ATTENTION, transformers.AttentionMaskInterface()["sdpa"]
        )
        network.set_attn_implementation(_ATTENTION)


def attend(module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any) -> Any:
    """Attention as transformers calls it: in blocks of bf16 to train, and otherwise fused, in fp32."""
    torch, transformers = import_extra("torch", "hf"), import_extra("transformers", "hf")
    is_plain = not options.get("dropout") and all(options.get(name) is None for name in _UNUSUAL_OPTIONS)
    is_causal = attention_mask is None and options.get("is_causal", getattr(module, "is_causal", False))
    scaling = options.get("scaling") or query.shape[-1] ** -0.5
    length = query.shape[2]
    with torch.autocast("cpu", enabled=False):
        if is_plain and is_causal and module.training and length == key.shape[2] <= _MOST_TOKENS_IN_BLOCKS:
            return _in_blocks(torch, query * scaling, key, value).to(value.dtype), None
        widened = query.float(), key.float(), value.float()
        if is_plain and attention_mask is not None and length <= _QUERIES_AT_ONCE:
            output = _with_heads_packed(torch, *widened, mask=attention_mask, scaling=scaling)
        else:
            output, _ = transformers.AttentionInterface()["sdpa"](module, *widened, attention_mask, **options)
        return output.to(value.dtype), None


def _with_heads_packed(torch: Any, query: Any, key: Any, value: Any, *, mask: Any, scaling: float) -> Any:
    """For a few queries under a mask, where transformers would copy all the keys for each head."""
    batch, heads, length, width = query.shape
    packed = query.reshape(batch, key.shape[1], -1, width)
    mask = mask.expand(batch, heads, length, -1).reshape(*packed.shape[:3], -1)
    mask = mask.float() if mask.is_floating_point() else mask
    output = torch.nn.functional.scaled_dot_product_attention(packed, key, value, mask, scale=scaling)
    return output.reshape(batch, heads, length, -1).transpose(1, 2).contiguous()


def _in_blocks(torch: Any, query: Any, key: Any, value: Any) -> Any:
    """Causal attention by matrix products. Each block of queries leaves out the keys that come after it."""
    batch, heads, _, width = query.shape
    sharing = heads // key.shape[1]
    # The softmax ignores what all keys have in common, and large scores would lose their digits in bf16.
    key = key - key.detach().mean(dim=2, keepdim=True)
    key, value = (each.bfloat16().flatten(0, 1) for each in (key, value))
    blocks, start = [], 0
    for queries in query.bfloat16().split(_QUERIES_AT_ONCE, dim=2):
        count = queries.shape[2]
        end = start + count
        future = key.new_full((count, end), -torch.inf).triu(start + 1).repeat(sharing, 1)
        scores = torch.baddbmm(future, queries.reshape(-1, sharing * count, width), key[:, :end].mT)
        blocks.append((scores.softmax(-1) @ value[:, :end]).view(batch, heads, count, -1).transpose(1, 2))
        start = end
    return torch.cat(blocks, dim=1)
