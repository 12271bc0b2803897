"""Talks to the warm compiler, which also instruments the classes and names the nodes."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import attrs

from traceeval.backend import Command, Failure, Outcome, Program, Sandbox, ServiceError
from traceeval_java.parsing.sources import java_sources
from traceeval_java.toolchain.agent_jar import agent_jar
from traceeval_java.toolchain.jdk import Jdk
from traceeval_java.toolchain.jvm import EVERY_JVM
from traceeval_java.toolchain.mending import without_errors
from traceeval_java.toolchain.recent import Recent

_HELPER_JVM = (
    *("-XX:+UseSerialGC", "-Xms128m", "-Xmx2g", "-Xss16m", "-XX:+UseTransparentHugePages"),
    *("-XX:TieredStopAtLevel=1", "-XX:CICompilerCount=1"),
    "-XX:-StackTraceInThrowable",  # javac throws and catches as part of its work.
    "-XX:-PrintWarnings",  # They would go where the replies do.
)
# A build screens a few hundred programs before it runs any of them again.
_REMEMBERED_BYTES = 32 << 20
# A short limit on the program must not count the compiler's start against it.
_LEAST_SECONDS = 60.0
# Taking a member out of a library can break its users, and then theirs.
_MOST_MENDINGS = 12


@attrs.frozen(slots=False)
class Compiled:
    """What the compiler made of a program: its classes for each engine and its nodes, or its errors."""

    _paths: tuple[str, ...]
    _files: Mapping[str, bytes]

    def failure(self, engine: str | None) -> Failure | None:
        if message := self._files.get("compile-error"):
            return Failure(Outcome.COMPILE_ERROR, message.decode())
        if message := self._files.get("failure"):
            return Failure(Outcome.TRACER_ERROR, f"the compiler broke ({message.decode()}).")
        if message := self._files.get(f"{engine or 'untraced'}-failure"):
            return Failure(Outcome.TRACER_ERROR, message.decode())
        return None

    def error_places(self) -> dict[str, list[int]]:
        """Where in each file the compiler found an error."""
        places: dict[str, list[int]] = {}
        for line in self._files.get("error-places", b"").decode().splitlines():
            place, _, path = line.partition("\t")
            places.setdefault(path, []).append(int(place))
        return places

    def classes(self, engine: str | None) -> dict[str, bytes]:
        folder = f"{engine or 'untraced'}/"
        return {path[len(folder) :]: code for path, code in self._files.items() if path.startswith(folder)}

    @property
    def nodes(self) -> list[str]:
        """The first is number 1. Every class has a static initializer here, whether or not it wrote one."""
        return [name for name, _ in self._node_table()]

    @property
    def node_files(self) -> dict[str, str]:
        """The file of each node that is written in the source."""
        return {name: self._paths[int(place)] for name, place in self._node_table() if place != "-1"}

    def _node_table(self) -> list[list[str]]:
        return [line.split("\t") for line in self._files["nodes"].decode().split("\n") if line]

    @property
    def frames(self) -> bytes:
        """Tells the agent which frames of a real stack are nodes."""
        return self._files["frames"]

    @cached_property
    def jar(self) -> bytes:
        """The classes with probes, as one file."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as jar:
            for path, code in self.classes("probe").items():
                jar.writestr(path, code)
        return packed.getvalue()

    @cached_property
    def as_library(self) -> bytes:
        """What a request adds to have sources compiled against these classes."""
        return _encode({**self.classes(None), "nodes": str(len(self.nodes)).encode()})

    def after(self, library: "Compiled") -> "Compiled":
        """Returns this result with the nodes and frames added of the library that it was compiled against."""
        own = [(name, int(place)) for name, place in self._node_table()]
        moved = (f"{name}\t{place if place < 0 else place + len(library._paths)}" for name, place in own)
        nodes = "\n".join((library._files["nodes"].decode(), *moved)).encode()
        files = {**self._files, "nodes": nodes, "frames": library.frames + self.frames}
        return Compiled(library._paths + self._paths, files)


def compile_library(
    library: Program, jdk: Jdk, class_path: tuple[Path, ...], sandbox: Sandbox
) -> Compiled | Failure:
    """Compiles a library, without the members that javac refuses, for drivers to run against.

    The latest result is kept, so drivers that use one library in a row compile it once.
    """
    last: tuple[object, Compiled] | None = sandbox.cache.get("java library")
    if last is not None and last[0] == (library, class_path):
        return last[1]
    files = java_sources(library)
    for _ in range(_MOST_MENDINGS):
        compiled = compile_program(Program(files), jdk, class_path, sandbox)
        if isinstance(compiled, Failure):
            return compiled
        if not (errors := compiled.error_places()):
            break
        files |= {path: without_errors(files[path], errors[path]) for path in errors.keys() & files.keys()}
    sandbox.cache["java library"] = ((library, class_path), compiled)
    return compiled


def compile_program(
    program: Program,
    jdk: Jdk,
    class_path: tuple[Path, ...],
    sandbox: Sandbox,
    library: Compiled | None = None,
) -> Compiled | Failure:
    """Compiles and instruments a program in the warm compiler, or reuses a recent result.

    A `Failure` means that the compiler did not finish. For errors in the code, ask `Compiled.failure`.
    """
    jar = agent_jar()
    # A warm compiler keeps its jars open, so one that has changed needs another compiler.
    stamp = f"-Dtraceeval.classpath={hash(tuple(path.stat().st_mtime_ns for path in class_path))}"
    main = (stamp, "-cp", str(jar), "traceeval.agent.compiler.Server", *map(str, class_path))
    helper = Command((jdk.java, *EVERY_JVM, *_HELPER_JVM, *main), readable=(*jdk.readable, jar, *class_path))
    sources = java_sources(program)
    request = _encode(sources) + (b"," + library.as_library if library else b"")
    recent: Recent[dict[str, bytes]] = sandbox.cache.setdefault(
        "java compilations", Recent(_REMEMBERED_BYTES)
    )
    key = (helper.argv, hashlib.sha256(request).digest())
    if (files := recent.get(key)) is None:
        try:
            reply = sandbox.ask(helper, request, max(sandbox.limits.timeout, _LEAST_SECONDS))
        except ServiceError as error:
            outcome = Outcome.TIMEOUT if error.timed_out else Outcome.TRACER_ERROR
            return Failure(outcome, f"the compiler did not finish. {error}")
        files = _decode(reply)
        recent.add(key, files, sum(map(len, files.values())))
    return Compiled(tuple(sources), files)


def _encode(files: Mapping[str, bytes]) -> bytes:
    fields = (field for path, content in files.items() for field in (path.encode(errors="replace"), content))
    return b",".join(map(base64.b64encode, fields))


def _decode(line: bytes) -> dict[str, bytes]:
    fields = [base64.b64decode(field) for field in line.split(b",")]
    return {path.decode(): content for path, content in zip(fields[::2], fields[1::2], strict=True)}
