import textwrap

from tests.python.converting.helpers import CALC, as_named, outcomes, outputs_of
from traceeval.backend import Candidate, reasons
from traceeval_python.converting import parameters, skipping

# Each is a body with `?`, then what makes it right and what makes it wrong.
CHECKS = [
    ("assert add(1, 2) == ?", "3", "4"),
    ("with pytest.raises(TypeError): add(1, ?)", "'x'", "2"),
    ("with pytest.raises(?): add(1, 'x')", "(KeyError, TypeError)", "KeyError"),
    ("with pytest.raises(TypeError, match=?): add(1, 'x')", "'number: x'", "'other'"),
    ("with pytest.raises(TypeError) as info: add(1, 'x')\nassert ? in str(info.value)", "'x'", "'y'"),
    ("with pytest.raises(TypeError) as info: add(1, 'x')\ninfo.match(?)", "'number'", "'y'"),
    ("with pytest.raises(TypeError) as info: add(1, 'x')\nassert info.typename == ?", "'TypeError'", "''"),
    ("pytest.raises(TypeError, add, 1, b=?)", "'x'", "2"),
    ("pytest.raises(TypeError, add, 1, ?)", "str(1)", "check('x')"),
    ("try:\n add(1, ?)\n pytest.fail('no')\nexcept Exception: pass", "'x'", "2"),
    ("with pytest.warns(?): old()", "DeprecationWarning", "UserWarning"),
    ("with pytest.warns(match=?) as seen: old()\nassert len(seen) == 1", "'gone'", "'here'"),
    ("with pytest.deprecated_call(): ?", "old()", "add(1, 2)"),
    ("assert add(0.1, 0.2) == pytest.approx(?)", "0.3", "0.3001"),
    ("assert add(0.1, 0.2) != pytest.approx(?)", "0.4", "0.3"),
    ("assert add(1, 2) == pytest.approx(?)", "3", "float('inf')"),
    ("assert pytest.approx(3.05, abs=?) == add(1, 2)", "0.1", "0.01"),
    ("assert [add(0.1, 0.2), 1] == pytest.approx(?)", "[0.3, 1]", "[0.3]"),
    ("want = ?\nassert {'a': add(0.1, 0.2)} == pytest.approx(want)", "{'a': 0.3}", "{'b': 0.3}"),
    (
        "shout('a')\ncapsys.readouterr()\nshout('b')\nassert capsys.readouterr().out == ?",
        "'B\\n'",
        "'A\\nB\\n'",
    ),
    ("shout('a')\nassert caplog.messages == [?] and 'calc' in caplog.text", "'shouted a'", "''"),
    ("old()\nassert len(recwarn) == ?", "1", "0"),
    ("monkeypatch.setattr('calc.check', abs)\nassert add(-1, 2) == ?", "3", "1"),
    ("monkeypatch.setattr(calc, 'check', abs)\nmonkeypatch.undo()\nassert add(-1, 2) == ?", "1", "3"),
    ("monkeypatch.setenv('N', '2')\nassert add(1, int(os.environ['N'])) == ?", "3", "1"),
    ("mocker.patch('calc.check', return_value=5)\nassert add(1, 2) == ?", "10", "3"),
    ("(tmp_path / 'n').write_text('2')\nassert add(1, len(os.listdir(tmp_path))) == ?", "2", "1"),
    ("re = abs = 1\nwith pytest.raises(TypeError, match=?): add(re, 'x')", "'x'", "'y'"),
    ("add(1, 2)\nif ?: sys.exit(0)", "False", "True"),
]
FIXTURES = ("capsys", "caplog", "recwarn", "monkeypatch", "mocker", "tmp_path")


