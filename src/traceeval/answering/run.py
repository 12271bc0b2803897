"""A finished run on disk, read one instance at a time."""

import contextlib
import functools
import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import attrs
import filelock

from traceeval.answering.families import Census
from traceeval.answering.records import Answered, RunInfo, family_key
from traceeval.answering.summary import Summary, answer_rows, summarize
from traceeval.common.frames import data_frame
from traceeval.common.shapes import structured
from traceeval.common.textfiles import StrPath, read_lines
from traceeval.common.textfiles.json_text import json_bytes, parse_json
from traceeval.common.textfiles.versions import read_stored
from traceeval.common.textfiles.whole import naming, write_whole, writing_whole
from traceeval.errors import InputError
from traceeval.questions.kind import QuestionKind
from traceeval.questions.registry import kind_named

if TYPE_CHECKING:
    from traceeval.corpus.corpus import Corpus
    from traceeval.corpus.instance import Instance

FORMAT = 2
"""Only a run with tools or with items needs it, since an older reader would misread those."""
INFO_FILE = "run.json"
ANSWERS_FILE = "answers.jsonl"
REPLIES_FILE = "replies.jsonl"
_LOCK_FILE = ".run.lock"


@contextlib.contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        try:
            with naming(folder, folder / _LOCK_FILE):
                stack.enter_context(filelock.FileLock(folder / _LOCK_FILE, timeout=0))
        except filelock.Timeout:
            raise InputError(f"Another command is using {folder}; wait, or use another folder.") from None
        yield


class Run:
    """A model's answers for a corpus. Iterating gives an `Answered` for each instance, in corpus order."""

    def __init__(self, folder: Path, info: RunInfo, corpus: "Corpus | StrPath | None" = None) -> None:
        self.folder = folder
        self.info = info
        self._given_corpus = corpus
        self._summaries: dict[str, Summary] = {}

    @classmethod
    def load(cls, folder: StrPath, *, corpus: "Corpus | StrPath | None" = None) -> Self:
        """Reads the folder that `eval` wrote. `corpus` says where the corpus is now, if it has moved."""
        path = Path(folder) / INFO_FILE
        if not path.is_file():
            raise InputError(f"{folder} holds no finished run; make or finish one with `traceeval eval`.")
        stored = read_stored(path, FORMAT)
        fix = "delete it and run `traceeval eval` again"
        info = structured(stored, RunInfo, str(path), fix)
        return cls(Path(folder), info, corpus)

    @classmethod
    def create(
        cls,
        info: RunInfo,
        answered: Iterable[Answered],
        folder: StrPath | None = None,
        *,
        corpus: "Corpus | None" = None,
        finish: Callable[[RunInfo], RunInfo] = lambda info: info,
    ) -> Self:
        """Stores answers from any origin as a run. With no folder, it lasts as long as the object.

        `finish` adds to `info` what is known only after the last answer.
        """
        run = cls(Path(tempfile.mkdtemp(prefix="traceeval-run-") if folder is None else folder), info, corpus)
        if folder is None:
            weakref.finalize(run, shutil.rmtree, run.folder, ignore_errors=True)
        run.folder.mkdir(parents=True, exist_ok=True)
        count = 0
        with _only_writer(run.folder):
            with writing_whole(run.folder / ANSWERS_FILE) as stream:
                for record in answered:
                    stream.write(json_bytes(record.to_json(), indent=None))
                    count += 1
                stream.flush()
                # A kill between the two files must not leave new answers under an old description.
                (run.folder / INFO_FILE).unlink(missing_ok=True)
            run.info = attrs.evolve(finish(info), instances=count)
            version = FORMAT if run.info.tools or run.kind.has_items else 1
            write_whole(run.folder / INFO_FILE, json_bytes({"format": version} | attrs.asdict(run.info)))
        return run

    @property
    def kind(self) -> QuestionKind:
        """The kind of question that was asked."""
        return kind_named(self.info.question)

    def __len__(self) -> int:
        return self.info.instances

    def __iter__(self) -> Iterator[Answered]:
        path = self.folder / ANSWERS_FILE
        fix = "run `traceeval eval` again, which reuses the stored replies"
        if not path.is_file():
            raise InputError(f"{path} does not exist; {fix}.")
        seen: set[int] = set()
        has_items = self.kind.has_items
        for number, line in read_lines(path):
            place = f"{path}, line {number},"
            try:
                stored = parse_json(line, place)
            except InputError:
                raise InputError(f"{place} is damaged; {fix}.") from None
            record = Answered.from_json(stored, place, fix)
            if len(record.answers) != self.info.samples:
                raise InputError(f"{place} does not have one answer for each sample of the run; {fix}.")
            if has_items and not all(
                record.items and len(answer.given) in (0, len(record.items)) for answer in record.answers
            ):
                raise InputError(f"{place} does not have one answer for each item; {fix}.")
            if hash(record.key) in seen:
                raise InputError(f"{place} repeats {record.key}; {fix}.")
            seen.add(hash(record.key))
            yield record
        if (count := len(seen)) != len(self):
            raise InputError(f"{path} holds {count} instances, and the run had {len(self)}; {fix}.")

    def census(self) -> Census:
        """Counts the members of each family, from a glance at each line. Only iterating reports damage."""
        keys = []
        with contextlib.suppress(InputError, ValueError, LookupError, TypeError, RecursionError):
            for _, line in read_lines(self.folder / ANSWERS_FILE):
                stored = json.loads(line)
                keys.append(family_key(stored["language"], stored.get("family"), stored.get("variant")))
        return Census(filter(None, keys))

    @functools.cached_property
    def corpus(self) -> "Corpus | None":
        """The corpus, or None if it is no longer where it was."""
        from traceeval.corpus.corpus import Corpus, load

        if isinstance(self._given_corpus, Corpus):
            return self._given_corpus
        if self._given_corpus is not None:
            return load(self._given_corpus)
        try:
            return load(self.info.corpus) if self.info.corpus else None
        except InputError:
            return None

    def instance(self, answered: Answered) -> "Instance | None":
        """The instance that was asked about, or None if the corpus has moved or it has changed since."""
        if self.corpus is None:
            return None
        try:
            instance = self.corpus[answered.key]
            return instance if instance.content_hash == answered.content_hash else None
        except (KeyError, InputError):
            return None

    def summary(self, profile: str | None = None) -> Summary:
        """The scores, under the run's own profile or any other. Needs neither the model nor the corpus."""
        profile = profile or self.info.profile
        if profile not in self._summaries:
            self._summaries[profile] = summarize(self.info, self, profile)
        return self._summaries[profile]

    def keep_summary(self, summary: Summary) -> None:
        """Takes the summary under the run's own profile from one who has it, to save reading the answers."""
        self._summaries[self.info.profile] = summary

    def to_pandas(self, profile: str | None = None) -> Any:
        """A `DataFrame` with one row for each instance and sample."""
        return data_frame(answer_rows(self, self.kind, profile or self.info.profile))

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __repr__(self) -> str:
        average = self.summary().average
        names = {"contrast": "contrast", "f1": "F1", "accuracy": f"{self.info.question} accuracy"}
        scores = [f", {names[name]} {average[name]:.3f}" for name in names if average.get(name) is not None]
        return f"<Run: {self.info.model} on {len(self):,} instances{''.join(scores)}>"
