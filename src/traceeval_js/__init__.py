"""The JavaScript backend of traceeval."""

TRACEEVAL_HOOK_VERSION = 1
