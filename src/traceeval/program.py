"""A program: the files of one folder, held in memory so that nothing else of the folder travels."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from traceeval.common.textfiles.whole import naming
from traceeval.errors import InputError

LABEL_FILES = frozenset({"callgraph.json", "instance.json"})
"""What a corpus keeps beside a program. No program, baseline or prompt is given them."""

_NO_NAMES = frozenset({"", ".", ".."})


def is_inside(path: str) -> bool:
    """Whether `path` is a plain relative path, with forward slashes, that stays in its folder."""
    return "\\" not in path and "\0" not in path and _NO_NAMES.isdisjoint(path.split("/"))


def _checked(files: Mapping[str, bytes]) -> Mapping[str, bytes]:
    for path in files:
        if not is_inside(path):
            raise InputError(f"The path {path!r} leaves the program's folder; use a plain relative path.")
    return dict(sorted(files.items()))


@attrs.frozen
class Program:
    """The files of one program, in memory. It is what tracers run and what a model is shown."""

    files: Mapping[str, bytes] = attrs.field(converter=_checked, repr=lambda files: repr(list(files)))
    """Relative path to content, sorted by path."""
    empty_folders: tuple[str, ...] = ()

    def sources(self, suffixes: tuple[str, ...]) -> dict[str, bytes]:
        """The program's own code in one language."""
        return {
            path: content
            for path, content in self.files.items()
            if path.endswith(suffixes) and "node_modules" not in path.split("/")
        }

    def write_to(self, folder: Path) -> None:
        parents = {path.rpartition("/")[0] for path in self.files}.union(self.empty_folders) - {""}
        for parent in parents:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            with naming(folder / path):
                (folder / path).write_bytes(content)


def count_lines(files: Mapping[str, bytes]) -> int:
    """The size that line budgets are measured in: every line, blank or not."""
    return sum(len(content.splitlines()) for content in files.values())
