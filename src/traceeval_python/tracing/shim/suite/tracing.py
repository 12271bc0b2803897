"""Puts an engine into each of the project's files as it is compiled, and collects what the engine sees."""

import ast
import builtins
import contextlib
import copyreg
import sys
import warnings
from importlib.machinery import SourceFileLoader
from os import fsdecode
from os.path import realpath
from types import CodeType, SimpleNamespace
from typing import Any

from ..call_writer import CallWriter
from ..collector import collector_paused
from ..logging_probe import LoggingProbe
from ..logging_trace import LoggingTrace
from ..naming import Definition, Namer
from ..native import IS_COMPILED, Mark
from ..probe import Probe
from ..report import LOST
from ..settrace import SetTrace

_ROOM_TO_COMPILE = 5000
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_WRITTEN_AT = "_traceeval_written_at"
_FUTURE_FLAGS = 0x1FE0000
_get_code = SourceFileLoader.get_code
_frame_at = sys._getframe


class Tracing:
    """The calls since the last `take`. It holds each edge once, however many calls there are."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.files: dict[str, tuple[str, list[int]]] = plan["files"]
        """By real path, each file's path in an excerpt, and the numbers of its module and functions."""
        self._edges: list[tuple[int, int]] = []
        self._entered: list[int] = []
        self._lost = ""
        self._calls: CallWriter | None = None
        self._calls_prefix: str = plan["calls"]
        self._engine: Probe | LoggingProbe | SetTrace
        if plan["most_calls"] is None:
            self._engine = (Probe if plan["engine"] == "probe" else SetTrace)({}, self)
        else:
            self._calls = CallWriter(self, plan["most_calls"], on_too_many=self.end_log)
            self._engine = (LoggingProbe if plan["engine"] == "probe" else LoggingTrace)(
                {}, self, self._calls
            )

    def edge(self, caller: int, callee: int) -> None:
        self._edges.append((caller, callee))

    def entry(self, node: int) -> None:
        if node not in self._entered:
            self._entered.append(node)

    def note(self, kind: str, text: str = "") -> None:
        if kind == LOST:
            self._lost = self._lost or text

    def start(self) -> None:
        """Starts the engine, just before the first test."""
        self._engine.start([])

    def take(self) -> dict[str, Any]:
        """What has been seen, as fields of an event. From now on the same calls are seen anew."""
        edges, entered, self._edges, self._entered = self._edges, self._entered, [], []
        self._engine.forget({*entered, *(callee for _, callee in edges)})
        return {"edges": edges, "entered": entered}

    def start_log(self, number: int) -> dict[str, int]:
        """Starts a test's call log, if logs were asked for. Returns the fields that name it in an event."""
        if self._calls is None:
            return {}
        self._calls.open(f"{self._calls_prefix}{number}")
        return {"calls": number}

    def end_log(self) -> None:
        if self._calls is not None:
            self._calls.close()

    def doubt(self) -> str:
        """Why calls may have been missed, if they may."""
        self._engine.finish()
        return self._lost

    def install(self) -> None:
        """Every loader ends in `compile`, pytest's too, unless it finds compiled code lying about."""

        def compile_traced(
            source: Any,
            filename: Any,
            mode: str,
            flags: int = 0,
            dont_inherit: bool = False,
            *rest: Any,
            **options: Any,
        ) -> Any:
            if not dont_inherit:
                flags |= _frame_at(1).f_code.co_flags & _FUTURE_FLAGS
            if (
                mode == "exec"
                and not flags & ast.PyCF_ONLY_AST
                and (code := self._traced(source, fsdecode(filename)))
            ):
                return code
            made = compile(source, filename, mode, flags, True, *rest, **options)
            if isinstance(made, ast.Module) and self._has_own_lambdas(source, fsdecode(filename)):
                _note_places_of_lambdas(made)
            return made

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if realpath(loader.path) not in self.files:
                return _get_code(loader, fullname)
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

        builtins.compile = compile_traced
        SourceFileLoader.get_code = get_code  # type: ignore[assignment]
        copyreg.pickle(Mark, _idle_mark)

    def _has_own_lambdas(self, source: Any, filename: str) -> bool:
        """Whether this is the whole text of a file of the project, and may have a lambda."""
        if not isinstance(source, bytes) or b"lambda" not in source:
            return False
        if (real := realpath(filename)) not in self.files:
            return False
        with open(real, "rb") as stream:
            return source == stream.read()

    def _traced(self, source: Any, filename: str) -> CodeType | None:
        """Compiles a file with the engine. Gives None if it is not the project's, or if Python will refuse
        it.
        """
        if not filename.endswith(".py") or (known := self.files.get(real := realpath(filename))) is None:
            return None
        with open(real, "rb") as stream:
            written = stream.read()
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _ROOM_TO_COMPILE))
        try:
            return self._compile(source, written, filename, *known)
        except SyntaxError:
            return None
        except (ValueError, RecursionError) as error:
            self._lost = self._lost or f"{known[0]} cannot be prepared for tracing ({error})."
            return None
        finally:
            sys.setrecursionlimit(limit)

    @collector_paused()
    def _compile(
        self, source: Any, written: bytes, filename: str, path: str, numbers: list[int]
    ) -> CodeType | None:
        is_tree = isinstance(source, ast.AST)
        # Only lambdas can be reordered by rewriting, so without any the loader's own tree will do.
        tree: Any = source if is_tree and b"lambda" not in written else None
        functions = _functions(path, written, tree) if tree else []
        if not tree or len(functions) != len(numbers) - 1:
            with warnings.catch_warnings(action="ignore") if is_tree else contextlib.nullcontext():
                tree = compile(written, filename, "exec", ast.PyCF_ONLY_AST, True)
            functions = _functions(path, written, tree)
        if len(functions) != len(numbers) - 1:
            raise ValueError("it has been changed")
        if source is not tree and source != written:
            given = source if is_tree else compile(source, filename, "exec", ast.PyCF_ONLY_AST, True)
            _put_lambdas_back(given)
            places = {_place(node): node for node in ast.walk(given) if isinstance(node, _FUNCTIONS)}
            found = [places.get(_place(one.syntax)) for one in functions]
            if not any(found):
                return None  # Text that was compiled under the file's name, for the sake of tracebacks.
            if not all(found):
                raise ValueError("its loader moves or removes functions")
            tree, functions = given, [Definition("", "", node) for node in found if node]
        for function, number in zip(functions, numbers[1:], strict=True):
            function.name = str(number)
        self._engine.add({str(number): number for number in numbers})
        return self._engine.compile(tree, filename, str(numbers[0]), functions)


def _functions(path: str, written: bytes, tree: ast.Module) -> list[Definition]:
    return [one for one in Namer().definitions(path, written, tree) if isinstance(one.syntax, _FUNCTIONS)]


def _note_places_of_lambdas(tree: ast.Module) -> None:
    """Older versions of pytest give everything in an `assert` the place of the whole statement."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            vars(node)[_WRITTEN_AT] = {name: getattr(node, name) for name in node._attributes}


def _put_lambdas_back(tree: ast.AST) -> None:
    for node in ast.walk(tree):
        vars(node).update(vars(node).get(_WRITTEN_AT, ()))


def _place(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef) -> tuple[object, ...]:
    return type(node), node.lineno, node.col_offset


def _idle_mark(_: object) -> Any:
    """Libraries that pickle a function's code get a probe that does nothing."""
    return (int, ()) if IS_COMPILED else (SimpleNamespace, (), {"settled": (), "enter": int})
