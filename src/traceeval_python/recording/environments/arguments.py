"""Takes from a project's test commands the arguments that change what pytest collects or how tests behave."""

import posixpath
import shlex
from collections.abc import Iterator

from traceeval_python.recording.environments.folders import Folder
from traceeval_python.recording.environments.runners import Task, substitute

_SELECTING = ("-k", "-m")
_WITH_VALUE = (
    *(*_SELECTING, "-p", "-o", "-W", "--override-ini", "--import-mode", "--deselect", "--ignore-glob"),
    *("--asyncio-mode", "--ds", "--dc", "--doctest-glob"),
)
_WITH_PATH = ("-c", "--config-file", "--ignore")
_FLAGS = ("--doctest-modules", "--runxfail", "--no-migrations", "--nomigrations")
_DROPPED_WITH_VALUE = (
    "--cov",
    "--cov-config",
    "--cov-report",
    "--rootdir",
    "--basetemp",
    "--junitxml",
    "--junit-xml",
)
_SHELL_OPERATORS = ("&&", "||", ";", "|", ">")


def pytest_arguments(folder: Folder, task: Task) -> list[str]:
    """Returns the arguments for one run of pytest, in the project's folder, that covers the whole task."""
    runs = [run for command in task.commands if (run := _run_of(folder, task.folder, command)) is not None]
    if len(runs) > 1:
        # Each command runs a part of the suite, so only what they have in common holds for the whole.
        options = [option for option in runs[0][0] if all(option in run[0] for run in runs)]
        paths = [path for run in runs for path in run[1]] if all(run[1] for run in runs) else []
    else:
        options, paths = runs[0] if runs else ([], [])
    return [word for option in options for word in option] + list(dict.fromkeys(paths))


def _run_of(folder: Folder, start: str, command: str) -> tuple[list[tuple[str, ...]], list[str]] | None:
    """The options and paths of a command, or None if it runs no tests."""
    try:
        words = shlex.split(substitute(command), comments=True)
    except ValueError:
        return None
    for place, word in enumerate(words):
        if word in ("pytest", "py.test") and "install" not in words[:place]:
            return _of_pytest(folder, start, words[place + 1 :])
        if word == "unittest":
            return _of_unittest(folder, start, words[place + 1 :])
    return None


def _of_pytest(folder: Folder, start: str, words: list[str]) -> tuple[list[tuple[str, ...]], list[str]]:
    options: list[tuple[str, ...]] = []
    paths = []
    for option, value in _pairs(words, (*_WITH_VALUE, *_WITH_PATH, *_DROPPED_WITH_VALUE)):
        if "{" in value or (option == "-p" and ("cov" in value or "xdist" in value)):
            continue
        if option in _FLAGS:
            options.append((option,))
        elif option in _WITH_VALUE and value:
            options.append((option, value))
        elif option in _WITH_PATH and (path := _existing(folder, start, value)):
            options.append((option, path))
        elif not option and (path := _existing(folder, start, value)):
            paths.append(path)
    return options, paths or list(filter(None, [start and _existing(folder, start, ".")]))


def _of_unittest(folder: Folder, start: str, words: list[str]) -> tuple[list[tuple[str, ...]], list[str]]:
    options: list[tuple[str, ...]] = []
    paths = []
    for option, value in _pairs(words, ("-p", "--pattern", "-s", "--start-directory", "-t")):
        if option in ("-p", "--pattern"):
            options.append(("-o", f"python_files={value}"))
        elif option in ("", "-s", "--start-directory") and (path := _existing(folder, start, value)):
            paths.append(path)
    return options, paths


def _pairs(words: list[str], with_value: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each option with its value. A word that is no option has the empty string for one."""
    rest = list(words)
    while rest and (word := rest.pop(0)) not in _SHELL_OPERATORS:
        if word.startswith("--"):
            option, _, value = word.partition("=")
        else:
            option, value = (word[:2], word[2:]) if word.startswith("-") else ("", word)
        if word in with_value and rest and not rest[0].startswith("-"):
            value = rest.pop(0)
        yield option, value


def _existing(folder: Folder, start: str, name: str) -> str | None:
    # A path that starts with the runner's placeholder for the project's folder does not depend on `start`.
    for path in map(posixpath.normpath, (posixpath.join(start, name), name)) if name else ():
        if not path.startswith("-") and (folder.has(path) or folder.has_folder(path)):
            return path
    return None
