"""What the page shows of single programs. Each piece is compressed, and unpacked only when it is opened."""

import base64
import hashlib
import json
import re
import zlib
from itertools import chain
from typing import Any, NamedTuple

from traceeval.answering.families import Family
from traceeval.answering.records import Answer, Answered
from traceeval.corpus.instance import Instance
from traceeval.drawing.svg import WITH_ZOOM, draw_comparison
from traceeval.reporting.assembly import Report
from traceeval.reporting.kinds import LABELS
from traceeval.reporting.marking import Marker
from traceeval.scoring.contrast import family_contrast

_LONGEST_REPLY = 20_000


class Exhibits(NamedTuple):
    """The programs that the page can show, their compressed pieces, and how many there were to
    choose from.
    """

    programs: list[dict[str, Any]]
    """Each program's key, repository, the piece with its source, and a summary of each run's answer."""
    pieces: list[str]
    total: int


class _Pieces:
    """Numbers compressed values. Equal ones are kept once, as the library of a family is."""

    def __init__(self) -> None:
        self.packed: list[str] = []
        self._numbers: dict[bytes, int] = {}

    def store(self, value: object) -> int:
        written = json.dumps(value).encode()
        if (digest := hashlib.sha256(written).digest()) not in self._numbers:
            self._numbers[digest] = len(self.packed)
            self.packed.append(base64.b64encode(zlib.compress(written)).decode())
        return self._numbers[digest]


def exhibits(report: Report, limit: int) -> Exhibits:
    """Gathers the programs that the page shows, with each run's first answer.

    Of more than `limit` programs it takes an evenly spaced sample.
    """
    chosen, total = _choose(report, limit) if report.entries else (set(), 0)
    programs: dict[tuple[str, str], dict[str, Any]] = {}
    pieces = _Pieces()
    families: list[tuple[int, list[tuple[str, str]], dict[str, Any]]] = []
    for number, run in enumerate(report.runs.values() if chosen else ()):
        # A family with a member that is not shown never becomes whole.
        census = run.census()
        for answered in run:
            if answered.key not in chosen:
                continue
            if (family := census.completed_by(answered, report.profile)) and family.contested:
                families.append((number, list(map(_identity, family.members)), _family(family)))
            about = {name: getattr(answered, name) for name in ("key", "language", "repository")}
            program = programs.setdefault(_identity(answered), {**about, "source": None, "answers": {}})
            marker = Marker(answered, run.instance(answered), report.profile)
            if marker.instance and program["source"] is None:
                program["source"] = pieces.store(_source(marker.instance, marker, pieces))
            summary, details = _answer(marker, answered.answers[0])
            program["answers"][number] = {**summary, "piece": pieces.store(details)}
    places = {identity: place for place, identity in enumerate(sorted(programs))}
    for number, members, shown in families:
        piece = pieces.store(shown | {"members": [places[member] for member in members]})
        for member in members:
            programs[member]["answers"][number] |= {"contrast": shown["contrast"], "family": piece}
    return Exhibits([programs[identity] for identity in places], pieces.packed, total)


def _identity(answered: Answered) -> tuple[str, str]:
    return answered.key, answered.content_hash


def _choose(report: Report, limit: int) -> tuple[set[str], int]:
    """The keys of the programs to show, taken a family at a time, and how many programs there are."""
    counts = [entry.counts for entry in report.entries]
    keys = {program.key for each in counts for program in each.programs}
    leaders = {
        key: family.members[0] for each in counts for family in each.families for key in family.members
    }
    by_leader: dict[str, list[str]] = {}
    for key in sorted(keys):
        by_leader.setdefault(leaders.get(key, key), []).append(key)
    groups = list(by_leader.values())
    shown = min(len(groups), max(1, limit * len(groups) // len(keys)))
    spaced = chain.from_iterable(groups[number * len(groups) // shown] for number in range(shown))
    return set(list(spaced)[:limit]), len(keys)


def _source(instance: Instance, marker: Marker, pieces: _Pieces) -> dict[str, Any]:
    """The files, the lines of each node, and the test. Drivers come first, as a reader starts there."""
    roles = instance.record.files if instance.record else {}
    files = [
        {"path": path, "driver": roles.get(path) == "driver", "piece": pieces.store(text)}
        for path, text in instance.texts.items()
    ]
    nodes = instance.index.nodes if instance.index else ()
    test = instance.record.origin.test if instance.record else ""
    words = set(re.findall(r"\w+", test))
    named = (node for node in nodes if roles.get(node.file) == "driver" and node.called_as in words)
    return {
        "files": sorted(files, key=lambda file: not file["driver"]),
        "places": [
            (marker.spelt(node.name), (node.file, [(span.first, span.last) for span in node.spans]))
            for node in nodes
        ],
        "test": test,
        "start": next((marker.spelt(node.name) for node in named), None),
    }


def _family(family: Family) -> dict[str, Any]:
    """For each contested edge and member, whether it was called, and whether the answer has it."""
    claims = [family.claimed(member.answers[0].edges) for member in family.members]
    edges = [
        {
            "caller": edge[0],
            "callee": edge[1],
            "contrast": family_contrast({edge: (yes, no)}, claims),
            "called": [at in yes if at in yes | no else None for at in range(len(claims))],
            "claimed": [edge in claimed for claimed in claims],
        }
        for edge, (yes, no) in family.contested.items()
    ]
    return {"key": family.key, "contrast": family_contrast(family.contested, claims), "edges": edges}


def _answer(marker: Marker, answer: Answer) -> tuple[dict[str, Any], dict[str, Any]]:
    mark = marker.mark(None if answer.failure else answer.edges)
    picture = draw_comparison(mark.matched, mark.missed, mark.invented, WITH_ZOOM)
    wrong = [
        ("missed" if edge in mark.missed else "invented", *edge, LABELS[kind])
        for edge, kind in sorted(mark.kinds.items())
    ]
    listed = wrong + [("set aside", *edge, "Standard library") for edge in sorted(mark.score.set_aside)]
    remarks = [picture.caption]
    if answer.failure:
        remarks.append(f"No usable reply ({answer.failure}), so it scores as no edges. {answer.detail}")
    reply = answer.text
    if len(reply) > _LONGEST_REPLY:
        reply = f"[The last {_LONGEST_REPLY:,} of {len(reply):,} characters]\n{reply[-_LONGEST_REPLY:]}"
    summary = {
        "f1": round(mark.score.f1, 4) if mark.answered else 0,
        "kinds": sorted({kind for *_, kind in wrong}),
    }
    return summary, {
        "counts": {"matched": mark.score.tp, "missed": mark.score.fn, "invented": mark.score.fp},
        "svg": picture.svg if picture.shown else "",
        "remarks": " ".join(remarks).strip(),
        "edges": listed,
        "reply": reply,
    }
