"""The call log of a Python test that runs alone."""

import attrs
import pytest

from tests.support import log_of, write
from traceeval.backend import SuiteTest
from traceeval.backend.sources import open_source
from traceeval.recording.running import SUITE_LIMITS, log_alone, suites_of
from traceeval.tracing.settings import RunSettings

PROJECT = {
    "lib.py": "def leaf(): pass\ndef walk(n):\n    if n: walk(n - 1)\n    leaf()\nwalk(3)",
    "test_lib.py": """
        import lib, pytest
        @pytest.fixture
        def ready():
            yield lib.leaf()
            lib.leaf()
        def test_short(ready): assert not any(lib.walk(n) for n in [1])
        def test_long(): lib.walk(50)
        def test_failing(): assert lib.leaf()
        """,
}


@pytest.mark.parametrize("engine", ["probe", "settrace"])
def test_a_passing_test_within_the_limit_has_a_log_from_set_up_to_tear_down(tmp_path, python, engine):
    settings = RunSettings.of(None, attrs.evolve(SUITE_LIMITS, calls=100), True, python)
    tests = [SuiteTest(f"test_lib.py::test_{name}", "test_lib.py") for name in ("long", "short", "failing")]
    with open_source(write(tmp_path, PROJECT)) as source, suites_of(source, "python", settings) as suites:
        logs = log_alone(next(suites), tests, settings, engine=engine)
    expected = "test_lib.ready .leaf:0 test_lib.test_short .walk:2 .walk:3 .leaf:4 .leaf:3 .leaf:0"
    assert logs == {tests[1]: log_of(expected, "lib.")}
