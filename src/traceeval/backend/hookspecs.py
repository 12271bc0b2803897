"""Declares the hooks that a plug-in can implement. Each hands over one object, when that is first needed."""

# mypy: disable-error-code="empty-body"

import pluggy

from traceeval.backend.names import NameRules
from traceeval.backend.outline import Cutter
from traceeval.backend.protocols import (
    HarnessGenerator,
    Indexer,
    Rewriter,
    Slicer,
    SourceFetcher,
    StaticBaseline,
    Tracer,
)
from traceeval.backend.records import PromptRules
from traceeval.backend.suites import Recorder

HOOK_VERSION = 1
"""A plug-in states the version that it was written for as `TRACEEVAL_HOOK_VERSION`."""

hookspec = pluggy.HookspecMarker("traceeval")
hookimpl = pluggy.HookimplMarker("traceeval")


@hookspec
def traceeval_tracer() -> Tracer:
    """Runs programs and witnesses their calls."""


@hookspec
def traceeval_harness_generator() -> HarnessGenerator:
    """Turns a library into programs."""


@hookspec
def traceeval_recorder() -> Recorder:
    """Runs a project's own test suite under a tracer."""


@hookspec
def traceeval_cutter() -> Cutter:
    """Tells the core how a file can be cut into an excerpt."""


@hookspec
def traceeval_source_fetcher() -> SourceFetcher:
    """Downloads libraries from the language's registry."""


@hookspec
def traceeval_indexer() -> Indexer:
    """Reads nodes, call sites and classes off a program's source."""


@hookspec
def traceeval_slicer() -> Slicer:
    """Cuts a library down to what a driver can reach."""


@hookspec
def traceeval_prompt_rules() -> PromptRules:
    """What a prompt must say about the language."""


@hookspec
def traceeval_name_rules() -> NameRules:
    """Tells scoring which nodes a predicted name can mean."""


@hookspec
def traceeval_static_baseline() -> StaticBaseline:
    """Answers as `baseline:static`."""


@hookspec
def traceeval_rewriter() -> Rewriter:
    """Makes renamed copies and twins."""


@hookspec
def traceeval_model_provider() -> object:
    """Adds a kind of model, named `scheme:NAME`. It gives a `traceeval.models.ModelProvider`."""


@hookspec
def traceeval_question_kind() -> object:
    """Adds a kind of question, for `--question`. It gives a `traceeval.questions.ItemKind`."""
