"""Marks the runs of models that could act, since one that runs the program has nothing to predict."""

from pathlib import Path

import attrs

from traceeval.answering.records import RunInfo
from traceeval.answering.run import INFO_FILE, Run
from traceeval.common.textfiles import StrPath

_NOTE = "The model could use tools, so these scores are not comparable with those of one that only read."


def with_tools_declared(info: RunInfo, declared: bool, folder: StrPath | None) -> RunInfo:
    """`info`, marked if tools are declared now, or were for the replies in `folder` that it will reuse."""
    if not declared and folder and (Path(folder) / INFO_FILE).exists():
        earlier = Run.load(folder).info
        declared = earlier.tools and earlier.identity == info.identity
    return attrs.evolve(info, tools=True, notes=[*info.notes, _NOTE]) if declared else info
