import json
from unittest import mock

import attrs
import pytest

import traceeval
from tests.building.helpers import LIBRARY, Scripted, build_from, candidate
from traceeval.backend import Candidate, Program, Skipped
from traceeval.backend.reasons import THIRD_PARTY, TOO_LONG
from traceeval.backend.registry import installed
from traceeval.building.gate import gate, reasons
from traceeval.sandbox import Outcome

SET_ORDER = LIBRARY + "".join(f"def f_{letter}(): pass\n" for letter in "abcdefgh")
SET_ORDER += "def first(): globals()['f_' + next(iter(set('abcdefgh')))]()\n"


@pytest.mark.parametrize(
    ("generated", "reason"),
    [
        (candidate("lib.trunk(); assert lib.leaf() == 2"), reasons.OF_OUTCOME[Outcome.CRASH]),
        (candidate("lib.trunk(); import attrs"), reasons.OF_OUTCOME[Outcome.CRASH]),
        (candidate("lib.trunk("), reasons.OF_OUTCOME[Outcome.SYNTAX_ERROR]),
        (candidate("def f(): lib.leaf()\nf()"), reasons.TOO_FEW_EDGES),
        (candidate("lib.countdown(3)"), reasons.TOO_FEW_EDGES),
        (candidate("lib.leaf(); lib.other()"), reasons.NO_EDGE_FROM_LIBRARY),
        (candidate("lib.leaf(); lib.countdown(3)"), reasons.NO_EDGE_FROM_LIBRARY),
        (candidate("lib.trunk(); import os; os.system('true')"), reasons.STARTS_PROCESS),
        (candidate("lib.trunk()", **{"data.txt": ""}), reasons.NOT_SOURCE),
        (candidate("lib.trunk()" + "\n" * 400), TOO_LONG),
        (candidate("lib.first()", SET_ORDER), reasons.UNSTABLE),
        (candidate("import sys; lib.trunk(); sys.settrace(None); lib.both()"), reasons.SECOND_ENGINE_FAILED),
        (Skipped(reason="needs a database", file="tests.py"), "needs a database"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_rejection_has_its_reason(tmp_path, monkeypatch, generated, reason):
    summary = build_from([generated], tmp_path, monkeypatch, log=tmp_path / "log")
    assert (summary.accepted, summary.rejected) == (0, {reason: 1})
    assert "No program of lib was accepted" in str(summary.failures[0])
    assert json.loads((tmp_path / "log").read_text())["reason"] == reason


@pytest.mark.parametrize(
    ("engine", "instead", "reason"),
    [(None, "1 / 0", reasons.FAILS_UNTRACED), ("settrace", "lib.both()", reasons.ENGINES_DISAGREE)],
)
def test_every_witness_must_agree(tmp_path, monkeypatch, engine, instead, reason):
    tracer = type(installed().tracer("python"))
    run = tracer.run

    def one_runs_another_program(self, program, options, sandbox):
        return run(
            self, candidate(instead).program if options.engine == engine else program, options, sandbox
        )

    monkeypatch.setattr(tracer, "run", one_runs_another_program)
    assert build_from([candidate("lib.trunk()")], tmp_path, monkeypatch).rejected == {reason: 1}


@pytest.mark.parametrize(("faults", "rejected"), [(1, {}), (2, {reasons.BACKEND_ERROR: 1})])
def test_only_a_fault_that_repeats_costs_a_program(tmp_path, monkeypatch, faults, rejected):
    errors = [SystemError("a race")] * faults
    run = mock.Mock(wraps=gate.witness_in_full, side_effect=errors + [mock.DEFAULT] * 5)
    monkeypatch.setattr(gate, "witness_in_full", run)
    assert build_from([candidate("lib.trunk()")], tmp_path, monkeypatch).rejected == rejected


@pytest.mark.parametrize(("faults", "hardness"), [(1, 1), (2, None)])
def test_a_crash_of_the_baseline_costs_only_the_hardness(tmp_path, monkeypatch, faults, hardness):
    baseline = installed().static_baselines["python"]
    answers = [SystemError("a race")] * faults + [traceeval.CallGraph()]
    monkeypatch.setattr(type(baseline), "predict", mock.Mock(side_effect=answers))
    assert build_from([candidate("lib.trunk()")], tmp_path, monkeypatch).accepted == 1
    assert traceeval.load(tmp_path / "corpus")[0].hardness == hardness


@pytest.mark.parametrize(("reason", "is_advised"), [(THIRD_PARTY, True), (TOO_LONG, False)])
def test_tests_lost_to_conversion_point_to_recording_in_place(tmp_path, monkeypatch, reason, is_advised):
    summary = build_from([Skipped(reason=reason, file="tests.py")], tmp_path, monkeypatch)
    assert ("--in-place" in str(summary).splitlines()[-1]) == is_advised
    assert ("--in-place" in str(summary.failures[0])) == is_advised


def test_another_name_for_the_test_is_no_novelty(tmp_path, monkeypatch):
    outputs = [
        candidate("def one(): lib.trunk()\none()", name="one"),
        candidate("def two(): lib.trunk()\ntwo()", name="two"),
        candidate("lib.apply(lambda: 0)", name="callback"),
    ]
    summary = build_from(outputs, tmp_path, monkeypatch)
    assert summary.rejected == {reasons.DUPLICATE: 1}
    assert {one.record.origin.test for one in traceeval.load(tmp_path / "corpus")} == {"one", "callback"}


def test_a_duplicate_stands_in_when_the_first_fails_later(tmp_path, monkeypatch):
    outputs = [
        candidate("import sys; lib.trunk(); sys.settrace(None)"),
        candidate("lib.trunk()", name="second"),
    ]
    assert build_from(outputs, tmp_path, monkeypatch).rejected == {reasons.SECOND_ENGINE_FAILED: 1}
    assert traceeval.load(tmp_path / "corpus")[0].record.origin.test == "second"


def test_the_record(tmp_path, monkeypatch):
    summary = build_from([candidate("lib.trunk()")], tmp_path, monkeypatch)
    assert summary.share_never_ran == 4 / 6
    (instance,) = traceeval.load(tmp_path / "corpus")
    record = instance.record
    assert instance.graph.edges == {("main", "lib.trunk"), ("lib.trunk", "lib.leaf")}
    assert set(instance.nodes) == instance.graph.nodes == {"main", *instance.library_nodes}
    assert record.files == {"lib.py": "library", "main.py": "driver"}
    assert (record.origin.name, record.origin.file, record.harness.generator) == (
        "lib",
        "tests.py",
        "scripted",
    )
    runs = [(witness.engine, witness.seed) for witness in record.witnesses]
    assert runs == [("probe", 0), ("probe", 1), ("probe", 2), (None, 0), ("settrace", 0)]
    assert {witness.confinement for witness in record.witnesses} == {"landlock+seccomp"}
    assert (instance.hardness, instance.static_baseline.edges) == (0, instance.graph.edges)
    assert str(tmp_path) not in (instance.folder / "instance.json").read_text()


def test_a_cap_prefers_what_reaches_new_functions(tmp_path, monkeypatch):
    drivers = {"few": "lib.trunk()", "many": "lib.trunk(); lib.both()", "new": "lib.apply(lambda: 0)"}
    outputs = [candidate(driver, name=name) for name, driver in drivers.items()]
    build_from(outputs, tmp_path, monkeypatch, limit=2)
    assert {one.record.origin.test for one in traceeval.load(tmp_path / "corpus")} == {"many", "new"}
    raised = build_from(outputs, tmp_path, monkeypatch, limit=5)
    assert (raised.accepted, raised.added, raised.rejected) == (3, 1, {})


def test_languages_share_the_cap(tmp_path, monkeypatch):
    files = {"main.js": b"require('./lib').f()", "lib.js": b"function g() {}\nexports.f = () => g()"}
    script = Candidate(program=Program(files), library_files=frozenset({"lib.js"}), file="t.js", test="t")
    drivers = ["lib.trunk()", "lib.both()", "lib.apply(lib.leaf)", "lib.apply(lib.other)"]
    for limit, javascript, expected in (
        (4, script, {"javascript": 1, "python": 3}),
        (2, attrs.evolve(script, library_files=frozenset()), {"python": 2}),
    ):
        folder = tmp_path / str(limit)
        folder.mkdir()
        generators = [Scripted(list(map(candidate, drivers))), Scripted([javascript], "javascript")]
        build_from(generators, folder, monkeypatch, limit=limit)
        assert traceeval.load(folder / "corpus").languages == expected
