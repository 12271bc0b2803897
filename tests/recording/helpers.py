import shutil
import venv
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "projects" / "python"
_NEEDED = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "attr", "attrs")


def small_environment(folder):
    """pytest and attrs alone. Our own environment has plug-ins that take seconds to load."""
    venv.create(folder, symlinks=True)
    ours, theirs = Path(pytest.__file__).parents[1], next(folder.glob("lib/*/site-packages"))
    for name in _NEEDED:
        for found in (ours / name, *ours.glob(f"{name}-*.dist-info")):
            shutil.copytree(found, theirs / found.name)
    shutil.copy(ours / "py.py", theirs)
    return {"python": folder}


def edges(text):
    return {tuple(line.split(" -> ")) for line in map(str.strip, text.strip().splitlines())}
