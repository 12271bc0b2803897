"""The user's own packages, as `--classpath` gives them."""

import os
import zipfile
from pathlib import Path

from traceeval.backend import InputError


def class_path(environment: str | None) -> tuple[Path, ...]:
    """The jars and folders of classes, absolute. `lib/*` is every jar in `lib`, as for `java`."""
    if environment is None:
        return ()
    entries = [path for entry in environment.split(os.pathsep) if entry for path in _expand(entry)]
    if not entries:
        raise InputError(
            f"The class path is empty; give jars or folders of classes, with {os.pathsep} between."
        )
    return tuple(dict.fromkeys(entries))


def _expand(entry: str) -> list[Path]:
    path = Path(os.path.expanduser(entry))
    if path.name == "*":
        jars = sorted(jar for jar in path.parent.glob("*") if jar.suffix.lower() == ".jar")
        if not jars:
            raise InputError(f"The class path has {entry}, which matches no jar; check the folder.")
        return [_checked(jar) for jar in jars]
    return [_checked(path)]


def _checked(path: Path) -> Path:
    resolved = path.resolve()
    if not resolved.exists():
        raise InputError(f"The class path has {path}, which does not exist; check the path.")
    if not resolved.is_dir():
        if not zipfile.is_zipfile(resolved):
            raise InputError(
                f"The class path has {path}, which is not a jar; give jars or folders of classes."
            )
    elif Path(os.path.expanduser("~")).resolve().is_relative_to(resolved):
        raise InputError(
            f"The class path has {path}, which would let programs read your home; "
            "give just the jars or the folder of classes."
        )
    return resolved
