"""Measure whether a model understands what code does when it runs."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval.graph import CallGraph
from traceeval.version import __version__

if TYPE_CHECKING:
    from traceeval.answering.evaluate import evaluate
    from traceeval.answering.run import Run
    from traceeval.building.build import build
    from traceeval.building.verify import verify
    from traceeval.corpus.corpus import Corpus, load
    from traceeval.corpus.instance import Instance
    from traceeval.corpus.parquet import from_parquet
    from traceeval.questions.parsing import parse_reply
    from traceeval.recording.record import record
    from traceeval.recording.recording import Recording
    from traceeval.sandbox import Limits
    from traceeval.scoring import Score, score
    from traceeval.tracing.api import trace, trace_many
    from traceeval.tracing.result import Trace, TraceError

__all__ = [
    "CallGraph",
    "Corpus",
    "InputError",
    "Instance",
    "Limits",
    "Recording",
    "Run",
    "Score",
    "Trace",
    "TraceError",
    "TraceEvalError",
    "UnavailableError",
    "__version__",
    "build",
    "evaluate",
    "from_parquet",
    "load",
    "parse_reply",
    "record",
    "score",
    "trace",
    "trace_many",
    "verify",
]

# Imported on first use, so that `import traceeval` stays quick.
_HOMES = {
    "Corpus": "corpus.corpus",
    "Instance": "corpus.instance",
    "Limits": "sandbox",
    "Recording": "recording.recording",
    "Run": "answering.run",
    "Score": "scoring",
    "Trace": "tracing.result",
    "TraceError": "tracing.result",
    "build": "building.build",
    "evaluate": "answering.evaluate",
    "from_parquet": "corpus.parquet",
    "load": "corpus.corpus",
    "parse_reply": "questions.parsing",
    "record": "recording.record",
    "score": "scoring",
    "trace": "tracing.api",
    "trace_many": "tracing.api",
    "verify": "building.verify",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'traceeval' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"traceeval.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return list(__all__)


def load_ipython_extension(shell: object) -> None:
    """Adds the `%%traceeval` cell magic. IPython calls this for `%load_ext traceeval`."""
    import_module("traceeval.adapters.magic").register(shell)


if _shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_shell)
