"""Lists the packages of the user's environment, without importing any."""

import json
import subprocess

from traceeval.backend import InputError
from traceeval_python.toolchain.interpreter import interpreter_for

_LIST = """
import importlib.metadata as metadata, json, pkgutil
found = {module.name: [] for module in pkgutil.iter_modules()}
for top, names in metadata.packages_distributions().items():
    found[top] = sorted({f"{name}=={metadata.version(name)}" for name in names if name})
for package in metadata.distributions():
    for file in package.files or ():
        top = file.parts[0].partition(".")[0]
        if found.get(top) == []:
            found[top] = [f"{package.name}=={package.version}"]
print(json.dumps(found))
"""


def installed_packages(environment: str | None) -> dict[str, list[str]]:
    """Maps each top-level name that an environment can import to the `name==version` of its providers."""
    if environment is None:
        return {}
    command = [interpreter_for(environment).executable, "-I", "-c", _LIST]
    try:
        listed = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120, check=True
        )
        found: dict[str, list[str]] = json.loads(listed.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise InputError(
            f"The packages of {environment} cannot be listed; check that its pip works."
        ) from None
    return {name: providers or [name] for name, providers in found.items()}
