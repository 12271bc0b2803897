"""Runs uv, confined, against the index that the user's pip is set up for.

uv is given the index's credentials, so it handles wheels only and never runs a package's code.
"""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import attrs
import uv
from packaging.version import Version

from traceeval.backend import (
    INSTALL_LIMITS,
    Access,
    Command,
    Execution,
    Outcome,
    Program,
    Sandbox,
    TraceEvalError,
    network_env,
)
from traceeval_python.fetching import pypi
from traceeval_python.recording.environments.cache import cache_root, folder_for
from traceeval_python.toolchain.interpreter import Interpreter

_USER = re.compile(r"(?<=://)[^/\s]*@")
_LOG_LINE = re.compile(r"^(TRACE|DEBUG|INFO|WARN|warning:|Using|Resolved) .*\n", re.MULTILINE)
_PASSED_OVER = re.compile(
    r"candidate for package ([\w.-]+).* steps: (\S+) version\nTRACE Returning incompatible"
)


class UvError(TraceEvalError):
    """uv failed. `said` holds its own words, without credentials."""

    def __init__(self, said: str) -> None:
        self.said = _USER.sub("", _LOG_LINE.sub("", said))
        super().__init__(
            f"The packages could not be installed ({' '.join(self.said.split())[:600]}); check the network "
            "and pip's index, or give --python an environment."
        )


@attrs.frozen
class Resolution:
    """The releases that uv chose, each as `name==version`."""

    packages: list[str]
    passed_over: list[str]
    """Newer releases of them that it would have chosen if they had a wheel for this Python."""


