import textwrap
import unittest

from tests.python.converting.helpers import CALC, as_named, outcomes
from traceeval.backend import reasons

# Each is a body with `?`, then what makes it right and what makes it wrong. `N` is 3.
CHECKS = [
    ("self.assertEqual(N, ?, 'message')", "3", "4"),
    ("self.assertEquals(first=N, second=?)", "3", "4"),
    ("self.assertNotEqual(N, ?)", "4", "3"),
    ("self.assertTrue(N == 0 or ?)", "1", "0"),
    ("self.assertFalse(N and ?)", "0", "1"),
    ("self.assertIs(N > 0, ?)", "True", "int(1)"),
    ("self.assertIsNot(N > 0, ?)", "int(1)", "True"),
    ("self.assertIsNone(N and ?)", "None", "0"),
    ("self.assertIsNotNone(N and ?)", "0", "None"),
    ("self.assertIn(N, ?)", "[3]", "[]"),
    ("self.assertNotIn(N, ?)", "[]", "[3]"),
    ("self.assertIsInstance(N, ?)", "int", "str"),
    ("self.assertNotIsInstance(N, ?)", "str", "int"),
    ("self.assertLess(N, ?)", "4", "3"),
    ("self.assertLessEqual(N, ?)", "3", "2"),
    ("self.assertGreater(N, ?)", "2", "3"),
    ("self.assertGreaterEqual(N, ?)", "3", "4"),
    ("self.assertAlmostEqual(N, ?)", "3 + 1e-9", "3.00001"),
    ("self.assertAlmostEqual(N, 3.04, places=?)", "1", "2"),
    ("self.assertNotAlmostEqual(N, 4, delta=?)", "0.5", "1"),
    ("self.assertRegex(str(N), ?)", "'3'", "'4'"),
    ("self.assertNotRegex(str(N), ?)", "'4'", "'3'"),
    ("self.assertCountEqual([N, [], 3], ?)", "([], 3, 3)", "([], [], 3)"),
    ("self.assertListEqual([N], ?)", "[3]", "(3,)"),
    ("self.assertTupleEqual((N,), ?)", "(3,)", "(4,)"),
    ("self.assertSequenceEqual([N], ?)", "(3,)", "(3, 3)"),
    ("self.assertSetEqual({N}, ?)", "frozenset([3])", "{3, 4}"),
    ("self.assertDictEqual({N: 1}, ?)", "{3: 1}", "{3: 2}"),
    ("self.assertDictContainsSubset({N: 1}, ?)", "{3: 1, 4: 1}", "{4: 1}"),
    ("self.assertMultiLineEqual(str(N), ?)", "'3'", "'4'"),
    ("self.assertRaises(TypeError, add, 1, ?)", "'x'", "1"),
    ("self.assertRaisesRegex(TypeError, ?, add, *[1, 'x'])", "'x'", "'y'"),
    ("with self.assertRaises(TypeError) as c: add(1, 'x')\nself.assertIn(?, str(c.exception))", "'x'", "'y'"),
    ("self.assertWarns(?, old)", "DeprecationWarning", "UserWarning"),
    ("with self.assertWarnsRegex(Warning, ?) as c: old()\nassert c.warning.args", "'gone'", "'y'"),
    (
        "with self.assertLogs('calc') as c: shout('a')\nassert c.output == [?]",
        "'WARNING:calc:shouted a'",
        "''",
    ),
    ("with self.assertLogs(level=?): shout('a')", "'INFO'", "'ERROR'"),
    ("with self.assertNoLogs('calc', ?): shout('a')", "'ERROR'", "'INFO'"),
    ("for n in 3, ?:\n with self.subTest(n=n): self.assertEqual(N, n)", "3", "4"),
    ("same = self.assertEqual\nsame(N, ?)", "3", "4"),
    ("if N == ?: self.fail()", "4", "3"),
    ("if N == ?: self.skipTest('no')", "4", "3"),
    ("self.addCleanup(add, 1, ?)", "1", "'x'"),
    ("with unittest.mock.patch('calc.check', abs): self.assertEqual(add(-1, 1), ?)", "2", "0"),
]


