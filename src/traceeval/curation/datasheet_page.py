"""Writes a datasheet as Markdown."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from traceeval.common.markup import markdown_table

_LIMITS = """\
- An edge that is absent was not witnessed on this input, no more. Another input may take it.
- Drivers that come from a library's tests favour what its authors tested.
- Instances are cut to a line budget, and most read no files, so large and I/O-heavy code is rare.
- The libraries are public, and a model may have been trained on them. Renamed copies measure the effect.
- Library code that depends on the runtime's version may give another graph under another version.
- Licences are identified by rule from metadata and notice files, which travel in `_licences/`. \
Single files may bear other terms."""


def as_markdown(sheet: dict[str, Any]) -> str:
    """Lays out the figures that `describe` counted as a Markdown page."""
    languages = sheet["languages"]
    splits = sorted({split for counts in languages.values() for split in counts["splits"]})
    composition = (
        [language, one["instances"], one["repositories"], *(one["splits"].get(split, 0) for split in splits)]
        for language, one in languages.items()
    )
    measures = ("lines", "nodes", "edges", "hardness")
    sizes = (
        [language, *(_spread(one["sizes"].get(measure)) for measure in measures)]
        for language, one in languages.items()
    )
    sections = {
        "Composition": f"{_table(['language', 'instances', 'repositories', *splits], composition)}\n\n"
        + _asides(sheet),
        "Distinct problems": _problems(sheet),
        **({"Families": _families(languages)} if sheet["families"] else {}),
        "Sizes": "The median, then the range. Hardness is one minus the static baseline's F1.\n\n"
        + _table(["language", *measures], sizes),
        "Lengths of runs": _lengths(languages, sheet["rungs"]),
        **({"Baselines": _baselines(sheet["baselines"])} if "baselines" in sheet else {}),
        "Sources": _records(sheet["sources"]),
        "Licences": _table(["licence", "instances"], sheet["licences"].items()),
        "Funnel": _funnel(languages),
        "How the labels were made": "A verified label is the graph that a tracer witnessed when the program "
        f"ran, the same in every traced run below.\n\n{_records(sheet['labels'])}",
        "Known limits": _LIMITS,
    }
    head = f"# Datasheet\n\n{sheet['instances']:,} instances, with the corpus hash `{sheet['hash']}`."
    return "\n\n".join([head, *(f"## {title}\n\n{body}" for title, body in sections.items())]) + "\n"


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    return markdown_table([name.capitalize() for name in header], cells)


def _records(records: list[dict[str, Any]]) -> str:
    return _table(list(records[0]), (record.values() for record in records)) if records else "None."


def _spread(spread: dict[str, float] | None) -> str:
    if spread is None:
        return "unknown"
    median, least, most = (f"{round(spread[name], 2):,.12g}" for name in ("median", "least", "most"))
    return f"{median} ({least} to {most})"


def _problems(sheet: dict[str, Any]) -> str:
    groups = {language: one["problems"] for language, one in sheet["languages"].items()}
    groups |= {f"{split} split": figures for split, figures in sheet["problems_by_split"].items()}
    rows = (
        [name, one["instances"], one["distinct"], f"{one['effective']:,.1f}", one["largest"]]
        for name, one in [*groups.items(), ("all", sheet["problems"])]
    )
    return (
        "Instances are one problem if they are in one family, or have the same edges between library nodes, "
        "or if a chain of such pairs joins them. The effective number allows for problems of uneven size: it "
        "is one over the chance that two instances drawn at random are of one problem.\n\n"
        + _table(["", "instances", "problems", "effective number", "instances in the largest"], rows)
    )


def _lengths(languages: dict[str, Any], rungs: list[dict[str, Any]]) -> str:
    groups = next((list(one["run_lengths"]) for one in languages.values()), [])
    rows = (
        [language, _spread(one["sizes"].get("calls")), *one["run_lengths"].values()]
        for language, one in languages.items()
    )
    text = (
        "The calls that a run makes: the median and range, then how many runs make so many. The length is "
        "unknown where no call log was taken, or where it differs from run to run.\n\n"
        + _table(["language", "calls", *groups], rows)
    )
    if not rungs:
        return text
    steps = ([one["language"], one["rung"], one["ladders"], _spread(one["calls"])] for one in rungs)
    table = _table(["language", "rung", "ladders", "calls"], steps)
    return f"{text}\n\nThe longer runs, by the rung that they are meant to be near:\n\n{table}"


def _baselines(scores: list[dict[str, Any]]) -> str:
    rows = (
        [
            *(one[name] for name in ("split", "question", "baseline", "instances")),
            *(
                "-" if one[name] is None else f"{100 * one[name]:.1f}"
                for name in ("contrast", "f1", "accuracy")
            ),
        ]
        for one in scores
    )
    return (
        "In percent, as means over languages, under the `resolved` profile. Accuracy is the share of graphs "
        "that are exact, or of items that are right. The static baseline's answers are those that the build "
        "stored.\n\n"
        + _table(["split", "question", "baseline", "instances", "contrast", "F1", "accuracy"], rows)
    )


def _families(languages: dict[str, Any]) -> str:
    columns = {
        "families": "families",
        "contested_families": "with a contested edge",
        "contested_instances": "instances in those",
        "contested_edges": "contested edges",
    }
    rows = ([language, *(one[name] for name in columns)] for language, one in languages.items())
    return (
        "A family's members show the same library code and differ in their driver or test. An edge is "
        "contested if one member has it, and another lacks it although its caller ran.\n\n"
        + _table(["language", *columns.values()], rows)
    )


def _asides(sheet: dict[str, Any]) -> str:
    variants = sheet["variants"]
    lines = [
        f"- Not counted above: {variants['renamed']:,} renamed copies, {variants['twin']:,} twins and "
        f"{variants['longer']:,} longer runs.",
        f"- Left out of the split as near-duplicates: {sheet['left_out_as_near_duplicates']:,}.",
        f"- Tests traced in place, in their own project: {sheet['in_place']:,}.",
        f"- In need of third-party packages: {sheet['with_requirements']:,}.",
    ]
    if sheet["share_never_ran"] is not None:
        lines.append(f"- Function nodes that never ran: {sheet['share_never_ran']:.0%}.")
    return "\n".join(lines)


def _funnel(languages: dict[str, Any]) -> str:
    totals = sum((Counter(one["rejected"]) for one in languages.values()), Counter[str]())
    if not totals:
        return "No rejections are on record."
    rows = [
        ["tried", *(one["instances"] + sum(one["rejected"].values()) for one in languages.values())],
        *(
            [why, *(one["rejected"].get(why, 0) for one in languages.values())]
            for why, _ in totals.most_common()
        ),
        ["accepted", *(one["instances"] for one in languages.values())],
    ]
    return "A capped build stops early, so not every test is counted.\n\n" + _table(
        ["tests", *languages], rows
    )
