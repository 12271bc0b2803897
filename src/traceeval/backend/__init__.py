"""Everything that a language backend imports from the core. See docs/backends.md."""

from traceeval.backend.hookspecs import hookimpl
from traceeval.backend.protocols import (
    HarnessGenerator,
    Indexer,
    Library,
    Rewriter,
    Slicer,
    SourceFetcher,
    StaticBaseline,
    Tracer,
)
from traceeval.backend.records import (
    Candidate,
    EnvironmentOption,
    Failure,
    HarnessOptions,
    Observation,
    PromptRules,
    Renamed,
    RunOptions,
    Skipped,
    Slice,
    Target,
)
from traceeval.index import CallSite, Class, Node, NodeKind, ProgramIndex, Span
from traceeval.program import Program, count_lines
from traceeval.sandbox import Command, Execution, Fork, Outcome, Sandbox, ServiceError, Workspace
from traceeval.source.archive import unpack
from traceeval.source.download import NotFoundError, download
from traceeval.source.records import Origin, Source

__all__ = [
    "CallSite",
    "Candidate",
    "Class",
    "Command",
    "EnvironmentOption",
    "Execution",
    "Failure",
    "Fork",
    "HarnessGenerator",
    "HarnessOptions",
    "Indexer",
    "Library",
    "Node",
    "NodeKind",
    "NotFoundError",
    "Observation",
    "Origin",
    "Outcome",
    "Program",
    "ProgramIndex",
    "PromptRules",
    "Renamed",
    "Rewriter",
    "RunOptions",
    "Sandbox",
    "ServiceError",
    "Skipped",
    "Slice",
    "Slicer",
    "Source",
    "SourceFetcher",
    "Span",
    "StaticBaseline",
    "Target",
    "Tracer",
    "Workspace",
    "count_lines",
    "download",
    "hookimpl",
    "unpack",
]
