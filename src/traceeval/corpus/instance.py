"""One program of a corpus with its label. Each part is read when it is first asked for."""

import contextlib
import os
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from traceeval.backend.records import PromptRules
from traceeval.common.dates import as_date
from traceeval.common.languages import KNOWN_BACKENDS
from traceeval.common.shapes import structured
from traceeval.common.textfiles import StrPath, plain_newlines, read_text
from traceeval.common.textfiles.json_text import read_json
from traceeval.common.textfiles.versions import read_stored
from traceeval.corpus.record import (
    FORMAT,
    InstanceRecord,
    Item,
    VariantKind,
    content_hash,
    differs_in_line_ends,
)
from traceeval.errors import InputError
from traceeval.graph import CallGraph, Edge
from traceeval.index import ProgramIndex
from traceeval.program import Program
from traceeval.source.folder import read_program
from traceeval.source.repository import repository_name

_SUFFIXES = {known.language: known.suffixes for known in KNOWN_BACKENDS}


class Instance:
    """One program of a corpus, with its gold graph and what is known of it.

    Each part is read on first use.
    """

    def __init__(self, language: str, id: str, folder: StrPath) -> None:
        self.language = language
        self.id = id
        self._folder = os.fspath(folder)

    @cached_property
    def folder(self) -> Path:
        return Path(self._folder)

    @property
    def key(self) -> str:
        """`language/id`: ids alone repeat across languages."""
        return f"{self.language}/{self.id}"

    @cached_property
    def record(self) -> InstanceRecord | None:
        """Its `instance.json`, if it has one."""
        return None if self._stored is None else structured(self._stored, InstanceRecord, self._record_path)

    @property
    def verified(self) -> bool:
        return self._stored is not None

    @property
    def program(self) -> Program:
        return self._checked[0]

    @property
    def graph(self) -> CallGraph:
        return self._checked[1]

    @property
    def content_hash(self) -> str:
        """The hash of its sources and its graph, as they are on disk."""
        return self._checked[2]

    @property
    def claimed_hash(self) -> str:
        """The recorded content hash, which is quicker to get, as it is not checked."""
        return self.record.content_hash if self.record else self.content_hash

    @cached_property
    def gold_as_written(self) -> Any:
        """`callgraph.json` as it was parsed, for the paper's protocol."""
        return read_json(self._gold_path)

    @property
    def gold_keys(self) -> tuple[str, ...]:
        """The keys of its gold graph, in the order in which the file has them."""
        self._checked  # noqa: B018
        return tuple(self.gold_as_written)

    @property
    def nodes(self) -> tuple[str, ...]:
        """Sorted, and read from the source. An unverified instance has only the gold's keys."""
        return self.record.nodes if self.record else tuple(sorted(key.strip() for key in self.gold_keys))

    @property
    def library_nodes(self) -> frozenset[str] | None:
        """The nodes that are library code, or None if it is not known which files are the library's."""
        return frozenset(self.record.library_nodes) if self.record else None

    @cached_property
    def texts(self) -> dict[str, str]:
        """The source files as a reader sees them: decoded, with plain newlines, sorted by path."""
        files = self.program.files
        if not self.record and self.language in _SUFFIXES:
            files = self.program.sources(_SUFFIXES[self.language])
        encodings = self._essentials.encodings
        return {
            path: _decode(content, encodings.get(path, "utf-8"))
            for path, content in files.items()
            if path != "README.md"
        }

    @cached_property
    def index(self) -> ProgramIndex | None:
        stored = self._stored and self._stored.get("index")
        return structured(stored, ProgramIndex, self._record_path) if stored else None

    @cached_property
    def prompt_rules(self) -> PromptRules | None:
        stored = self._stored and self._stored.get("prompt_rules")
        return structured(stored, PromptRules, self._record_path) if stored else None

    @property
    def static_baseline(self) -> CallGraph | None:
        """What `baseline:static` answered when the instance was built."""
        edges = (self._stored or {}).get("static_baseline")
        if edges is None:
            return None
        return CallGraph(structured(edges, list[Edge], self._record_path), language=self.language)

    @property
    def hardness(self) -> float | None:
        """One minus the static baseline's F1."""
        return self.record.hardness if self.record else None

    @property
    def variant(self) -> VariantKind | None:
        """The kind of variant that it is, or None for an original."""
        return self.record.variant.kind if self.record and self.record.variant else None

    @property
    def rung(self) -> int | None:
        """For a longer run, the number of calls that it is meant to be near."""
        return self.record.variant.rung if self.record and self.record.variant else None

    @property
    def ladder(self) -> str | None:
        """For a longer run, the id that it shares with the other rungs: that of its original."""
        return self.record.variant.original if self.record and self.record.variant and self.rung else None

    @property
    def call_count(self) -> int | None:
        """The length of its call log. None if none was taken, or if it is not the same in every run."""
        return self.record.call_count if self.record else None

    @cached_property
    def items(self) -> dict[str, tuple[Item, ...]]:
        """What is asked about its run besides the graph, by kind of question."""
        stored = (self._stored or {}).get("questions") or {}
        return structured(stored, dict[str, tuple[Item, ...]], self._record_path)

    @property
    def family(self) -> str | None:
        """The id of the instances that show the same library code and differ in their driver or test."""
        return self.record.family if self.record else None

    @property
    def dialect(self) -> str | None:
        """What its code is written in, such as `TypeScript`. None for the plain language."""
        return self.record.dialect if self.record else None

    @property
    def in_place(self) -> bool:
        """Whether it is an excerpt of a project with one of its tests, and so does not run as it stands."""
        return bool(self.record and self.record.in_place)

    @property
    def commit(self) -> str | None:
        """The git commit that it was built from. None for a package, or a folder that is no checkout."""
        return self.record.origin.commit if self.record else None

    @property
    def commit_date(self) -> date | None:
        """The day of that commit, in UTC."""
        committed = self.record and self.record.origin.committed
        return as_date(committed, f"The commit's date in {self._record_path}") if committed else None

    @property
    def licence(self) -> str | None:
        return self.record.licence.spdx if self.record else None

    @cached_property
    def repository(self) -> str:
        if self.record:
            return self.record.origin.repository
        readme = self.folder / "README.md"
        for line in read_text(readme).splitlines() if readme.is_file() else ():
            if line.startswith("Source:") and (named := line.removeprefix("Source:").strip()):
                return repository_name(named) or named
        stem, _, number = self.id.rpartition("_")
        return stem if stem and number.isdigit() else self.id

    @property
    def _gold_path(self) -> str:
        return f"{self._folder}/callgraph.json"

    @property
    def _record_path(self) -> str:
        return f"{self._folder}/instance.json"

    @cached_property
    def _stored(self) -> dict[str, Any] | None:
        if not os.path.exists(self._record_path):
            return None
        return read_stored(self._record_path, FORMAT)

    @cached_property
    def _essentials(self) -> "_IndexEssentials":
        index = (self._stored or {}).get("index", {})
        with contextlib.suppress(TypeError, LookupError):  # `structured` says what is wrong.
            index = index | {"nodes": [node for node in index["nodes"] if "aliases" in node]}
        return structured(index, _IndexEssentials, self._record_path)

    @cached_property
    def _checked(self) -> tuple[Program, CallGraph, str]:
        record = self.record
        gold = CallGraph.from_dict(self.gold_as_written, place=self._gold_path)
        program = read_program(self._folder)
        if record and program.files.keys() != record.files.keys():
            # A stray note does no harm, but one more source file would change the nodes.
            suffixes = {Path(path).suffix for path in record.files}
            files = program.files
            program = Program({path: files[path] for path in files if Path(path).suffix in suffixes})
        found = content_hash(program.files, gold)
        if record and found != record.content_hash:
            if differs_in_line_ends(program.files, gold, record):
                raise InputError(
                    f"The line ends in {self.folder} were converted, as git does under core.autocrlf, so it "
                    "no longer has its content hash; commit the corpus as it was built, with `* -text` in "
                    "its .gitattributes, and check it out again."
                )
            raise InputError(
                f"{self.folder} no longer has the content hash in its instance.json, so its sources or "
                "graph were changed; restore it, or delete it and build again."
            )
        aliases = {alias: node.name for node in self._essentials.nodes for alias in node.aliases}
        # The prompt lists some nodes that the gold leaves out, such as a `<clinit>` that made no call.
        aliases |= {node: node for node in (record.nodes if record else ()) if node not in gold.nodes}
        return program, CallGraph(gold.edges, gold.nodes, language=self.language, aliases=aliases), found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and self.folder == other.folder

    def __hash__(self) -> int:
        return hash(self.folder)

    def _repr_html_(self) -> str:
        from traceeval.corpus.display import instance_html

        return instance_html(self)

    def __repr__(self) -> str:
        return f"<Instance {self.key}>"


@attrs.frozen
class _Spellings:
    name: str
    aliases: tuple[str, ...] = ()


@attrs.frozen
class _IndexEssentials:
    """The little of a `ProgramIndex` that every reader needs. The whole takes much longer to read."""

    nodes: tuple[_Spellings, ...] = ()
    encodings: dict[str, str] = attrs.Factory(dict)


def _decode(content: bytes, encoding: str) -> str:
    try:
        text = content.decode(encoding)
    except (UnicodeDecodeError, LookupError):
        text = content.decode("latin-1")
    return plain_newlines(text.removeprefix("\ufeff"))
