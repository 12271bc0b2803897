"""Finds the classes of a source by their qualified names, layer by layer, and reads each on first need."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.model import Class
from traceeval_java.analysis.scopes import Universe
from traceeval_java.library.classpath import Classpath
from traceeval_java.library.declarations import File, TypeDeclaration


class Catalog(Universe):
    """The classes of one layer of code: the library, or the tests or a driver that lie over it."""

    def __init__(self, classpath: Classpath, below: Catalog | None = None) -> None:
        super().__init__()
        self.classpath = classpath
        self._below = below
        self._loaders: dict[str, Callable[[], File]] = {}

    def layer(self) -> Catalog:
        return Catalog(self.classpath, self)

    def add(self, file: File, load: Callable[[], File] | None = None) -> None:
        """Enters the file's types. `load` gives, on first need, the file that stands in for it."""
        self.packages.add(file.package)
        for name in file.type_names:
            self._loaders.setdefault(file.qualify(name), load or (lambda: file))

    def declared(self, qualified: str) -> TypeDeclaration | None:
        """The source's top-level type of this name."""
        if load := self._loaders.get(qualified):
            name = qualified.rpartition(".")[2]
            return next((declared for declared in load().types if declared.name == name), None)
        return self._below.declared(qualified) if self._below else None

    def in_package(self, package: str, name: str) -> Class | None:
        qualified = f"{package}.{name}" if package else name
        found = self.declared(qualified)
        return found.cls if found else jdk_api.visible_class(qualified)

    def has_package(self, package: str) -> bool:
        return package in self.packages or (self._below is not None and self._below.has_package(package))

    def declares(self, names: Sequence[str]) -> bool:
        """Whether a qualified name starts with one of the source's types."""
        return any(self.declared(".".join(names[:count])) for count in range(2, len(names) + 1))
