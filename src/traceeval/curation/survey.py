"""Reads a corpus once to find what `split` needs: each instance's repository, family and near-duplicates."""

from collections import Counter
from collections.abc import Mapping

import attrs
import numpy as np
from networkx.utils import UnionFind

from traceeval.common.progress import progress
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.corpus.splits import Key
from traceeval.curation import near_duplicates
from traceeval.errors import InputError


@attrs.frozen
class Survey:
    """What ties the instances of a corpus together, in lists that follow the corpus's order."""

    keys: list[Key]
    repositories: list[str]
    """Of each instance. Those that share a package, a URL or a family have one name."""
    families: list[str | None]
    clusters: list[list[int]]
    """Positions of near-duplicates from different repositories."""

    def forks(self) -> list[tuple[str, str]]:
        """Pairs of repositories where most of the first is near-duplicates of the second."""
        sizes = Counter(self.repositories)
        shared: Counter[tuple[str, str]] = Counter()
        for cluster in self.clusters:
            members = Counter(self.repositories[position] for position in cluster)
            largest = max(members, key=lambda name: (sizes[name], name))
            shared.update({(name, largest): count for name, count in members.items() if name != largest})
        return sorted(pair for pair, count in shared.items() if 2 * count > sizes[pair[0]])


def survey(corpus: Corpus, overrides: Mapping[str, str]) -> Survey:
    """Finds each instance's repository and family, and the clusters of near-duplicates.

    `overrides` gives the repository of a package, or another name for a repository.
    """
    keys, names, families = [], [], []
    known: set[str] = set()
    same: UnionFind[str | tuple[str, str]] = UnionFind()
    sketches = np.zeros((len(corpus), near_duplicates.SKETCH_SIZE), np.uint32)
    for position, instance in enumerate(progress(corpus, "split")):
        origin = instance.record.origin if instance.record else None
        package = origin.name if origin else instance.repository
        name = overrides.get(package) or overrides.get(instance.repository) or instance.repository
        known.update((package, instance.repository))
        # One version of a package may name its repository and another not.
        is_package = origin is not None and origin.kind not in ("folder", "git")
        same.union(name, *([(origin.kind, origin.name)] if origin and is_package else []))
        families.append(instance.family and f"{instance.language}/{instance.family}")
        if family := families[-1]:
            same.union(name, ("family", family))
        keys.append((instance.language, instance.id))
        names.append(name)
        sketches[position] = near_duplicates.sketch(_library_texts(instance))
    if unknown := sorted(set(overrides) - known):
        raise InputError(f"{corpus.path} has no package or repository {unknown[0]!r}; see its datasheet.")
    common: dict[str, str] = {}
    for members in same.to_sets():
        written = [member for member in members if isinstance(member, str)]
        common |= dict.fromkeys(written, max(written, key=lambda name: ("/" in name, name)))
    repositories = [common[name] for name in names]
    owners = np.unique(repositories, return_inverse=True)[1]
    return Survey(keys, repositories, families, near_duplicates.clusters(sketches, owners))


def _library_texts(instance: Instance) -> list[str]:
    roles = instance.record.files if instance.record else {}
    return [text for path, text in instance.texts.items() if roles.get(path, "library") == "library"]
