"""The JavaScript backend of traceeval."""

from traceeval.backend import HarnessGenerator, Slicer, SourceFetcher, Tracer, hookimpl

TRACEEVAL_HOOK_VERSION = 1


@hookimpl
def traceeval_tracer() -> Tracer:
    from traceeval_js.tracing.tracer import JavaScriptTracer

    return JavaScriptTracer()


@hookimpl
def traceeval_harness_generator() -> HarnessGenerator:
    from traceeval_js.harness.generator import TestsGenerator

    return TestsGenerator()


@hookimpl
def traceeval_source_fetcher() -> SourceFetcher:
    from traceeval_js.fetch import NpmFetcher

    return NpmFetcher()


@hookimpl
def traceeval_slicer() -> Slicer:
    from traceeval_js.slicing.library import JavaScriptSlicer

    return JavaScriptSlicer()
