"""The Java backend of traceeval."""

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
    from traceeval_java.tracing.tracer import JavaTracer

    return JavaTracer()


@hookimpl
def traceeval_indexer() -> Indexer:
    from traceeval_java.analysis.indexer import JavaIndexer

    return JavaIndexer()


@hookimpl
def traceeval_prompt_rules() -> PromptRules:
    from traceeval_java.prompt import RULES

    return RULES


@hookimpl
def traceeval_source_fetcher() -> SourceFetcher:
    from traceeval_java.fetching.fetch import MavenFetcher

    return MavenFetcher()


@hookimpl
def traceeval_harness_generator() -> HarnessGenerator:
    from traceeval_java.converting.generator import JUnitGenerator

    return JUnitGenerator()


@hookimpl
def traceeval_slicer() -> Slicer:
    from traceeval_java.library.slicer import JavaSlicer

    return JavaSlicer()


@hookimpl
def traceeval_static_baseline() -> StaticBaseline:
    from traceeval_java.baseline import JavaBaseline

    return JavaBaseline()


@hookimpl
def traceeval_rewriter() -> Rewriter:
    from traceeval_java.rewriting import JavaRewriter

    return JavaRewriter()


@hookimpl
def traceeval_recorder() -> Recorder:
    from traceeval_java.recording.recorder import JavaRecorder

    return JavaRecorder()


@hookimpl
def traceeval_cutter() -> Cutter:
    from traceeval_java.cutting import JavaCutter

    return JavaCutter()
