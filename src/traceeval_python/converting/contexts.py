"""Translates the checks that wrap a block (expected exceptions, warnings, log records) into plain code."""

import ast

from traceeval_python.converting.writing import Part, Writer, arguments, is_none, name_node
from traceeval_python.parsing.usage import chain_of, in_scope

SIGNATURES = {
    "pytest.raises": ("expected_exception match", 1),
    "assertRaises": ("expected_exception msg", 1),
    "assertRaisesRegex": ("expected_exception expected_regex msg", 2),
    "pytest.warns": ("expected_warning match", 0),
    "pytest.deprecated_call": ("match", 0),
    "assertWarns": ("expected_warning msg", 1),
    "assertWarnsRegex": ("expected_warning expected_regex msg", 2),
    "assertLogs": ("logger level", 0),
    "assertNoLogs": ("logger level", 0),
}

_RAISES = """
try:
    BODY
except KIND{named}:
    {checks}
else:
    raise {failure}('nothing was raised')
"""
_WARNS = """
with warnings.catch_warnings(record=True) as SEEN:
    warnings.simplefilter('always')
    BODY
_matching = [_warning for _warning in SEEN if issubclass(_warning.category, KIND){matches}]
assert _matching
"""
_LOGS = """
LOG = LOGGER
LOG = LOG if isinstance(LOG, logging.Logger) else logging.getLogger(LOG)
SEEN = HANDLERS.BufferingHandler(1000000)
SEEN.setLevel(LEVEL)
with mock.patch.multiple(LOG, handlers=[SEEN], propagate=False, level=LOG.level):
    LOG.setLevel(LEVEL)
    BODY
LOG.setLevel(LOG.level)
"""


def failure(kind: str) -> str:
    """Names the exception to raise when a check of this kind fails.

    pytest's own failures pass through `except Exception`, and so must what replaces them.
    """
    return "BaseException" if kind.startswith("pytest") else "AssertionError"


def around(
    writer: Writer, kind: str, call: ast.Call, target: ast.expr | None, body: list[ast.stmt]
) -> list[ast.stmt] | None:
    """Translates `with call as target: body`, or gives None."""
    names, required = SIGNATURES[kind]
    given = arguments(call, names, required=required)
    if given is None or _can_jump_out(body):
        return None
    parts: dict[str, Part] = {"BODY": body, "TARGET": target or []}
    pattern = given.get("match") or given.get("expected_regex")
    if pattern and not is_none(pattern):
        parts["PATTERN"] = pattern
    is_pytest = kind.startswith("pytest")
    if "Logs" in kind:
        template = _logs(writer, given, parts, expected=kind == "assertLogs")
        if target:
            output = (
                "[f'{_record.levelname}:{_record.name}:{_record.getMessage()}' for _record in SEEN.buffer]"
            )
            template += f"TARGET = types.SimpleNamespace(records=SEEN.buffer, output={output})"
    elif "expected_exception" in given:
        parts["KIND"] = given["expected_exception"]
        checks = ["assert re.search(PATTERN, str(_error))"] if "PATTERN" in parts else []
        if target:
            fields = "value=_error, type=type(_error)" if is_pytest else "exception=_error"
            checks.append(f"TARGET = types.SimpleNamespace({fields})")
        template = _RAISES.format(
            named=" as _error" * bool(checks), checks="\n    ".join(checks) or "pass", failure=failure(kind)
        )
    else:
        default = (
            "(DeprecationWarning, PendingDeprecationWarning, FutureWarning)" if "call" in kind else "Warning"
        )
        parts["KIND"] = given.get("expected_warning") or writer.expression(default)
        parts["SEEN"] = target if target and is_pytest else name_node(writer.fresh("_warned"))
        template = _WARNS.format(
            matches=" and re.search(PATTERN, str(_warning.message))" * ("PATTERN" in parts)
        )
        if target and not is_pytest:
            fields = (
                "warning=_matching[0].message, filename=_matching[0].filename, lineno=_matching[0].lineno"
            )
            template += f"TARGET = types.SimpleNamespace({fields}, warnings=SEEN)"
    return writer.statements(template, **parts)


def _logs(writer: Writer, given: dict[str, ast.expr], parts: dict[str, Part], *, expected: bool) -> str:
    parts["LOGGER"] = given.get("logger", ast.Constant(None))
    parts["LEVEL"] = ast.Constant("INFO") if is_none(given.get("level")) else given["level"]
    parts["HANDLERS"] = name_node(writer.imported("logging.handlers"))
    parts["LOG"], parts["SEEN"] = name_node(writer.fresh("_logger")), name_node(writer.fresh("_logged"))
    return f"{_LOGS}assert {'' if expected else 'not'} SEEN.buffer\n"


def calling(writer: Writer, kind: str, call: ast.Call, target: ast.expr | None) -> list[ast.stmt] | None:
    """Translates the form that is handed a function: `assertRaises(ValueError, parse, "x")`."""
    own = 0 if kind == "pytest.deprecated_call" else max(1, SIGNATURES[kind][1])
    if (
        "Logs" in kind
        or len(call.args) <= own
        or any(isinstance(a, ast.Starred) for a in call.args[: own + 1])
    ):
        return None
    before: list[ast.stmt] = []
    catches_lookups = any(word in ast.unparse(call.args[0]) for word in ("AttributeError", "Exception"))

    def early(value: ast.expr) -> ast.expr:
        """An error in an argument is not the error that the test expects, so it is evaluated outside."""
        if isinstance(value, ast.Starred):
            return ast.Starred(early(value.value), ast.Load())
        if (
            isinstance(value, ast.Name | ast.Lambda)
            or _is_literal(value)
            or (chain_of(value) and not catches_lookups)
        ):
            return value
        name = name_node(f"_argument{len(before) + 1}")
        before.extend(writer.statements("NAME = VALUE", NAME=name, VALUE=value))
        return name

    function, *rest = map(early, call.args[own:])
    keywords = [ast.keyword(keyword.arg, early(keyword.value)) for keyword in call.keywords]
    body: list[ast.stmt] = [ast.Expr(ast.Call(function, rest, keywords))]
    checked = around(writer, kind, ast.Call(call.func, call.args[:own], []), target, body)
    return checked and before + checked


def _is_literal(node: ast.expr) -> bool:
    return not any(
        isinstance(part, ast.Name | ast.BinOp | ast.Subscript | ast.Call) for part in ast.walk(node)
    )


def _can_jump_out(body: list[ast.stmt]) -> bool:
    """A jump out of the block would pass over the check that follows it."""
    nodes = list(in_scope(body))
    looped = {
        inner for node in nodes if isinstance(node, ast.For | ast.While) for inner in in_scope(node.body)
    }
    return any(
        isinstance(node, ast.Return) or (isinstance(node, ast.Break | ast.Continue) and node not in looped)
        for node in nodes
    )
