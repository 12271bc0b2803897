"""Small libraries whose tests once vanished, or got another's helpers."""

import json

import pytest

import traceeval
from tests.java.helpers import needs_java
from tests.support import FAULTS, command, write
from traceeval.backend.reasons import NEEDS_ITS_RUNNER


def build(source, tmp_path):
    """The accepted instances, and each other test's reason."""
    result = command("build", source, "-o", tmp_path / "corpus", "--jobs", 1, "--log", tmp_path / "log")
    assert result.exit_code == 0, (tmp_path / "log").read_text()
    lost = {
        one["test"]: one["reason"] for one in map(json.loads, (tmp_path / "log").read_text().splitlines())
    }
    assert ("--in-place" in result.stdout.splitlines()[-1]) == bool(lost)
    return traceeval.load(tmp_path / "corpus"), lost


@pytest.mark.parametrize(
    ("name", "tests", "lost_tests"),
    [
        ("py-pytest-settings", 5, {"it_counts_hands", "DescribeLinks.test_links", "test_spans"}),
        ("js-mocha-root-hooks", 4, {"imports the library > root hook"}),
        pytest.param("java-inherited-nested", 5, None, marks=[needs_java, pytest.mark.heavy]),
        ("py-shadowed-stdlib", 1, set()),
        ("py-long-expression", 1, set()),
    ],
)
def test_each_test_is_accepted_or_left_to_its_runner(tmp_path, name, tests, lost_tests):
    corpus, lost = build(FAULTS / name, tmp_path)
    assert len(corpus) + len(lost) == tests
    assert set(lost.values()) <= {NEEDS_ITS_RUNNER}
    assert lost_tests is None or set(lost) == lost_tests


def test_each_library_of_a_monorepo_has_its_own_fixtures_and_helpers(tmp_path):
    corpus, lost = build(FAULTS / "py-monorepo", tmp_path)
    assert (len(corpus), lost) == (4, {})
    values = {"oven": ("return 10", "return 5"), "fridge": ("return 4", "return 0")}
    for instance in corpus:
        origin = instance.record.origin
        expected = values[origin.file.split("/")[1]][origin.test == "test_sample"]
        assert any(expected in text for path, text in instance.texts.items() if path.startswith("tests/"))


@pytest.mark.heavy
@pytest.mark.parametrize("terms", [350, 1500])
@pytest.mark.parametrize("language", ["python", "javascript", pytest.param("java", marks=needs_java)])
def test_a_long_expression_costs_no_test(tmp_path, language, terms):
    long = " + ".join(["x"] * terms)
    files = {
        "python": {
            "lib.py": f"def a(): return b(1)\ndef b(x): return {long}\n",
            "test_a.py": "import lib\ndef test_a(): assert lib.a()",
        },
        "javascript": {
            "lib.js": f"function b(x) {{ return {long}; }}\nexports.a = () => b(1);",
            "test/a.js": "const lib = require('../lib');\nit('a', () => { lib.a(); });",
        },
        "java": {
            "src/main/java/Lib.java": "class Lib { static int a() { return b(1); }\n"
            f"static int b(int x) {{ return {long}; }} }}",
            "src/test/java/LibTest.java": "class LibTest { @org.junit.Test public void a() { Lib.a(); } }",
        },
    }
    corpus, lost = build(write(tmp_path / "long", files[language]), tmp_path)
    assert (len(corpus), lost) == (1, {})
