"""Writes the least package.json files with which Node loads unchanged library code."""

import json
import posixpath
from collections.abc import Iterable, Mapping
from typing import Any

from traceeval_js.resolution import joined, package_name, relative_specifier
from traceeval_js.slicing.layout import Layout
from traceeval_js.slicing.reach import Link

MANIFEST = "package.json"


def manifests_for(is_esm: Mapping[str, bool], links: Iterable[Link], layout: Layout) -> dict[str, bytes]:
    """`is_esm` tells the format of every file in the program. Each manifest takes one line."""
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
