"""Turns what the user called a model into one."""

from collections.abc import Callable
from typing import Any

from traceeval.errors import InputError
from traceeval.models.anthropic_api import AnthropicModel
from traceeval.models.function import FunctionModel
from traceeval.models.local import LocalModel
from traceeval.models.model import Model
from traceeval.models.openai_api import OpenAIModel
from traceeval.models.records import Message, Settings

ModelLike = str | Model | Callable[[list[Message]], Any] | Callable[[list[Message], str], Any]

_BUILT_IN: dict[str, Callable[[str, Settings], Model]] = {
    "openai": OpenAIModel,
    "anthropic": AnthropicModel,
    "hf": LocalModel,
}


def open_model(model: ModelLike, settings: Settings | None = None, *, name: str | None = None) -> Model:
    """A model from `scheme:NAME` or from a callable, whose replies are reused only if it has a `name`."""
    if isinstance(model, Model):
        return model
    settings = settings or Settings()
    if callable(model):
        return FunctionModel(model, name, settings)
    if not isinstance(model, str):
        raise InputError(f"The model is {model!r:.60}; give a name such as openai:NAME, or a callable.")
    scheme, _, rest = (part.strip() for part in model.partition(":"))
    kinds = _BUILT_IN if scheme.lower() in _BUILT_IN and rest else _plugged_in() | _BUILT_IN
    if not rest or scheme.lower() not in kinds:
        raise InputError(
            f"{model!r} names no model; write {', '.join(f'{kind}:NAME' for kind in sorted(kinds))}, "
            "or a baseline such as baseline:static."
        )
    return kinds[scheme.lower()](rest, settings)


def _plugged_in() -> dict[str, Callable[[str, Settings], Model]]:
    from traceeval.backend.registry import installed

    return {
        provider.scheme: provider.open for provider in installed().hook_results("traceeval_model_provider")
    }
