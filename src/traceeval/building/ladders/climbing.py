"""Makes a ladder's rungs from a draft: finds how many turns each takes, and puts it through the gate."""

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

import attrs

from traceeval.backend import Candidate, LoopWriter, Program, RunOptions
from traceeval.backend.registry import installed
from traceeval.building.gate import gate, reasons
from traceeval.building.gate.gate import RejectedError, Rejection
from traceeval.building.gate.logs import NOT_REPEATABLE
from traceeval.building.ladders.drafts import Drafts, with_turns
from traceeval.building.ladders.scaling import Run, repeats_itself, unscalable
from traceeval.building.storage.storing import Provenance, instance_files
from traceeval.corpus.record import Harness, InstanceRecord, Items, Role, Variant, with_items
from traceeval.errors import InputError
from traceeval.graph import Edge
from traceeval.questions.items import items_from_logs
from traceeval.sandbox import Limits, Outcome, pool
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness_in_full

RUNGS = (100, 1_000, 10_000, 100_000, 1_000_000)

NO_INPUTS = "its driver has no inputs to vary"
SCALABLE = "a longer run's answers could be had by scaling a shorter one's"
NOTHING_TO_ASK = "the calls that vary give no question"
TURN_TOO_LONG = "one turn makes too many calls for the lower rungs"
DOES_NOT_GROW = "no number of turns gives a rung's number of calls"
LOSES_CALLS = "on other inputs it leaves out most of the library's calls"

_NEAR, _NEAR_ENOUGH = 1.1, 2.0
"""A run within the first factor of a rung's number of calls is kept at once. Beyond the second, it fails."""
_MOST_MEASUREMENTS = 4
_TRIAL_TURNS = 60
_MOST_DRAFTS, _MOST_CLIMBS, _MOST_HUNG = 8, 2, 2
_TIMED_OUT, _CRASHED = reasons.OF_OUTCOME[Outcome.TIMEOUT], reasons.OF_OUTCOME[Outcome.CRASH]
_SHARE_KEPT = 0.5
_TRIAL = 0
"""In the place of a rung's number, for a draft's first run."""
_PATIENCE = {_TRIAL: 0.3, RUNGS[-2]: 2, RUNGS[-1]: 6}
"""By rung, the timeout as a multiple of the user's, which is meant for an ordinary program."""
_SEED = gate.SEEDS[1]
"""The gate logs a run under this seed too, and compares that with the second engine's."""

Rungs = dict[int, dict[str, bytes]]
"""The files of each rung's instance."""


@attrs.frozen
class Climb:
    """An instance that is to become a ladder."""

    id: str
    record: InstanceRecord
    program: Program
    edges: frozenset[Edge]
    settings: RunSettings
    is_pinned: bool = False
    """Whether a manifest vouches for the result, which must then not be a second try after a timeout."""

    def files(self, *roles: Role) -> dict[str, bytes]:
        """Returns the original's files that have one of these roles."""
        return {path: text for path, text in self.program.files.items() if self.record.files[path] in roles}


def rungs_within(limits: Limits) -> tuple[int, ...]:
    """Returns the rungs that the limit on calls leaves room for. Raises `InputError` if they are too few."""
    rungs = tuple(rung for rung in RUNGS if rung * _NEAR_ENOUGH <= limits.calls)
    if len(rungs) < 3:
        raise InputError(
            f"A ladder has three rungs or more; give --max-calls {RUNGS[2] * _NEAR_ENOUGH:.0f} or more."
        )
    return rungs


def from_own_driver(climb: Climb) -> Rungs | Rejection:
    """Tries a few drafts of the instance's driver, and climbs with the first whose turns differ."""
    writer = installed().rewriters[climb.record.language]
    if not isinstance(writer, LoopWriter):
        return Rejection(NO_INPUTS)
    drafts = Drafts(writer, Program(climb.files("driver")))
    library = frozenset(climb.record.library_nodes)
    wanted = {edge for edge in climb.edges if edge[1] in library}
    rejection, climbs, hung = Rejection(NO_INPUTS), 0, 0
    for draft in islice(drafts, _MOST_DRAFTS):
        program = Program({**climb.program.files, **draft.files})
        try:
            trial = _trial(climb, program, wanted)
        except RejectedError as error:
            if climb.is_pinned and error.reason == _TIMED_OUT:
                return _rejection(climb, error)
            # An input may make the library go on for ever, but if fewer inputs do too, the test is slow.
            if error.reason in (TURN_TOO_LONG, _TIMED_OUT) and (hung := hung + 1) == _MOST_HUNG:
                return _rejection(climb, error)
            drafts.broke()
            rejection = _rejection(climb, error) if rejection.reason == NO_INPUTS else rejection
            continue
        drafts.was_regular()
        if repeats_itself(trial.log):
            rejection = rejection if climbs else Rejection(SCALABLE)
            continue
        made = from_draft(climb, program, climb.record.harness, climb.record.files, trial)
        if not isinstance(made, Rejection) or (climbs := climbs + 1) == _MOST_CLIMBS:
            return made
        if made.reason not in (SCALABLE, NOTHING_TO_ASK, _CRASHED):
            return made
        rejection = made
    return rejection


def _trial(climb: Climb, draft: Program, wanted: Collection[Edge]) -> Run:
    run = _run(climb, draft, _TRIAL_TURNS, int(_TRIAL_TURNS * RUNGS[1] * _NEAR_ENOUGH))
    if len(run.log.edges().intersection(wanted)) < _SHARE_KEPT * len(wanted):
        raise RejectedError(LOSES_CALLS)
    return run


