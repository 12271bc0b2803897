"""Fetches `npm:` sources.

npm itself talks to the registry, so every setting of the user's holds: scopes, tokens, proxies and
certificates. It also checks the archive against the registry's integrity hash.
"""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from traceeval.backend import InputError, Origin, TraceEvalError, UnavailableError, download, unpack

_TIMEOUT = 600
_REQUIREMENT = re.compile(
    r"(?P<name>(?:@\w[\w.-]*/)?[^\W_][\w.-]*)(?:@(?P<version>[\w^~<>=*][\w.+^~<>=*| -]*))?", re.ASCII
)
_ARCHIVE_NAME = re.compile(r"\.(tgz|tar|tar.gz)$", re.IGNORECASE)
_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}


class NpmFetcher:
    """Downloads and unpacks a package, for sources written `npm:name@version`."""

    scheme = "npm"

    def fetch(self, requirement: str, folder: Path) -> Origin:
        # npm would also take a path or a git address here, and run the `prepare` script of either.
        match = _REQUIREMENT.fullmatch(requirement.strip())
        if not match or any(_ARCHIVE_NAME.search(part or "") for part in match.groups()):
            raise InputError(f"npm:{requirement} names no package; write it as npm:name@1.0.0.")
        name, version = match["name"], match["version"] or "latest"
        with tempfile.TemporaryDirectory(prefix="traceeval-npm-") as scratch:
            archive = Path(scratch, "archive")
            checksum = download(_pack(name, version, Path(scratch)).as_uri(), archive)
            unpack(archive, folder, name=f"npm:{requirement}", strip_top=True)
        try:
            manifest = json.loads((folder / "package.json").read_bytes())
            version = str(manifest["version"])
        except (OSError, ValueError, LookupError, TypeError):
            raise InputError(f"npm:{requirement} has no usable package.json; try another version.") from None
        return Origin(self.scheme, name, version, _upstream(manifest), checksum, _licence(manifest))


def _pack(name: str, version: str, folder: Path) -> Path:
    npm = shutil.which("npm")
    if npm is None:
        raise UnavailableError("npm: sources need npm; install Node.js 20 or later, which comes with it.")
    options = ["--ignore-scripts", "--json", "--no-dry-run", "--no-update-notifier"]
    try:
        done = subprocess.run(
            [npm, "pack", *options, f"--pack-destination={folder}", "--", f"{name}@{version}"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise TraceEvalError(f"npm took too long to fetch {name}; check the network and try again.") from None
    archives = list(folder.glob("*.tgz"))
    if done.returncode == 0 and len(archives) == 1:
        return archives[0]
    raise _failure(name, version, done.stdout)


def _failure(name: str, version: str, report: bytes) -> TraceEvalError:
    """Explains why npm failed.

    Only npm's error code is passed on: its messages can hold a registry's address and credentials.
    """
    try:
        code = str(json.loads(report)["error"]["code"])
    except (ValueError, LookupError, TypeError):
        code = "no error code"
    if code == "E404":
        return InputError(f"npm's registry does not have {name}@{version}; check the name and version.")
    if code in ("ETARGET", "ENOVERSIONS", "EINVALIDTAGNAME"):
        return InputError(f"{name} has no version {version}; `npm view {name} versions` lists them.")
    if code in ("E401", "E403", "ENEEDAUTH"):
        return InputError(
            f"npm's registry refused {name}@{version} ({code}); check the name and `npm login`."
        )
    if code == "EINTEGRITY":
        return TraceEvalError(f"{name}@{version} does not match the registry's checksum; do not use it.")
    return TraceEvalError(f"npm could not fetch {name} ({code}); `npm pack {name}@{version}` tells why.")


def _upstream(manifest: dict[str, Any]) -> str | None:
    """The repository as an https URL, from any of the spellings that package.json allows."""
    repository = manifest.get("repository")
    url = repository.get("url") if isinstance(repository, dict) else repository
    if not isinstance(url, str):
        return None
    url = url.strip().partition("#")[0].removesuffix("/").removesuffix(".git")
    if short := re.fullmatch(r"(?:(github|gitlab|bitbucket):)?([\w-]+/[\w.-]+)", url):
        return f"https://{_HOSTS[short[1] or 'github']}/{short[2]}"
    if full := re.fullmatch(r"(?:[\w+]+://)?(?:[^@/]+@)?([\w-]+(?:\.[\w-]+)+)(?::\d+(?=/))?[:/](.+)", url):
        return f"https://{full[1]}/{full[2]}"
    return None


def _licence(manifest: dict[str, Any]) -> str | None:
    declared = manifest.get("license") or manifest.get("licenses")
    entries = declared if isinstance(declared, list) else [declared]
    names = [entry.get("type") if isinstance(entry, dict) else entry for entry in entries]
    return " OR ".join(name for name in names if isinstance(name, str)) or None
