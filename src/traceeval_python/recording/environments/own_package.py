"""Builds a project of the source, and keeps all of its wheel but the modules, which the source supplies."""

import collections
import configparser
import email.parser
import hashlib
import io
import posixpath
import re
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from traceeval.backend import InputError, Program, copy_source, unpack
from traceeval.backend.support import note
from traceeval_python.recording.environments.cache import cached
from traceeval_python.recording.environments.folders import Folder
from traceeval_python.recording.environments.interpreters import markers_of
from traceeval_python.recording.environments.manifest import Manifest, read_manifest
from traceeval_python.recording.environments.packages import Packages, is_recent
from traceeval_python.recording.environments.requirements import Dependency, applies, parse
from traceeval_python.recording.environments.wheels import BuildError, build_wheel

_UNKNOWN_VERSION = "9999.0.0"
"""It is high so that it passes the checks that plug-ins make for a least version."""
_WHEEL_FILE = b"Wheel-Version: 1.0\nGenerator: traceeval\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@attrs.frozen
class OwnPackage:
    """What an environment needs of one project of the source."""

    manifest: Manifest
    wheel: Path | None = None
    """A wheel with its metadata, entry points and scripts, and no module."""
    generated: Path | None = None
    """The files that its build added, laid out from the source's root."""
    fault: str | None = None
    """Why it did not build."""


def prepare(folder: Folder, source_digest: str, packages: Packages) -> OwnPackage:
    """Builds the project, unless its build is cached. One that fails is described from its files."""
    manifest = read_manifest(folder)
    if not manifest.is_package:
        return OwnPackage(manifest)
    version = _version(folder, manifest)

    def make(place: Path) -> dict[str, Any]:
        note(f"Building {manifest.name or folder.source.origin.name}.")
        sandbox = packages.installer.sandbox
        with sandbox.workspace(Program({})) as workspace, sandbox.workspace(Program({})) as contents:
            copy_source(folder.source, workspace.program)
            try:
                wheel = build_wheel(folder, version, workspace, sandbox, packages.for_build)
                unpack(wheel, contents.program, name="its wheel", strip_top=False)
                return _take_apart(contents.program, folder, manifest, place)
            except (BuildError, InputError) as error:
                if manifest.name:
                    _write_wheel(place, manifest.name, version, _declared_metadata(manifest, version), {})
                return {"fault": str(error), "time": time.time()}

    key = [packages.installer.reach, source_digest, folder.path, version]
    place, facts = cached("builds", key, make, lambda facts: "fault" not in facts or is_recent(facts))
    if "fault" not in facts:
        manifest = _completed(manifest, facts, markers_of(packages.installer.python))
    generated = place / "generated"
    return OwnPackage(
        manifest,
        next(place.glob("*.whl"), None),
        generated if generated.exists() else None,
        facts.get("fault"),
    )