def from_draft(
    climb: Climb, draft: Program, harness: Harness, roles: Mapping[str, Role], trial: Run | None = None
) -> Rungs | Rejection:
    """All the rungs of a whole program that holds `TURNS`, or why there are none."""
    try:
        runs = _runs(climb, draft, trial or _trial(climb, draft, ()))
        asked = list(_items(list(runs.values()), frozenset(climb.record.library_nodes)))
    except RejectedError as error:
        return _rejection(climb, error)
    rungs = {}
    for (rung, run), items in zip(runs.items(), asked, strict=True):
        variant = Variant("longer", climb.id, rung=rung)
        provenance = Provenance(climb.record.origin, climb.record.licence, harness, roles, variant)
        if isinstance(files := _instance(climb, draft, run, items, provenance), Rejection):
            return files
        rungs[rung] = files
    return rungs


def _runs(climb: Climb, draft: Program, trial: Run) -> dict[int, Run]:
    """Finds a run of the right length for each rung.

    The lowest is left out if one turn is too long for it.
    """
    if repeats_itself(trial.log):
        raise RejectedError(SCALABLE)
    runs: dict[int, Run] = {}
    for rung in rungs_within(climb.settings.limits):
        run = _near(climb, draft, rung, max([trial, *runs.values()], key=lambda known: known.turns))
        if _distance(run, rung) <= _NEAR_ENOUGH:
            runs[rung] = run
        elif rung != RUNGS[0]:
            raise RejectedError(TURN_TOO_LONG if run.turns == 1 else DOES_NOT_GROW)
        if run.turns > trial.turns and repeats_itself(run.log):
            raise RejectedError(SCALABLE)
    return runs


def _items(runs: Sequence[Run], library: frozenset[str]) -> Iterator[Items]:
    """Each run's items, about nodes whose counts cannot be scaled. Which call is their k-th cannot either.

    The longest run tells best which nodes those are.
    """
    irregular = library & unscalable(runs[-1], runs[:-1])
    for number, run in enumerate(runs):
        if not (askable := irregular & unscalable(run, runs[:number])):
            raise RejectedError(SCALABLE)
        (items,) = items_from_logs([run.log], askable)
        if number and not any(items.values()):
            raise RejectedError(NOTHING_TO_ASK)
        yield items


def _near(climb: Climb, draft: Program, rung: int, known: Run) -> Run:
    """The run that comes nearest to a number of calls. It starts from one that is `known`."""
    runs: dict[int, Run] = {}
    most = min(climb.settings.limits.calls, max(RUNGS[2], 10 * rung))
    turns, calls, slope = known.turns, len(known.log), len(known.log) / known.turns
    for _ in range(_MOST_MEASUREMENTS):
        if (guess := max(1, turns + round((rung - calls) / slope))) in runs:
            break
        run = runs[guess] = known if guess == known.turns else _run(climb, draft, guess, most, rung)
        if _distance(run, rung) <= _NEAR or guess == turns:
            break
        if (slope := (len(run.log) - calls) / (guess - turns)) <= 0:
            break
        turns, calls = guess, len(run.log)
    return min(runs.values(), key=lambda run: _distance(run, rung))


def _distance(run: Run, rung: int) -> float:
    return math.exp(abs(math.log(len(run.log) / rung)))


def _settings(climb: Climb, rung: int) -> RunSettings:
    limits, patience = climb.settings.limits, _PATIENCE.get(rung, 1)
    return attrs.evolve(climb.settings, limits=attrs.evolve(limits, timeout=limits.timeout * patience))


def _run(climb: Climb, draft: Program, turns: int, most: int, rung: int = _TRIAL) -> Run:
    settings, language = _settings(climb, rung), climb.record.language
    tracer = installed().tracer(language)
    environment = settings.environments.get(language) if climb.record.requirements else None
    options = RunOptions(engine=tracer.engines[0], seed=_SEED, environment=environment, logs_calls=True)
    with pool.borrow(attrs.evolve(settings.limits, calls=most), confine=settings.confine) as sandbox:
        trace, _ = witness_in_full(tracer, with_turns(draft, turns), options, sandbox)
    if trace.outcome is Outcome.TOO_MANY_CALLS:
        raise RejectedError(TURN_TOO_LONG if rung == _TRIAL else DOES_NOT_GROW)
    if trace.calls is None:
        raise RejectedError(reasons.OF_OUTCOME[trace.outcome], trace.describe(), trace)
    return Run(turns, trace.calls)


def _rejection(climb: Climb, error: RejectedError) -> Rejection:
    return gate.rejection_of_run(error.reason, error.detail, climb.settings.limits, error.trace)


def _instance(
    climb: Climb, draft: Program, run: Run, items: Items, provenance: Provenance
) -> dict[str, bytes] | Rejection:
    record = climb.record
    candidate = Candidate(
        program=with_turns(draft, run.turns),
        library_files=frozenset(climb.files("library")),
        file=record.origin.file,
        test=record.origin.test,
        requirements=record.requirements,
    )
    assert provenance.variant is not None
    task = gate.Task(
        record.language, candidate, _settings(climb, provenance.variant.rung or 0), requires_log=True
    )
    if isinstance(seen := gate.screen(task), Rejection):
        return seen
    if isinstance(confirmed := gate.confirm((task, seen)), Rejection):
        return confirmed
    if confirmed.log_lengths != (len(run.log),) or run.log.edges() != seen.graph.edges:
        return Rejection(NOT_REPEATABLE)
    files = instance_files(record.language, candidate, seen, confirmed, provenance)
    stored = json.loads(files["instance.json"])
    return files | {"instance.json": with_items(stored, len(run.log), items)}
