"""A program's files as syntax trees, with every definition named. Nothing here runs any of it."""

import ast
import functools
import io
import threading
import tokenize
import warnings

import attrs

from traceeval.backend import Program
from traceeval_python.parsing import newer_syntax
from traceeval_python.tracing.shim.collector import collector_paused
from traceeval_python.tracing.shim.naming import Definition, Namer, module_name

SUFFIXES = (".py",)
ENTRY = "main.py"

# Warning filters are global, and Python 3.11 shares the parser's depth count between threads.
_PARSING = threading.Lock()


@attrs.frozen(eq=False)
class Module:
    """One parsed file of a program, with its definitions named."""

    name: str
    path: str
    source: bytes
    tree: ast.Module
    """Empty if the file does not parse."""
    parses: bool
    definitions: list[Definition]

    @property
    def function_names(self) -> list[str]:
        """The node name of each function and lambda, in source order."""
        return [one.name for one in self.definitions if not isinstance(one.syntax, ast.ClassDef)]

    @property
    def encoding(self) -> str:
        return encoding_of(self.source)

    @property
    def package(self) -> str:
        """What its relative imports start from."""
        return self.path.rpartition("/")[0].replace("/", ".")


def parse_strictly(source: str | bytes, path: str = "<unknown>") -> ast.Module:
    """Parses source without warnings, and raises if it is not Python.

    Use this in place of `ast.parse`, which is not safe in two threads at once.
    """
    with _PARSING, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        warnings.simplefilter("ignore", SyntaxWarning)
        return ast.parse(source, path)


def parse_expression(source: str) -> ast.Expression:
    """Parses one expression, under the same lock as `parse_strictly`."""
    with _PARSING:
        return ast.parse(source, mode="eval")


def parse(source: str | bytes) -> ast.Module | None:
    """Parses source, or returns None. Newer syntax is read too, if `newer_syntax` has learnt that source."""
    try:
        return parse_strictly(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return newer_syntax.tree_of(source)


@collector_paused()
def parse_program(program: Program) -> list[Module]:
    """Parses every Python file of a program into new trees, which the caller may change."""
    namer, modules = Namer(), []
    for path, source in program.sources(SUFFIXES).items():
        parsed = parse(source)
        tree = parsed or ast.Module([], [])
        definitions = namer.definitions(path, source, tree)
        modules.append(Module(module_name(path), path, source, tree, parsed is not None, definitions))
    return modules


def parse_shared(program: Program, python: str | None = None) -> list[Module]:
    """Parses a program into cached trees, which the caller must not change.

    The cache saves work when the gate indexes a program and then asks for its baseline.

    `python` is an interpreter to ask about the files that this one cannot read.
    """
    sources = tuple(program.sources(SUFFIXES).items())
    if python and (unread := [module.source for module in _parse_latest(sources) if not module.parses]):
        newer_syntax.learn(python, unread)
        _parse_latest.cache_clear()
    return _parse_latest(sources)


@functools.lru_cache(maxsize=1)
def _parse_latest(sources: tuple[tuple[str, bytes], ...]) -> list[Module]:
    return parse_program(Program(dict(sources)))


def encoding_of(source: bytes) -> str:
    """The codec that the file declares; `utf-8` with or without a byte-order mark."""
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
    except SyntaxError:
        return "utf-8"
    return encoding.removesuffix("-sig")
