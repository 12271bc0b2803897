"""Reads one module of a source, and the names that its top level binds."""

import ast
import functools

from traceeval_python.parsing import conditions, modules
from traceeval_python.parsing.usage import Function, Import, bound_by, imports_of, in_scope

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse(content: bytes | str, path: str = "<driver>") -> ast.Module:
    """Parses Python source. Raises one of `PARSE_ERRORS`, which says where, if it is not Python."""
    return modules.parse_strictly(content, path)


class Module:
    """One parsed file and its top-level names.

    Making one raises one of `PARSE_ERRORS` if it is not Python.
    """

    def __init__(self, name: str, path: str, content: bytes, *, is_library: bool) -> None:
        self.name, self.path, self.content = name, path, content
        self.is_library = is_library
        self.is_package = path.rpartition("/")[2] == "__init__.py"
        self.package = name if self.is_package else name.rpartition(".")[0]
        self.tree = parse(content, path)
        self.bindings: dict[str, list[Import | None]] = {}
        """For each statement that binds a name, what it imports, or None if it is no import."""
        self.stars: list[Import] = []
        dead: set[ast.AST] = set()
        for node in in_scope(self.tree.body):
            if node in dead:
                continue
            if isinstance(node, ast.If):
                dead.update(in_scope(conditions.dead_branch(node)))
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for local, origin in imports_of(node, self.package):
                    (self.stars if local == "*" else self.bindings.setdefault(local, [])).append(origin)
            elif bound := bound_by(node):
                self.bindings.setdefault(bound, []).append(None)
            if isinstance(node, Function) and b"global " in content:
                for declared in (
                    name for one in node.body if isinstance(one, ast.Global) for name in one.names
                ):
                    self.bindings.setdefault(declared, []).append(None)

    @property
    def program_path(self) -> str:
        return self.name.replace(".", "/") + ("/__init__.py" if self.is_package else ".py")

    @functools.cached_property
    def declared_exports(self) -> frozenset[str] | None:
        """`__all__`, if there is one and it is written out."""
        if "__all__" not in self.bindings:
            return None
        exports: set[str] = set()
        for statement in in_scope(self.tree.body):
            if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
                nodes = list(ast.walk(statement))
                names = {node.id for node in nodes if isinstance(node, ast.Name)}
                if names > {"__all__"}:
                    return None
                texts = [
                    node.value for node in nodes if isinstance(node, ast.Constant) and "__all__" in names
                ]
                exports.update(word for text in texts for word in str(text).replace(",", " ").split())
        return frozenset(exports)
