"""Chooses worked examples from the train split."""

from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.questions.kind import QuestionKind
from traceeval.questions.registry import DEFAULT_KIND

_DRAWN_PER_EXAMPLE = 16


class Examples:
    """Picks the solved examples to show before an instance.

    They are the shortest programs of a seeded draw, in the instance's language and never from its repository.
    """

    def __init__(self, corpus: Corpus, count: int, seed: int, kind: QuestionKind = DEFAULT_KIND) -> None:
        whole = Corpus(corpus.path, corpus.layout)
        if "train" not in whole.splits:
            raise InputError(
                f"{corpus.path} has no train split to take examples from; run `traceeval split`."
            )
        self.count = count
        self.seed = seed
        self.train = whole.select(split="train").filter(kind.can_ask)
        self._drawn: dict[tuple[str, int], list[Instance]] = {}

    def beside(self, instance: Instance) -> list[Instance]:
        size = self.count * _DRAWN_PER_EXAMPLE
        while True:
            drawn = self._draw(instance.language, size)
            others = [example for example in drawn if example.repository != instance.repository]
            if len(others) >= self.count:
                return others[: self.count]
            if size >= len(self.train):
                raise InputError(
                    f"The train split has {len(others)} {instance.language} instances outside "
                    f"{instance.repository}, too few for {self.count} examples; ask for fewer."
                )
            size *= 4

    def _draw(self, language: str, size: int) -> list[Instance]:
        if (language, size) not in self._drawn:
            drawn = self.train.select(languages=language).sample(size, seed=self.seed)
            self._drawn[language, size] = sorted(drawn, key=lambda one: sum(map(len, one.texts.values())))
        return self._drawn[language, size]
