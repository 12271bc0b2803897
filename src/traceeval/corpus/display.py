"""Displays a corpus or an instance in a notebook."""

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

from traceeval.common.text import counted
from traceeval.drawing.notebook import card, graph_html, lines, listing, table
from traceeval.errors import InputError

if TYPE_CHECKING:
    from traceeval.corpus.corpus import Corpus
    from traceeval.corpus.instance import Instance

_MOST_KEYS = 3
_MOST_FILES = 20


def corpus_html(corpus: "Corpus") -> str:
    """Summarizes a corpus as HTML. It uses only names and splits, so no instance is read."""
    heading = f"Corpus {corpus.path}: {counted(len(corpus), 'instance')}"
    if not corpus:
        return card(heading)
    columns, notes = {"instances": corpus.languages}, []
    try:
        splits = {name: corpus.select(split=name).languages for name in corpus.splits if name != "all"}
    except InputError as error:
        splits, notes = {}, [str(error)]
    if splits:
        splits["in no split"] = Counter(corpus.languages) - sum(map(Counter, splits.values()), Counter())
    columns |= {name: counts for name, counts in splits.items() if counts}
    rows = [
        [language, *(f"{counts.get(language, 0):,}" for counts in columns.values())]
        for language in columns["instances"]
    ]
    keys = ", ".join(instance.key for instance in islice(corpus, _MOST_KEYS))
    return card(
        heading,
        table(["language", *columns], rows) + lines(notes),
        footer=keys + (", \u2026" if len(corpus) > _MOST_KEYS else ""),
    )


def instance_html(instance: "Instance") -> str:
    """Shows an instance as HTML: its facts, its graph and its first files, with the driver on top."""
    try:
        texts, graph, facts = instance.texts, instance.graph, _facts(instance)
    except InputError as error:
        return card(instance.key, lines([str(error)]))
    roles = instance.record.files if instance.record else {}
    paths = sorted(texts, key=lambda path: roles.get(path) != "driver")
    sources = "".join(
        listing(f"{path} ({roles[path]})" if path in roles else path, texts[path])
        for path in paths[:_MOST_FILES]
    )
    more = [f"Not shown: {counted(len(paths) - _MOST_FILES, 'more file')}."] if paths[_MOST_FILES:] else []
    return card(instance.key, lines([facts]) + graph_html(graph.nodes, graph.edges) + sources + lines(more))


def _facts(instance: "Instance") -> str:
    if not (record := instance.record):
        return "Unverified: it has no instance.json."
    facts = [f"From {record.origin.repository}, {record.origin.test}", f"licence {record.licence.spdx}"]
    if record.hardness is not None:
        facts.append(f"hardness {record.hardness:.2f}")
    if instance.in_place:
        facts.append("traced in place")
    if record.family:
        facts.append(f"family {record.family}")
    if record.variant:
        facts.append(f"{record.variant.kind} variant of {record.variant.original}")
    return "; ".join(facts) + "."
