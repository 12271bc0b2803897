"""Collects the names that a piece of test code binds and uses, in whatever scope."""

import ast

import attrs

from traceeval_python.parsing.usage import bound_by, chain_of, imports_of


@attrs.define
class Names:
    """The names and attributes that some code binds, reads and patches, with all its scopes merged."""

    bound: dict[str, str | None] = attrs.Factory(dict)
    """Each with the dotted name that it stands for, if nothing but one import binds it."""
    used: set[str] = attrs.Factory(set)
    attributes: set[str] = attrs.Factory(set)
    patched: set[str] = attrs.Factory(set)
    """Attributes that it assigns to or mocks."""

    def bind(self, name: str, dotted: str | None) -> None:
        self.bound[name] = dotted if self.bound.get(name, dotted) == dotted else None


def read_names(tree: ast.AST) -> Names:
    """Collects the names in a syntax tree, ignoring scopes. Methods do not count as bound names."""
    names = Names()
    methods: set[ast.AST] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.used.add(node.id)
        elif isinstance(node, ast.Attribute):
            (names.attributes if isinstance(node.ctx, ast.Load) else names.patched).add(node.attr)
        elif isinstance(node, ast.Call) and {"patch", "setattr"}.intersection(chain_of(node.func) or ()):
            texts = [arg.value for arg in node.args if isinstance(arg, ast.Constant)]
            names.patched.update(text.rpartition(".")[2] for text in texts if isinstance(text, str))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for name, origin in imports_of(node, ""):
                names.bind(name, origin.dotted)
        elif node not in methods and (bound := node.arg if isinstance(node, ast.arg) else bound_by(node)):
            names.bind(bound, None)
            methods.update(node.body if isinstance(node, ast.ClassDef) else ())
    return names
