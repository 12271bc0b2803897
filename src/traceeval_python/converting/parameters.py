"""Expands a parametrized test into its cases."""

import ast
import math
from collections.abc import Iterator

import attrs

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_python.converting.collection import Case, Fixture, count_patches
from traceeval_python.converting.marks import Mark, keyword, read_marks
from traceeval_python.converting.suite import Found, SuiteFile, definitions

MAX_CASES = 24
"""Most cases of one test share a graph, and each costs a run to find that out."""


@attrs.frozen
class Row:
    """One case of a `parametrize` mark or of a fixture's `params`; or all, if only a run can list them."""

    names: tuple[str, ...]
    indirect: frozenset[str]
    """The names that are fixtures, and get their value as `request.param`."""
    value: Found
    is_tuple: bool
    is_loop: bool = False
    id: str = "all"
    marks: tuple[Mark, ...] = ()


def requested(case: Case) -> list[str]:
    """Every argument and fixture that a test asks for, in the order of setting up."""
    automatic = [name for name, found in reversed(case.fixtures.items()) if any(one.autouse for one in found)]
    automatic.sort(
        key=lambda name: (
            case.fixtures[name][0].callee.owner is not None,
            case.fixtures[name][0].callee.file is case.file,
            name,
        )
    )
    used = [
        str(arg.value)
        for mark in case.marks
        if mark.name == "usefixtures"
        for arg in mark.call.args
        if isinstance(arg, ast.Constant)
    ]
    return [*automatic, *used, *arguments_of(case)]


def arguments_of(case: Case) -> list[str]:
    """Returns the parameters of a test that the framework fills in, without those that mocks fill."""
    return case.callee.wanted(
        sum(count_patches(base.file, base.node) for base in case.lineage if isinstance(base, Found))
    )


def spread(case: Case) -> tuple[Iterator[list[Row]], int]:
    """Expands a test's parameters into at most `MAX_CASES` evenly chosen cases, and counts
    those left over.
    """
    axes = [_of_mark(mark) for mark in case.marks if mark.name == "parametrize"]
    given = {name for axis in axes for row in axis[:1] for name in row.names}
    for name, fixture in _fixtures_used(case, given).items():
        if fixture.params:
            values = Found(fixture.callee.file, fixture.params, fixture.callee.owner)
            axes.append(_rows(Row((name,), frozenset({name}), values, is_tuple=False)))
    total = math.prod(map(len, axes))
    if not total:
        raise SkipError(reasons.MARKED_SKIP, "no parameter sets")
    count = min(total, MAX_CASES)
    return (_combination(axes, number * total // count) for number in range(count)), total - count


def _combination(axes: list[list[Row]], number: int) -> list[Row]:
    rows = []
    for axis in reversed(axes):
        number, place = divmod(number, len(axis))
        rows.append(axis[place])
    return rows[::-1]


def _fixtures_used(case: Case, given: set[str]) -> dict[str, Fixture]:
    used: dict[str, Fixture] = {}
    waiting = requested(case)
    for name in waiting:
        if name in case.fixtures and name not in used and name not in given:
            used[name] = case.fixtures[name][0]
            waiting += used[name].callee.wanted()
    return used


def _of_mark(mark: Mark) -> list[Row]:
    written, values = mark.argument(0, "argnames"), mark.argument(1, "argvalues")
    try:
        listed = ast.literal_eval(_value_of(Found(mark.file, written or ast.Pass(), mark.owner)).node)
        indirect = ast.literal_eval(mark.argument(2, "indirect") or ast.Constant(False))
    except ValueError:
        raise SkipError(reasons.UNSUPPORTED, "parametrize with computed names") from None
    names = tuple(listed.replace(",", " ").split() if isinstance(listed, str) else listed)
    is_tuple = len(names) > 1 or not isinstance(listed, str)
    through = frozenset(names if indirect is True else indirect or ())
    return _rows(Row(names, through, Found(mark.file, values or ast.List([]), mark.owner), is_tuple))


def _value_of(found: Found) -> Found:
    """Looks through a name to the literal that it was given."""
    if isinstance(found.node, ast.Name):
        member = definitions(found.owner.body).get(found.node.id) if found.owner else None
        named = Found(found.file, member, found.owner) if member else found.file.resolve(found.node)
        if isinstance(named, Found) and (
            isinstance(named.node, ast.Constant) or getattr(named.node, "elts", None)
        ):
            return named
    return found


def _rows(axis: Row) -> list[Row]:
    values = _value_of(axis.value)
    listed = values.node.elts if isinstance(values.node, ast.List | ast.Tuple) else None
    if listed is None or any(isinstance(item, ast.Starred) for item in listed):
        return [attrs.evolve(axis, is_loop=True)]
    return [_row(axis, values.file, values.owner, item, number) for number, item in enumerate(listed)]


def _row(axis: Row, file: SuiteFile, owner: ast.ClassDef | None, item: ast.expr, number: int) -> Row:
    label, marks = str(number), tuple[Mark, ...]()
    if isinstance(item, ast.Call) and file.dotted(item) == "pytest.param" and item.args:
        marks = tuple(read_marks(file, [keyword(item, "marks")], owner))
        if isinstance(given := keyword(item, "id"), ast.Constant):
            label = f"{number}:{given.value!s}"
        item = ast.Tuple(item.args, ast.Load()) if axis.is_tuple else item.args[0]
    return attrs.evolve(axis, value=Found(file, item, owner), id=label, marks=marks)
