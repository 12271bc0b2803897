"""Gives the shim built-ins of its own, so that a program which patches them never sees it call one."""

import builtins
import contextlib
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import ModuleType


@contextlib.contextmanager
def private_builtins(package: str) -> Iterator[None]:
    """Applies to the modules of `package` that are imported meanwhile."""
    private = dict(vars(builtins))
    execute = SourceFileLoader.exec_module

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        if module.__name__.startswith(f"{package}."):
            vars(module)["__builtins__"] = private
        execute(loader, module)

    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment]
    try:
        yield
    finally:
        del SourceFileLoader.exec_module
