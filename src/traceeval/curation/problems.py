"""Counts how many distinct problems a corpus's instances amount to."""

import hashlib
from collections import Counter, defaultdict

from networkx.utils import UnionFind

from traceeval.corpus.instance import Instance


class Problems:
    """Groups instances into problems.

    Two instances of a language are one problem if they are in one family, or have the same edges between
    library nodes, or if a chain of such pairs joins them. Where there is no such edge, all edges stand in.
    """

    def __init__(self) -> None:
        self._same: UnionFind[bytes | str] = UnionFind()
        self._members: list[tuple[bytes, str, str | None]] = []

    def add(self, instance: Instance, split: str | None) -> None:
        edges, library = instance.graph.edges, instance.library_nodes or frozenset()
        telling = sorted(filter(library.issuperset, edges)) or sorted(edges)
        shape = hashlib.sha256(ascii((instance.language, telling)).encode()).digest()
        if instance.family:
            self._same.union(shape, f"{instance.language}/{instance.family}")
        self._members.append((shape, instance.language, split))

    def count(self, language: str | None = None) -> dict[str, float]:
        """The figures of one language, or of all."""
        return _figures(
            Counter(self._same[shape] for shape, own, _ in self._members if language in (None, own))
        )

    def by_split(self) -> dict[str, dict[str, float]]:
        """The figures of each split."""
        sizes: defaultdict[str, Counter[bytes | str]] = defaultdict(Counter)
        for shape, _, split in self._members:
            if split:
                sizes[split][self._same[shape]] += 1
        return {split: _figures(sizes[split]) for split in sorted(sizes)}


def _figures(sizes: Counter[bytes | str]) -> dict[str, float]:
    """The effective number is Kish's: one over the chance that two draws of an instance give one problem."""
    instances, squares = sizes.total(), sum(size * size for size in sizes.values())
    return {
        "instances": instances,
        "distinct": len(sizes),
        "effective": round(instances**2 / squares, 1) if squares else 0,
        "largest": max(sizes.values(), default=0),
    }
