"""Translates unittest's assertion methods and `pytest.approx` into plain `assert` statements."""

import ast

from traceeval_python.converting.writing import Writer, arguments, is_none

ALIASES = {
    "assertEquals": "assertEqual",
    "failUnlessEqual": "assertEqual",
    "assertNotEquals": "assertNotEqual",
    "failIfEqual": "assertNotEqual",
    "assert_": "assertTrue",
    "failUnless": "assertTrue",
    "failIf": "assertFalse",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assertItemsEqual": "assertCountEqual",
    "assertRegexpMatches": "assertRegex",
    "assertNotRegexpMatches": "assertNotRegex",
    "assertRaisesRegexp": "assertRaisesRegex",
    "failUnlessRaises": "assertRaises",
}

_BOTH = "_first, _second = A, B\n"


def _same(kind: str) -> str:
    return f"{_BOTH}assert isinstance(_first, {kind}) and isinstance(_second, {kind}) and _first == _second"


_FORMS = {
    "assertTrue": ("expr", "assert A"),
    "assertFalse": ("expr", "assert not A"),
    "assertIsNone": ("obj", "assert A is None"),
    "assertIsNotNone": ("obj", "assert A is not None"),
    "assertEqual": ("first second", "assert A == B"),
    "assertNotEqual": ("first second", "assert A != B"),
    "assertIs": ("expr1 expr2", "assert A is B"),
    "assertIsNot": ("expr1 expr2", "assert A is not B"),
    "assertIn": ("member container", "assert A in B"),
    "assertNotIn": ("member container", "assert A not in B"),
    "assertLess": ("a b", "assert A < B"),
    "assertLessEqual": ("a b", "assert A <= B"),
    "assertGreater": ("a b", "assert A > B"),
    "assertGreaterEqual": ("a b", "assert A >= B"),
    "assertIsInstance": ("obj cls", "assert isinstance(A, B)"),
    "assertNotIsInstance": ("obj cls", "assert not isinstance(A, B)"),
    "assertIsSubclass": ("cls superclass", "assert issubclass(A, B)"),
    "assertNotIsSubclass": ("cls superclass", "assert not issubclass(A, B)"),
    "assertHasAttr": ("obj name", "assert hasattr(A, B)"),
    "assertNotHasAttr": ("obj name", "assert not hasattr(A, B)"),
    "assertStartsWith": ("s prefix", "assert A.startswith(B)"),
    "assertNotStartsWith": ("s prefix", "assert not A.startswith(B)"),
    "assertEndsWith": ("s suffix", "assert A.endswith(B)"),
    "assertNotEndsWith": ("s suffix", "assert not A.endswith(B)"),
    "assertRegex": ("text expected_regex", "assert re.search(B, A)"),
    "assertNotRegex": ("text unexpected_regex", "assert not re.search(B, A)"),
    "assertListEqual": ("list1 list2", _same("list")),
    "assertTupleEqual": ("tuple1 tuple2", _same("tuple")),
    "assertDictEqual": ("d1 d2", _same("dict")),
    "assertMultiLineEqual": ("first second", _same("str")),
    "assertSetEqual": (
        "set1 set2",
        _BOTH + "assert not _first.difference(_second) and not _second.difference(_first)",
    ),
    "assertSequenceEqual": (
        "seq1 seq2",
        _BOTH + "assert len(_first) == len(_second) and (_first == _second or list(_first) == list(_second))",
    ),
    "assertCountEqual": (
        "first second",
        "_first, _second = list(A), list(B)\n"
        "assert all(_first.count(_item) == _second.count(_item) for _item in _first + _second)",
    ),
    "assertDictContainsSubset": (
        "subset dictionary",
        _BOTH + "assert all(_key in _second and _first[_key] == _second[_key] for _key in _first)",
    ),
}
NAMES = frozenset(_FORMS)


def assertion(writer: Writer, method: str, call: ast.Call) -> list[ast.stmt] | None:
    """Translates a call such as `self.assertEqual(a, b)`. Returns None if it has no translation."""
    if method in ("assertAlmostEqual", "assertNotAlmostEqual"):
        return _almost_equal(writer, call, negated="Not" in method)
    if method not in _FORMS:
        return None
    names, template = _FORMS[method]
    given = arguments(call, f"{names} msg", required=len(names.split()))
    if given is None:
        return None
    return writer.statements(
        template, **{"AB"[place]: given[name] for place, name in enumerate(names.split())}
    )


def _almost_equal(writer: Writer, call: ast.Call, *, negated: bool) -> list[ast.stmt] | None:
    given = arguments(call, "first second places msg delta", required=2)
    if given is None:
        return None
    if is_none(given.get("delta")):
        close = "round(abs(_first - _second), LIMIT) == 0"
        limit = ast.Constant(7) if is_none(given.get("places")) else given["places"]
    else:
        close, limit = "abs(_first - _second) <= LIMIT", given["delta"]
    template = f"{_BOTH}assert {'not' * negated} (_first == _second or {close})"
    return writer.statements(template, A=given["first"], B=given["second"], LIMIT=limit)


def approximately(writer: Writer, actual: ast.expr, approx: ast.Call) -> ast.expr | None:
    """Translates `actual == approx(...)` for numbers, sequences and dicts, or returns None."""
    given = arguments(approx, "expected rel abs", required=1)
    if given is None:
        return None
    expected = given["expected"]
    parts = {"REL": ast.Constant(1e-6), "ABS": ast.Constant(1e-12)} | {
        name.upper(): given[name] for name in ("rel", "abs") if not is_none(given.get(name))
    }
    only_absolute = is_none(given.get("rel")) and not is_none(given.get("abs"))
    tolerance = "ABS" if only_absolute else "max(REL * abs(_want), ABS)"
    # Subtracting turns the infinite tolerance of an infinite expectation into a NaN, which fails.
    close = f"_got == _want or abs(_got - _want) - {tolerance} <= 0"
    sequence = "zip(_actual, _expected) if len(_actual) == len(_expected) else [(0, float('nan'))]"
    mapping = (
        "[(_actual[_key], _expected[_key]) for _key in _expected] "
        "if _actual.keys() == _expected.keys() else [(0, float('nan'))]"
    )
    if isinstance(expected, ast.Constant | ast.UnaryOp):
        loops = "for _got, _want in [(A, B)]"
    else:
        if isinstance(expected, ast.List | ast.Tuple | ast.ListComp):
            pairs = sequence
        elif isinstance(expected, ast.Dict | ast.DictComp):
            pairs = mapping
        else:
            pairs = (
                f"({mapping}) if isinstance(_expected, dict) else "
                f"({sequence}) if isinstance(_expected, (list, tuple)) else [(_actual, _expected)]"
            )
        loops = f"for _actual, _expected in [(A, B)] for _got, _want in ({pairs})"
    return writer.expression(f"all({close} {loops})", A=actual, B=expected, **parts)
