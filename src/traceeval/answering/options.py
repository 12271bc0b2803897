"""Everything that a user can set about an evaluation."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from traceeval.answering.prompts import paper
from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError
from traceeval.models import Settings
from traceeval.models.asker import DEFAULT_RETRIES
from traceeval.models.records import DEFAULT_MAX_TOKENS
from traceeval.questions.kind import QuestionKind
from traceeval.questions.registry import DEFAULT_KIND, kind_named
from traceeval.scoring import DEFAULT_PROFILE, PROFILES

_LEAST = {"samples": 1, "limit": 1, "examples": 0, "jobs": 1}


def _names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """One name, several with commas between, or a list of either."""
    parts = (
        part.strip()
        for each in ([given] if isinstance(given, str) else given or ())
        for part in each.split(",")
    )
    return tuple(filter(None, parts))


def _paths(given: StrPath | Iterable[StrPath]) -> tuple[StrPath, ...]:
    return (given,) if isinstance(given, str | os.PathLike) else tuple(given)


@attrs.frozen(kw_only=True)
class Options:
    """The settings of one evaluation. docs/evaluating.md describes each under the name of its flag."""

    split: str | None = None
    languages: tuple[str, ...] = attrs.field(default=(), converter=_names)
    licences: tuple[str, ...] = attrs.field(default=(), converter=_names)
    variants: tuple[str, ...] = attrs.field(default=(), converter=_names)
    min_hardness: float | None = None
    limit: int | None = None
    seed: int = 0

    question: str = DEFAULT_KIND.name
    protocol: str = "default"
    step_by_step: bool = False
    examples: int = 0
    template: StrPath | None = None
    """Its text, or a `Path` to it."""
    profile: str | None = None

    name: str | None = None
    samples: int = 1
    temperature: float = 0.0
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    extra: Mapping[str, Any] | None = None
    base_url: str | None = attrs.field(default=None, repr=False)
    replies: StrPath | None = None
    """A file of replies that were made elsewhere, to score instead of asking."""

    tools: bool = False
    """Declares that the model could use tools, and so perhaps run the program."""
    readable: tuple[StrPath, ...] = attrs.field(default=(), converter=_paths)
    """What a `command:` may read besides its own installation."""
    confine: bool = True

    jobs: int | None = None
    retries: int = DEFAULT_RETRIES
    timeout: float = Settings().timeout
    token_budget: int | None = None
    request_budget: int | None = None

    def __attrs_post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(f"{name} is {value}; give {least} or more.")
        if self.min_hardness is not None and not 0 <= self.min_hardness <= 1:
            raise InputError(f"The least hardness is {self.min_hardness}; give a number from 0 to 1.")
        if self.profile not in (None, *PROFILES):
            raise InputError(f"There is no profile {self.profile!r}; choose one of {', '.join(PROFILES)}.")
        if self.kind.has_items and "paper" in (self.protocol, self.profile):
            raise InputError(
                f"The paper asks only for graphs; leave its protocol and profile out for {self.kind.name}."
            )

    @property
    def kind(self) -> QuestionKind:
        return kind_named(self.question)

    @property
    def score_profile(self) -> str:
        return self.profile or ("paper" if self.protocol == "paper" else DEFAULT_PROFILE)

    @property
    def settings(self) -> Settings:
        usual_limit = paper.MAX_TOKENS if self.protocol == "paper" else DEFAULT_MAX_TOKENS
        return Settings(
            temperature=self.temperature,
            max_tokens=usual_limit if self.max_tokens is None else self.max_tokens,
            reasoning_effort=self.reasoning_effort,
            extra=self.extra or {},
            base_url=self.base_url,
            timeout=self.timeout,
        )
