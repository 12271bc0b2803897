"""The JavaScript backend of traceeval."""

from traceeval.backend import Tracer, hookimpl

TRACEEVAL_HOOK_VERSION = 1


@hookimpl
def traceeval_tracer() -> Tracer:
    from traceeval_js.tracing.tracer import JavaScriptTracer

    return JavaScriptTracer()
