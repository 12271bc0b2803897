"""Downloads a release from the index that the user's pip is set up for.

`pip download` would run the package's build script, so pip is asked only for its settings.
unearth reads the indexes as pip does.
"""

import email.parser
import hashlib
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

import attrs
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from traceeval.backend import (
    InputError,
    NotFoundError,
    Origin,
    TraceEvalError,
    UnavailableError,
    download,
    unpack,
)
from traceeval.backend.support import read_page

if TYPE_CHECKING:
    from unearth import Package

# pip's own option parser is the only thing that merges its files, variables and defaults as pip does.
_ASK_PIP = """
import json
from pip._internal.commands import create_command
options, _ = create_command("download").parse_args([])
indexes = [] if options.no_index else [options.index_url, *options.extra_index_urls]
others = {name: getattr(options, name) for name in ("find_links", "cert", "proxy")}
others["ignore_requires_python"] = bool(options.ignore_requires_python)
print(json.dumps({"indexes": indexes, **others}))
"""
_REPOSITORY = re.compile(r"https?://(?:www\.)?((?:github|gitlab|bitbucket|codeberg)\.\w+/[^/#?]+/[^/#?]+)")
_SOURCE_LABELS = ("source", "sourcecode", "repository", "code")


@attrs.frozen
class _Settings:
    indexes: list[str]
    find_links: list[str]
    cert: str | None
    proxy: str | None
    ignore_requires_python: bool = False


class PyPIFetcher:
    """Downloads and unpacks a release, for sources written `pypi:name==version`."""

    scheme = "pypi"

    def fetch(self, requirement: str, folder: Path) -> Origin:
        wanted = _parse(requirement)
        name = canonicalize_name(wanted.name)
        settings = _pip_settings()
        chosen = _choose(wanted, _packages(name, settings), settings)
        link = chosen.link
        with tempfile.TemporaryDirectory() as scratch:
            archive, url = Path(scratch) / "archive", _with_credentials(link.url_without_fragment, settings)
            checksum = download(url, archive, ca_bundle=settings.cert, proxy=settings.proxy, as_sent=True)
            _verify(archive, {link.hash_name: link.hash} | (link.hashes or {}), requirement)
            unpack(archive, folder, name=f"pypi:{requirement}", strip_top=not link.is_wheel)
        upstream, licence = _metadata(folder)
        return Origin("pypi", name, str(Version(chosen.version or "0")), upstream, checksum, licence)


def _parse(requirement: str) -> Requirement:
    try:
        wanted = Requirement(requirement)
    except InvalidRequirement:
        wanted = None
    if wanted is None or wanted.url or wanted.marker:
        raise InputError(f"pypi:{requirement} names no package; write it as pypi:name==1.0.")
    return wanted


def _pip_settings() -> _Settings:
    """Asks pip, in a process of its own, which indexes and connection settings it would use."""
    asked = subprocess.run(
        [sys.executable, "-P", "-c", _ASK_PIP], capture_output=True, text=True, check=False
    )
    if asked.returncode:
        cause = (asked.stderr.strip() or asked.stdout.strip()).rpartition("\n")[2]
        raise UnavailableError(
            f"pip could not say which index to use ({cause}); install pip beside traceeval, "
            "and check that `pip config list` works."
        )
    return _Settings(**json.loads(asked.stdout.splitlines()[-1]))


class _Session:
    """Fetches the pages that unearth asks for.

    Its own client has no limit on size, and takes a refused password or a dead proxy for an empty index.
    """

    def __init__(self, settings: _Settings) -> None:
        self._settings = settings

    def iter_secure_origins(self) -> list[tuple[str, str, str]]:
        return [("*", "*", "*")]

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> SimpleNamespace:
        try:
            url, kind, content = read_page(
                url, headers=headers, ca_bundle=self._settings.cert, proxy=self._settings.proxy
            )
        except NotFoundError:
            return self.head(url)
        # The standard lets this attribute stand without a value, and unearth would overlook it.
        content = re.sub(rb"\bdata-yanked(?=[\s>])(?!\s*=)", b'data-yanked=""', content)
        fields = {"Content-Type": kind or "text/html"}
        return SimpleNamespace(
            status_code=200, reason="", url=url, headers=fields, content=content, encoding="latin-1"
        )

    def head(self, url: str) -> SimpleNamespace:
        """Answers "not found" without a request. It is only asked about an archive, which is never a page."""
        return SimpleNamespace(status_code=404, reason="")