class Installer:
    """Resolves and installs wheels for one interpreter."""

    def __init__(self, sandbox: Sandbox, python: Interpreter) -> None:
        self.sandbox, self.python = sandbox, python
        self._settings = pypi._pip_settings()
        places = [*self._settings.indexes, *self._settings.find_links]
        self.identity = [python.executable, python.runtime, *(_USER.sub("", place) for place in places)]
        """What an installed package depends on, besides its name and version."""
        self.reach = [*self.identity, *places]
        """What decides whether a package can be had. It holds the credentials, so it is only hashed."""
        self.wheelhouse = folder_for("wheels", self.identity)
        """The wheels that were built here from the index's source archives."""
        self.wheelhouse.mkdir(parents=True, exist_ok=True)

    def resolve(
        self,
        requirements: Iterable[object],
        constraints: Iterable[object],
        excluded: Iterable[str],
        *,
        alone: bool = False,
    ) -> Resolution:
        """Chooses a version of every package that is needed. `alone` leaves their dependencies out."""
        files = {"requirements.in": requirements, "constraints.txt": constraints, "excluded.txt": excluded}
        arguments = [
            "pip",
            "compile",
            "requirements.in",
            "-c",
            "constraints.txt",
            "--excludes",
            "excluded.txt",
        ]
        arguments += ["--no-header", "--no-annotate", "--verbose", "--python", self.python.executable]
        ran = self._run([*arguments, *(["--no-deps"] if alone else [])], files)
        chosen = dict(re.findall(r"^([\w.-]+)==(\S+)", ran.stdout, re.MULTILINE))
        # Only its log tells that uv went back to an older release. The first that it tried is the newest.
        tried = dict(reversed(_PASSED_OVER.findall(ran.stderr)))
        newer = [name for name in tried if name in chosen and Version(tried[name]) > Version(chosen[name])]
        return Resolution(
            sorted(map("==".join, chosen.items())), [f"{name}=={tried[name]}" for name in newer]
        )

    def install(self, venv: Path, packages: Sequence[str], wheels: Sequence[Path]) -> None:
        """Makes a new virtual environment with exactly these packages and wheels."""
        # uv starts the environment's Python, which is safe only while no package has put a .pth file there.
        shutil.rmtree(venv, ignore_errors=True)
        self._run(["venv", "--no-project", "--python", self.python.executable, str(venv)], {})
        arguments = [
            "pip",
            "install",
            "--no-deps",
            "--python",
            str(venv / "bin" / "python"),
            "-r",
            "packages.txt",
        ]
        self._run(arguments, {"packages.txt": [*packages, *(wheel.as_uri() for wheel in wheels)]})
        self._compile(venv)

    def _compile(self, venv: Path) -> None:
        """Compiles the modules now, since tests cannot write to the environment and would do it each run."""
        workers = "0" if self.sandbox.confinement_for(Access.SUITE).endswith("namespaces") else "1"
        argv = (self.python.executable, "-I", "-S", "-m", "compileall", "-qq", "-j", workers, "-x", "/tests/")
        command = Command(
            (*argv, str(venv / "lib")), {}, self.python.readable, access=Access.SUITE, writable=(venv,)
        )
        with self.sandbox.workspace(Program({})) as workspace:
            self.sandbox.run(command, workspace, limits=INSTALL_LIMITS)

    def _run(self, arguments: list[str], files: Mapping[str, Iterable[object]]) -> Execution:
        env, readable = self._environment()
        options = ["--no-config", *(["--no-build"] if arguments[0] == "pip" else [])]
        options += ["--no-index"] if arguments[0] == "pip" and not self._settings.indexes else []
        command = Command(
            (binary := uv.find_uv_bin(), *arguments, *options),
            env,
            (Path(binary), *self.python.readable, *readable),
            access=Access.INSTALL,
            writable=(cache_root(),),
        )
        contents = {name: "".join(f"{line}\n" for line in lines).encode() for name, lines in files.items()}
        with self.sandbox.workspace(Program(contents)) as workspace:
            execution = self.sandbox.run(command, workspace, limits=INSTALL_LIMITS)
        if execution.outcome is not Outcome.OK:
            raise UvError(execution.stderr or f"uv ended with {execution.outcome}")
        return execution

    def _environment(self) -> tuple[dict[str, str], list[Path]]:
        """uv's settings, and the local files that they name. Credentials stay off its command line."""
        settings = self._settings
        local = {
            place: path for place in (*settings.indexes, *settings.find_links) if (path := _local(place))
        }
        addresses = {place: path.as_uri() for place, path in local.items()}
        indexes = [addresses.get(place, place) for place in settings.indexes]
        links = [
            addresses.get(place, place) for place in settings.find_links if local.get(place, Path()).exists()
        ]
        env = network_env() | {
            "UV_CACHE_DIR": str(cache_root() / "uv"),
            "UV_FIND_LINKS": ",".join([*links, self.wheelhouse.as_uri()]),
            "UV_INDEX_STRATEGY": "unsafe-best-match",  # This is how pip chooses among several indexes.
            "UV_HTTP_TIMEOUT": "180",
            "UV_SYSTEM_CERTS": "1",
            "RUST_LOG": "off,uv_resolver::candidate_selector=trace",
            "UV_NO_WRAP": "1",
            "UV_PYTHON_DOWNLOADS": "never",
        }
        if indexes:
            env |= {"UV_DEFAULT_INDEX": indexes[0]} | (
                {"UV_INDEX": " ".join(indexes[1:])} if indexes[1:] else {}
            )
        if settings.cert:
            env["SSL_CERT_DIR" if os.path.isdir(settings.cert) else "SSL_CERT_FILE"] = os.path.abspath(
                settings.cert
            )
        if settings.proxy:
            env |= dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), settings.proxy)
        netrc = Path(os.path.abspath(os.path.expanduser(os.environ.get("NETRC", "~/.netrc"))))
        return env | {"NETRC": str(netrc)}, [
            netrc,
            *(path if path.is_dir() else path.parent for path in local.values() if path.exists()),
        ]


def _local(place: str) -> Path | None:
    parts = urlsplit(place)
    if parts.scheme in ("http", "https"):
        return None
    return Path(url2pathname(parts.path) if parts.scheme == "file" else place).expanduser().absolute()
