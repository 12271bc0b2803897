"""Bash for traceeval: a small but real backend. docs/backends.md walks through it."""

from traceeval.backend import HarnessGenerator, Indexer, NameRules, PromptRules, Tracer, hookimpl
from traceeval_bash.generator import TestFunctions
from traceeval_bash.indexer import BashIndexer
from traceeval_bash.tracer import BashTracer

TRACEEVAL_HOOK_VERSION = 1

_BUILT_INS = {"cd", "echo", "eval", "exit", "local", "printf", "read", "return", "set", "source", "test"}


@hookimpl
def traceeval_tracer() -> Tracer:
    return BashTracer()


@hookimpl
def traceeval_harness_generator() -> HarnessGenerator:
    return TestFunctions()


@hookimpl
def traceeval_indexer() -> Indexer:
    return BashIndexer()


@hookimpl
def traceeval_name_rules() -> NameRules:
    return NameRules(language="bash", version=1, is_library=_BUILT_INS.__contains__)


@hookimpl
def traceeval_prompt_rules() -> PromptRules:
    return PromptRules(
        language="bash",
        title="Bash",
        rules="The entry is main.sh. The top-level code of lib/text.sh is `lib.text`, and its function "
        "`trim` is `lib.text.trim`. Sourcing a file is not a call.",
    )