def _packages(name: str, settings: _Settings) -> "list[Package]":
    """The source archives and pure wheels that the indexes list, whichever Python they are for."""
    from unearth import PackageFinder

    places = [os.path.expanduser(place) for place in settings.find_links]
    places = [place for place in places if "://" in place or os.path.exists(place)]
    if not settings.indexes and not places:
        return []  # unearth would turn to the public index.
    finder = PackageFinder(
        cast(Any, _Session(settings)),
        index_urls=settings.indexes,
        find_links=places,
        ignore_compatibility=True,
    )
    quiet = logging.getLogger("unearth.collector")
    quiet.setLevel(logging.ERROR)  # That one index lacks a package is nothing to warn of.
    return [
        package
        for package in finder.find_all_packages(name, allow_yanked=True)
        if (not package.link.is_wheel or package.link.filename.endswith("-none-any.whl"))
        and not package.link.is_vcs
        and not (package.link.is_file and (package.link.comes_from or "").startswith("http"))
    ]


def _choose(wanted: Requirement, packages: "list[Package]", settings: _Settings) -> "Package":
    """The release that pip would take, as a source archive if it has one."""
    from unearth.evaluator import Evaluator, is_equality_specifier

    if not packages:
        raise InputError(
            f"The index that pip is set up for has no source of a package {wanted.name}; "
            "check the name, or give the project's git URL."
        )
    versions = {package: Version(package.version or "0") for package in packages}
    is_pinned = is_equality_specifier(wanted.specifier) and "*" not in str(wanted.specifier)
    offered = [package for package in packages if is_pinned or not package.link.is_yanked]
    judge = Evaluator(wanted.name, allow_yanked=True, ignore_compatibility=settings.ignore_requires_python)
    # Old releases have malformed `requires-python` lines, which a user can do nothing about.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        usable = [package for package in offered if judge.evaluate_link(package.link)]
    if best := max(wanted.specifier.filter(versions[package] for package in usable), default=None):
        return min((one for one in usable if versions[one] == best), key=lambda one: one.link.is_wheel)
    if other := next((one for one in offered if wanted.specifier.contains(versions[one], True)), None):
        python = other.link.requires_python or "of another version"
        raise InputError(
            f"{wanted.name} {other.version} is for Python {python}; "
            "run traceeval on that, or set PIP_IGNORE_REQUIRES_PYTHON=1."
        )
    newest = ", ".join(map(str, sorted(set(versions.values()))[-3:]))
    raise InputError(
        f"{wanted.name} has no source for the version {wanted.specifier or 'asked for'}; "
        f"choose one that it has, such as {newest}."
    )


def _with_credentials(url: str, settings: _Settings) -> str:
    """An index's credentials go to the index's own host and nowhere else."""
    link = urlsplit(url)
    for index in map(urlsplit, (*settings.indexes, *settings.find_links)):
        if (link.scheme, link.netloc) == (index.scheme, index.netloc.rpartition("@")[2]):
            return link._replace(netloc=index.netloc).geturl()
    return url


def _verify(archive: Path, digests: Mapping[str | None, str | None], requirement: str) -> None:
    for algorithm, expected in digests.items():
        if expected and algorithm in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"):
            with archive.open("rb") as stream:
                if hashlib.file_digest(stream, algorithm).hexdigest() != expected.lower():
                    raise TraceEvalError(
                        f"pypi:{requirement} does not match the {algorithm} checksum that the index gives; "
                        "try again, or check the index."
                    )


def _metadata(folder: Path) -> tuple[str | None, str | None]:
    """The upstream repository and the licence, as the package declares them."""
    found = [path for path in (folder / "PKG-INFO", *folder.glob("*.dist-info/METADATA")) if path.is_file()]
    if not found:
        return None, None
    fields = email.parser.HeaderParser().parsestr(found[0].read_text("utf-8-sig", "replace"))
    labelled = [entry.partition(",") for entry in fields.get_all("Project-URL", [])]
    sources = [
        url.strip() for label, _, url in labelled if re.sub(r"\W", "", label.lower()) in _SOURCE_LABELS
    ]
    addresses = [*sources, fields.get("Home-page", ""), *(url.strip() for _, _, url in labelled)]
    hosted = [
        f"https://{match[1].removesuffix('.git')}"
        for address in addresses
        if (match := _REPOSITORY.match(address)) and "/sponsors/" not in address
    ]
    wordings = [
        fields.get("License-Expression", ""),
        fields.get("License", ""),
        *(
            classifier.rpartition("::")[2]
            for classifier in fields.get_all("Classifier", [])
            if classifier.startswith("License ::")
        ),
    ]
    # Some packages put the licence's whole text in the field.
    licences = [text.strip() for text in wordings if text.strip() not in ("", "UNKNOWN") and "\n" not in text]
    return next(iter(hosted + sources), None), next(iter(licences), None)
