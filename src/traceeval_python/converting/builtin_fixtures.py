"""Replaces pytest's own fixtures with the standard library, both where they are set up and where used."""

import ast

from traceeval_python.converting.writing import Writer, arguments, name_node

_FOLDER = "NAME = pathlib.Path(STACK.enter_context(tempfile.TemporaryDirectory()))"
_UNDO = "NAME = STACK.enter_context(contextlib.ExitStack())"
_CAPTURE = """
NAME = (
    STACK.enter_context(contextlib.redirect_stdout(io.StringIO())),
    STACK.enter_context(contextlib.redirect_stderr(io.StringIO())),
)
"""
SET_UP = {
    "tmp_path": _FOLDER,
    "tmpdir": _FOLDER,
    "tmp_path_factory": _FOLDER,
    "monkeypatch": _UNDO,
    "mocker": _UNDO,
    "capsys": _CAPTURE,
    "capfd": _CAPTURE,
    "recwarn": "NAME = STACK.enter_context(warnings.catch_warnings(record=True, action='always'))",
    "caplog": "NAME = HANDLERS.BufferingHandler(1000000)\nlogging.getLogger().addHandler(NAME)",
    "doctest_namespace": "NAME = {}",
}

_READ = (
    "collections.namedtuple('Captured', 'out err')"
    "(*[(_stream.getvalue(), _stream.truncate(_stream.seek(0)))[0] for _stream in SELF])"
)
_PATCH_DICT = "SELF.enter_context(mock.patch.dict({}))"
_CALLS = {
    ("monkeypatch", "setitem"): ("dic name value", 3, _PATCH_DICT.format("dic, {name: value}")),
    ("monkeypatch", "setenv"): ("name value", 2, _PATCH_DICT.format("os.environ, {name: str(value)}")),
    ("monkeypatch", "delenv"): ("name raising", 1, _PATCH_DICT.format("os.environ") + ".pop(name, None)"),
    ("monkeypatch", "delitem"): ("dic name raising", 2, _PATCH_DICT.format("dic") + ".pop(name, None)"),
    ("monkeypatch", "delattr"): (
        "target name raising",
        2,
        "hasattr(target, name) and "
        "(SELF.callback(setattr, target, name, getattr(target, name)), delattr(target, name))",
    ),
    ("monkeypatch", "chdir"): ("path", 1, "SELF.enter_context(contextlib.chdir(path))"),
    ("monkeypatch", "syspath_prepend"): ("path", 1, "sys.path.insert(0, str(path))"),
    ("tmpdir", "as_cwd"): ("", 0, "contextlib.chdir(SELF)"),
    ("monkeypatch", "undo"): ("", 0, "SELF.close()"),
    ("monkeypatch", "context"): ("", 0, "contextlib.ExitStack()"),
    ("mocker", "stopall"): ("", 0, "SELF.close()"),
    ("capsys", "readouterr"): ("", 0, _READ),
    ("capfd", "readouterr"): ("", 0, _READ),
    ("tmp_path_factory", "mktemp"): (
        "basename numbered",
        1,
        "pathlib.Path(tempfile.mkdtemp(None, basename, SELF))",
    ),
    ("caplog", "clear"): ("", 0, "SELF.buffer.clear()"),
}
_PROPERTIES = {
    ("caplog", "records"): "SELF.buffer",
    ("caplog", "messages"): "[_record.getMessage() for _record in SELF.buffer]",
    (
        "caplog",
        "record_tuples",
    ): "[(_record.name, _record.levelno, _record.getMessage()) for _record in SELF.buffer]",
    ("caplog", "text"): (
        "''.join(f'{_record.levelname:8} {_record.name}:{_record.filename}:{_record.lineno} '"
        " + _record.getMessage() + chr(10) for _record in SELF.buffer)"
    ),
    ("tmpdir", "join"): "SELF.joinpath",
    ("tmpdir", "strpath"): "str(SELF)",
    ("recwarn", "list"): "SELF",
    ("request", "param"): "SELF.param",
    ("request", "addfinalizer"): "SELF.addfinalizer",
}
_LIKE_PATHLIB = frozenset({"exists", "read_text", "write_text", "open"})
FIXTURE_NAMES = frozenset({*SET_UP, "request"}) - {"tmp_path", "doctest_namespace"}


def method_call(writer: Writer, fixture: str, chain: tuple[str, ...], call: ast.Call) -> ast.expr | None:
    """Translates `fixture.method(...)`. `chain` starts with the variable that holds the fixture."""
    variable, method = name_node(chain[0]), ".".join(chain[1:])
    if (fixture, method) in _CALLS:
        names, required, template = _CALLS[fixture, method]
        given = arguments(call, names, required=required)
        return None if given is None else writer.expression(template, SELF=variable, **given)
    if (fixture, method) == ("monkeypatch", "setattr") and (
        given := arguments(call, "target name value raising", required=2)
    ):
        patch = (
            "mock.patch.object(target, name, value{})" if "value" in given else "mock.patch(target, name{})"
        )
        patch = patch.format(", create=not raising" * ("raising" in given))
        return writer.expression(f"SELF.enter_context({patch})", SELF=variable, **given)
    if (
        fixture == "caplog"
        and method in ("set_level", "at_level")
        and (given := arguments(call, "level logger", required=1))
    ):
        template = "logging.getLogger(logger).setLevel(level)"
        if method == "at_level":
            template = f"contextlib.nullcontext({template})"
        return writer.expression(template, **{"logger": ast.Constant(None), **given})
    if fixture == "mocker" and (
        chain[1] == "patch" or chain[1][0].isupper() or method in ("call", "mock_open")
    ):
        made = ast.Call(writer.expression(f"mock.{method}"), call.args, call.keywords)
        return (
            writer.expression("SELF.enter_context(CALL)", SELF=variable, CALL=made)
            if chain[1] == "patch"
            else made
        )
    return None


def attribute(writer: Writer, fixture: str, variable: str, name: str) -> ast.expr:
    """Translates `fixture.name`, where `variable` holds the fixture, or marks it as unsupported."""
    if (fixture, name) in _PROPERTIES:
        return writer.expression(_PROPERTIES[fixture, name], SELF=name_node(variable))
    if fixture == "tmpdir" and name in _LIKE_PATHLIB:
        return ast.Attribute(name_node(variable), name, ast.Load())
    return writer.unsupported(f"{fixture}_{name}")