def test_checks_pass_when_right_and_fail_when_wrong(tmp_path):
    text = "import os, sys, pytest, calc\nfrom calc import *\n"
    for number, (body, *values) in enumerate(CHECKS):
        wanted = ", ".join(name for name in FIXTURES if name in body)
        for kind, value in zip(("right", "wrong"), values, strict=True):
            text += f"def test_{number}_{kind}({wanted}):\n{textwrap.indent(body.replace('?', value), ' ')}\n"
    results = outcomes(tmp_path, {"calc.py": CALC, "tests/test_calc.py": text})
    assert len(results) == 2 * len(CHECKS)
    assert results == as_named(results)


def test_fixtures_and_set_up_run_in_order(tmp_path):
    files = {
        "calc.py": CALC,
        "conftest.py": """
            import pytest
            from calc import add

            @pytest.fixture
            def base():
                return add(1, 1)
        """,
        "tests/shared.py": "LOG = []",
        "tests/conftest.py": """
            import pytest
            from shared import LOG

            @pytest.fixture(autouse=True)
            def first():
                LOG.append("auto")

            @pytest.fixture
            def base(base):
                return base * 10
        """,
        "tests/test_it.py": """
            import asyncio
            from unittest import mock
            from pytest import fixture, mark
            from calc import add
            from shared import LOG

            @fixture(name="box")
            def make_box(base):
                box = [base]
                yield box
                assert box == []

            @fixture
            def finalized(request):
                box = [1]
                request.addfinalizer(lambda: 1 / len(box))
                return box

            def test_chain(box):
                assert LOG == ["auto"] and box.pop() == 20

            def test_wrong_in_teardown(box):
                add(1, 2)

            def test_finalizer(finalized):
                add(1, 2)

            def test_wrong_in_finalizer(finalized):
                add(1, finalized.pop())

            @mock.patch("calc.check", return_value=1)
            def test_mock_argument(check, base):
                assert add(base, base) == 2 and check.call_count == 2

            @mark.asyncio
            async def test_async_wrong():
                await asyncio.sleep(0)
                assert add(1, 1) == 3

            async def test_async():
                assert add(1, 1) == 2

            @mark.filterwarnings("error")
            def test_wrong_to_warn():
                from calc import old
                old()

            class TestGroup:
                @classmethod
                def setup_class(cls):
                    cls.one = 1

                def setup_method(self, method):
                    self.name = method.__name__

                @fixture
                def two(self):
                    return add(self.one, 1)

                def test_method(self, two):
                    assert (self.name, two) == ("test_method", 2)

                class TestInner:
                    def test_wrong(self):
                        assert add(1, 1) == 3
        """,
    }
    results = outcomes(tmp_path, files)
    assert len(results) == 10
    assert results == as_named(results)


def test_each_parameter_set_is_a_program(tmp_path):
    text = """
        import pytest
        from calc import add
        parametrize = pytest.mark.parametrize
        ROWS = [(1, 2), pytest.param(2, 9, id="bad"), pytest.param(0, 0, marks=pytest.mark.xfail)]

        @parametrize("a, total", ROWS)
        def test_rows(a, total):
            assert add(a, 1) == total

        @parametrize("a", [1, 2])
        @parametrize("b", [1, 2])
        def test_grid(a, b):
            assert add(a, b) < 4

        @parametrize("a", range(5))
        def test_computed(a):
            assert add(a, 0) < 4

        @pytest.fixture(params=[1, 5])
        def doubled(request):
            return request.param * 2

        def test_params(doubled):
            assert add(doubled, 0) == 2

        @parametrize("doubled", [3], indirect=True)
        def test_indirect(doubled):
            assert add(doubled, 0) == 6

        class TestInClass:
            ONE = 1

            @parametrize("a", [ONE])
            def test_it(self, a):
                assert add(a, 0) == 1
    """
    assert outcomes(tmp_path, {"calc.py": CALC, "test_calc.py": text}) == {
        "test_rows[0]": "passes",
        "test_rows[1:bad]": "fails",
        "test_rows[2]": reasons.MARKED_SKIP,
        **dict.fromkeys(("test_grid[0-0]", "test_grid[0-1]", "test_grid[1-0]"), "passes"),
        "test_grid[1-1]": "fails",
        "test_computed[all]": "fails",
        "test_params[0]": "passes",
        "test_params[1]": "fails",
        "test_indirect[0]": "passes",
        "TestInClass.test_it[0]": "passes",
    }


