"""Gathers the members of each family in a run, and scores their answers for contrast."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from traceeval.answering.records import Answered
from traceeval.graph import CallGraph, Edge
from traceeval.scoring import score
from traceeval.scoring.contrast import contested_edges, family_contrast
from traceeval.scoring.profiles import spelling


class Family:
    """The members of one family that a run asked about. Edges are contested among these alone."""

    def __init__(self, key: str, members: Sequence[Answered], profile: str) -> None:
        self.key = key
        self.members = members
        self.language = members[0].language
        self._profile = profile
        # Were names matched member by member, one that is ambiguous beside only some tests would make
        # an answer that never changes seem to follow the input.
        self._whole = CallGraph(
            frozenset[Edge]().union(*(member.gold.edges for member in members)),
            frozenset[str]().union(*(member.gold.nodes for member in members)),
            language=self.language,
            aliases={alias: node for member in members for alias, node in member.gold.aliases.items()},
        )
        spelt = {node: spelling(node, self.language, profile) for node in self._whole.nodes}
        golds = [[(spelt[a] or a, spelt[b] or b) for a, b in member.gold.edges] for member in members]
        library = {name for member in members for node in member.library_nodes if (name := spelt.get(node))}
        self.contested = contested_edges(golds, library)
        """With names as the profile spells them."""

    def claimed(self, answer: Collection[Edge]) -> frozenset[Edge]:
        """The contested edges that one member's answer has."""
        return score(answer, self._whole, profile=self._profile).matched.intersection(self.contested)

    def contrast(self, answers: Iterable[Collection[Edge]]) -> float:
        """The family's contrast, given one answer for each member."""
        return family_contrast(self.contested, list(map(self.claimed, answers)))

    def contrast_by_sample(self) -> list[float]:
        """The contrast of the run's own answers."""
        samples = zip(*(member.answers for member in self.members), strict=True)
        return [self.contrast(answer.edges for answer in answers) for answers in samples]


class Census:
    """Counts each family's members in a first pass over a run, so that a second need not hold the run."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        """`keys` has a family's key once for each member that has been counted already."""
        self._sizes = Counter(keys)
        self._waiting: defaultdict[str, list[Answered]] = defaultdict(list)

    def count(self, answered: Answered) -> None:
        if answered.family_key:
            self._sizes[answered.family_key] += 1

    def completed_by(self, answered: Answered, profile: str) -> Family | None:
        """Takes the next record of the second pass. Gives its family if that is now whole."""
        if not (key := answered.family_key):
            return None
        self._waiting[key].append(answered)
        if len(self._waiting[key]) < self._sizes[key]:
            return None
        return Family(key, self._waiting.pop(key), profile)

    def families(self, records: Iterable[Answered], profile: str) -> Iterator[Family]:
        """The families that have a contested edge, each as soon as its last member has been read."""
        for answered in records if self._sizes else ():
            if (family := self.completed_by(answered, profile)) and family.contested:
                yield family
