"""Import paths that a release or the manual has given out keep working. Add to this list, never remove."""

from importlib import import_module

import pytest

NAMES = {
    "traceeval": (
        "CallGraph Corpus InputError Instance Limits Run Score Trace TraceError TraceEvalError"
        " UnavailableError __version__ build evaluate from_parquet load score trace trace_many verify"
        " load_ipython_extension"
    ),
    "traceeval.answering.parsing": "parse_paper_reply parse_reply",
    "traceeval.answering.prompts": "PROTOCOLS Prompter",
    "traceeval.backend": (
        "CallSite Candidate Class Command EnvironmentOption Execution Failure Fork HarnessGenerator"
        " HarnessOptions Indexer Library Node NodeKind NotFoundError Observation Origin Outcome Program"
        " ProgramIndex PromptRules Renamed Rewriter RunOptions Sandbox ServiceError Skipped Slice Slicer"
        " Source SourceFetcher Span StaticBaseline Target Tracer Workspace count_lines download hookimpl"
        " unpack"
    ),
    "traceeval.backend.registry": "installed",
    "traceeval.call_log": "CallLog",
    "traceeval.checks": "check_backend",
    "traceeval.cli": "cli main",
    "traceeval.corpus.parquet": "from_parquet to_parquet",
    "traceeval.inspect_task": "call_graphs",
    "traceeval.models": (
        "Asker Budget Ending Message Model ModelLike ModelProvider Reply ReplyStore Request Settings"
        " TransientError open_model"
    ),
    "traceeval.reporting": "FORMATS Report format_of publish render report save",
    "traceeval.sandbox": "Command Execution Fork Limits Outcome Sandbox ServiceError Workspace",
    "traceeval.scoring": "DEFAULT_PROFILE PROFILES GraphLike Score score",
    "traceeval.training": "export graph_reward reward_rows train",
}


@pytest.mark.parametrize("path", NAMES)
def test_a_public_module_still_has_its_names(path):
    module = import_module(path)
    assert [name for name in NAMES[path].split() if not hasattr(module, name)] == []
