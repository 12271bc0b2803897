"""Talks to the warm compiler, which also instruments the classes and names the nodes."""

import base64
from collections.abc import Mapping
from pathlib import Path

import attrs

from traceeval.backend import Command, Failure, Outcome, Program, Sandbox, ServiceError
from traceeval_java.agent_jar import agent_jar
from traceeval_java.jdk import Jdk
from traceeval_java.sources import java_sources

QUIET_JVM = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:-UsePerfData",
    "-XX:-UseContainerSupport",
    "-Xlog:disable",
    "-Dfile.encoding=UTF-8",
)
_HELPER_JVM = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms128m", "-Xmx2g", "-Xss16m")
_REMEMBERED = 4
# A short limit on the program must not count the compiler's start against it.
_LEAST_SECONDS = 60.0


@attrs.frozen
class Compiled:
    _files: Mapping[str, bytes]

    def failure(self, engine: str | None) -> Failure | None:
        if message := self._files.get("compile-error"):
            return Failure(Outcome.COMPILE_ERROR, message.decode())
        if message := self._files.get("failure"):
            return Failure(Outcome.TRACER_ERROR, f"the compiler broke ({message.decode()}).")
        if message := self._files.get(f"{engine or 'untraced'}-failure"):
            return Failure(Outcome.TRACER_ERROR, message.decode())
        return None

    def classes(self, engine: str | None) -> dict[str, bytes]:
        folder = f"{engine or 'untraced'}/"
        return {path[len(folder) :]: code for path, code in self._files.items() if path.startswith(folder)}

    @property
    def nodes(self) -> list[str]:
        """The first is number 1. Every class has a static initializer here, whether or not it wrote one."""
        return self._files["nodes"].decode().split("\n")

    @property
    def frames(self) -> bytes:
        """Tells the agent which frames of a real stack are nodes."""
        return self._files["frames"]


def compile_program(
    program: Program, jdk: Jdk, class_path: tuple[Path, ...], sandbox: Sandbox
) -> Compiled | Failure:
    jar = agent_jar()
    # A warm compiler keeps its jars open, so one that has changed needs another compiler.
    stamp = f"-Dtraceeval.classpath={hash(tuple(path.stat().st_mtime_ns for path in class_path))}"
    main = (stamp, "-cp", str(jar), "traceeval.agent.compiler.Server", *map(str, class_path))
    helper = Command((jdk.java, *QUIET_JVM, *_HELPER_JVM, *main), readable=(*jdk.readable, jar, *class_path))
    request = _encode(java_sources(program))
    # The gate runs each program several times.
    recent: dict[object, Compiled] = sandbox.cache.setdefault("java compilations", {})
    key = (helper.argv, request)
    if key not in recent:
        try:
            reply = sandbox.ask(helper, request, max(sandbox.limits.timeout, _LEAST_SECONDS))
        except ServiceError as error:
            outcome = Outcome.TIMEOUT if error.timed_out else Outcome.TRACER_ERROR
            return Failure(outcome, f"the compiler did not finish. {error}")
        if len(recent) == _REMEMBERED:
            del recent[next(iter(recent))]
        recent[key] = Compiled(_decode(reply))
    return recent[key]


def _encode(files: Mapping[str, bytes]) -> bytes:
    fields = (field for path, content in files.items() for field in (path.encode(errors="replace"), content))
    return b",".join(map(base64.b64encode, fields))


def _decode(line: bytes) -> dict[str, bytes]:
    fields = [base64.b64decode(field) for field in line.split(b",")]
    return {path.decode(): content for path, content in zip(fields[::2], fields[1::2], strict=True)}
