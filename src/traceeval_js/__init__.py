"""The JavaScript backend of traceeval."""

from traceeval.backend import (
    Cutter,
    HarnessGenerator,
    Indexer,
    PromptRules,
    Recorder,
    Rewriter,
    Slicer,
    SourceFetcher,
    StaticBaseline,
    Tracer,
    hookimpl,
)

TRACEEVAL_HOOK_VERSION = 1


@hookimpl
def traceeval_tracer() -> Tracer:
    from traceeval_js.tracing.tracer import JavaScriptTracer

    return JavaScriptTracer()


@hookimpl
def traceeval_harness_generator() -> HarnessGenerator:
    from traceeval_js.converting.generator import TestsGenerator

    return TestsGenerator()


@hookimpl
def traceeval_source_fetcher() -> SourceFetcher:
    from traceeval_js.fetching.npm import NpmFetcher

    return NpmFetcher()


@hookimpl
def traceeval_slicer() -> Slicer:
    from traceeval_js.library.slicer import JavaScriptSlicer

    return JavaScriptSlicer()


@hookimpl
def traceeval_cutter() -> Cutter:
    from traceeval_js.cutting.library import JavaScriptProgramCutter

    return JavaScriptProgramCutter()


@hookimpl
def traceeval_indexer() -> Indexer:
    from traceeval_js.analysis.indexer import JavaScriptIndexer

    return JavaScriptIndexer()


@hookimpl
def traceeval_prompt_rules() -> PromptRules:
    from traceeval_js.prompt import RULES

    return RULES


@hookimpl
def traceeval_static_baseline() -> StaticBaseline:
    from traceeval_js.baseline.analysis import JavaScriptBaseline

    return JavaScriptBaseline()


@hookimpl
def traceeval_rewriter() -> Rewriter:
    from traceeval_js.rewriting.rewriter import JavaScriptRewriter

    return JavaScriptRewriter()


@hookimpl
def traceeval_recorder() -> Recorder:
    from traceeval_js.recording.recorder import JavaScriptRecorder

    return JavaScriptRecorder()
