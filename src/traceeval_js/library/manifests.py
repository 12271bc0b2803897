"""Writes the smallest package.json and tsconfig.json files with which unchanged library code runs."""

import json
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from traceeval_js.analysis.packages import MANIFEST, TSCONFIG
from traceeval_js.analysis.resolution import joined, package_name, relative_specifier
from traceeval_js.library.closure import Link
from traceeval_js.library.layout import Layout
from traceeval_js.parsing import dialects, syntax
from traceeval_js.parsing.outline import Module
from traceeval_js.parsing.shapes import has_module_syntax
from traceeval_js.toolchain.transpiling.settings import defines_fields

_SHAPED_BY = {
    "decorator": ("experimentalDecorators", "emitDecoratorMetadata"),
    "jsx_element jsx_self_closing_element": ("jsx", "jsxFactory", "jsxFragmentFactory", "jsxImportSource"),
    "public_field_definition": ("useDefineForClassFields",),
}
"""Kinds of syntax, and the compiler's options that decide what becomes of them."""


def compiler_settings(modules: Sequence[Module], links: Iterable[Link], layout: Layout) -> dict[str, bytes]:
    """A tsconfig.json of one line with the project's options that matter to these modules, if any do."""
    options: dict[str, object] = {}
    for module in filter(dialects.needs_transpiling, modules):
        written = layout.compiler_options(module.path)
        written = written | ({"useDefineForClassFields": True} if defines_fields(written) else {})
        for kinds, names in _SHAPED_BY.items():
            missing = [name for name in names if name in written and name not in options]
            if missing and syntax.find_all(module.root, frozenset(kinds.split()), module.path):
                options.update({name: written[name] for name in missing})
    if paths := {link.specifier: [f"./{link.target}"] for link in links if link.needs == "paths"}:
        options["paths"] = paths
    return (
        {TSCONFIG: json.dumps({"compilerOptions": options}, sort_keys=True).encode() + b"\n"}
        if options
        else {}
    )


def manifests_for(
    modules: Iterable[Module], data: Iterable[str], links: Iterable[Link], layout: Layout
) -> dict[str, bytes]:
    """The manifests for a program of these modules and stand-ins for data. Each takes one line."""
    is_esm = dict.fromkeys(data, False) | {
        module.path: has_module_syntax(module.root)
        or (module.path in layout.files and layout.is_declared_esm(module.path))
        for module in modules
    }
    manifests: dict[str, dict[str, Any]] = {}
    aliases = []
    for link in links:
        if link.needs == "main":
            folder = joined(link.importer, link.specifier)
            manifests.setdefault(folder, {})["main"] = _seen_from(folder, link.target)
        elif link.needs == "manifest":
            folder = posixpath.dirname(link.target)
            real = layout.manifests[folder]
            manifests.setdefault(folder, {}).update(
                {key: real[key] for key in ("name", "version") if key in real}
            )
        elif link.needs == "alias":
            aliases.append(link)
    _declare_formats(manifests, is_esm)
    for link in aliases:
        folder = _nearest(manifests, posixpath.dirname(link.importer))
        manifest, target = manifests.setdefault(folder, {}), _seen_from(folder, link.target)
        if link.specifier.startswith("#"):
            manifest.setdefault("imports", {})[link.specifier] = target
        else:
            manifest["name"] = package_name(link.specifier)
            manifest.setdefault("exports", {})["." + link.specifier.removeprefix(manifest["name"])] = target
    return {
        posixpath.join(folder, MANIFEST): json.dumps(manifest, sort_keys=True).encode() + b"\n"
        for folder, manifest in manifests.items()
    }


def _declare_formats(manifests: dict[str, dict[str, Any]], is_esm: Mapping[str, bool]) -> None:
    formats: dict[str, set[bool]] = {folder: set() for folder in manifests}
    for path, esm in is_esm.items():
        if path.endswith(".js"):
            formats.setdefault(posixpath.dirname(path), set()).add(esm)
    if set().union(*formats.values()) == {True}:
        formats.setdefault("", set()).add(True)
    for folder in sorted(formats, key=len):
        above = _nearest(manifests, posixpath.dirname(folder))
        inherited = bool(folder) and manifests.get(above, {}).get("type") == "module"
        # A folder that mixes both formats gets no type, which leaves it to Node's own detection.
        wanted = formats[folder] == {True} if formats[folder] else inherited
        if wanted != inherited or folder in manifests:
            manifests.setdefault(folder, {}).update({"type": "module"} if wanted else {})


def _nearest(manifests: Mapping[str, object], folder: str) -> str:
    while folder and folder not in manifests:
        folder = posixpath.dirname(folder)
    return folder


def _seen_from(folder: str, path: str) -> str:
    return relative_specifier(posixpath.join(folder, MANIFEST), path)
