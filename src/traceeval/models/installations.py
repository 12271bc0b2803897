"""Works out which folders an installed command needs, so that it can run confined."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

_COMMAND_FOLDERS = ("bin", "shims")
_INTERPRETER = re.compile(rb"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(\S+)")
_BASE_OF_VENV = re.compile(r"^home\s*=\s*(.+?)\s*$", re.MULTILINE)
_MOST_INTERPRETERS = 4


def installation_of(executable: Path) -> list[Path]:
    """The command and, if it is a script, its interpreter, each with the folder that it is installed in."""
    found: list[Path] = []
    command: Path | None = executable
    for _ in range(_MOST_INTERPRETERS):
        if command is None:
            break
        for path in (command, command.resolve()):
            found += [path, *_folders_of(path)]
        command = _interpreter_of(command)
    return [path for path in dict.fromkeys(found) if path.exists()]


def _folders_of(command: Path) -> Iterator[Path]:
    packages = [folder for folder in command.parents if folder.name == "node_modules"]
    if packages:
        yield packages[-1]
    elif command.parent.name in _COMMAND_FOLDERS:
        prefix = command.parent.parent
        # The home folder and ~/.local hold much besides what is installed there.
        is_shared = Path.home().is_relative_to(prefix) or prefix == Path.home() / ".local"
        yield from (command.parent, prefix / "lib") if is_shared else (prefix,)
        settings = prefix / "pyvenv.cfg"
        if settings.is_file() and (base := _BASE_OF_VENV.search(settings.read_text(errors="replace"))):
            yield Path(base[1])
            yield Path(base[1]).parent / "lib"


def _interpreter_of(script: Path) -> Path | None:
    with script.open("rb") as stream:
        line = _INTERPRETER.match(stream.readline(1024))
    found = shutil.which(os.fsdecode(line[1])) if line else None
    return Path(os.path.abspath(found)) if found else None
