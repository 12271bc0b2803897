"""Fetches `maven:group:artifact:version` as a Maven layout, with no need for Maven itself."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element

import attrs

from traceeval.backend import InputError, NotFoundError, Origin, TraceEvalError, download, unpack, user_cache
from traceeval_java.fetching.settings import Repository, parse_xml, repositories

_WORD = r"\w[\w+-]*(?:\.[\w+-]+)*"
_COORDINATES = re.compile(rf"({_WORD}):({_WORD})(?::({_WORD}))?", re.ASCII)
_LEGAL_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_JARS = {"sources": "src/main/java", "test-sources": "src/test/java"}
_MOST_PARENTS = 8


@attrs.frozen
class _Artifact:
    group: str
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.group}:{self.name}:{self.version}".rstrip(":")

    @property
    def folder(self) -> str:
        return f"{self.group.replace('.', '/')}/{self.name}"

    def path(self, ending: str) -> str:
        return f"{self.folder}/{self.version}/{self.name}-{self.version}{ending}"


class MavenFetcher:
    """Downloads a release's sources into a folder, for sources written `maven:GROUP:ARTIFACT:VERSION`."""

    scheme = "maven"

    def fetch(self, requirement: str, folder: Path) -> Origin:
        match = _COORDINATES.fullmatch(requirement.strip())
        if not match:
            raise InputError(f"maven:{requirement} is not a source; write maven:GROUP:ARTIFACT:VERSION.")
        with tempfile.TemporaryDirectory(prefix="traceeval-maven-") as scratch:
            client = _Client(repositories(), Path(scratch))
            artifact = _Artifact(match[1], match[2], match[3] or "")
            if not artifact.version:
                artifact = attrs.evolve(artifact, version=client.newest_release(artifact))
            digest = hashlib.sha256()
            for classifier, place in _JARS.items():
                if jar := client.get(artifact.path(f"-{classifier}.jar")):
                    digest.update(jar.read_bytes())
                    unpack(jar, folder / place, name=f"The {classifier} jar of {artifact}")
                elif classifier == "sources":
                    raise client.no_sources(artifact)
            _lift_legal_files(folder)
            poms = list(client.poms(artifact))
        return Origin(
            kind=self.scheme,
            name=f"{artifact.group}:{artifact.name}",
            version=artifact.version,
            upstream=_upstream(poms),
            checksum=f"sha256:{digest.hexdigest()}",
            declared_licence=next(filter(None, map(_licence, poms)), None),
        )


def released_file(coordinates: str, ending: str) -> Path:
    """The jar or POM of `group:artifact:version`, which is downloaded once and then kept."""
    match = _COORDINATES.fullmatch(coordinates)
    if not match or not match[3]:
        raise NotFoundError(f"{coordinates} names no release; check the version.")
    artifact = _Artifact(*match.groups())
    kept = user_cache("java-releases").resolve() / artifact.path(ending)
    if not kept.is_file():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            client = _Client(repositories(), Path(scratch))
            if not (file := client.get(artifact.path(ending))):
                raise client.not_found(artifact)
            file.replace(kept)
    return kept


@attrs.frozen
class _Client:
    repositories: list[Repository]
    scratch: Path

    def get(self, path: str) -> Path | None:
        """The file from the first repository that has it."""
        target = self.scratch / path.rpartition("/")[2]
        for repository in self.repositories:
            url = f"{repository.url}/{quote(path)}"
            try:
                download(url, target, headers=repository.headers, proxy=repository.proxy)
            except NotFoundError:
                continue
            self._verify(url, target, repository)
            return target
        return None

    def _verify(self, url: str, file: Path, repository: Repository) -> None:
        stated = self.scratch / "checksum"
        try:
            download(f"{url}.sha1", stated, headers=repository.headers, proxy=repository.proxy)
        except NotFoundError:
            return
        actual = hashlib.sha1(file.read_bytes(), usedforsecurity=False).hexdigest()
        if actual.encode() not in stated.read_bytes().lower():
            raise TraceEvalError(
                f"{file.name} from the repository {repository.id} does not match its checksum; "
                "try again, or check that repository."
            )

    def _xml(self, path: str) -> Element | None:
        file = self.get(path)
        try:
            return parse_xml(file.read_bytes()) if file else None
        except ValueError:
            return None

    def not_found(self, artifact: _Artifact) -> NotFoundError:
        asked = ", ".join(repository.id for repository in self.repositories)
        return NotFoundError(
            f"{artifact} is in none of your Maven repositories ({asked}); check the name and version."
        )

    def newest_release(self, artifact: _Artifact) -> str:
        metadata = self._xml(f"{artifact.folder}/maven-metadata.xml")
        version = "" if metadata is None else metadata.findtext("versioning/release", "").strip()
        if not re.fullmatch(_WORD, version):
            raise self.not_found(artifact)
        return version

    def no_sources(self, artifact: _Artifact) -> NotFoundError:
        if self.get(artifact.path(".pom")):
            return NotFoundError(f"{artifact} publishes no sources jar; give its git URL or a folder.")
        return self.not_found(artifact)

    def poms(self, artifact: _Artifact) -> Iterator[Element]:
        """The artifact's POM, and its parents up to the one that names a licence."""
        for _ in range(_MOST_PARENTS):
            pom = self._xml(artifact.path(".pom"))
            if pom is None:
                return
            yield pom
            parts = (
                pom.findtext(f"parent/{key}", "").strip() for key in ("groupId", "artifactId", "version")
            )
            parent = _COORDINATES.fullmatch(":".join(parts))
            if _licence(pom) or not parent:
                return
            artifact = _Artifact(*parent.groups())


def _licence(pom: Element) -> str:
    names = (" ".join((name.text or "").split()) for name in pom.findall("licenses/license/name"))
    return " OR ".join(filter(None, names))


def _upstream(poms: list[Element]) -> str | None:
    """Finds the repository's URL in a POM or in a parent of the same project.

    Further up, the address is that of a whole organization.
    """
    for pom in poms:
        group = pom.findtext("groupId") or pom.findtext("parent/groupId")
        version = pom.findtext("version") or pom.findtext("parent/version")
        for key in ("scm/connection", "scm/url"):
            address = re.sub(r"^scm:\w+:", "", pom.findtext(key, "").strip())
            if address and "${" not in address:
                return address
        if (pom.findtext("parent/groupId"), pom.findtext("parent/version")) != (group, version):
            break
    return None


def _lift_legal_files(folder: Path) -> None:
    """Jars keep them in META-INF; the core looks at the top of a source."""
    top = folder / _JARS["sources"]
    for file in sorted([*top.glob("*"), *top.glob("META-INF/*")]):
        if file.is_file() and _LEGAL_FILE.match(file.name) and file.suffix != ".java":
            shutil.copyfile(file, folder / file.name)
