"""Writes a program that passed the gate as an instance."""

from collections.abc import Mapping

import attrs

from traceeval.backend import Candidate
from traceeval.backend.registry import installed
from traceeval.building.gate.gate import Confirmed, Screened
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.corpus.ids import slug
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import (
    Harness,
    InPlace,
    InstanceOrigin,
    InstanceRecord,
    Licence,
    Role,
    Variant,
    content_hash,
    hash_files,
    instance_json,
)
from traceeval.graph import CallGraph
from traceeval.questions.items import no_items


@attrs.frozen
class Provenance:
    """Where an instance came from and how it was made, for its `instance.json`."""

    origin: InstanceOrigin
    licence: Licence
    harness: Harness
    roles: Mapping[str, Role]
    variant: Variant | None = None
    family: str | None = None
    in_place: InPlace | None = None


def instance_files(
    language: str, candidate: Candidate, seen: Screened, confirmed: Confirmed, provenance: Provenance
) -> dict[str, bytes]:
    """Returns all the files of an instance's folder: the program, `callgraph.json` and `instance.json`."""
    graph = seen.graph
    baseline = None if confirmed.baseline is None else CallGraph(confirmed.baseline)
    record = InstanceRecord(
        language=language,
        dialect=confirmed.index.dialect,
        content_hash=content_hash(candidate.program.files, graph),
        origin=provenance.origin,
        licence=provenance.licence,
        harness=provenance.harness,
        files=dict(sorted(provenance.roles.items())),
        requirements=tuple(sorted(candidate.requirements)),
        witnesses=confirmed.witnesses,
        hardness=hardness(baseline, graph) if baseline else None,
        variant=provenance.variant,
        family=provenance.family,
        in_place=provenance.in_place,
        call_count=confirmed.log_lengths[0] if len(confirmed.log_lengths) == 1 else None,
        nodes=tuple(sorted({node.name for node in confirmed.index.nodes})),
        library_nodes=seen.library_nodes,
    )
    registry = installed()
    rules = (
        registry.recorders[language].prompt_rules if record.in_place else registry.prompt_rules.get(language)
    )
    items = no_items() if len(confirmed.log_lengths) > 1 else None
    return {
        **candidate.program.files,
        "callgraph.json": json_bytes(graph.to_dict()),
        "instance.json": instance_json(record, confirmed.index, rules, baseline, items),
    }


def roles_of(candidate: Candidate) -> dict[str, Role]:
    """Marks each of a candidate's files as library or driver."""
    return {
        path: "library" if path in candidate.library_files else "driver" for path in candidate.program.files
    }


def family_id(source_name: str, member: Candidate) -> str:
    """Names a family after its source and its library code, so that all its members get the same id."""
    library = {path: member.program.files[path] for path in member.library_files}
    return f"{slug(source_name)}_{hash_files(library)[:12]}"


def hardness(baseline: CallGraph, gold: CallGraph) -> float:
    """One minus the baseline's F1."""
    return round(len(baseline.edges ^ gold.edges) / (len(baseline.edges) + len(gold.edges)), 4)


def functions_reached(graph: CallGraph) -> set[str]:
    """The nodes that the graph shows to have run."""
    return {node for edge in graph.edges for node in edge}


def count_idle(instance: Instance) -> tuple[int, int]:
    """How many of its functions never ran, and how many it has. Top-level code is neither."""
    assert instance.index is not None
    functions = {node.name for node in instance.index.nodes if node.kind != "top_level"}
    return len(functions - functions_reached(instance.graph)), len(functions)
