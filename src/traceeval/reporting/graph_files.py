"""Makes a run of a folder of predicted graphs, so that an analyser is reported like a model."""

from pathlib import Path

from traceeval.answering.records import Answer, Answered, Failure, RunInfo
from traceeval.answering.run import INFO_FILE, Run
from traceeval.answering.selection import partial_families
from traceeval.common.textfiles import StrPath
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.scoring.folders import Predictions, open_gold
from traceeval.source.folder import is_clutter

_IDENTITY = {"kind": "graph files"}


def run_of_folder(
    folder: Path,
    gold: StrPath,
    output: StrPath | None,
    *,
    name: str | None,
    profile: str,
    split: str | None,
    language: str | None,
) -> Run:
    """Reads a folder of predicted graphs as a run on the corpus `gold`.

    A missing file is a missing answer.
    """
    if output is not None:
        _check_free(Path(output))
    whole = open_gold(gold, language)
    predictions = Predictions(folder, whole)
    corpus = whole.select(split=split, languages=language)
    if not corpus:
        raise InputError(f"No instance of {gold} is selected; choose another split or language.")

    def answered(instance: Instance) -> Answered:
        if (graph := predictions.graph_for(instance)) is None:
            return Answered.of(instance, (Answer(failure=Failure.MISSING, detail="It has no file."),))
        return Answered.of(instance, (Answer(parsed=tuple(sorted(graph.edges))),))

    notes = partial_families(corpus)
    if strays := predictions.strays:
        example = strays[0].relative_to(folder)
        notes.append(f"Files that match no instance were left out: {len(strays):,}, such as {example}.")
    info = RunInfo(
        model=name or folder.resolve().name,
        identity=_IDENTITY,
        profile=profile,
        corpus=str(corpus.path.resolve()),
        corpus_hash=corpus.hash,
        split=split,
        notes=notes,
    )
    return Run.create(info, map(answered, corpus), output, corpus=corpus)


def _check_free(output: Path) -> None:
    """Refuses a folder that holds anything but an earlier run of graph files.

    A model's run is never replaced, since it cost its requests.
    """
    if (output / INFO_FILE).is_file():
        taken = Run.load(output).info.identity != _IDENTITY
    else:
        taken = output.is_file() or any(not is_clutter(path.name) for path in output.glob("*"))
    if taken:
        raise InputError(f"{output} already holds something else; choose a new folder for the run.")
