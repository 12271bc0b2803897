"""One traced run, from the fork to the end of the process."""

import gc
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from . import conditions, ending, interpreter
from .call_writer import CallWriter
from .loading import Engine, Loader, SourceFile
from .logging_probe import LoggingProbe
from .logging_trace import LoggingTrace
from .naming import Namer
from .native import run_script
from .probe import Probe
from .report import FILE_NAME, OUT_OF_MEMORY, STARTED_PROCESS, SYNTAX_ERROR, Report
from .scouting import scouted_files
from .settrace import CountingTrace, SetTrace

_ENGINES: dict[str, Callable[[dict[str, int], Report], Engine]] = {
    "probe": Probe,
    "settrace": SetTrace,
    "counting": CountingTrace,
}
_LOGGING_ENGINES: dict[str, Callable[[dict[str, int], Report, CallWriter], Engine]] = {
    "probe": LoggingProbe,
    "settrace": LoggingTrace,
}
_ROOM_TO_COMPILE = 5000
"""A tree takes more depth to compile than its text does."""
_exit = os._exit

_WITH_PACKAGES = interpreter.take_setting("TRACEEVAL_WITH_PACKAGES")
_REHEARSAL = b"""
import os
class Sample(object):
    "Most kinds of syntax."
    @staticmethod
    def method(self, *rest, key=lambda x: x + 1):
        for item in [n for n in rest if n]:
            try: yield f"{item!r}", {key: (self.name, -1.5)}
            except ValueError: return print(item[0] and not item < 2)
"""


def warm_up() -> None:
    """Does once what each child would otherwise do again."""
    interpreter.preload(heavy=interpreter.take_setting("TRACEEVAL_HEAVY"), with_packages=_WITH_PACKAGES)
    interpreter.hide_traceeval()
    # The interpreter rewrites code as it warms up, which in a child means copying the page.
    for engine in [*_ENGINES.values()] * 12:
        file = SourceFile("", "main.py", _REHEARSAL)
        file.parse(Namer())
        file.compile(engine(dict.fromkeys(file.names(), 0), cast(Report, None)))


class _Run:
    def __init__(self, payload: dict[str, Any]) -> None:
        namer = Namer()
        self.files = [SourceFile(payload["folder"], *item) for item in payload["sources"].items()]
        if payload["compiled"] is not None:
            self.files = scouted_files(
                payload["root"], payload["folder"], payload["sources"], payload["compiled"]
            )
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(_ROOM_TO_COMPILE)
        for file in self.files:
            file.parse(namer)
        nodes: dict[str, str] = {}
        for file in self.files:
            for name in file.names():
                nodes.setdefault(name, file.path)
        self.report = Report(f"{payload['root']}/{FILE_NAME}", nodes, payload["file_bytes"])
        self.engine = self._engine(payload, {name: n for n, name in enumerate(nodes)})
        for file in self.files:
            file.compile(self.engine)
        sys.setrecursionlimit(limit)
        self.loader = Loader(self.files, self.report)
        self.loader.install()
        # An audit hook slows every call that an engine looks at, so it is left out where it can find nothing.
        if _WITH_PACKAGES or payload["may_compile"]:
            self.loader.watch_other_loaders()
        self._watch_process()

    def _engine(self, payload: dict[str, Any], numbers: dict[str, int]) -> Engine:
        if payload["most_calls"] is None:
            return _ENGINES[payload["engine"]](numbers, self.report)
        calls = CallWriter(self.report, payload["most_calls"], on_too_many=partial(_exit, 1))
        calls.open(f"{payload['root']}/calls")
        return _LOGGING_ENGINES[payload["engine"]](numbers, self.report, calls)

    def _watch_process(self) -> None:
        def note_process() -> None:
            self.report.note(STARTED_PROCESS)

        os.register_at_fork(after_in_parent=note_process, after_in_child=self.report.detach)
        for name in ("_exit", "execv", "execve"):
            setattr(os, name, self._finishing_first(getattr(os, name)))

    def _finishing_first(self, leave: Callable[..., Any]) -> Callable[..., Any]:
        def finish_and_leave(*arguments: Any, **keywords: Any) -> Any:
            if leave is not _exit:
                self.report.note(STARTED_PROCESS)
            self.finish()
            return leave(*arguments, **keywords)

        return finish_and_leave

    def finish(self) -> None:
        if ending.has_had_children():
            self.report.note(STARTED_PROCESS)
        self.engine.finish()

    def explain(self, error: BaseException) -> None:
        """Notes what an exit status cannot tell about an uncaught error."""
        if self.loader.syntax_error is not None and self.loader.syntax_error[0] == id(error):
            self.report.note(SYNTAX_ERROR, self.loader.syntax_error[1])
        elif issubclass(type(error), MemoryError):
            paths = {file.filename: file.path for file in self.files}
            place, trace = "", error.__traceback__
            while trace is not None:
                if path := paths.get(trace.tb_frame.f_code.co_filename):
                    place = f" at {path}, line {trace.tb_lineno}"
                trace = trace.tb_next
            self.report.note(OUT_OF_MEMORY, f"MemoryError{place}")


def run(payload: dict[str, Any]) -> None:
    """Runs the program's entry as a script under an engine. The sandbox calls this in the forked child."""
    gc.disable()
    traced = _Run(payload)
    entry = next(file for file in traced.files if file.path == payload["entry"])
    sources = [file.source for file in traced.files]
    if payload["seed"] is not None:
        sys.modules["random"].seed(payload["seed"])
        conditions.impose(payload["conditions"], traced.report)
    interpreter.hide_preloaded(payload["own_names"], always=payload["watches_imports"])
    namespace = interpreter.become_script(payload["folder"], entry.path)
    # Also restarts the collector's counts, so that when it runs depends on the program alone.
    gc.freeze()
    gc.enable()
    status = 0
    try:
        code = traced.loader.code_of(entry, entry.source, entry.filename)
        traced.engine.start(sources)
        try:
            run_script(code, namespace)
        finally:
            ending.flush_quietly()
    except SystemExit as request:
        status = ending.status_of(request)
    except BaseException as error:
        traced.explain(error)
        status = ending.show_uncaught(error)
    del namespace
    ending.run_exit_hooks()
    traced.finish()
    if status < 0:
        ending.flush()
        ending.die_of(-status)
    # Native code may have buffers and exit handlers of its own, and frozen objects cannot be listed.
    is_opaque = _WITH_PACKAGES or any(b"ctypes" in source or b"freeze(" in source for source in sources)
    if not is_opaque and not ending.finalizers_are_pending() and ending.flush():
        _exit(status)
    gc.unfreeze()
    raise SystemExit(status)