def digest_of(folder: Folder) -> str:
    """Hashes the whole source to key the cache of builds, since a build may read any of it."""
    digest = hashlib.sha256()
    for path in folder.source.paths:
        with (folder.source.root / path).open("rb") as stream:
            digest.update(path.encode(errors="replace") + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def _version(folder: Folder, manifest: Manifest) -> str:
    released = email.parser.HeaderParser().parsestr(folder.text("PKG-INFO")).get("Version", "")
    try:
        return str(Version(released or manifest.version))
    except InvalidVersion:
        return _UNKNOWN_VERSION


def _completed(manifest: Manifest, facts: dict[str, Any], markers: Mapping[str, str]) -> Manifest:
    """The manifest with what the build found out."""
    requirements = list(filter(None, map(parse, facts["requires"])))

    def of_extra(extra: str) -> list[Dependency]:
        chosen = [
            one
            for one in requirements
            if applies(one, markers, extra) and not (extra and applies(one, markers))
        ]
        plain = [Requirement(str(one)) for one in chosen]
        for one in plain:
            one.marker = None
        return list(plain)

    return attrs.evolve(
        manifest,
        name=canonicalize_name(facts["name"]),
        dependencies=of_extra(""),
        extras={extra: of_extra(extra) for extra in map(canonicalize_name, facts["extras"])},
        import_roots=tuple(facts["import_roots"]),
    )


def _take_apart(contents: Path, folder: Folder, manifest: Manifest, place: Path) -> dict[str, Any]:
    """Sorts an unpacked wheel's files into metadata, scripts, the source's own and generated ones."""
    metadata, scripts, modules = {}, {}, {}
    for file in sorted(filter(Path.is_file, contents.rglob("*"))):
        path = file.relative_to(contents).as_posix()
        top, _, rest = path.partition("/")
        kind, _, inner = rest.partition("/")
        if top.endswith(".dist-info"):
            metadata[rest] = file.read_bytes()
        elif not top.endswith(".data"):
            modules[path] = file
        elif kind == "scripts":
            scripts[inner] = file.read_bytes()
        elif kind in ("purelib", "platlib"):
            modules[inner] = file
    fields = email.parser.BytesHeaderParser().parsebytes(metadata.get("METADATA", b""))
    name, version = str(fields.get("Name", "")), str(fields.get("Version", ""))
    if not re.fullmatch(r"[\w.-]+==[\w.+!-]+", pin := f"{name}=={version}") or not parse(pin):
        raise BuildError("its wheel has no name or version")
    _write_wheel(place, name, version, metadata, scripts)
    roots = _roots(folder, list(modules))
    import_roots = tuple(dict.fromkeys(roots.values())) or manifest.import_roots or (folder.path,)
    root_folder = Folder(folder.source, "")
    for path, file in modules.items():
        target = posixpath.join(roots.get(path.partition("/")[0], import_roots[0]), path)
        # A module that was compiled from Python would be imported in place of its source, and hide its calls.
        as_source = re.sub(r"(\.[\w-]+)?\.so$", ".py", target)
        if (
            not root_folder.has(as_source)
            and not root_folder.has(target)
            and not path.endswith((".pth", ".pyc"))
        ):
            (copy := place / "generated" / target).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())
            copy.chmod(0o755)
    return {
        "name": name,
        "requires": list(map(str, fields.get_all("Requires-Dist", []))),
        "extras": list(map(str, fields.get_all("Provides-Extra", []))),
        "import_roots": import_roots,
    }


def _roots(folder: Folder, modules: list[str]) -> dict[str, str]:
    """For each top-level package or module of the wheel, the folder of the source that holds most of it."""
    wanted = {path for path in modules if path.endswith(".py")}
    votes: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for path in folder.files:
        parts = path.split("/")
        for depth in range(len(parts)):
            if "/".join(parts[depth:]) in wanted and parts[0] != "build":
                votes[parts[depth]][folder.locate("/".join(parts[:depth]))] += 1
    return {
        top: min(found, key=lambda root: (-found[root], len(root))) for top, found in sorted(votes.items())
    }


def _declared_metadata(manifest: Manifest, version: str) -> dict[str, bytes]:
    entry_points = configparser.ConfigParser(interpolation=None)
    entry_points.optionxform = str  # type: ignore[assignment,method-assign]
    for group, entries in manifest.entry_points.items():
        entry_points[group] = {name: target for name, target in entries.items() if isinstance(target, str)}
    entry_points.write(text := io.StringIO())
    return {
        "METADATA": f"Metadata-Version: 2.1\nName: {manifest.name}\nVersion: {version}\n".encode(),
        "entry_points.txt": text.getvalue().encode(),
    }


def _write_wheel(
    place: Path, name: str, version: str, metadata: dict[str, bytes], scripts: dict[str, bytes]
) -> None:
    """Writes a wheel that holds only metadata and scripts.

    Its bytes depend only on the arguments, so an edit to a module leaves the environment as it is.
    """
    stem = f"{canonicalize_name(name).replace('-', '_')}-{Version(version)}"
    files = {f"{stem}.dist-info/{path}": data for path, data in (metadata | {"WHEEL": _WHEEL_FILE}).items()}
    files |= {f"{stem}.data/scripts/{path}": data for path, data in scripts.items()}
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f'"{path}",,\n' for path in sorted({*files, record})).encode()
    with zipfile.ZipFile(place / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, data in files.items():
            wheel.writestr(zipfile.ZipInfo(path), data)
