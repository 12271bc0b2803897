"""Downloads a release from the index that the user's pip is set up for.

`pip download` would run the package's build script, so pip is asked only for its settings.
"""

import email.parser
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

import attrs
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from traceeval.backend import NotFoundError, Origin, download, unpack
from traceeval.errors import InputError, TraceEvalError, UnavailableError

# pip's own option parser is the only thing that merges its files, variables and defaults as pip does.
_ASK_PIP = """
import json
from pip._internal.commands import create_command
options, _ = create_command("download").parse_args([])
indexes = [] if options.no_index else [options.index_url, *options.extra_index_urls]
others = {name: getattr(options, name) for name in ("find_links", "cert", "proxy")}
print(json.dumps({"indexes": indexes, **others}))
"""
_SOURCE_ARCHIVE = re.compile(r"(.+)\.(?:tar\.gz|tar\.bz2|tar\.xz|tgz|zip)")
_REPOSITORY = re.compile(r"https?://(?:www\.)?((?:github|gitlab|bitbucket|codeberg)\.\w+/[^/#?]+/[^/#?]+)")
_SOURCE_LABELS = ("source", "sourcecode", "repository", "code")


@attrs.frozen
class _Settings:
    indexes: list[str]
    find_links: list[str]
    cert: str | None
    proxy: str | None


@attrs.frozen
class _File:
    url: str
    version: Version
    is_source: bool
    yanked: bool


class PyPIFetcher:
    scheme = "pypi"

    def fetch(self, requirement: str, folder: Path) -> Origin:
        wanted = _parse(requirement)
        name = canonicalize_name(wanted.name)
        settings = _pip_settings()
        with tempfile.TemporaryDirectory() as scratch:
            chosen = _choose(wanted, list(_files(name, settings, Path(scratch) / "page")))
            url, digest = urldefrag(chosen.url)
            archive = Path(scratch) / "archive"
            checksum = download(url, archive, ca_bundle=settings.cert, proxy=settings.proxy)
            _verify(archive, digest, requirement)
            unpack(archive, folder, name=f"pypi:{requirement}", strip_top=chosen.is_source)
        upstream, licence = _metadata(folder)
        return Origin("pypi", name, str(chosen.version), upstream, checksum, licence)


def _parse(requirement: str) -> Requirement:
    try:
        wanted = Requirement(requirement)
    except InvalidRequirement:
        wanted = None
    if wanted is None or wanted.url or wanted.marker:
        raise InputError(f"pypi:{requirement} names no package; write it as pypi:name==1.0.")
    return wanted


def _pip_settings() -> _Settings:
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


class _Links(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[tuple[str, bool]] = []
        """Each address, and whether it is yanked."""
        self._page = self._base = page

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        fields = dict(attrs)
        href = fields.get("href")
        if href and tag == "base":
            self._base = urljoin(self._page, href)
        elif href and tag == "a":
            link, page = urlsplit(urljoin(self._base, href)), urlsplit(self._page)
            if link.scheme == "file" and page.scheme != "file":
                return
            # The index's credentials go to the index's own host and nowhere else.
            if (link.scheme, link.netloc) == (page.scheme, page.netloc.rpartition("@")[2]):
                link = link._replace(netloc=page.netloc)
            self.found.append((link.geturl(), "data-yanked" in fields))


def _files(name: str, settings: _Settings, scratch: Path) -> Iterator[_File]:
    pages = [f"{index.rstrip('/')}/{name}/" for index in settings.indexes]
    for place in [*pages, *settings.find_links]:
        for url, yanked in _links(place, settings, scratch):
            if release := _release(name, unquote(urlsplit(url).path.rpartition("/")[2])):
                yield _File(url, *release, yanked)


def _links(place: str, settings: _Settings, scratch: Path) -> list[tuple[str, bool]]:
    parts = urlsplit(place)
    if parts.scheme not in ("http", "https"):
        local = Path(url2pathname(parts.path) if parts.scheme == "file" else place).expanduser().absolute()
        if local.is_dir() and not (local / "index.html").is_file():
            return [(path.as_uri(), False) for path in sorted(local.iterdir())]
        place = (local / "index.html" if local.is_dir() else local).as_uri()
    try:
        download(
            place, scratch, headers={"Accept": "text/html"}, ca_bundle=settings.cert, proxy=settings.proxy
        )
    except NotFoundError:
        return []
    links = _Links(place)
    links.feed(scratch.read_text("utf-8", "replace"))
    return links.found


def _release(name: str, filename: str) -> tuple[Version, bool] | None:
    """The version in a file's name, and whether it is a source archive rather than a pure wheel."""
    try:
        if filename.endswith("-none-any.whl"):
            project, version, _, _ = parse_wheel_filename(filename)
            return (version, False) if project == name else None
        if archive := _SOURCE_ARCHIVE.fullmatch(filename):
            stem = archive[1]
            for dash in re.finditer("-", stem):
                if canonicalize_name(stem[: dash.start()]) == name:
                    return Version(stem[dash.end() :]), True
    except ValueError:
        pass
    return None


def _choose(wanted: Requirement, files: list[_File]) -> _File:
    if not files:
        raise InputError(
            f"The index that pip is set up for has no source of a package {wanted.name}; "
            "check the name, or give the project's git URL."
        )
    pinned = any(
        clause.operator in ("==", "===") and "*" not in clause.version for clause in wanted.specifier
    )
    offered = [file for file in files if pinned or not file.yanked]
    versions = list(wanted.specifier.filter(file.version for file in offered))
    if not versions:
        newest = ", ".join(map(str, sorted({file.version for file in files})[-3:]))
        raise InputError(
            f"{wanted.name} has no source for the version {wanted.specifier or 'asked for'}; "
            f"choose one that it has, such as {newest}."
        )
    best = max(versions)
    return max((file for file in offered if file.version == best), key=lambda file: file.is_source)


def _verify(archive: Path, fragment: str, requirement: str) -> None:
    algorithm, _, expected = fragment.partition("&")[0].partition("=")
    if algorithm in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"):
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
