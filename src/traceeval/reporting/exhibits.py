"""What the page shows of single programs. Each piece is compressed, and unpacked only when it is opened."""

import base64
import json
import zlib
from typing import Any, NamedTuple

from traceeval.answering.records import Answer
from traceeval.corpus.instance import Instance
from traceeval.drawing.svg import draw_comparison
from traceeval.reporting.assembly import Report
from traceeval.reporting.kinds import LABELS
from traceeval.reporting.marking import Marker

_LONGEST_REPLY = 20_000
_MOST_LISTED_EDGES = 300


class Exhibits(NamedTuple):
    programs: list[dict[str, Any]]
    """Each program's key, repository, the piece with its source, and a summary of each run's answer."""
    pieces: list[str]
    total: int


def exhibits(report: Report, limit: int) -> Exhibits:
    """Of more than `limit` programs, an evenly spaced sample. Of several samples, the first."""
    keys = sorted({program.key for entry in report.entries for program in entry.counts.programs})
    shown = min(limit, len(keys))
    chosen = {keys[number * len(keys) // shown] for number in range(shown)}
    programs: dict[tuple[str, str], dict[str, Any]] = {}
    pieces: list[str] = []

    def stored(value: object) -> int:
        pieces.append(base64.b64encode(zlib.compress(json.dumps(value).encode())).decode())
        return len(pieces) - 1

    for number, run in enumerate(report.runs.values() if chosen else ()):
        for answered in run:
            if answered.key not in chosen:
                continue
            instance = run.instance(answered)
            program = programs.setdefault(
                (answered.key, answered.content_hash),
                {"key": answered.key, "repository": answered.repository, "source": None, "answers": {}},
            )
            if instance and program["source"] is None:
                program["source"] = stored(_sources(instance))
            summary, details = _answer(Marker(answered, instance, report.profile), answered.answers[0])
            program["answers"][number] = {**summary, "piece": stored(details)}
    return Exhibits([programs[identity] for identity in sorted(programs)], pieces, len(keys))


def _sources(instance: Instance) -> list[tuple[str, str]]:
    """The driver comes first, as that is where a reader starts."""
    roles = instance.record.files if instance.record else {}
    return sorted(instance.texts.items(), key=lambda file: roles.get(file[0]) != "driver")


def _answer(marker: Marker, answer: Answer) -> tuple[dict[str, Any], dict[str, Any]]:
    mark = marker.mark(None if answer.failure else answer.edges)
    picture = draw_comparison(mark.matched, mark.missed, mark.invented)
    wrong = [
        ("missed" if edge in mark.missed else "invented", *edge, LABELS[kind])
        for edge, kind in sorted(mark.kinds.items())
    ]
    listed = wrong + [("set aside", *edge, "Standard library") for edge in sorted(mark.score.set_aside)]
    remarks = [picture.caption]
    if answer.failure:
        remarks.append(f"No usable reply ({answer.failure}), so it scores as no edges. {answer.detail}")
    if len(listed) > _MOST_LISTED_EDGES:
        remarks.append(f"The list has the first {_MOST_LISTED_EDGES} of {len(listed):,} edges.")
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
        "edges": listed[:_MOST_LISTED_EDGES],
        "reply": reply,
    }