def test_every_assertion_passes_when_right_and_fails_when_wrong(tmp_path):
    covered = " ".join(body for body, *_ in CHECKS)
    old_names = {"assertAlmostEquals", "assertNotAlmostEquals", "assertNotEquals", "assert_"}
    recent = {name for name in dir(unittest.TestCase) if name.endswith(("With", "Attr", "Subclass"))}
    methods = {name for name in dir(unittest.TestCase) if name.startswith("assert") and "Regexp" not in name}
    assert {name for name in methods - old_names - recent if f"{name}(" not in covered} == set()
    text = "import unittest.mock\nfrom calc import *\nclass Cases(unittest.TestCase):\n"
    for number, (body, *values) in enumerate(CHECKS):
        for kind, value in zip(("right", "wrong"), values, strict=True):
            filled = "N = add(1, 2)\n" + body.replace("?", value)
            text += f" def test_{number}_{kind}(self):\n{textwrap.indent(filled, '  ')}\n"
    results = outcomes(tmp_path, {"calc.py": CALC, "tests.py": text})
    assert len(results) == 2 * len(CHECKS)
    assert results == as_named(results)


def test_set_up_and_tests_are_inherited_across_files(tmp_path):
    files = {
        "calc/__init__.py": CALC,
        "calc/tests/__init__.py": "",
        "calc/tests/base.py": """
            from unittest import TestCase
            from .. import add

            class Base(TestCase):
                @classmethod
                def setUpClass(cls):
                    super().setUpClass()
                    cls.steps = ["class"]

                def setUp(self):
                    TestCase.setUp(self)
                    self.steps.append("base")

                def assertSum(self, total):
                    self.assertEqual(add(1, 2), total)

            class Mixin:
                def setUp(self):
                    super().setUp()
                    self.steps.append("mixin")

                def test_sum(self):
                    self.assertEqual(self.steps, ["class", "base", "mixin"])
                    self.assertSum(self.total)
        """,
        "calc/tests/test_add.py": """
            import unittest
            from unittest.mock import patch
            from . import base

            class Right(base.Mixin, base.Base):
                total = 3

            class Wrong(base.Mixin, base.Base):
                total = 4

            class WrongAfterwards(Right):
                def tearDown(self):
                    self.assertSum(0)

            @patch("calc.check", return_value=2)
            class Patched(base.Base):
                def test_it(self, check):
                    self.assertSum(4)

            class Asynchronous(unittest.IsolatedAsyncioTestCase):
                async def asyncSetUp(self):
                    self.one = 1

                async def test_it(self):
                    self.assertEqual(base.add(self.one, 1), 2)

            class OwnMeaning(base.Base):
                def assertLess(self, a, b):
                    base.add(a, b)

                def test_it(self):
                    self.assertLess(2, 1)
        """,
    }
    results = outcomes(tmp_path, files)
    assert len(results) == 6
    assert results == as_named(results)


def test_skips(tmp_path):
    text = """
        import unittest
        from calc import add

        @unittest.skip("no")
        class All(unittest.TestCase):
            def test_it(self): add(1, 2)

        class Some(unittest.TestCase):
            @unittest.expectedFailure
            def test_expected(self): add(1, 2)
            @unittest.skipUnless(False, "no")
            def test_unless(self): add(1, 2)
            @unittest.skipIf(False, "no")
            def test_runs(self): add(1, 2)
            def test_as_a_value(self): list(map(self.assertEqual, [add(1, 2)], [4]))
            def test_bare_skip(self):
                add(1, 2)
                raise unittest.SkipTest
    """
    assert outcomes(tmp_path, {"calc.py": CALC, "test_calc.py": text}) == {
        **dict.fromkeys(("All.test_it", "Some.test_expected", "Some.test_unless"), reasons.MARKED_SKIP),
        "Some.test_runs": "passes",
        "Some.test_as_a_value": reasons.UNSUPPORTED,
        "Some.test_bare_skip": "fails",
    }
