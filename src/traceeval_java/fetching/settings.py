"""Reads Maven's settings.xml files: which repositories the user has, and how to get into them."""

import base64
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import attrs

from traceeval.backend import InputError, UnavailableError
from traceeval_java.fetching.proxies import proxy_for
from traceeval_java.toolchain.agent_jar import default_repository

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SHARED_WITH_BUILDS = (
    ("mirrors", "mirror", ("id", "mirrorOf", "url", "blocked")),
    ("proxies", "proxy", ("id", "active", "protocol", "host", "port", "nonProxyHosts")),
)


@attrs.frozen
class Repository:
    """A Maven repository and how to reach it. Its `repr` leaves out whatever may hold a password."""

    id: str
    url: str = attrs.field(repr=False)
    headers: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    proxy: str | None = attrs.field(default=None, repr=False)


def parse_xml(data: bytes) -> Element:
    """Parses an XML document and drops its namespaces. Raises `ValueError` if it is malformed."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def repositories() -> list[Repository]:
    """Where Maven would look, in its order: its local repository, those of active profiles, its default."""
    settings = _user_settings()
    found = [Repository("local", settings.local_repository().as_uri())]
    if not settings.is_offline():
        for name, url in settings.declared().items():
            repository = settings.through_mirror(name, url)
            if repository and repository.url and repository not in found:
                found.append(repository)
            elif repository and not repository.url and len(found) == 1:
                raise UnavailableError(
                    "No Maven repository is set up; install Maven, or name a mirror in ~/.m2/settings.xml."
                )
    return found


def settings_for_builds() -> Element:
    """A settings.xml for a stranger's build: where the user's Maven looks, and none of their passwords."""
    settings, root = _user_settings(), Element("settings")

    def add(parent: Element, tag: str, **fields: str) -> Element:
        element = ElementTree.SubElement(parent, tag)
        for name, text in fields.items():
            if text:
                ElementTree.SubElement(element, name).text = re.sub(r"(?<=://)[^/]*@", "", text)
        return element

    for group, path, fields in _SHARED_WITH_BUILDS:
        listed = add(root, group)
        for entry in settings.all(f"{group}/{path}"):
            add(listed, path, **{field: _text(entry, field) for field in fields})
    profile = add(add(root, "profiles"), "profile", id="traceeval")
    for group, tag in (("repositories", "repository"), ("pluginRepositories", "pluginRepository")):
        listed = add(profile, group)
        for name, url in settings.declared().items():
            if url and url != default_repository():
                add(listed, tag, id=name, url=url)
    add(root, "activeProfiles", activeProfile="traceeval")
    return root


def _user_settings() -> "_Settings":
    return _Settings([_read(path) for path in _settings_files() if path.is_file()])


def _settings_files() -> Iterator[Path]:
    """The user's first, since it outranks the installation's."""
    yield _from_arguments("-s", "--settings") or Path.home() / ".m2/settings.xml"
    if named := _from_arguments("-gs", "--global-settings"):
        yield named
    elif home := os.environ.get("MAVEN_HOME") or os.environ.get("M2_HOME"):
        yield Path(home, "conf/settings.xml")
    elif launcher := shutil.which("mvn"):
        yield Path(launcher).resolve().parent.parent / "conf/settings.xml"


def _from_arguments(*flags: str) -> Path | None:
    try:
        words = shlex.split(os.environ.get("MAVEN_ARGS", ""))
    except ValueError as error:
        raise InputError(f"MAVEN_ARGS cannot be read ({error}); check its quotes.") from None
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, _, value = word.partition("=")
        if flag in flags:
            path = Path(value or following).expanduser()
            if not path.is_file():
                raise InputError(f"MAVEN_ARGS names the settings {path}, which is no file; check the path.")
            return path
    return None


def _read(path: Path) -> Element:
    try:
        return parse_xml(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as Maven settings ({error}); repair it.") from None


def _text(element: Element, path: str) -> str:
    def value(match: re.Match[str]) -> str:
        return str(Path.home()) if match[1] is None else os.environ.get(match[1], match[0])

    return re.sub(r"\$\{(?:env\.(\w+)|user\.home)\}", value, (element.findtext(path) or "").strip())


def _is_mirrored(pattern: str, name: str, url: str) -> bool:
    parts = urlsplit(url)
    is_external = parts.scheme != "file" and parts.hostname not in _LOOPBACK
    words = {word.strip() for word in pattern.split(",")}
    return f"!{name}" not in words and (
        not words.isdisjoint((name, "*"))
        or (is_external and "external:*" in words)
        or (is_external and parts.scheme == "http" and "external:http:*" in words)
    )


@attrs.frozen
class _Settings:
    documents: list[Element]

    def all(self, path: str) -> list[Element]:
        return [element for document in self.documents for element in document.findall(path)]

    def _first(self, path: str) -> str:
        return next(filter(None, (_text(document, path) for document in self.documents)), "")

    def local_repository(self) -> Path:
        return Path(self._first("localRepository") or Path.home() / ".m2/repository").absolute()

    def is_offline(self) -> bool:
        return self._first("offline") == "true"

    def declared(self) -> dict[str, str]:
        chosen = {_text(element, ".") for element in self.all("activeProfiles/activeProfile")}
        urls: dict[str, str] = {}
        for profile in self.all("profiles/profile"):
            if _text(profile, "id") in chosen or _text(profile, "activation/activeByDefault") == "true":
                for repository in profile.findall("repositories/repository"):
                    if _text(repository, "releases/enabled") != "false":
                        urls.setdefault(_text(repository, "id"), _text(repository, "url"))
        for repository in self.all("repositories/repository"):  # Where Maven 4 keeps its default.
            if "${" not in (url := _text(repository, "url")):
                urls.setdefault(_text(repository, "id"), url)
        urls.setdefault("central", default_repository() or "")
        return urls

    def through_mirror(self, name: str, url: str) -> Repository | None:
        """Returns a repository as the user's mirrors redirect it, or None if a mirror blocks it."""
        mirrors = self.all("mirrors/mirror")
        exact = [mirror for mirror in mirrors if _text(mirror, "mirrorOf") == name]
        for mirror in exact or [m for m in mirrors if _is_mirrored(_text(m, "mirrorOf"), name, url)]:
            if _text(mirror, "blocked") == "true":
                return None
            name, url = _text(mirror, "id"), _text(mirror, "url")
            break
        proxies = [{field.tag: _text(field, ".") for field in proxy} for proxy in self.all("proxies/proxy")]
        return Repository(name, url.rstrip("/"), self._headers(name), proxy_for(url, proxies))

    def _headers(self, name: str) -> dict[str, str]:
        server = next((s for s in self.all("servers/server") if _text(s, "id") == name), None)
        if server is None:
            return {}
        headers = {
            _text(header, "name"): _text(header, "value")
            for header in server.findall("configuration/httpHeaders/property")
        }
        if user := _text(server, "username"):
            password = _text(server, "password")
            if re.fullmatch(r"\{.+\}", password):
                raise InputError(
                    f"The password of the server {name} in settings.xml is encrypted, which only Maven "
                    "reads; write it as ${env.NAME} and set that variable."
                )
            headers["Authorization"] = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
        return headers
