"""Keeps a project's installed packages in a cache, and links them into each private copy."""

import hashlib
import json
import os
import platform
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import attrs
import filelock

from traceeval.backend import Sandbox, TraceEvalError, copy_source, user_cache
from traceeval_js.analysis.packages import inside
from traceeval_js.recording.installing import DEPENDENCIES, Installer, Tools, pins_of, read_manifest
from traceeval_js.recording.projects import LOCKS, Repository, is_within
from traceeval_js.toolchain.node import find_packages

_FORMAT = 1
_SECONDS_UNTIL_RETRY = 24 * 3600
"""What could not be had may have been out of reach only for a while."""
_DECIDES_VERSIONS = re.compile(
    r"(^|/)(package\.json|\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.cjs|"
    + "|".join(map(re.escape, LOCKS))
    + r")$|\.(patch|tgz)$"
)
_WRITTEN_BY_TOOLS = frozenset({".cache", ".vite", ".vite-temp", ".vitest", ".tmp"})


@attrs.frozen(kw_only=True, slots=False)
class Environment:
    """The node_modules folders of one project or workspace."""

    base: Path
    """Stands for the project's root: the packages of its folder `a` are in `base/a/node_modules`."""
    folders: tuple[str, ...]
    """The project's folders that have packages."""
    managers: Path | None = None
    """The node_modules that holds pnpm or yarn."""
    pins: tuple[str, ...] = ()
    """Every version, where no lock file of the project's holds them."""
    missing: tuple[str, ...] = ()

    @property
    def readable(self) -> tuple[Path, ...]:
        folders = (self.base / folder / "node_modules" for folder in self.folders)
        return (*folders, *filter(None, [self.managers]))

    def version(self, package: str, folder: str) -> str | None:
        """Returns the version of a package that code in a folder of the project would import."""
        for outer in sorted((outer for outer in self.folders if is_within(folder, outer)), reverse=True):
            if found := read_manifest(self.base / outer / "node_modules" / package).get("version"):
                return str(found)
        return None

    def link_into(self, copy: Path) -> None:
        """Gives a copy of the project folders of links, so that tools can keep their caches beside them."""
        for path, target in self._links:
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).symlink_to(copy / target)

    @cached_property
    def _links(self) -> list[tuple[Path, Path]]:
        """A package of the workspace leads to a relative path, which is in the copy."""
        links = []
        for folder in self.folders:
            for entry in _entries(self.base / folder / "node_modules"):
                target = Path(os.path.realpath(entry))
                if (
                    target.is_relative_to(self.base)
                    and "node_modules" not in target.relative_to(self.base).parts
                ):
                    target = target.relative_to(self.base)
                links.append((entry.relative_to(self.base), target))
        return links


def _entries(packages: Path) -> Iterator[Path]:
    for entry in packages.iterdir():
        if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            yield from entry.iterdir()
        elif entry.name not in _WRITTEN_BY_TOOLS:
            yield entry


def given_environment(repository: Repository, root: str, given: str) -> Environment:
    """Describes the user's own node_modules, and those beside the packages of its workspace."""
    base = find_packages(given).parent
    return Environment(base=base, folders=_with_packages(repository, root, base))


def set_up(
    repository: Repository, root: str, pins: Sequence[str], tools: Tools, sandbox: Sandbox
) -> Environment:
    """Installs a project's dependencies, unless the cache has them. `pins` are an earlier environment's."""
    folders = [folder for folder in repository.packages.manifests if is_within(folder, root)]
    if not any(repository.setting(folder, key) for folder in folders for key in DEPENDENCIES):
        return Environment(base=tools.folder, folders=())
    digest = hashlib.sha256(repr((_FORMAT, root, platform.machine(), tools.node.version[0])).encode())
    is_local = any('"file:' in repository.text(inside(folder, "package.json")) for folder in folders)
    for path in repository.source.paths:
        # pnpm and yarn install a copy of a `file:` dependency, which may be any of the source's files.
        if is_local or (is_within(path, root) and _DECIDES_VERSIONS.search(path)):
            digest.update(repr((path, repository.source.read(path))).encode())
    cache = user_cache("javascript").resolve()
    usual = cache / digest.hexdigest()[:20]
    if not pins or (_stored(usual) or {}).get("pins") == list(pins):
        return _cached(usual, repository, root, (), tools, sandbox)
    digest.update(repr(pins).encode())
    return _cached(cache / digest.hexdigest()[:20], repository, root, pins, tools, sandbox)


def _stored(folder: Path) -> dict[str, list[str]] | None:
    try:
        facts: dict[str, list[str]] = json.loads((folder / "made.json").read_bytes())
        age = time.time() - (folder / "made.json").stat().st_mtime
    except (OSError, ValueError):
        return None
    return None if facts["missing"] and age > _SECONDS_UNTIL_RETRY else facts


def _cached(
    folder: Path, repository: Repository, root: str, pins: Sequence[str], tools: Tools, sandbox: Sandbox
) -> Environment:
    base, managers = folder / "source" / root, folder / "managers"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"{folder.parent} cannot be made ({error.strerror})"
        raise TraceEvalError(f"{cause}; set XDG_CACHE_HOME to another folder.") from None
    with filelock.FileLock(folder.with_suffix(".lock")):
        if (facts := _stored(folder)) is None:
            shutil.rmtree(folder, ignore_errors=True)
            managers.mkdir(parents=True)
            copy_source(repository.source, folder / "source")
            installer = Installer(base, managers, tools, sandbox)
            installer.install(repository.packages.manifests.get(root, {}), pins)
            has_lock = any(inside(root, lock) in repository.packages.files for lock in LOCKS)
            is_locked = has_lock and not installer.missing and not pins
            facts = {"pins": [] if is_locked else pins_of(base), "missing": installer.missing}
            # Code that a package reached through a link would run without the probe.
            for path in repository.source.paths:
                (folder / "source" / path).unlink(missing_ok=True)
            (folder / "made.json").write_text(json.dumps(facts))
    return Environment(
        base=base,
        folders=_with_packages(repository, root, base),
        managers=managers / "node_modules" if (managers / "node_modules").is_dir() else None,
        pins=tuple(facts["pins"]),
        missing=tuple(facts["missing"]),
    )


def _with_packages(repository: Repository, root: str, base: Path) -> tuple[str, ...]:
    folders = {root, *(folder for folder in repository.packages.manifests if is_within(folder, root))}
    relative = (folder.removeprefix(root).lstrip("/") for folder in folders)
    return tuple(sorted(folder for folder in relative if (base / folder / "node_modules").is_dir()))
