"""Makes the private copies of a project in which its tests run, with the probe or without."""

import contextlib
import json
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from traceeval.backend import INSTALL_LIMITS, Access, Command, Program, Sandbox, Workspace, copy_source
from traceeval_js.analysis.packages import inside
from traceeval_js.parsing import syntax
from traceeval_js.recording.environment import Environment
from traceeval_js.recording.imports import Imports
from traceeval_js.recording.installing import Tools
from traceeval_js.recording.probed import ProbedCode
from traceeval_js.recording.projects import Repository, is_within

_BUILD_SCRIPTS = ("build", "compile", "pretest", "prepare", "prepack", "prepublishOnly", "prepublish")
_SETTINGS = re.compile(r"(^|/)(package|tsconfig[^/]*)\.json$")
_BUILD_LIMITS = attrs.evolve(INSTALL_LIMITS, timeout=600)


class Copies:
    """Makes fresh copies of the code under one root. The suites of a workspace share it."""

    def __init__(
        self, repository: Repository, root: str, environment: Environment, tools: Tools, scratch: Path
    ) -> None:
        self.repository, self.root, self.environment, self.tools = repository, root, environment, tools
        source = repository.source
        paths = [path for path in source.paths if is_within(path, root) and repository.is_code(path)]

        self.code = Program({path: source.read(path) for path in paths})
        self.test_files = frozenset(filter(repository.is_test_code, paths))
        self.probed = ProbedCode(self.code, self.test_files)
        self.imports = Imports(repository, self.code)
        # They say which file an alias or a package's name leads to, which cutting needs to know.
        self.settings = {path: source.read(path) for path in source.paths if _SETTINGS.search(path)}
        self.scratch, self.originals = scratch, scratch / "originals"
        self.originals.mkdir(parents=True)
        self.code.write_to(self.originals)
        self._lock = threading.Lock()
        self._changes: dict[tuple[str, bool], Program] = {}
        self._time_zone = repository.time_zone()

    def plan(self, *, is_probed: bool) -> Path:
        """The file that tells the shim about the code."""
        path = self.scratch / ("probe.json" if is_probed else "counts.json")
        with self._lock:
            if not path.exists():
                path.write_text(
                    json.dumps(self.probed.plan if is_probed else self.probed.plan_with_functions)
                )
        return path

    @contextlib.contextmanager
    def fresh(self, folder: str, sandbox: Sandbox, *, is_probed: bool) -> Iterator[Workspace]:
        """A copy in which the tests of one folder can run. If they need built output, it has been built."""
        with self._lock:
            if (folder, is_probed) not in self._changes:
                self._changes[folder, is_probed] = self._prepared(folder, sandbox, is_probed)
        with self._copy(self._changes[folder, is_probed], sandbox) as workspace:
            yield workspace

    def command(
        self,
        line: str,
        workspace: Workspace,
        folder: str,
        env: Mapping[str, str],
        readable: Sequence[Path] = (),
    ) -> Command:
        """A shell's command line, run as a script in the package.json of `folder` would be."""
        cwd, manifest = workspace.program / folder, self.repository.packages.manifests.get(folder, {})
        around = [one for one in (cwd, *cwd.parents) if one.is_relative_to(workspace.program)]
        packages = [*(one / "node_modules" for one in around), *filter(None, [self.environment.managers])]
        usual = {
            "PATH": ":".join([*(str(one / ".bin") for one in packages), self.tools.path]),
            "npm_lifecycle_event": "test",
            "npm_config_offline": "true",  # Or else `npx` retries for minutes, in vain.
            **{f"npm_package_{key}": str(manifest[key]) for key in ("name", "version") if key in manifest},
            **({"TZ": self._time_zone} if self._time_zone else {}),
        }
        return Command(
            ("/bin/sh", "-c", line),
            usual | dict(env),
            (*self.tools.readable, *self.environment.readable, self.scratch, *readable),
            access=Access.SUITE,
            cwd=cwd,
        )

    @contextlib.contextmanager
    def _copy(self, changes: Program, sandbox: Sandbox) -> Iterator[Workspace]:
        with sandbox.workspace(Program({})) as workspace:
            copy_source(self.repository.source, workspace.program)
            changes.write_to(workspace.program)
            for path, target in self.repository.links.items():
                (workspace.program / path).unlink()
                (workspace.program / path).symlink_to(target)
            self.environment.link_into(workspace.program / self.root)
            # Node's search for a package.json ends here, since one further up could not be read.
            (workspace.root / "package.json").write_text("{}")
            yield workspace

    def _prepared(self, folder: str, sandbox: Sandbox, is_probed: bool) -> Program:
        """The files in which a copy differs from the source."""
        files = dict(self.probed.files) if is_probed else {}
        tests = {path for path in self.test_files if is_within(path, folder)}
        script = str(self.repository.setting(folder, "scripts").get("test", ""))
        named = (inside(folder, path) for path in re.findall(r"[\w.-]+/[\w./-]*", script))
        needs_build = self.imports.need_build(tests) or any(map(self.repository.is_built, named))
        built = self._build(folder, Program(files), sandbox) if needs_build else {}
        if is_probed:
            source = self.repository.source
            shipped = {path: source.read(path) for path in source.paths if self.repository.is_built(path)}
            for path, content in (shipped | built).items():
                if path.endswith(syntax.JAVASCRIPT_SUFFIXES) and self.probed.handle.encode() not in content:
                    built[path] = self.probed.marked(content, "built", path)
        return Program(files | built)

    def _build(self, folder: str, changes: Program, sandbox: Sandbox) -> dict[str, bytes]:
        """What the project's build script makes. Made from probed source, it carries the probe."""
        scripts = ((one, name) for one in (self.root, folder) for name in _BUILD_SCRIPTS)
        folder, name = next(
            (pair for pair in scripts if pair[1] in self.repository.setting(pair[0], "scripts")), ("", "")
        )
        if not name:
            return {}
        with self._copy(changes, sandbox) as workspace:
            before = dict(_files(workspace.program))
            # A script that fails in a later step, such as a linter, may still have made what the tests need.
            command = self.command(
                f"npm run {name}", workspace, folder, {"npm_config_update_notifier": "false"}
            )
            sandbox.run(command, workspace, limits=_BUILD_LIMITS)
            made = (path for path, written in _files(workspace.program) if before.get(path) != written)
            return {
                path: (workspace.program / path).read_bytes() for path in made if path not in self.code.files
            }


def _files(folder: Path, prefix: str = "") -> Iterator[tuple[str, int]]:
    """The plain files of a copy, each with the time at which it was written."""
    with os.scandir(folder / prefix) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, entry.stat().st_mtime_ns
            elif entry.is_dir(follow_symlinks=False) and entry.name != "node_modules":
                yield from _files(folder, f"{prefix}{entry.name}/")
