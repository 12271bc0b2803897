"""The one place through which every program, compiler and engine is started."""

import contextlib
import functools
import itertools
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from traceeval.errors import TraceEvalError, UnavailableError
from traceeval.program import Program
from traceeval.sandbox import confinement, network
from traceeval.sandbox.records import MIB, Access, Command, Execution, Fork, Limits, Outcome
from traceeval.sandbox.service import Service, ServiceError
from traceeval.sandbox.warden import messages, scratch
from traceeval.sandbox.workspace import Workspace

if os.name == "posix" or TYPE_CHECKING:
    from traceeval.sandbox.handle import BOOT, WARDEN_FOLDER, WardenDiedError, WardenHandle
    from traceeval.sandbox.standby import Standby, Waiting

SCRUBBED_ENV = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "LC_ALL": "C.UTF-8", "TZ": "UTC"}
_SERVICE_LIMITS = Limits(memory_mib=4096)


class Sandbox:
    """Runs untrusted jobs under limits, one at a time, and keeps interpreters and compilers warm."""

    def __init__(self, limits: Limits | None = None, *, confine: bool = True) -> None:
        if os.name != "posix":
            raise UnavailableError("Programs can be run only on Linux and macOS; on Windows, use WSL 2.")
        self.limits = limits or Limits()
        self.confinement = confinement.available() if confine else confinement.NONE
        self.cache: dict[str, Any] = {}
        """For a backend to remember something small between runs, such as its last compilation."""
        self._root = Path(tempfile.mkdtemp(prefix="traceeval-")).resolve()
        self._used: list[Path] = []
        self._numbers = itertools.count()
        self._wardens: dict[object, WardenHandle] = {}
        self._services: dict[tuple[str, ...], Service] = {}
        self._standby = Standby(
            lambda: WardenHandle(sys.executable, None, _interpreter_env(), self._root),
            self._new_workspace,
            lambda workspace: self._used.append(workspace.root),
            lambda job, limits, workspace: self._request(job, workspace, workspace.root, limits),
        )
        self._taken: dict[Workspace, Waiting] = {}

    @contextlib.contextmanager
    def workspace(self, program: Program, *, ahead: Command | None = None) -> Iterator[Workspace]:
        """A private copy of the program, removed during the next run or by `tidy`.

        `ahead` is the command that will run there, if it has `Access.PROGRAM` and can start before its files
        exist. When the same one keeps coming, the sandbox starts it early, with a pipe's path in the variable
        TRACEEVAL_WAIT_FOR. It must then read a byte from the pipe before it looks at its workspace.
        """
        waiting = self._standby.take((ahead, self.limits)) if ahead else None
        workspace = waiting.workspace if waiting else self._new_workspace()
        if waiting:
            self._taken[workspace] = waiting
        try:
            program.write_to(workspace.program)
            yield workspace
        finally:
            if unused := self._taken.pop(workspace, None):
                self._standby.stop(unused)
            if waiting:
                waiting.pipe.close()
            self._used.append(workspace.root)

    def rest(self) -> None:
        """Ends the processes that were started ahead, and tidies."""
        self._standby.dismiss()
        self.tidy()

    def tidy(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                scratch.remove(str(self._used.pop()))

    def run(
        self,
        job: Command | Fork,
        workspace: Workspace,
        *,
        limits: Limits | None = None,
        watch: Callable[[], bool] | None = None,
    ) -> Execution:
        """Runs the job until it, and all that it started, has ended.

        `limits` replace the sandbox's own for this run. `watch` is called about ten times a second, in
        this thread. If it returns True the job is ended, with `Outcome.TIMEOUT` and its output so far.
        """
        had = self.confinement_for(job.access if isinstance(job, Command) else Access.PROGRAM)
        return self._run(job, workspace, limits or self.limits, watch, had)

    def confinement_for(self, access: Access) -> str:
        """The confinement that a job with this access gets here."""
        if access is not Access.PROGRAM and self.confinement == confinement.LINUX and not namespace_fault():
            return confinement.LINUX_NAMESPACES
        return self.confinement

    def _run(
        self,
        job: Command | Fork,
        workspace: Workspace,
        limits: Limits,
        watch: Callable[[], bool] | None,
        had: str,
    ) -> Execution:
        waiting = self._taken.pop(workspace, None)
        if waiting and (waiting.job != (job, limits) or waiting.warden.has_ended_job()):
            self._standby.stop(waiting)
            waiting = None
        if isinstance(job, Fork) and self.confinement == confinement.MACOS:
            job = as_cold_command(job, workspace)
        if isinstance(job, Fork):
            key, warden = self._warden(job.python, job.module, job.env)
        else:
            key, warden = self._warden(sys.executable, None, {})
        request = self._request(job, workspace, workspace.root, limits)
        if had == confinement.LINUX_NAMESPACES:
            request["scratch"] = str(self._root / f"private-{next(self._numbers)}")
        if waiting:
            self._standby.keep(warden)
            warden = self._wardens[key] = waiting.warden
        try:
            if waiting:
                waiting.release()
            else:
                warden.send(request)
            if isinstance(job, Command):
                self._standby.refill((job, limits))
            self.tidy()  # Removing folders waits for the disk, so it is done while the program runs.
            if watch:
                warden.stop_when(watch)
            reply = warden.receive()
        except BaseException as error:
            self._wardens.pop(key).close()
            if not isinstance(error, WardenDiedError):
                raise
            return Execution(Outcome.TRACER_ERROR, None, "", str(error), False, had)
        finally:
            if request["scratch"]:
                self._used.append(Path(request["scratch"]))
        _raise_setup_error(reply)
        return Execution(
            Outcome(reply["outcome"]),
            reply["exit_code"],
            reply["stdout"].decode(errors="replace"),
            reply["stderr"].decode(errors="replace"),
            reply["started_process"],
            had,
        )

    def ask(self, helper: Command, request: bytes, timeout: float) -> bytes:
        """Sends one line to a helper that stays warm, and returns the line that it answers with.

        The helper is confined too, but may use every workspace of this sandbox, so it must not run
        programs. Raises `ServiceError`.
        """
        if helper.argv in self._services:
            # It may have died while idle, which is no fault of this request.
            try:
                return self._ask(helper, request, timeout)
            except ServiceError as error:
                if error.timed_out:
                    raise
        self._services[helper.argv] = Service(lambda line: self._start_helper(helper, line))
        return self._ask(helper, request, timeout)

    def close(self) -> None:
        self._standby.close()
        while self._wardens:
            self._wardens.popitem()[1].close()
        while self._services:
            self._services.popitem()[1].close()
        scratch.remove(str(self._root))

    def _new_workspace(self) -> Workspace:
        # A cleaner of temporary files may have removed the root of a long-idle sandbox.
        if not self._root.is_dir():
            self._root.mkdir(mode=0o700)
        return Workspace(self._root / f"{next(self._numbers):08}")

    def _warden(
        self, python: str, module: Path | None, env: Mapping[str, str]
    ) -> tuple[object, "WardenHandle"]:
        key = (python, module, tuple(env.items()))
        if key in self._wardens and not self._wardens[key].is_alive():
            self._wardens.pop(key).close()
        if key not in self._wardens:
            self._wardens[key] = WardenHandle(python, module, {**_interpreter_env(), **env}, self._root)
        return key, self._wardens[key]

    def _start_helper(self, helper: Command, line: int) -> "WardenHandle":
        warden = WardenHandle(sys.executable, None, _interpreter_env(), self._root, line)
        request = self._request(helper, self._new_workspace(), self._root, _SERVICE_LIMITS)
        warden.send(request | {"timeout": None})
        return warden

    def _ask(self, helper: Command, request: bytes, timeout: float) -> bytes:
        service = self._services[helper.argv]
        try:
            if (answer := service.ask(request, timeout)) is not None:
                return answer
            ending = service.warden.receive()
            _raise_setup_error(ending)
            raise ServiceError(f"It ended ({ending['outcome']}). {ending['stderr'].decode(errors='replace')}")
        except BaseException as error:
            self._services.pop(helper.argv).close()
            if isinstance(error, WardenDiedError):
                raise ServiceError(str(error)) from None
            raise

    def _request(
        self, job: Command | Fork, workspace: Workspace, own: Path, limits: Limits
    ) -> dict[str, Any]:
        readable = [str(path) for path in job.readable]
        env = dict.fromkeys(("HOME", "TMPDIR"), str(workspace.tmp))
        argv: Iterable[str] = ()
        access, cwd, writable = Access.PROGRAM, workspace.program, [str(own)]
        if isinstance(job, Command):
            argv, env = job.argv, {**SCRUBBED_ENV, **env, **job.env}
            access, cwd = job.access, job.cwd or cwd
            writable += map(os.path.abspath, job.writable)
            readable = [*map(os.path.abspath, readable), *confinement.system_files(access)]
            if access is Access.INSTALL:
                readable += network.certificates(env)
            if self.confinement == confinement.MACOS:
                argv = confinement.under_sandbox_exec(argv, readable, writable, access)
        return {
            "argv": list(argv),
            "payload": job.payload if isinstance(job, Fork) else None,
            "env": env,
            "cwd": os.path.abspath(cwd),
            "access": access.value,
            "scratch": None,  # With a folder here, the job gets namespaces and keeps its /tmp there.
            "waits": False,  # If so, its timeout runs only from `GO`.
            "confine": self.confinement == confinement.LINUX,
            "readable": readable,
            "writable": writable,
            "timeout": limits.timeout,
            "processes": limits.processes,
            "memory_bytes": int(limits.memory_mib * MIB),
            "file_bytes": int(limits.file_mib * MIB),
            "output_bytes": int(limits.output_mib * MIB),
        }


@functools.cache
def namespace_fault() -> str | None:
    """Why suites and installers cannot have namespaces here, or None if they can.

    It is tried for real, since containers and some distributions forbid what the kernel has.
    """
    trial = Command(("/bin/sh", "-c", "exit 0"), access=Access.SUITE)
    with contextlib.closing(Sandbox()) as sandbox, sandbox.workspace(Program({})) as workspace:
        try:
            execution = sandbox._run(trial, workspace, Limits(), None, confinement.LINUX_NAMESPACES)
        except TraceEvalError as error:
            return str(error.__cause__ or error)
    return None if execution.outcome is Outcome.OK else f"a trial ended with {execution.outcome}"


def _interpreter_env() -> dict[str, str]:
    # Pythons from a cluster's module system do not start without their library path.
    return SCRUBBED_ENV | {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}


def _raise_setup_error(reply: dict[str, Any]) -> None:
    if "error" not in reply:
        return
    if any(step in reply["error"] for step in ("seccomp:", "landlock_", "capset:", "prctl:")):
        raise confinement.refusal(reply["error"])
    message = f"A runtime could not be started ({reply['error']}); run `traceeval doctor`."
    raise TraceEvalError(message) from OSError(reply["error"])


def as_cold_command(job: Fork, workspace: Workspace) -> Command:
    """The same run in a new interpreter, for `sandbox-exec`, which cannot confine a running one."""
    payload = workspace.root / "payload"
    payload.write_bytes(messages.encode(job.payload))
    return Command(
        (job.python, *BOOT, "once", str(job.module), str(payload)),
        job.env,
        (*job.readable, WARDEN_FOLDER, job.module.parent),
    )
