"""Reads the results files of the paper's release as runs."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from traceeval.answering.records import Answer, Answered, Failure, RunInfo
from traceeval.answering.run import INFO_FILE, Run
from traceeval.common.languages import canonical_language
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import read_json
from traceeval.corpus.corpus import Corpus, load
from traceeval.errors import InputError
from traceeval.graph import CallGraph, Edge

_RESULTS_FILES = "[!.]*_t*_r*.json"  # Not the ._ copies that macOS leaves.


class _Series(NamedTuple):
    """What the files of one run have in common; they differ in language."""

    model: str
    temperature: float
    number: int


def load_runs(paths: Iterable[StrPath], *, corpus: Corpus | StrPath | None = None) -> list[Run]:
    """Opens run folders, then the release's results files or folders of them.

    Results files of one model, temperature and run number make one run. Its `Answer.release_edges`
    give the paper's counts, and an instance with no record is `Failure.MISSING`.
    """
    if corpus is not None and not isinstance(corpus, Corpus):
        corpus = load(corpus)
    runs = []
    series: defaultdict[_Series, dict[str, Path]] = defaultdict(dict)
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        folder = path.parent if path.name == INFO_FILE else path
        files = [path] if path.is_file() else sorted(path.glob(_RESULTS_FILES))
        if (folder / INFO_FILE).is_file() or not files:
            runs.append(Run.load(folder, corpus=corpus))
            continue
        for file in files:
            name, language, _ = _read(file)
            if (other := series[name].setdefault(language, file)) != file:
                raise InputError(f"{other} and {file} both hold that run's {language} results; give one.")
    return runs + [_as_run(name, files, corpus) for name, files in series.items()]


def _read(file: Path) -> tuple[_Series, str, dict[str, dict[str, Any]]]:
    match read_json(file):
        case {
            "metadata": {"model": str(model), "language": str(language)} as metadata,
            "results": dict(records),
        }:
            match metadata.get("temperature", 0.0), metadata.get("run_id", 0):
                case int(temperature) | float(temperature), int(number):
                    if all(isinstance(record, dict) for record in records.values()):
                        return (
                            _Series(model, float(temperature), number),
                            canonical_language(language),
                            records,
                        )
    raise InputError(
        f"{file} is not a results file of the paper's release, which has `metadata` and `results`; "
        "give one, or the folder of a run."
    )


def _as_run(series: _Series, files: dict[str, Path], corpus: Corpus | None) -> Run:
    records = {
        f"{language}/{name}": record
        for language, file in sorted(files.items())
        for name, record in sorted(_read(file)[2].items())
    }
    notes = ["Read from results files of the paper's release."]
    split = None
    if corpus is None:
        answered = _with_stored_gold(records)
        notes.append(
            "Scored against the ground truth stored in those files, so instances with no record are "
            "unknown; give the corpus to count them."
        )
    else:
        known = records.keys() & {instance.key for instance in corpus}
        if not known:
            raise InputError(f"No record of {series.model} is in {corpus.path}; give the corpus it answered.")
        if len(known) < len(records):
            notes.append(f"Records left out because the corpus lacks them: {len(records) - len(known)}.")
        if known <= {f"{language}/{name}" for language, name in corpus.splits.get("test", ())}:
            corpus, split = corpus.select(split="test"), "test"
        answered = (Answered.of(each, (_answer(records.get(each.key)),)) for each in corpus)
    plain = (series.temperature, series.number) == (0, 0)
    info = RunInfo(
        model=series.model if plain else f"{series.model} t{series.temperature} r{series.number}",
        settings={"temperature": series.temperature},
        protocol="paper",
        prompt={"wording": "release"},
        profile="paper",
        corpus="" if corpus is None else str(corpus.path),
        corpus_hash="" if corpus is None else corpus.hash,
        split=split,
        notes=notes,
    )
    return Run.create(info, answered, corpus=corpus)


def _with_stored_gold(records: dict[str, dict[str, Any]]) -> Iterator[Answered]:
    for key, record in records.items():
        language, _, name = key.partition("/")
        if "ground_truth" not in record:
            raise InputError(f"The record of {key} has no ground truth; give the corpus to score it against.")
        gold = record["ground_truth"]
        yield Answered(
            language=language,
            id=name,
            content_hash="",
            repository=name.rpartition("_")[0] or name,
            verified=False,
            gold=CallGraph(_edges(gold), gold if isinstance(gold, dict) else (), language=language),
            answers=(_answer(record),),
        )


def _answer(record: dict[str, Any] | None) -> Answer:
    if record is None:
        return Answer(failure=Failure.MISSING, detail="The results files have no record of it.")
    return Answer(parsed=tuple(_edges(record.get("prediction"))), text=str(record.get("raw_response") or ""))


def _edges(graph: object) -> Iterator[Edge]:
    """Yields a stored graph's edges as leniently as the release's scorer: a null or a number is a wrong
    callee.
    """
    for caller, callees in graph.items() if isinstance(graph, dict) else ():
        for callee in callees if isinstance(callees, list) else ():
            yield caller, callee if isinstance(callee, str) else f"<{json.dumps(callee)}>"
