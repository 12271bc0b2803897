"""The Python backend of traceeval."""

from traceeval import backend
from traceeval.backend import hookimpl

TRACEEVAL_HOOK_VERSION = 1


@hookimpl
def traceeval_tracer() -> backend.Tracer:
    from traceeval_python.tracer import PythonTracer

    return PythonTracer()


@hookimpl
def traceeval_indexer() -> backend.Indexer:
    from traceeval_python.indexer import PythonIndexer

    return PythonIndexer()


@hookimpl
def traceeval_prompt_rules() -> backend.PromptRules:
    from traceeval_python.prompt import RULES

    return RULES
