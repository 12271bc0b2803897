"""A library's files, and where they came from."""

from pathlib import Path

import attrs

from traceeval.source.changes import Changes


@attrs.frozen
class Origin:
    """Where a source came from, as it is recorded in every instance that is built from it."""

    kind: str
    """`folder`, `git`, or a fetcher's scheme such as `pypi`."""
    name: str
    """The package's, repository's or folder's name. Never a path."""
    version: str | None = None
    """A version or a commit."""
    upstream: str | None = None
    """The repository's URL, where it is known. Never a registry's or mirror's address."""
    checksum: str | None = None
    """`sha256:` and the digest of what was downloaded."""
    declared_licence: str | None = None
    """The licence as the package's metadata words it."""
    commit: str | None = attrs.field(default=None, eq=False)
    """The git commit that the files are from, where that is known."""
    committed: str | None = attrs.field(default=None, eq=False)
    """That commit's date in UTC, as `2025-01-31`."""

    @property
    def identity(self) -> tuple[str, str, str | None]:
        """What tells one source from another in a corpus."""
        return source_identity(self.kind, self.name, self.version)


def source_identity(kind: str, name: str, version: str | None) -> tuple[str, str, str | None]:
    """What tells one source from another. A folder stays the same source as its commit changes."""
    return kind, name, None if kind == "folder" else version


@attrs.frozen
class Source:
    """A library's files on disk, with their origin."""

    root: Path
    paths: tuple[str, ...] = attrs.field(repr=False)
    """Its files, relative and sorted, without links that leave it, environments or caches."""
    origin: Origin
    changes: Changes | None = attrs.field(default=None, repr=False)
    """What is new in it, if a build asks for only the runs of new code."""

    def read(self, path: str) -> bytes:
        return (self.root / path).read_bytes()
