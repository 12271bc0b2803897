"""`record` on small pytest projects. The expected graphs are derived from docs/call-graphs.md."""

import json
import os
import re
import signal

import pytest

import traceeval
from tests.recording.helpers import edges
from tests.support import command, snapshot, spawn, wait_until, write
from traceeval import InputError, Recording
from traceeval.backend import SuiteTest
from traceeval.backend.sources import open_source
from traceeval.recording import selection
from traceeval.recording.running import SUITE_LIMITS, run_alone, suites_of
from traceeval.tracing.settings import RunSettings

SHOP = {
    "pyproject.toml": """
        [project]
        name = "shop"
        version = "1"
        [tool.pytest.ini_options]
        addopts = "-x --an-option-of-a-missing-plugin"
        python_files = "check_*.py"
    """,
    "src/shop/__init__.py": "",
    "src/shop/cart.py": """
        import functools

        def rounded(x):
            return round(x)

        @functools.cache
        def rate():
            return rounded(1.2)

        def total(prices):
            return rate() * sum(sorted(prices, key=lambda price: rounded(price)))

        def unused(): ...

        LIMIT = rounded(9.5)
    """,
    "tests/conftest.py": """
        import pytest
        from shop import cart

        @pytest.fixture(scope="session")
        def prices():
            yield [cart.rounded(1.5)]
            cart.unused()
    """,
    "tests/check_broken.py": "import a_package_that_is_missing\ndef test_never(): ...\n",
    "tests/check_cart.py": """
        import os, unittest
        from unittest import mock
        import pytest
        from shop import cart

        def test_first(prices):
            assert cart.total(prices) == 2

        def test_second(prices):
            assert (lambda: cart.total(prices))() == 2

        def test_mocked():
            with mock.patch("shop.cart.rate", return_value=3):
                assert cart.total([]) == 0

        def test_fails():
            open("left-behind", "w").close()
            assert cart.rounded(1) == 2

        def test_dies():
            os._exit(3)

        @pytest.mark.skip
        def test_skipped(): ...

        class Old(unittest.TestCase):
            def setUp(self):
                cart.rounded(0)

            def test_method(self):
                assert not os.path.exists("left-behind")
    """,
    "tests/check_fatal.py": "import os\nos._exit(1)\n",
}
FIRST = """
    conftest.prices -> shop.cart.rounded
    check_cart.test_first -> shop.cart.total
    shop.cart.total -> shop.cart.rate
    shop.cart.rate -> shop.cart.rounded
    shop.cart.total -> shop.cart.total.<lambda1>
    shop.cart.total.<lambda1> -> shop.cart.rounded
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write(tmp_path_factory.mktemp("shop"), SHOP)


@pytest.fixture(scope="module")
def recorded(shop, python, tmp_path_factory):
    before, folder = snapshot(shop), tmp_path_factory.mktemp("recording")
    recording = traceeval.record(shop, folder, environments=python)
    assert snapshot(shop) == before
    return recording, folder


def named(recording, name):
    return recording.tests[f"tests/check_cart.py::{name}"]


def test_each_test_has_the_calls_from_its_set_up_to_its_tear_down(recorded):
    recording, _ = recorded
    assert named(recording, "test_first").graph.edges == edges(FIRST)
    assert ("shop.cart.total", "shop.cart.rate") not in named(recording, "test_second").graph.edges
    assert named(recording, "test_mocked").graph.edges == edges("check_cart.test_mocked -> shop.cart.total")
    method = named(recording, "Old::test_method").graph
    assert method.edges == edges("check_cart.Old.setUp -> shop.cart.rounded")
    assert "check_cart.Old.test_method" in method.nodes
    assert recording.graph.edges == {edge for test in recording.tests.values() for edge in test.edges}
    assert recording.loading_graph.edges == edges("shop.cart -> shop.cart.rounded")


def test_what_goes_wrong_is_reported_and_the_rest_go_on(recorded):
    recording, _ = recorded
    verdicts = {
        id.rpartition("::")[2]: test.verdict for id, test in recording.tests.items() if not test.passed
    }
    assert verdicts == {"test_fails": "failed", "test_dies": "crashed", "test_skipped": "skipped"}
    assert named(recording, "test_fails").edges == (("check_cart.test_fails", "shop.cart.rounded"),)
    problems = {problem.file: problem.detail for problem in recording.problems}
    assert "a_package_that_is_missing" in problems["tests/check_broken.py"]
    assert "status 1" in problems["tests/check_fatal.py"]
    assert "--an-option-of-a-missing-plugin" in problems[""]


def test_it_says_where_a_node_is_and_which_tests_reach_it(recorded):
    recording, _ = recorded
    node = recording.nodes["shop.cart.rate"]
    assert (node.file, node.spans[0].first, node.spans[0].last) == ("src/shop/cart.py", 7, 9)
    assert recording.tests_reaching("rate") == ["tests/check_cart.py::test_first"]
    with pytest.raises(InputError, match="No node is named 'nothing'"):
        recording.tests_reaching("nothing")
    assert "tests/check_cart.py" in recording._repr_html_()


def test_a_stored_recording_reads_back_whole_or_not_at_all(recorded, tmp_path):
    recording, folder = recorded
    assert Recording.load(folder) == recording
    assert traceeval.CallGraph.load(folder / "callgraph.json") == recording.graph
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    write(tmp_path, files | {"tests.jsonl": files["tests.jsonl"].partition(b"\n")[2]})
    with pytest.raises(InputError, match="has 6 of its 7 tests"):
        Recording.load(tmp_path)


def test_an_isolated_test_finds_no_warm_cache_and_sets_up_every_fixture(shop, python):
    tests = ["::test_first", "::test_second", "test_fails", "test_method"]
    project = write(shop.parent / "whole", {path: SHOP[path] for path in SHOP if "fatal" not in path})
    recording = traceeval.record(project, isolate=True, tests=tests, environments=python, jobs=1)
    assert len(recording.tests) == 4
    assert named(recording, "test_second").graph.edges == edges(
        FIRST.replace("test_first", "test_second.<lambda1>")
        + "check_cart.test_second -> check_cart.test_second.<lambda1>\nconftest.prices -> shop.cart.unused"
    )
    assert named(recording, "Old::test_method").passed, "it saw the file that the test before it wrote"


def test_an_interrupted_recording_goes_on_past_a_test_that_hangs(tmp_path, python):
    tests = "import time\ndef test_fails(): 1 / 0\ndef test_a(): ...\n"
    tests += "def test_hangs(): time.sleep(600)\ndef test_b(): ...\n"
    project, folder = write(tmp_path / "project", {"test_it.py": tests, "lib.py": ""}), tmp_path / "recording"
    arguments = ("record", project, "-o", folder, "--python", python["python"], "--timeout", 2, "--json")
    process = spawn(*arguments)
    log = wait_until(
        lambda: next((one for one in folder.glob("unfinished/*.jsonl") if one.stat().st_size), None)
    )
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    with pytest.raises(InputError, match="unfinished"):
        Recording.load(folder)
    assert "test_fails" not in log.read_text(), "the machine may have caused that"
    log.write_text(log.read_text().replace('"detail": ""', '"detail": "from the first run"'))
    summary = json.loads(command(*arguments).stdout)
    assert summary["verdicts"] == {"failed": 1, "timeout": 1, "passed": 2}
    assert "from the first run" in Recording.load(folder).tests["test_it.py::test_a"].detail


def test_a_folder_with_other_files_is_not_written_to(shop, tmp_path):
    with pytest.raises(InputError, match="is not a recording"):
        traceeval.record(shop, write(tmp_path, {"callgraph.json": "mine"}))
    assert (tmp_path / "callgraph.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("pattern", "chosen"),
    [
        ("cart", "abc"),
        ("./t/cart.py::total", "ab"),
        ("total[1+1]", "b"),
        ("t/*::*tax", "c"),
        ("cart?py", ""),
    ],
)
def test_patterns_are_text_and_stars(pattern, chosen):
    ids = {"a": "t/cart.py::total", "b": "t/cart.py::total[1+1]", "c": "t/cart.py::total_tax"}
    assert (
        "".join(key for key, id in ids.items() if re.search(selection.tests_pattern(pattern), id)) == chosen
    )


@pytest.mark.parametrize("engine", ["probe", "settrace"])
def test_lambdas_in_an_assert_keep_their_names_where_pytest_moves_them(tmp_path, python, engine):
    files = {
        "conftest.py": """
            import ast
            from _pytest.assertion.rewrite import AssertionRewriter

            def as_pytest_7_does(rewriter, statement, visit=AssertionRewriter.visit_Assert):
                made = visit(rewriter, statement)
                for node in (node for each in made for node in ast.walk(each)):
                    ast.copy_location(node, statement)
                return made

            AssertionRewriter.visit_Assert = as_pytest_7_does
        """,
        "lib.py": "def second(_, function): return function()",
        "test_it.py": "import lib\ndef test_a():\n    assert lib.second(lambda: 1, lambda: 1)",
    }
    test = SuiteTest("test_it.py::test_a", "test_it.py")
    settings = RunSettings.of(60, SUITE_LIMITS, True, python)
    with open_source(write(tmp_path, files)) as source, suites_of(source, "python", settings) as suites:
        [suite] = suites
        seen = run_alone(suite, [test], settings, engine=engine)[test].witnessed
    assert set(seen.edges) == edges("test_it.test_a -> lib.second\nlib.second -> test_it.test_a.<lambda2>")
