import pytest

import traceeval
from tests.answering.helpers import make_corpus
from traceeval.answering.baselines import guess_blind
from traceeval.answering.reachable import follow_names
from traceeval.backend import hookimpl
from traceeval.backend.registry import Registry
from traceeval.index import CallSite, Node, ProgramIndex


def edges_of(run):
    return [set(answered.answers[0].edges) for answered in run]


def test_names_matches_every_call_site_whether_or_not_it_runs(tmp_path):
    run = traceeval.evaluate(make_corpus(tmp_path, 1), "baseline:names")
    assert edges_of(run) == [{("main", "lib.f"), ("lib.f", "lib.g"), ("lib.h", "lib.g")}]


@pytest.mark.parametrize(
    ("entry", "test", "mentioned", "others"),
    [
        ("main", "main.test_parse_args", "lib.parse", ["lib", "lib.format", "lib.C.__init__"]),
        (
            "Main:main(java.lang.String[])",
            "p.CTest:testParse()",
            "p.C:parse(java.lang.String)",
            ["p.C:<init>()"],
        ),
    ],
)
def test_blind_reads_what_it_can_off_the_names(entry, test, mentioned, others):
    inner = f"{test}.<lambda1>"
    assert guess_blind([entry, test, inner, mentioned, *others]) == {
        (entry, test),
        (test, inner),
        (test, mentioned),
    }


def test_static_is_handed_only_sources_and_a_crash_costs_one_instance(tmp_path, monkeypatch):
    handed = []

    class Backend:
        TRACEEVAL_HOOK_VERSION = 1
        language = "toy"

        @hookimpl
        def traceeval_static_baseline(self):
            return self

        def predict(self, program):
            handed.append(list(program.files))
            if b"a_1" in program.files["main.toy"]:
                raise RecursionError
            return traceeval.CallGraph([("lib.f", "lib.g")])

    registry = Registry()
    registry.register("toy", Backend())
    monkeypatch.setattr("traceeval.answering.baselines.installed", lambda: registry)
    run = traceeval.evaluate(make_corpus(tmp_path, 2), "baseline:static")
    assert handed == [["lib.toy", "main.toy"]] * 2
    assert (edges_of(run), run.summary().failures) == ([{("lib.f", "lib.g")}, set()], {"error": 1})


def test_without_its_backend_static_gives_the_stored_answer_or_says_what_is_missing(tmp_path):
    run = traceeval.evaluate(make_corpus(tmp_path, 1), "baseline:static")
    assert edges_of(run) == [{("main", "lib.f")}]
    assert "stored by the build" in run.info.notes[0]
    (tmp_path / "toy/a_0/instance.json").unlink()
    with pytest.raises(traceeval.UnavailableError, match="No backend for toy"):
        traceeval.evaluate(tmp_path, "baseline:static")


def test_reachable_follows_names_from_the_start_with_one_target_and_the_lambdas():
    def node(name, kind="function"):
        return Node(name, kind, "a", (), name.rpartition(".")[2] if kind == "function" else None)

    functions = map(node, ("lib.B.get", "lib.A.run", "lib.A.get", "lib.idle", "lib.helper"))
    lambdas = (node(f"{parent}.<lambda1>", "lambda") for parent in ("lib", "lib.A.run", "lib.idle"))
    sites = [("main", "run"), ("lib.A.run", "get"), ("lib.idle", "helper"), ("lib.A.run.<lambda1>", "helper")]
    index = ProgramIndex(
        (node("main", "top_level"), node("lib", "top_level"), *functions, *lambdas),
        tuple(CallSite(*site, 1) for site in sites),
    )
    assert follow_names(index, ["main", "lib"], {"lib"}) == {
        ("main", "lib.A.run"),
        ("lib.A.run", "lib.A.get"),
        ("lib.A.run", "lib.A.run.<lambda1>"),
        ("lib.A.run.<lambda1>", "lib.helper"),
    }
