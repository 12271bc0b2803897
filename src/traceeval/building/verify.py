"""`verify`: traces every instance again and compares."""

import secrets
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from itertools import chain
from typing import Any

import attrs

from traceeval.backend import RunOptions
from traceeval.backend.conditions import FEWEST_SEEDS
from traceeval.backend.registry import installed
from traceeval.building.gate.difference import Difference
from traceeval.building.gate.machine import require_room
from traceeval.building.in_place.verify import verify_in_place
from traceeval.building.workers.readiness import Needs
from traceeval.building.workers.workers import Workers
from traceeval.common.progress import progress
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import VARIANT_KINDS
from traceeval.corpus.record import Items
from traceeval.errors import InputError
from traceeval.graph import CallGraph
from traceeval.program import Program
from traceeval.questions.items import first_wrong_item
from traceeval.questions.registry import item_kinds
from traceeval.sandbox import Limits, pool
from traceeval.tracing.result import Trace
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness_in_full

_FRESH_SEEDS = range(1_000, 1_000_000)
"""The gate has used none of these."""


@attrs.frozen
class Verification:
    """The result of `verify`: how many instances and variants were traced again, and which differ."""

    instances: int
    variants: int
    differences: tuple[Difference, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "instances": self.instances,
            "variants": self.variants,
            "differing": [difference.instance for difference in self.differences],
            "differences": [attrs.asdict(difference) for difference in self.differences],
        }

    def __str__(self) -> str:
        variants = f" and {self.variants} variants" if self.variants else ""
        total = f"Traced {self.instances} instances{variants} again: {len(self.differences)} differ."
        return "\n".join([*map(str, self.differences), total])


@attrs.frozen
class _Check:
    key: str
    language: str
    program: Program
    gold: CallGraph
    is_verified: bool
    options: RunOptions
    settings: RunSettings
    advice: str
    items: Items


def verify(
    corpus: Corpus | StrPath,
    *,
    engine: str | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    limits: Limits | None = None,
    confine: bool = True,
    environments: Mapping[str, StrPath] | None = None,
) -> Verification:
    """Traces every instance and variant again. The result's `differences` has those that differ."""
    settings = RunSettings.of(timeout, limits, confine, environments)
    with Workers(jobs, executor) as workers:
        return verify_corpus(
            corpus if isinstance(corpus, Corpus) else load(corpus), engine, settings, workers
        )


def verify_corpus(
    corpus: Corpus, engine: str | None, settings: RunSettings, workers: Workers
) -> Verification:
    """Does the work of `verify` on given workers, under a seed that the gate has not used."""
    if not corpus:
        raise InputError(f"{corpus.path} has no such instances to verify; add some with `build`.")
    for language in corpus.languages:
        runtime = installed().tracer(language).runtime(settings.environments.get(language))
        workers.require(Needs(language, runtime, settings))
    everything = corpus.select(variants=VARIANT_KINDS)
    in_place: list[Instance] = []
    seed = secrets.choice(_FRESH_SEEDS)

    def checks() -> Iterator[_Check | Difference]:
        for instance in everything:
            if instance.in_place:
                in_place.append(Instance(instance.language, instance.id, instance.folder))
            else:
                yield _prepare(instance, engine, settings, seed)

    compared = chain(
        workers.map(_compare, checks()),
        verify_in_place(corpus.layout.root, in_place, engine, settings, workers.jobs, seed),
    )
    results = progress(compared, "verify", total=len(everything))
    flaws = [Difference(instance=key, problem=problem) for key, problem in corpus.flaws().items()]
    return Verification(len(corpus), len(everything) - len(corpus), (*filter(None, results), *flaws))


def _prepare(instance: Instance, engine: str | None, settings: RunSettings, seed: int) -> _Check | Difference:
    tracer = installed().tracer(instance.language)
    record = instance.record  # A newer format is refused outright, and is no difference.
    try:
        program, gold = instance.program, instance.graph
        items = {name: kind.items_of(instance) for name, kind in item_kinds().items()}
    except InputError as error:
        return Difference(instance=instance.key, problem=str(error))
    environment = settings.environments.get(instance.language) if not record or record.requirements else None
    advice = ""
    if record and record.requirements and not environment and tracer.environment_option:
        advice = f" It requires {', '.join(record.requirements)}; give --{tracer.environment_option.flag}."
    elif record and record.witnesses and record.witnesses[0].runtime != tracer.runtime(environment):
        advice = f" It was built on {record.witnesses[0].runtime}, and this is {tracer.runtime(environment)}."
    logs_calls = any(items.values()) and engine in (None, tracer.engines[0])
    options = RunOptions(
        engine=engine or tracer.engines[0], seed=seed, environment=environment, logs_calls=logs_calls
    )
    return _Check(
        instance.key, instance.language, program, gold, bool(record), options, settings, advice, items
    )


def _compare(check: _Check | Difference) -> Difference | None:
    if isinstance(check, Difference):
        return check
    tracer, first = installed().tracer(check.language), check.options.seed or 0
    with pool.borrow(check.settings.limits, confine=check.settings.confine) as sandbox:
        trace, seen = witness_in_full(tracer, check.program, check.options, sandbox)
        # One run is enough, unless the program consulted something that the seed varies.
        for seed in range(first + 1, first + seen.seeds) if seen.seeds > FEWEST_SEEDS else ():
            if trace.graph is None or trace.graph.edges != check.gold.edges:
                break
            trace, _ = witness_in_full(tracer, check.program, attrs.evolve(check.options, seed=seed), sandbox)
    return _difference(check, trace)


def _difference(check: _Check, trace: Trace) -> Difference | None:
    if trace.graph is None:
        require_room()
        return Difference(instance=check.key, problem=trace.describe() + check.advice)
    # Other tracers leave out nodes that never ran, so only our own labels must list them all.
    odd_nodes = sorted(trace.graph.nodes ^ check.gold.nodes) if check.is_verified else []
    if trace.graph.edges == check.gold.edges and not odd_nodes:
        wrong = trace.calls and first_wrong_item(check.items, trace.calls)
        return Difference(instance=check.key, problem=wrong + check.advice) if wrong else None
    problem = f"The nodes differ: {', '.join(odd_nodes)}." if odd_nodes else ""
    return Difference(
        instance=check.key,
        problem=(problem + check.advice).strip(),
        only_stored=tuple(sorted(check.gold.edges - trace.graph.edges)),
        only_traced=tuple(sorted(trace.graph.edges - check.gold.edges)),
    )
