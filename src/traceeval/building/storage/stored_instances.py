"""Keeps track of the instances that one source has in a corpus, in one language, and adds to them."""

from collections.abc import Callable, Mapping
from functools import cached_property

from traceeval.backend import Candidate, Source
from traceeval.building.gate.gate import Confirmed, Screened, library_signature
from traceeval.building.gate.journal import Journal
from traceeval.building.storage.storing import Provenance, count_idle, functions_reached, instance_files
from traceeval.building.summary import SourceSummary
from traceeval.corpus.ids import built_ids, instance_id
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import Harness, InPlace, InstanceOrigin, Licence, Role, content_hash, hash_files
from traceeval.corpus.writer import Writer
from traceeval.errors import InputError
from traceeval.graph import CallGraph
from traceeval.source.licence import identify, notice_files
from traceeval.source.repository import repository_name

Describe = Callable[[Candidate], tuple[Harness, dict[str, Role]]]
"""Says how a candidate was made, and what each of its files is."""


class StoredInstances:
    """One source's instances in one language, from this build and earlier ones.

    It also remembers their programs, edges and functions, so that a build can tell what would be new.
    """

    def __init__(
        self,
        writer: Writer,
        source: Source,
        language: str,
        repository: str | None,
        journal: Journal,
        fingerprint: str,
        *,
        in_place: bool = False,
    ) -> None:
        """A source's instances in place and its programs that run alone are counted apart."""
        self.tests: set[str] = set()
        """Those that earlier builds made instances of."""
        self._in_place = in_place
        self.ids: list[str] = []
        self.added = 0
        self.signatures: set[str] = set()
        self.reached: set[str] = set()
        """The library's functions that some instance runs."""
        self._programs: set[str] = set()
        self._writer, self._source, self._language = writer, source, language
        self._journal, self._fingerprint = journal, fingerprint
        origin = source.origin
        self.source_name = origin.name
        self.changes = source.changes
        self._repository = (
            (repository and (repository_name(repository) or repository))
            or repository_name(origin.upstream or "")
            or origin.name
        )
        for id in built_ids(writer.root / language, origin.name):
            # What an interrupted run of this very build wrote is chosen again, so that it ends the same.
            if not journal.recall(f"{fingerprint} {id}"):
                instance = self.instance(id)
                if instance.record and self._is_ours(instance):
                    self.tests.add(instance.record.origin.test)
                    files, library = instance.program.files, instance.library_nodes or frozenset()
                    self._count(id, hash_files(files), instance.graph, library)

    def instance(self, id: str) -> Instance:
        return Instance(self._language, id, self._writer.root / self._language / id)

    def holds(self, candidate: Candidate) -> bool:
        return hash_files(candidate.program.files) in self._programs

    def add(
        self,
        candidate: Candidate,
        seen: Screened,
        confirmed: Confirmed,
        describe: Describe,
        *,
        family: str | None = None,
        in_place: InPlace | None = None,
    ) -> bool:
        """Writes an instance.

        Returns False if another version of the source has already given the same one.
        """
        digest = content_hash(candidate.program.files, seen.graph)
        id = instance_id(self._source.origin.name, digest)
        existing = self.instance(id)
        if not existing.folder.exists():
            self._journal.note(f"{self._fingerprint} {id}", True)
            provenance = Provenance(
                self._origin(candidate), self._licence, *describe(candidate), family=family, in_place=in_place
            )
            files = instance_files(self._language, candidate, seen, confirmed, provenance)
            self._writer.add_folder(f"{self._language}/{id}", files)
            self.added += 1
        elif not existing.verified or existing.content_hash != digest:
            raise InputError(f"{existing.folder} is in the way, and build did not write it; move it.")
        elif not self._is_ours(existing):
            return False
        self._count(id, hash_files(candidate.program.files), seen.graph, frozenset(seen.library_nodes))
        return True

    def summarize(self, runtime: str, fingerprint: str, rejected: Mapping[str, int]) -> SourceSummary:
        origin, functions, idle, families = self._source.origin, 0, 0, set()
        for instance in map(self.instance, self.ids):
            its_idle, its_functions = count_idle(instance)
            functions, idle = functions + its_functions, idle + its_idle
            families.add(instance.family)
        return SourceSummary(
            kind=origin.kind,
            name=origin.name,
            version=origin.version,
            checksum=origin.checksum,
            language=self._language,
            runtime=runtime,
            fingerprint=fingerprint,
            ids=tuple(sorted(self.ids)),
            rejected=dict(sorted(rejected.items())),
            functions=functions,
            functions_idle=idle,
            families=len(families - {None}),
            in_place=self._in_place,
        )

    def _count(self, id: str, program_hash: str, graph: CallGraph, library: frozenset[str]) -> None:
        self.ids.append(id)
        self._programs.add(program_hash)
        self.signatures.add(library_signature(graph.edges, library))
        self.reached |= functions_reached(graph) & library

    def _is_ours(self, instance: Instance) -> bool:
        if instance.record is None or instance.in_place != self._in_place:
            return False
        return instance.record.origin.identity == self._source.origin.identity

    def _origin(self, candidate: Candidate) -> InstanceOrigin:
        origin = self._source.origin
        return InstanceOrigin(
            kind=origin.kind,
            name=origin.name,
            version=origin.version,
            upstream=origin.upstream,
            checksum=origin.checksum,
            repository=self._repository,
            file=candidate.file,
            test=candidate.test,
            commit=origin.commit,
            committed=origin.committed,
            since=self.changes.since.isoformat() if self.changes else None,
        )

    @cached_property
    def _licence(self) -> Licence:
        notices, origin = notice_files(self._source), self._source.origin
        spdx = identify(origin.declared_licence, notices.values())
        return Licence(spdx, self._writer.add_notices(origin.name, notices))
