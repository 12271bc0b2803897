"""Reads how a project's task runner (tox, Hatch, PDM or Poe) runs its tests."""

import re
import shlex
import sys
from collections.abc import Iterator
from typing import Any

import attrs

from traceeval_python.recording.environments.folders import Folder, at, items, string, strings, table

_TEST_NAMES = ("test", "tests", "unit", "unittest", "unittests", "pytest")
_FACTORS = {
    "py",
    "py3",
    f"py3{sys.version_info.minor}",
    f"3.{sys.version_info.minor}",
    sys.platform,
    *_TEST_NAMES,
}
_CONDITION = re.compile(r"([\w{}.!,\s-]+):(?:\s+|$)(.*)")
_REFERENCE = re.compile(r"\{\[([^\]]+)\]([\w-]+)\}")
_WITH_DEFAULT = re.compile(r"\{(?:posargs|args|env:\w+)(?::([^{}]*))?\}")
_RUNS_TESTS = re.compile(r"\b(pytest|py\.test|unittest)\b")
_MOST_REFERENCES = 5


@attrs.frozen
class Task:
    """The test task of one runner."""

    commands: list[str]
    variables: dict[str, str]
    dependencies: list[str] = attrs.Factory(list)
    """Lines as in a requirements file."""
    extras: list[str] = attrs.Factory(list)
    groups: list[str] = attrs.Factory(list)
    folder: str = ""
    """Where its commands run, from the project's folder."""


def tasks_of(folder: Folder) -> list[Task]:
    """The project's test tasks, the most telling first."""
    tool = table(folder.toml(), "tool")
    found = [_tox_ini(folder), _tox_toml(folder), *_hatch(folder)]
    found += [_script(table(tool, "pdm", "scripts")), _script(table(tool, "poe", "tasks"))]
    return sorted(found, key=lambda task: not _RUNS_TESTS.search(" ".join(task.commands)))


def substitute(text: str) -> str:
    """Fills in the runner's placeholders that have a default or stand for the project's folder."""
    text = re.sub(r"\{(tox_?inidir|tox_?root|root)\}", ".", text).replace("{/}", "/").replace("{:}", ":")
    return _WITH_DEFAULT.sub(lambda match: match[1] or "", text)


def _tox_ini(folder: Folder) -> Task:
    legacy = string(folder.toml(), "tool", "tox", "legacy_tox_ini")
    sections = folder.ini("tox.ini") or folder.ini("pyproject.toml", legacy) or folder.ini("setup.cfg")
    own = [
        section
        for title, section in sections.items()
        if title.removeprefix("testenv:") in _TEST_NAMES and title.startswith("testenv:")
    ] or [section for title, section in sections.items() if re.match(r"testenv:py3?\{[\d,. ]+\}$", title)]
    settings = sections.get("testenv", {}) | (own[0] if own else {})

    def lines(*keys: str) -> list[str]:
        text = next((settings[key] for key in keys if key in settings), "")
        for _ in range(_MOST_REFERENCES):
            text = _REFERENCE.sub(lambda match: string(sections, match[1], match[2]), text)[:100_000]
        return list(_whose_condition_holds(strings(text.replace("\\\n", " "))))

    assignments = (line.partition("=") for line in lines("setenv", "set_env"))
    return Task(
        commands=lines("commands"),
        variables={name.strip(): value.strip() for name, equals, value in assignments if equals},
        dependencies=lines("deps"),
        extras=re.findall(r"[\w.-]+", " ".join(lines("extras"))),
        groups=re.findall(r"[\w.-]+", " ".join(lines("dependency_groups"))),
        folder=substitute("".join(lines("changedir", "change_dir"))),
    )


def _whose_condition_holds(lines: list[str]) -> Iterator[str]:
    """tox's lines may start with factors, such as `py311,!lint:`. Those of a plain test run hold."""
    for line in lines:
        if not (conditional := _CONDITION.fullmatch(line)):
            yield line
        elif any(
            all((factor.lstrip("!") in _FACTORS) != factor.startswith("!") for factor in choice.split("-"))
            for choice in _choices(conditional[1].replace(" ", ""))
        ):
            yield conditional[2]


def _choices(condition: str) -> list[str]:
    def spread(match: re.Match[str]) -> str:
        return ",".join(match[1] + part + match[3] for part in match[2].split(","))

    return re.sub(r"([^,{}]*)\{([^{}]*)\}([^,{}]*)", spread, condition).split(",")


def _tox_toml(folder: Folder) -> Task:
    tox = folder.toml("tox.toml") or table(folder.toml(), "tool", "tox")
    settings = table(tox, "env_run_base") | _test_entry(table(tox, "env"))
    commands = [
        shlex.join(word for part in items(command) for word in strings(part) or strings(part, "default"))
        for command in items(settings, "commands")
    ]
    return Task(
        commands,
        _variables(table(settings, "set_env")),
        strings(settings, "deps"),
        strings(settings, "extras"),
        strings(settings, "dependency_groups"),
    )


def _hatch(folder: Folder) -> Iterator[Task]:
    environments = table(folder.toml("hatch.toml"), "envs") or table(folder.toml(), "tool", "hatch", "envs")
    default = table(environments, "default")
    own = table(environments, "hatch-test") or _test_entry(environments)
    if own or _RUNS_TESTS.search(str(default)):
        settings = own if "hatch-test" in environments or at(own, "detached") else default | own
        scripts = table(default, "scripts") | table(own, "scripts")
        script: object = next((scripts[name] for name in (*_TEST_NAMES, "run") if name in scripts), [])
        yield Task(
            strings(script) or [shlex.join(["pytest", *strings(settings, "default-args")])],
            _variables(table(settings, "env-vars")),
            strings(settings, "dependencies") + strings(settings, "extra-dependencies"),
            strings(settings, "features"),
            strings(settings, "dependency-groups"),
        )


def _script(scripts: dict[str, Any]) -> Task:
    script = next((scripts[name] for name in _TEST_NAMES if name in scripts), "")
    command = string(script) or string(script, "shell") or " ".join(strings(script, "cmd"))
    return Task([command], _variables(table(script, "env")))


def _test_entry(entries: dict[str, Any]) -> dict[str, Any]:
    return next((table(entries, name) for name in _TEST_NAMES if name in entries), {})


def _variables(entries: dict[str, Any]) -> dict[str, str]:
    return {name: value for name, value in entries.items() if isinstance(value, str)}
