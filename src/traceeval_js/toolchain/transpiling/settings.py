"""Chooses each file's module system and compiler options, from tsconfig.json and from the code."""

import re
from collections.abc import Mapping, Sequence

from traceeval_js.analysis import scopes
from traceeval_js.analysis.packages import Packages
from traceeval_js.parsing import dialects, syntax
from traceeval_js.parsing.outline import Module
from traceeval_js.parsing.shapes import has_module_syntax

_FOLLOWED = (
    *("experimentalDecorators", "emitDecoratorMetadata", "useDefineForClassFields"),
    *("jsxFactory", "jsxFragmentFactory", "jsxImportSource"),
)
"""The options of tsconfig.json that are passed on. `target`, `jsx`, `paths` and `baseUrl` count too."""

_FIXED = {"target": "es2022", "esModuleInterop": True, "allowJs": True, "newLine": "lf"}
_DEFINES_FIELDS = re.compile(r"es(next|20(2[2-9]|[3-9]\d))", re.I)
_COMMONJS_WORD = re.compile(rb"\b(?:require|exports|__dirname|__filename)\b|\bexport\s*=")
_COMMONJS_GLOBALS = (b"require", b"module", b"exports", b"__dirname", b"__filename")


class Settings:
    """How the files of one program are transpiled."""

    def __init__(self, modules: Sequence[Module], packages: Packages) -> None:
        self._packages = packages
        # Mixing the two systems changes what a default import means, so one file decides for the others.
        self._prefers_esm = any(map(self._must_be_esm, modules))
        self._decorates_parameters = any(map(_decorates_a_parameter, modules))

    def is_esm(self, module: Module) -> bool:
        if module.path.endswith((".cjs", ".cts")):
            return False
        if self._must_be_esm(module):
            return True
        wants_esm = self._prefers_esm or self._packages.is_declared_esm(module.path)
        return wants_esm and dialects.needs_transpiling(module) and not _uses_commonjs(module)

    def options(self, module: Module) -> dict[str, object]:
        written = self._packages.compiler_options(module.path)
        is_classic = written.get("jsx") == "react" or (
            not str(written.get("jsx")).startswith("react-jsx")
            and "jsxImportSource" not in written
            and ("jsxFactory" in written or _names_its_factory(module))
        )
        return {
            "experimentalDecorators": self._decorates_parameters,
            "useDefineForClassFields": not syntax.is_typescript(module.path) or defines_fields(written),
            **{name: written[name] for name in _FOLLOWED if name in written},
            **_FIXED,
            "jsx": "react" if is_classic else "react-jsx",
            "module": "esnext" if self.is_esm(module) else "commonjs",
        }

    def _must_be_esm(self, module: Module) -> bool:
        if module.path.endswith((".mjs", ".mts")):
            return True
        if not dialects.needs_transpiling(module):
            return has_module_syntax(module.root) or self._packages.is_declared_esm(module.path)
        awaits = (node for node in module.flow if syntax.has_token(node, "await"))
        if any(module.function_around(node) is None for node in awaits):
            return True
        return b"import.meta" in module.source and any(
            node.text == b"import.meta"
            for node in syntax.find_all(module.root, frozenset({"meta_property"}), module.path)
        )


def defines_fields(options: Mapping[str, object]) -> bool:
    """Whether these options of tsconfig.json give class fields the meaning that they have in JavaScript."""
    return bool(options.get("useDefineForClassFields", _DEFINES_FIELDS.fullmatch(str(options.get("target")))))


def _uses_commonjs(module: Module) -> bool:
    if not _COMMONJS_WORD.search(module.source):
        return False
    declared = scopes.resolve(module.root)
    return any(
        node.type == "import_require_clause"
        or (node.type == "export_statement" and syntax.has_token(node, "="))
        or (node.type == "identifier" and node.text in _COMMONJS_GLOBALS and node.start_byte not in declared)
        for node in syntax.walk(module.root)
    )


def _decorates_a_parameter(module: Module) -> bool:
    """Says whether a module decorates a parameter, which only the older kind of decorators can do."""
    return b"@" in module.source and any(
        parameter.child_by_field_name("decorator")
        for function in module.functions
        for parameter in function.parameters
    )


def _names_its_factory(module: Module) -> bool:
    """Whether a comment names the function that makes elements, or the module declares `React`."""
    return bool(re.search(rb"@jsx\s", module.source)) or (
        b"React" in module.source and any(name == "React" for _, name in scopes.resolve(module.root).values())
    )