def test_a_long_table_is_sampled_and_the_rest_is_reported(tmp_path):
    text = f"import pytest, calc\n@pytest.mark.parametrize('a', {list(range(100))})\n"
    text += "def test_a(a): calc.add(a, a)"
    outputs = outputs_of(tmp_path, {"calc.py": CALC, "test_calc.py": text})
    assert sum(isinstance(one, Candidate) for one in outputs.values()) == parameters.MAX_CASES
    assert "test_a[95]" in outputs
    assert (outputs["test_a"].reason, outputs["test_a"].detail) == (skipping.TOO_MANY_CASES, "76 more")


def test_what_cannot_be_translated_is_skipped_with_a_reason(tmp_path):
    text = """
        import sys, pytest, numpy
        from calc import add
        on_python_3 = pytest.mark.skipif(sys.maxsize > 0, reason="")

        @pytest.mark.skip
        def test_skip(): add(1, 2)
        @pytest.mark.xfail(reason="")
        def test_xfail(): add(1, 2)
        @on_python_3
        def test_condition_holds(): add(1, 2)
        @pytest.mark.skipif(sys.maxsize < 0, reason="")
        def test_condition_does_not_hold(): add(1, 2)
        def test_skips_itself():
            add(1, 2)
            pytest.skip()
        def test_fixture(httpbin): add(1, 2)
        def test_third_party(): add(numpy.pi, 2)
        def test_nothing(): assert 1
        def test_yields(): yield add, 1, 2
        def test_approx_as_a_value(): assert [add(1, 2)] == [pytest.approx(3)]
        def test_jumps_out():
            with pytest.raises(TypeError):
                return add(1, 2)
    """
    assert outcomes(tmp_path, {"calc.py": CALC, "test_calc.py": text}) == {
        "test_skip": reasons.MARKED_SKIP,
        "test_xfail": reasons.MARKED_SKIP,
        "test_condition_holds": "fails",
        "test_condition_does_not_hold": "passes",
        "test_skips_itself": "fails",
        "test_fixture": reasons.UNKNOWN_FIXTURE,
        "test_third_party": reasons.THIRD_PARTY,
        "test_nothing": reasons.NO_LIBRARY_CODE,
        "test_yields": reasons.UNSUPPORTED,
        "test_approx_as_a_value": reasons.UNSUPPORTED,
        "test_jumps_out": reasons.UNSUPPORTED,
    }


def test_a_condition_in_a_string_is_left_to_pytest(tmp_path):
    tests = """
        import pytest, calc
        OLD = "sys.version_info < (3, 0)"
        @pytest.mark.skipif("sys.version_info < (3, 0)")
        def test_written(): calc.add(1, 2)
        @pytest.mark.xfail(OLD)
        def test_named(): calc.add(1, 2)
        """
    results = outcomes(tmp_path, {"calc.py": CALC, "test_calc.py": tests})
    assert results == dict.fromkeys(["test_written", "test_named"], reasons.NEEDS_ITS_RUNNER)


def test_a_name_means_the_nearest_projects_file(tmp_path):
    fixture = "import pytest\n@pytest.fixture\ndef {}(): return {!r}\n"
    files = {"conftest.py": fixture.format("shared", "top")}
    for name in "ab":
        files |= {
            f"{name}/setup.py": "",
            f"{name}/conftest.py": fixture.format("own", name),
            f"{name}/src/util.py": f"def name(): return {name!r}",
            f"{name}/tests/json/__init__.py": "",
            f"{name}/tests/test_it.py": f"""
                import json, util
                def test_{name}(own, shared):
                    assert json.dumps([own, shared, util.name()]) == '["{name}", "top", "{name}"]'
                """,
        }
    assert outcomes(tmp_path, files) == {"test_a": "passes", "test_b": "passes"}
