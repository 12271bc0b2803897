"""The source files behind a module's class path, their nodes, and which of their classes may be tests."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from traceeval.backend import Program
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.declarations import SourceClass
from traceeval_java.analysis.indexer import nodes_in
from traceeval_java.analysis.outline import Outline
from traceeval_java.parsing import syntax
from traceeval_java.recording.modules import Module, Output
from traceeval_java.recording.project import Project

_IN_DESCRIPTOR = re.compile(rb"L([\w/$\x80-\xff]+);")
NAMES_A_FRAMEWORK = re.compile(rb"\b(org\.junit|junit\.framework|org\.testng)\b")


@attrs.frozen
class Compiled:
    """Where the classes of a source file are."""

    output: Output
    key: str
    """Its package as a path, and its name: what its class files say of it."""


class Code:
    """The project's own code that one module's tests can reach."""

    def __init__(self, project: Project, module: Module, outputs: Iterable[Output]) -> None:
        self.files = _compiled_files(project, module, list(outputs))
        self.program = Program({path: project.source.read(path) for path in self.files})
        self.hints = _types_named(self.files)
        """For each file, the classes that its class files name, which settle the types in a node's name."""
        with jdk_api.LOCK:
            outline = Outline(self.program, hints_by_file=self.hints)
            self.nodes = nodes_in(outline)
        self.imports = {line.names for file in outline.files for line in file.imports}
        has_folders = any(each.output.is_test for each in self.files.values())
        self.test_files = frozenset(
            file.path
            for file in outline.files
            if self.files[file.path].output.is_test
            or (not has_folders and NAMES_A_FRAMEWORK.search(file.source))
        )
        self.test_classes = {
            name: cls.file.path
            for cls in outline.classes
            if cls.parent is None
            and cls.file.path in self.test_files
            and self.files[cls.file.path].output.classes in module.test_classes
            for name in _with_static_members(cls, cls.name)
            if module.runs(name)
        }
        """The file of each, by binary name."""


def _compiled_files(project: Project, module: Module, outputs: list[Output]) -> dict[str, Compiled]:
    """Finds where each source file's classes are.

    Of two files for one class, the first on the path counts.
    """
    files: dict[str, Compiled] = {}
    keys: set[str] = set()
    for classes in filter(Path.is_dir, module.class_path):
        roots = {root: output for output in outputs if output.classes == classes for root in output.roots}
        for root in sorted(roots, reverse=True):
            prefix = f"{project.name_of(root)}/".removeprefix("/")
            for path in project.java_files:
                if path.startswith(prefix) and path not in files:
                    package = syntax.package(syntax.parse(project.source.read(path)))
                    key = f"{package.replace('.', '/')}/{path.rpartition('/')[2]}".removeprefix("/")
                    if key not in keys:
                        keys.add(key)
                        files[path] = Compiled(roots[root], key)
    return files


def _types_named(files: dict[str, Compiled]) -> dict[str, list[str]]:
    named: dict[str, set[bytes]] = defaultdict(set)
    for classes in {each.output.classes for each in files.values()}:
        for path in classes.rglob("*.class"):
            stem = path.relative_to(classes).as_posix().removesuffix(".class").partition("$")[0]
            named[f"{stem}.java"].update(_IN_DESCRIPTOR.findall(path.read_bytes()))
    return {
        path: sorted(re.sub(r"[/$]", ".", name.decode(errors="replace")) for name in named[each.key])
        for path, each in files.items()
    }


def _with_static_members(cls: SourceClass, binary_name: str) -> Iterator[str]:
    yield binary_name
    for name, member in cls.member_classes.items():
        if "static" in syntax.modifiers(member.node):
            yield from _with_static_members(member, f"{binary_name}${name}")
