"""The command that starts a JVM for a module's tests, in a workspace that has a copy of the built project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import attrs

from traceeval.backend import Access, Command, Workspace
from traceeval_java.recording.modules import Module
from traceeval_java.toolchain.jvm import EVERY_JVM

_HEAP_SHARE = 0.6
_CHOOSES_COLLECTOR = re.compile(r"-XX:\+Use\w+GC")
_AGENT = re.compile(r"-javaagent:([^=]+)")


@attrs.frozen(kw_only=True)
class Launch:
    """How a module's tests start, whatever runs them."""

    module: Module
    built: Path
    """The folder that the module's paths are in, for which a workspace's copy stands."""
    class_path: tuple[Path, ...]
    agents: tuple[Path, ...]
    """Those that the module's libraries would otherwise attach by themselves."""
    agent_folders: tuple[Path, ...]
    """Where an agent that the build asks for may be."""

    def command(
        self,
        workspace: Workspace,
        memory_mib: int,
        options: list[str],
        main: list[str],
        readable: tuple[Path, ...],
    ) -> Command:
        """Builds the command that starts a JVM in a workspace.

        `options` are for the JVM. `readable` is what they and the main class need besides.
        """
        module = self.module

        def moved(text: object) -> str:
            return str(text).replace(str(self.built), str(workspace.program))

        own = list(self._own_options())
        collector = [] if any(map(_CHOOSES_COLLECTOR.match, own)) else ["-XX:+UseSerialGC"]
        # A class path can be longer than one argument may be.
        listed = workspace.root / "class-path"
        entries = moved(os.pathsep.join(map(str, self.class_path)))
        listed.write_text('-cp "{}"'.format(entries.replace("\\", "\\\\").replace('"', '\\"')))
        argv = (
            *(module.jdk.java, *EVERY_JVM, "-ea", *collector),
            *(
                f"-Djava.io.tmpdir={workspace.tmp}",
                f"-Duser.home={workspace.tmp}",
                "-Djava.awt.headless=true",
            ),
            *map(moved, own),
            f"-Xmx{int(memory_mib * _HEAP_SHARE)}m",
            *(f"-javaagent:{agent}" for agent in self.agents),
            *(*options, f"@{listed}", *main),
        )
        agents = (Path(found[1]) for option in own if (found := _AGENT.match(option)))
        outside = (path for path in (*self.class_path, *agents) if not path.is_relative_to(self.built))
        cwd = Path(moved(module.working_folder))
        cwd.mkdir(parents=True, exist_ok=True)
        env = {name: moved(value) for name, value in module.environment.items()}
        return Command(argv, env, (*module.jdk.readable, *readable, *outside), access=Access.SUITE, cwd=cwd)

    def _own_options(self) -> Iterator[str]:
        for option in self.module.jvm_arguments:
            agent = _AGENT.match(option)
            jar = Path(os.path.realpath(self.module.working_folder / agent[1])) if agent else None
            if jar is None:
                if not option.startswith(("-Xms", "-Xmx")):
                    yield option
            elif jar.is_file() and any(map(jar.is_relative_to, (self.built, *self.agent_folders))):
                yield _AGENT.sub(lambda _: f"-javaagent:{jar}", option, 1)  # noqa: B023
