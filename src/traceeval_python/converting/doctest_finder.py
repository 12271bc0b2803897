"""Finds doctests in docstrings and in text files."""

import ast
import contextlib
import doctest
import re
import textwrap
from collections.abc import Iterator

import attrs

from traceeval.backend import Source
from traceeval_python.converting.names import read_names
from traceeval_python.library.units import PARSE_ERRORS, Module, parse
from traceeval_python.parsing.usage import Function, in_scope

TEXT_SUFFIXES = (".rst", ".md", ".txt", ".doctest", ".markdown")
_SETTINGS = ("pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml", ".pytest.ini")
_FLAG_SETTING = re.compile(r"doctest_optionflags\s*=([\sA-Z_,\"'\[\]]*)")
_TEST_SET_UP = re.compile(r"^\.\. testsetup::.*\n((?:[ \t].*\n|\n)*)", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*(```|~~~).*$", re.MULTILINE)


@attrs.frozen
class Session:
    """A run of doctest examples that share one namespace. `problem` says why they could not be read."""

    name: str
    examples: list[doctest.Example]
    problem: str = ""


def configured_flags(source: Source) -> int:
    """Returns the project's doctest options, plus the ellipsis that pytest and Sphinx allow by default."""
    flags = doctest.ELLIPSIS
    for path in set(_SETTINGS).intersection(source.paths):
        if setting := _FLAG_SETTING.search(source.read(path).decode(errors="replace")):
            for word in re.findall(r"\w+", setting[1]):
                flags |= doctest.OPTIONFLAGS_BY_NAME.get(word, 0)
    return flags


def in_docstrings(module: Module) -> Iterator[Session]:
    """Yields a session for each docstring of a module that holds examples."""
    for name, node in _documented(module.name, module.tree):
        text = ast.get_docstring(node) or ""
        if ">>>" in text:
            try:
                yield Session(name, [example for block in _blocks(text) for example in block])
            except ValueError as error:
                yield Session(name, [], str(error))


def _documented(
    name: str, node: ast.Module | ast.ClassDef | Function
) -> Iterator[tuple[str, ast.Module | ast.ClassDef | Function]]:
    yield name, node
    for inner in () if isinstance(node, Function) else in_scope(node.body):
        if isinstance(inner, ast.ClassDef | Function):
            yield from _documented(f"{name}.{inner.name}", inner)


def in_text(content: bytes) -> Iterator[Session]:
    """Yields a session for each run of examples in a text file, with the earlier examples that it needs."""
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    text = content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
    try:
        blocks = _blocks(text) if ">>>" in text else []
    except ValueError as error:
        yield Session("", [], str(error))
        return
    earlier = [_step(example) for example in _sphinx_set_up(text)]
    for block in blocks:
        steps = [_step(example) for example in block]
        # In prose, `>>>` also marks quotations and the prompts of other languages.
        if any(step.parses for step in steps):
            yield Session(f"line {block[0].lineno + 1}", [*_prelude(earlier, steps), *block])
        earlier += steps


def _sphinx_set_up(text: str) -> Iterator[doctest.Example]:
    for match in _TEST_SET_UP.finditer(text):
        with contextlib.suppress(*PARSE_ERRORS):
            for statement in parse(textwrap.dedent(match[1])).body:
                yield doctest.Example(ast.unparse(statement), "")


def _blocks(text: str) -> list[list[doctest.Example]]:
    """The runs of examples that no prose comes between."""
    blocks: list[list[doctest.Example]] = [[]]
    for piece in doctest.DocTestParser().parse(_FENCE.sub("", text), "the text"):
        if isinstance(piece, doctest.Example):
            blocks[-1].append(piece)
        elif piece.strip():
            blocks.append([])
    return [block for block in blocks if block]


@attrs.frozen
class _Step:
    example: doctest.Example
    parses: bool
    binds: set[str]
    imports: set[str]
    uses: set[str]


def _step(example: doctest.Example) -> _Step:
    try:
        tree = parse(example.source)
    except PARSE_ERRORS:
        return _Step(example, False, set(), set(), set())
    names = read_names(tree)
    imports = {name for name, dotted in names.bound.items() if dotted}
    is_definition = bool(tree.body) and isinstance(tree.body[0], Function | ast.ClassDef)
    binds = {getattr(tree.body[0], "name", "")} if is_definition else set(names.bound)
    return _Step(example, True, binds, imports, names.used - (set(names.bound) if is_definition else set()))


def _prelude(earlier: list[_Step], block: list[_Step]) -> list[doctest.Example]:
    """The earlier examples that bind, or may have changed, a variable that the block reads."""
    needed: set[str] = set()
    for step in reversed(block):
        needed = needed - step.binds | step.uses
    imported = {name for step in earlier for name in step.imports}
    variables = {name for step in earlier for name in step.binds} - imported
    chosen = []
    for step in reversed(earlier):
        touches = not step.example.want and step.uses & needed & variables
        if step.binds & needed or "*" in step.binds or touches:
            chosen.append(step.example)
            needed = needed - (step.binds - step.imports) | step.uses
    return chosen[::-1]
