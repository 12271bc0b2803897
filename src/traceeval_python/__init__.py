"""The Python backend of traceeval."""

from traceeval import backend
from traceeval.backend import hookimpl

TRACEEVAL_HOOK_VERSION = 1


@hookimpl
def traceeval_tracer() -> backend.Tracer:
    from traceeval_python.tracing.tracer import PythonTracer

    return PythonTracer()


@hookimpl
def traceeval_indexer() -> backend.Indexer:
    from traceeval_python.analysis.indexer import PythonIndexer

    return PythonIndexer()


@hookimpl
def traceeval_prompt_rules() -> backend.PromptRules:
    from traceeval_python.prompt import RULES

    return RULES


@hookimpl
def traceeval_source_fetcher() -> backend.SourceFetcher:
    from traceeval_python.fetching.pypi import PyPIFetcher

    return PyPIFetcher()


@hookimpl
def traceeval_harness_generator() -> backend.HarnessGenerator:
    from traceeval_python.converting.generator import TestsGenerator

    return TestsGenerator()


@hookimpl
def traceeval_slicer() -> backend.Slicer:
    from traceeval_python.library.slicer import PythonSlicer

    return PythonSlicer()


@hookimpl
def traceeval_static_baseline() -> backend.StaticBaseline:
    from traceeval_python.baseline import PythonBaseline

    return PythonBaseline()


@hookimpl
def traceeval_rewriter() -> backend.Rewriter:
    from traceeval_python.rewriting import PythonRewriter

    return PythonRewriter()


@hookimpl
def traceeval_recorder() -> backend.Recorder:
    from traceeval_python.recording.recorder import PythonRecorder

    return PythonRecorder()


@hookimpl
def traceeval_cutter() -> backend.Cutter:
    from traceeval_python.cutting.library import PythonProgramCutter

    return PythonProgramCutter()
