"""The Java backend of traceeval."""

TRACEEVAL_HOOK_VERSION = 1
