"""Compiles the program's files before it starts, and hands the code to whoever loads one of them."""

import ast
import runpy
import sys
import warnings
from importlib.machinery import SourceFileLoader
from os import stat
from types import CodeType
from typing import Any, Protocol

from .naming import Definition, Namer, module_name
from .report import LOST, Report

_get_code = SourceFileLoader.get_code
_source_to_code = SourceFileLoader.source_to_code
_UNCOMPILABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class Engine(Protocol):
    """A way of witnessing calls.

    It compiles the program's files, and is told when the run starts and ends.
    """

    def compile(self, tree: ast.Module, filename: str, module: str, functions: list[Definition]) -> CodeType:
        """The code of one file, whose calls the engine will witness."""

    def start(self, sources: list[bytes]) -> None: ...

    def finish(self) -> None:
        """Called when the process is about to end. Finalizers may still run after it."""


class SourceFile:
    """One of the program's Python files, with its definitions and its code as the engine compiled it."""

    def __init__(self, folder: str, path: str, source: bytes) -> None:
        self.path = path
        self.filename = f"{folder}/{path}"
        self.source = source
        self.functions: list[Definition] = []
        self.tree: ast.Module | None = None
        self.code: CodeType | None = None
        self.trouble = ""
        """Why there is no code."""
        self.warns = False

    def parse(self, namer: Namer) -> None:
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                self.tree = ast.parse(self.source, self.filename)
            except _UNCOMPILABLE as error:
                self.trouble = repr(error)
                return
        self.warns = bool(caught)
        definitions = namer.definitions(self.path, self.source, self.tree)
        self.functions = [found for found in definitions if not isinstance(found.syntax, ast.ClassDef)]

    def names(self) -> list[str]:
        return [module_name(self.path), *[function.name for function in self.functions]]

    def compile(self, engine: Engine) -> None:
        if self.tree is None:
            return
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                self.code = self._compiled(engine)
            except _UNCOMPILABLE as error:
                self.trouble = repr(error)
        self.warns |= bool(caught)

    def load(self) -> None:
        """Called before its code is first needed."""

    def _compiled(self, engine: Engine) -> CodeType:
        assert self.tree is not None
        return engine.compile(self.tree, self.filename, module_name(self.path), self.functions)


class Loader:
    """Makes Python's import system use the engine's code for the program's own files."""

    def __init__(self, files: list[SourceFile], report: Report) -> None:
        self._report = report
        self._by_name = {file.filename: file for file in files}
        self._by_inode = {_inode(file.filename): file for file in files}
        self.syntax_error: tuple[int, str] | None = None
        """The id of the last error from compiling one of the files, and what to say about it."""

    def install(self) -> None:
        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if (file := self._file_at(loader.path)) is None:
                return _get_code(loader, fullname)
            if type(loader).source_to_code is not _source_to_code:
                self._lose(file, "is compiled by the program's own loader")
                return _get_code(loader, fullname)
            return self.code_of(file, loader.get_data(loader.get_filename(fullname)), loader.path)

        def compile_script(source: bytes, filename: str, mode: str, **options: Any) -> Any:
            if (file := self._file_at(filename)) is None:
                return compile(source, filename, mode, **options)
            return self.code_of(file, source, filename)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment]
        vars(runpy)["compile"] = compile_script

    def watch_other_loaders(self) -> None:
        """Fails the trace when one of the files runs as code that we did not compile, as under pytest."""
        frame_at = sys._getframe

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event != "exec" or type(code := arguments[0]) is not CodeType or code.co_name != "<module>":
                return
            file = self._file_at(code.co_filename)
            if file is None or code is file.code:
                return
            # A file may compile a piece of text under its own name, for the sake of tracebacks.
            if self._file_at(frame_at(1).f_code.co_filename) is not file:
                self._lose(file, "is compiled by another loader than Python's own")

        sys.addaudithook(audit)

    def code_of(self, file: SourceFile, source: bytes, filename: str) -> CodeType:
        file.load()
        if file.code is None or file.warns or source != file.source:
            # Python itself raises and warns here, when and as it would have.
            plain = self._compile_plainly(file, source, filename)
            if source != file.source:
                self._lose(file, "was changed before it was loaded")
                return plain
            if file.code is None:
                self._lose(file, f"cannot be prepared for tracing ({file.trouble})")
                return plain
        return file.code

    def _compile_plainly(self, file: SourceFile, source: bytes, filename: str) -> CodeType:
        try:
            return compile(source, filename, "exec", dont_inherit=True)
        except _UNCOMPILABLE as error:
            line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
            cause = error.msg if isinstance(error, SyntaxError) else str(error) or "it is nested too deeply"
            self.syntax_error = (id(error), f"{file.path}{line}: {cause}")
            raise

    def _file_at(self, path: str) -> SourceFile | None:
        if path in self._by_name:
            return self._by_name[path]
        file = self._by_inode.get(_inode(path))
        # The inode of a file that the program deleted may have gone to a new one.
        return file if file is not None and _inode(file.filename) == _inode(path) else None

    def _lose(self, file: SourceFile, why: str) -> None:
        self._report.note(LOST, f"{file.path} {why}, so its calls cannot be witnessed.")


def _inode(path: str) -> tuple[int, int] | None:
    try:
        status = stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
