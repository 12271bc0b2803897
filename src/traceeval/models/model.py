"""What every kind of model has in common."""

import abc
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Protocol

from traceeval.common.installing import how_to_add_extra
from traceeval.errors import UnavailableError
from traceeval.models.records import Reply, Request, Settings


class TransientError(Exception):
    """A request failed in a way that may pass, so it is worth sending again."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, unreachable: bool = False, tokens: int = 0
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.unreachable = unreachable
        self.tokens = tokens
        """What the failed attempt cost."""


class Model(abc.ABC):
    """A model with its settings. Making one is cheap: clients and weights load on the first request."""

    default_jobs = 8
    batches = False
    """Whether jobs are prompts in one call of `complete_batch`, rather than threads."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        """With its scheme: `openai:gpt-5`."""
        self.settings = settings

    @property
    def identity(self) -> Mapping[str, Any]:
        """What, beside its name and settings, decides its replies. Stored, so never a secret."""
        return {}

    @abc.abstractmethod
    def complete(self, request: Request) -> Reply:
        """Asks once. Raises `TransientError` to be asked again, and `TraceEvalError` to stop the run."""

    def complete_batch(self, requests: Sequence[Request]) -> list[Reply]:
        return [self.complete(request) for request in requests]

    def batch_line(self, request: Request) -> dict[str, Any] | None:
        """The request as this model's batch service takes it, if there is one."""
        return None

    @property
    def batch_notes(self) -> list[str]:
        """What whoever submits those lines should know."""
        return []

    def close(self) -> None:  # noqa: B027
        """Lets go of connections and weights. A later request takes them up again."""


class ModelProvider(Protocol):
    """What a plug-in hands over to add a kind of model."""

    scheme: str
    """What comes before the colon."""

    def open(self, name: str, settings: Settings) -> Model:
        """The model named after the colon."""


def import_extra(module: str, extra: str) -> Any:
    """Imports an optional package. If that fails, it raises an error that says which extra to add."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UnavailableError(
            f"This model needs {module}, which cannot be imported ({error}); {how_to_add_extra(extra)}."
        ) from None
