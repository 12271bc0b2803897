"""Makes the warm interpreter look to the program like one that has just started."""

import builtins
import contextlib
import os
import site
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

_COMMON = "atexit bisect collections contextlib copy dataclasses functools heapq itertools json math"
_COMMON += " operator random re string"
_HEAVY = "asyncio concurrent.futures.thread datetime decimal fractions logging pathlib pickle queue"
_HEAVY += " tempfile textwrap threading traceback"
# Loaded before `main.py` is, or found ahead of its folder, so a program's file never hides them.
_AT_START = {
    "__main__",
    "_collections_abc",
    "_sitebuiltins",
    "abc",
    "codecs",
    "encodings",
    "genericpath",
    "io",
}
_AT_START |= {
    "os",
    "posixpath",
    "site",
    "stat",
    "zipimport",
    "_frozen_importlib",
    "_frozen_importlib_external",
}
_AT_START |= {"runpy", *sys.builtin_module_names}

_hidden: list[object] = []
"""Modules that the program must not find, kept alive."""


def preload(*, heavy: bool, with_packages: bool) -> None:
    """Imports common modules into the warm interpreter, and sets up `site`, so that its forks
    start quickly.
    """
    for name in (_COMMON + " " + _HEAVY if heavy else _COMMON).split():
        with contextlib.suppress(ImportError):
            __import__(name)
    if with_packages:
        site.main()
    else:
        site.setquit()
        site.setcopyright()
        site.sethelper()


def hide_traceeval() -> None:
    """Takes our own modules out of `sys.modules`, while keeping them alive."""
    _hidden.extend([sys.modules.pop(name) for name in list(sys.modules) if name.startswith("_traceeval_")])


def hide_preloaded(own_names: list[str], *, always: bool) -> None:
    """Hides all that was preloaded if the program could tell, as when it has a file of the same name."""
    modules = sys.modules
    if always or any(name in modules and name not in _AT_START for name in own_names):
        # `random` stays if it can, since it may have been seeded.
        kept = _AT_START if "random" in own_names else _AT_START | {"random"}
        _hidden.extend([modules.pop(name) for name in list(modules) if name.partition(".")[0] not in kept])


def become_script(folder: str, entry: str) -> dict[str, object]:
    """Returns the globals of a new `__main__`."""
    filename = f"{folder}/{entry}"
    main = ModuleType("__main__")
    namespace = vars(main)
    namespace["__loader__"] = SourceFileLoader("__main__", filename)
    if sys.version_info < (3, 14):
        namespace["__annotations__"] = {}
    namespace.update(__builtins__=builtins, __file__=filename)
    if sys.version_info < (3, 15):
        namespace["__cached__"] = None
    _hidden.append(sys.modules["__main__"])
    sys.modules["__main__"] = main
    sys.argv[:] = [entry]
    sys.orig_argv[1:] = [entry]
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    return namespace


def take_setting(name: str) -> bool:
    """Reads an on-or-off setting from the environment, and removes it so that the program cannot see it."""
    return os.environ.pop(name, "") == "1"
