"""Turns what the user typed into a `Source`."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from traceeval.backend.registry import installed
from traceeval.common.languages import KNOWN_BACKENDS
from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError
from traceeval.source.folder import existing_folder, list_source
from traceeval.source.git import commit_of, date_of, fetch_git, is_git_url, remote_of
from traceeval.source.records import Origin, Source


@contextlib.contextmanager
def open_source(spec: StrPath) -> Iterator[Source]:
    """Opens a folder, git URL or package as a `Source`, for the length of a `with` block.

    A folder is read where it is. Anything else is fetched into a temporary one.
    """
    text = str(spec).strip()
    if not text:
        raise InputError(
            "The source is blank; give a folder, a git URL, or a package such as pypi:name==1.0."
        )
    scheme = re.match(r"([A-Za-z][\w+-]+):(.*)", text, re.DOTALL)
    if not isinstance(spec, str) or os.path.exists(spec) or not (scheme or is_git_url(text)):
        folder = existing_folder(spec)
        name, commit = folder.resolve().name, commit_of(folder)
        committed = commit and date_of(folder.resolve() / ".git", commit)
        origin = Origin("folder", name, commit, remote_of(folder), commit=commit, committed=committed)
        yield Source(folder, list_source(folder), origin)
        return
    with tempfile.TemporaryDirectory(prefix="traceeval-source-") as scratch:
        folder = Path(scratch)
        if is_git_url(text):
            origin = fetch_git(text, folder)
        else:
            assert scheme is not None
            origin = _fetch_package(scheme[1].lower(), scheme[2].strip(), folder)
        yield Source(folder, list_source(folder), origin)


def _fetch_package(scheme: str, requirement: str, folder: Path) -> Origin:
    registry = installed()
    if fetcher := registry.fetchers.get(scheme):
        return fetcher.fetch(requirement, folder)
    for known in KNOWN_BACKENDS:
        if known.scheme == scheme:
            raise registry.missing(known.language)
    schemes = "".join(f", {name}:" for name in sorted(registry.fetchers))
    raise InputError(f"There is no kind of source called {scheme}:; give a folder, a git URL{schemes}.")
