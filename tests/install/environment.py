"""A virtual environment as a user has it: not activated, and with nothing of the clone in reach."""

import os
import re
import shlex
import shutil
import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXTRA = "anthropic"
"""The one extra that is tried, as it is among the smallest."""


class Environment:
    def __init__(self, folder, index_url):
        venv.create(folder / "the env", with_pip=True, symlinks=True)
        self.python = folder / "the env/bin/python"
        self.home = folder / "work"
        shutil.copytree(ROOT / "examples/libraries", self.home / "libraries")
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PIP_", "PYTHON", "VIRTUAL_ENV", "TRACEEVAL_PURE_PROBE"))
        }
        self.variables = inherited | {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": index_url,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_COMPILE": "0",  # pip reads this one backwards: it saves compiling every module.
            "XDG_CACHE_HOME": str(folder / "cache"),
            "no_proxy": ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])),
        }

    def run(self, *argv, status=0):
        """Its stdout, or for a command that should fail its stderr."""
        done = subprocess.run(argv, cwd=self.home, env=self.variables, capture_output=True, text=True)
        assert done.returncode == status, f"{shlex.join(map(str, argv))}\n{done.stdout}\n{done.stderr}"
        return done.stderr if status else done.stdout

    def install(self, *arguments):
        self.run(self.python, "-m", "pip", "install", *arguments)

    def traceeval(self, *arguments, status=0):
        return self.run(self.python.with_name("traceeval"), *arguments, status=status)

    def follow(self, message):
        """Pastes the command of an error message into a shell."""
        self.run("sh", "-c", re.search(r"`([^`]*pip install [^`]*)`", message)[1])

    @property
    def site_packages(self):
        (folder,) = self.python.parents[1].glob("lib/python*/site-packages")
        return folder

    @property
    def our_packages(self):
        return {path.name.partition("-")[0] for path in self.site_packages.glob("traceeval*.dist-info")}
