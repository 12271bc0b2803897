"""Loads a Hugging Face model and gives it tokens, in the one way that `eval` and `train` share."""

from collections.abc import Sequence
from typing import Any

from traceeval.common.progress import is_watched
from traceeval.models.checkpoints import Checkpoint
from traceeval.models.model import import_extra
from traceeval.models.records import Message, without_system_role

LOADING_ERRORS = (OSError, ValueError, RuntimeError)
WHAT_LOADS = "give a causal language model that transformers supports and that fits in memory"


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    """Loads a checkpoint's tokenizer. An adapter that has none of its own takes its base's."""
    transformers = import_extra("transformers", "hf")
    location, revision = checkpoint.location, checkpoint.revision
    if checkpoint.base and not transformers.utils.has_file(
        location, "tokenizer_config.json", revision=revision
    ):
        return load_tokenizer(checkpoint.base)
    return transformers.AutoTokenizer.from_pretrained(location, revision=revision)


def load_network(checkpoint: Checkpoint, **placing: Any) -> Any:
    """Loads a checkpoint's weights.

    An adapter is merged into its base, and one that is trained on the result will name it as its base.
    """
    location, revision = checkpoint.location, checkpoint.revision
    if checkpoint.base is None:
        transformers = import_extra("transformers", "hf")
        if not is_watched():
            transformers.utils.logging.disable_progress_bar()
        return transformers.AutoModelForCausalLM.from_pretrained(location, revision=revision, **placing)
    beneath = load_network(checkpoint.base, **placing)
    adapted = import_extra("peft", "hf").PeftModel.from_pretrained(beneath, location, revision=revision)
    network = adapted.merge_and_unload().requires_grad_()
    network.name_or_path = location
    return network


def end_tokens(tokenizer: Any, generation_config: Any) -> list[int]:
    """Lists the ids of the tokens that end a reply, the tokenizer's own first."""
    named = generation_config.eos_token_id
    ends = [tokenizer.eos_token_id, *(named if isinstance(named, list) else [named])]
    return [token for token in dict.fromkeys(ends) if token is not None]


def fit_to_template(tokenizer: Any, messages: Sequence[Message]) -> list[Message]:
    """The messages, less the system role if the chat template refuses it or silently drops it."""
    refusal = import_extra("jinja2", "hf").TemplateError
    mark = "a system message"
    probe = [{"role": "system", "content": mark}, {"role": "user", "content": "a question"}]
    try:
        kept = not tokenizer.chat_template or mark in tokenizer.apply_chat_template(probe, tokenize=False)
    except refusal:
        kept = False
    return list(messages) if kept else without_system_role(messages)


def prompt_tokens(tokenizer: Any, fitted: list[Message], **template_options: Any) -> list[int]:
    """Tokenizes messages as a prompt: through the chat template, or as paragraphs if there is none."""
    templated = bool(tokenizer.chat_template)
    if templated:
        text = tokenizer.apply_chat_template(
            fitted, tokenize=False, add_generation_prompt=True, **template_options
        )
    else:
        text = "".join(message["content"] + "\n\n" for message in fitted)
    return list(tokenizer(text, add_special_tokens=not templated, verbose=False)["input_ids"])
