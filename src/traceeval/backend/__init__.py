"""With its submodules, everything that a language backend imports from the core. See docs/backends.md."""

from traceeval.backend.call_files import read_call_log
from traceeval.backend.conditions import Conditions
from traceeval.backend.hookspecs import hookimpl
from traceeval.backend.inputs import Input, InputLister, Inputs
from traceeval.backend.loops import LoopWriter
from traceeval.backend.names import NameMatcher, NameRules
from traceeval.backend.outline import Cutter, LibraryOutline, Part, ProgramCutter, Stub
from traceeval.backend.probe_report import ProbeReport, read_report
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
from traceeval.backend.suite_report import SuiteReport
from traceeval.backend.suites import (
    STATEMENT,
    DataRead,
    Recorder,
    Suite,
    SuiteFacts,
    SuiteOptions,
    SuiteRequest,
    SuiteTest,
    WitnessedTest,
)
from traceeval.common.user_cache import user_cache
from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval.graph import CallGraph, Edge
from traceeval.index import CallSite, Class, Node, NodeKind, ProgramIndex, Span
from traceeval.program import Program, count_lines
from traceeval.sandbox import (
    INSTALL_LIMITS,
    Access,
    Command,
    Execution,
    Fork,
    Limits,
    Outcome,
    Sandbox,
    ServiceError,
    Workspace,
    network_env,
)
from traceeval.source.archive import unpack
from traceeval.source.copying import copy_source
from traceeval.source.download import NotFoundError, download
from traceeval.source.records import Origin, Source

__all__ = [
    "INSTALL_LIMITS",
    "STATEMENT",
    "Access",
    "CallGraph",
    "CallSite",
    "Candidate",
    "Class",
    "Command",
    "Conditions",
    "Cutter",
    "DataRead",
    "Edge",
    "EnvironmentOption",
    "Execution",
    "Failure",
    "Fork",
    "HarnessGenerator",
    "HarnessOptions",
    "Indexer",
    "Input",
    "InputError",
    "InputLister",
    "Inputs",
    "Library",
    "LibraryOutline",
    "Limits",
    "LoopWriter",
    "NameMatcher",
    "NameRules",
    "Node",
    "NodeKind",
    "NotFoundError",
    "Observation",
    "Origin",
    "Outcome",
    "Part",
    "ProbeReport",
    "Program",
    "ProgramCutter",
    "ProgramIndex",
    "PromptRules",
    "Recorder",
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
    "Stub",
    "Suite",
    "SuiteFacts",
    "SuiteOptions",
    "SuiteReport",
    "SuiteRequest",
    "SuiteTest",
    "Target",
    "TraceEvalError",
    "Tracer",
    "UnavailableError",
    "WitnessedTest",
    "Workspace",
    "copy_source",
    "count_lines",
    "download",
    "hookimpl",
    "network_env",
    "read_call_log",
    "read_report",
    "unpack",
    "user_cache",
]
