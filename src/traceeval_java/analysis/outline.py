"""Finds and names all that a program defines. The compiler's SourceNodes.java gives the same names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tree_sitter import Node

from traceeval.backend import Program
from traceeval_java.analysis.declarations import Lambda, SourceClass, SourceMethod, class_around
from traceeval_java.analysis.scopes import File, Scope, Universe
from traceeval_java.parsing import syntax
from traceeval_java.parsing.sources import java_sources

_CALLABLES = syntax.METHODS | syntax.CONSTRUCTORS
_CALLS = frozenset({"method_invocation", "object_creation_expression", "explicit_constructor_invocation"})


class Definitions:
    """A scope for each class, method and lambda of some files. Making it resolves no name."""

    def __init__(self, files: Sequence[File], universe: Universe) -> None:
        self.files, self.universe = files, universe
        self.scopes: dict[Node, Scope] = {}
        """In source order, by the node that defines each."""
        self.calls: list[tuple[Node, Scope]] = []
        self._counts: Counter[str] = Counter()
        for file in files:
            for node in file.root.named_children:
                if node.type in syntax.TYPE_DECLARATIONS:
                    self._read(SourceClass(file, node, None, file.qualify(syntax.name(node))))

    @property
    def classes(self) -> list[SourceClass]:
        return [scope for scope in self.scopes.values() if isinstance(scope, SourceClass)]

    def scope_around(self, node: Node) -> Scope | None:
        around = node.parent
        while around is not None and around not in self.scopes:
            around = around.parent
        return None if around is None else self.scopes[around]

    def _next(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}>"

    def _read(self, top: SourceClass) -> None:
        self.scopes[top.node] = top
        pending: list[tuple[Node, Scope]] = [(member, top) for member in reversed(top.members)]
        while pending:
            node, scope = pending.pop()
            kind = node.type
            if kind in _CALLS:
                self.calls.append((node, scope))
            if kind in syntax.TYPE_DECLARATIONS:
                cls = self._declare(node, scope)
                pending.extend((member, cls) for member in reversed(cls.members))
                continue
            if kind in _CALLABLES and isinstance(scope, SourceClass):
                method = SourceMethod(node, scope)
                scope.written_methods.append(method)
                scope = self.scopes[node] = method
            elif kind == "lambda_expression":
                scope = self.scopes[node] = Lambda(scope.file, node, scope)
            elif kind in ("object_creation_expression", "enum_constant"):
                pending.extend(reversed(self._parts_of_creation(node, scope)))
                continue
            elif kind == "new":
                self._declare_body(node.parent or node, scope)
            elif kind == "class_body" and node.parent in self.scopes:
                scope = self.scopes[node.parent]
            if node.child_count:
                pending.extend((child, scope) for child in reversed(node.named_children))

    def _parts_of_creation(self, node: Node, scope: Scope) -> list[tuple[Node, Scope]]:
        if syntax.child_of_type(node, "class_body") is None:
            return [(child, scope) for child in node.named_children]
        if node.type == "enum_constant":
            self._declare_body(node, scope)
        # With the keyword, by whose position an anonymous class is counted.
        return [(child, scope) for child in node.children]

    def _declare_body(self, node: Node, scope: Scope) -> None:
        outer = class_around(scope).name
        name = (
            f"{outer}.{syntax.name(node)}" if node.type == "enum_constant" else self._next(f"{outer}.<anon")
        )
        self.scopes[node] = SourceClass(scope.file, node, scope, name)

    def _declare(self, node: Node, scope: Scope) -> SourceClass:
        name = syntax.name(node)
        cls = self.scopes[node] = SourceClass(scope.file, node, scope, f"{class_around(scope).name}.{name}")
        if isinstance(scope, SourceClass) and node in scope.members:
            scope.member_classes[name] = cls
        else:
            scope.local_classes.append((name, range(node.start_byte, (node.parent or node).end_byte), cls))
        return cls


class Outline(Definitions):
    """The parsed files of a program, with a named scope for each class, method and lambda in them."""

    def __init__(
        self, program: Program, hints: Iterable[str] = (), hints_by_file: Mapping[str, Sequence[str]] = {}
    ) -> None:
        universe = Universe(hints, hints_by_file)
        files = [File(path, source, universe) for path, source in java_sources(program).items()]
        super().__init__(files, universe)
        universe.packages.update(file.package for file in files)
        universe.top_level.update((cls.name, cls) for cls in self.classes if cls.parent is None)
        # Only now, since a lambda's name has the types of its method's parameters in it.
        for scope in self.scopes.values():
            if isinstance(scope, Lambda):
                around = scope.parent
                assert isinstance(around, SourceClass | SourceMethod | Lambda)
                scope.name = self._next(
                    around.name + (":" if isinstance(around, SourceClass) else ".") + "<lambda"
                )
