"""Which programs `finetune.py` trains on, and which it asks about."""

import json
import math
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from finetune_messages import answer, prompt

import traceeval
from traceeval import Corpus, Instance
from traceeval.building.options import BUILD_LIMITS
from traceeval.building.variants import add_variants
from traceeval.building.workers.workers import Workers
from traceeval.corpus.layout import LICENCES, SPLITS
from traceeval.tracing.settings import RunSettings
from traceeval.training.tokens import Encoder

MOST_TOKENS = 2048
"""Of a lesson with its answer. Above this, `train` takes a third longer for each token."""
MOST_PROMPT_TOKENS = 3000
_MOST_CHARACTERS_A_TOKEN = 5


class Measured(NamedTuple):
    tokens: int
    key: str
    language: str
    repository: str
    family: str | None


def prompt_tokens(instance: Instance, encoder: Encoder, most: float = math.inf) -> float:
    """Infinite for a prompt with so many characters that it is not worth counting against `most`."""
    messages = prompt(instance)
    too_long = len(messages[0]["content"]) > most * _MOST_CHARACTERS_A_TOKEN
    return math.inf if too_long else len(encoder.prompt(messages))


def lesson_tokens(instance: Instance, encoder: Encoder) -> float:
    tokens = prompt_tokens(instance, encoder, MOST_TOKENS)
    return tokens if tokens > MOST_TOKENS else tokens + len(encoder.reply(answer(instance)))


def measured(instance: Instance, tokens: float) -> Measured:
    return Measured(tokens, instance.key, instance.language, instance.repository, instance.family)


def short_and_varied(programs: Iterable[Measured], from_a_family: int) -> dict[str, list[Measured]]:
    """Each language's programs, shortest first.

    But a repository's nth counts as √n times its length, and those beyond `from_a_family` as twice that.
    """
    in_repository, in_family, costs = Counter(), Counter(), {}
    for one in sorted(each for each in programs if each.tokens <= MOST_TOKENS):
        family = (one.language, one.family or one.key)
        in_family[family] += 1
        in_repository[one.repository] += 1
        is_spare = in_family[family] > from_a_family
        costs[one] = one.tokens * math.sqrt(in_repository[one.repository]) * (2 if is_spare else 1)
    queues = defaultdict(list)
    for one in sorted(costs, key=costs.__getitem__):
        queues[one.language].append(one)
    return queues


def choose_lessons(programs: Iterable[Measured], budget: int) -> list[Measured]:
    """Takes programs until the tokens are spent, always for the language that has had the fewest tokens."""
    queues = short_and_varied(programs, from_a_family=2)
    spent, chosen = Counter(), []
    while languages := [language for language in sorted(queues) if queues[language]]:
        one = queues[min(languages, key=spent.__getitem__)].pop(0)
        if spent.total() + one.tokens <= budget:
            spent[one.language] += one.tokens
            chosen.append(one)
    return chosen


def choose_singles(programs: Iterable[Measured], each_language: int) -> list[Measured]:
    queues = short_and_varied(programs, from_a_family=1)
    return [one for queue in queues.values() for one in queue[:each_language]]


def choose_families(programs: Iterable[Measured], budget: int) -> list[Measured]:
    """Whole families, shortest first by the sum of their prompts, until the tokens are spent.

    Languages take turns, and every repository gives a family before any gives a second. A language that is
    left with one repository is dropped, since no interval could be given with it.
    """
    families = defaultdict(list)
    for one in programs:
        if one.family:
            families[one.language, one.family].append(one)
    in_repository, in_round, ranked = Counter(), Counter(), []
    for tokens, family in sorted((sum(one.tokens for one in each), each) for each in families.values()):
        if len(family) > 1 and max(family).tokens <= MOST_PROMPT_TOKENS:
            language, repository = family[0].language, family[0].repository
            in_repository[repository] += 1
            nth = in_repository[repository]
            in_round[language, nth] += 1
            ranked.append((nth, in_round[language, nth], tokens, family))
    chosen, repositories = [], defaultdict(set)
    for _, _, tokens, family in sorted(ranked):
        if tokens <= budget:
            budget -= tokens
            chosen += family
            repositories[family[0].language].add(family[0].repository)
    return [one for one in chosen if len(repositories[one.language]) > 1]


def copy_lessons(corpus: Corpus, keys: list[str], renamed: list[str], folder: Path) -> Corpus:
    """Makes a corpus of only these programs, with a renamed copy of those in `renamed` that allow one."""
    ids = defaultdict(list)
    for instance in map(corpus.__getitem__, keys):
        ids[instance.language].append(instance.id)
        shutil.copytree(instance.folder, folder / instance.key, dirs_exist_ok=True)
    shutil.copytree(corpus.layout.root / LICENCES, folder / LICENCES, dirs_exist_ok=True)
    (folder / SPLITS).write_text(json.dumps({"train": ids}))
    with Workers(1) as workers:
        to_rename = only(traceeval.load(folder), renamed)
        add_variants(to_rename, ["renamed"], RunSettings.of(None, BUILD_LIMITS, True, None), workers)
    return traceeval.load(folder).select(variants="renamed")


def in_stages(lessons: list[Measured], count: int) -> list[list[Measured]]:
    """Cuts lessons into stages that double in tokens. They keep their order, so the short come first."""
    ends = list(accumulate(one.tokens for one in lessons))
    unit = ends[-1] / (2**count - 1)
    stages = defaultdict(list)
    for one, end in zip(lessons, ends, strict=True):
        stages[int(math.log2((end - one.tokens) / unit + 1))].append(one)
    return list(stages.values())


def only(corpus: Corpus, keys: Iterable[str]) -> Corpus:
    return corpus.with_keys(sorted(tuple(key.split("/", 1)) for key in keys))
