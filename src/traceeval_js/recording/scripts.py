"""Reads off a project's package.json how it runs its tests."""

import contextlib
import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

import attrs

Runner = Literal["jest", "vitest", "mocha", "tape", "node:test", "node", "command"]
"""`node` runs a script that may use any of the others, and `command` is one that the user gave."""

_WORD = re.compile(r"""(?:[^\s'";&|()\\]|\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=[!@?*+$])\([^)]*\))+|[;&|\n]+""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_LISTS_SCRIPTS = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
_WRAPPERS = frozenset(
    {"cross-env", "cross-env-shell", "env", "export", "exec", "npx", "nyc", "c8", "istanbul", "dotenv"}
    | {"babel-istanbul", "isparta", "xvfb-run", "xvfb-maybe"}
)
_PROGRAMS: Mapping[str, Runner] = {
    **dict.fromkeys(("jest", "jest-cli"), "jest"),
    **dict.fromkeys(("mocha", "_mocha", "ts-mocha"), "mocha"),
    **dict.fromkeys(("tape", "babel-tape-runner", "tape-es", "blue-tape"), "tape"),
    **dict.fromkeys(("node", "tsx", "ts-node", "babel-node"), "node"),
    "vitest": "vitest",
}
_JEST_INSIDE = frozenset({"react-scripts", "craco", "react-app-rewired", "tsdx", "dts", "kcd-scripts"})
# These start a second process, where Node itself can do their work in the first.
_AS_NODE = {
    "tsx": ("node", "--import", "tsx"),
    "ts-node": ("node", "--require", "ts-node/register"),
    "babel-node": ("node", "--require", "@babel/register"),
}
_TAKES_VALUE = frozenset(
    {"-r", "--require", "--import", "--loader", "--experimental-loader", "-C", "--conditions", "--env-file"}
    | {"--test-reporter", "--test-reporter-destination", "--test-concurrency", "--test-timeout", "--ignore"}
    | {"--test-name-pattern", "--test-skip-pattern", "--test-coverage-include", "--test-coverage-exclude"}
)
_NOT_FOR_ONE_FILE = re.compile(r"--(experimental-)?(test$|test-(report|concurr|cover|isolat|shard)|watch)")
_USUAL_SCRIPTS = ("test", "test:unit", "unit", "test-unit", "tests-only", "spec", "test:node")
_OTHER_KIND = re.compile("watch|e2e|browser|perf|bench|types?|lint|debug|update|dev")


@attrs.frozen
class Invocation:
    """One run of a test runner. Its words are as a shell is to read them, quotes and all."""

    runner: Runner
    words: tuple[str, ...]
    variables: tuple[str, ...] = ()
    """Assignments, such as `TZ=UTC`."""
    patterns: tuple[str, ...] = ()
    """Where each file runs in a process of its own: the files, which `words` then leaves out."""


def find_invocation(scripts: Mapping[str, object], read: Callable[[str], str]) -> Invocation | None:
    """The first known runner that a test script starts. `read` gives a file of the project, or nothing."""
    known = {name: script for name, script in scripts.items() if isinstance(script, str)}
    others = [name for name in known if "test" in name and not _OTHER_KIND.search(name)]
    for name in (*_USUAL_SCRIPTS, *(name for name in others if not name.startswith(("pre", "post")))):
        found = list(_invocations(known.get(name, ""), known, read, (), {name}))
        if runs := [one for one in found if one.runner != "node" or _names_tests(one)]:
            return min(runs, key=lambda one: one.runner == "node")
    return None


def unquoted(word: str) -> str:
    return re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", lambda found: "".join(found.groups("")), word)


def _names_tests(invocation: Invocation) -> bool:
    return any(re.search("test|spec", pattern) for pattern in invocation.patterns)


def _commands(script: str) -> Iterator[list[str]]:
    command: list[str] = []
    for word in (*_WORD.findall(re.sub(r"(?m)^\s*#.*|\\\n|\d?>+\s*&?[\w/.-]+", " ", script)), ";"):
        if word[0] not in ";&|\n":
            command.append(word)
        elif command:
            yield command
            command = []


def _invocations(
    script: str,
    scripts: Mapping[str, str],
    read: Callable[[str], str],
    given: tuple[str, ...],
    open: set[str],
) -> Iterator[Invocation]:
    for command in _commands(script):
        variables, words = _unwrapped(command, read)
        if not words or command[0] == "export":
            given += variables
            continue
        variables, program = (*given, *variables), _program(words[0])
        if program in _MANAGERS:
            words = [word for word in words[1:] if word not in ("run", "run-script", "-s", "--silent", "--")]
            words = words[1:] if words[:1] == ["exec"] else words
            inner = {words[0]: " ".join([scripts.get(words[0], words[0]), *words[1:]])} if words else {}
        elif program in _LISTS_SCRIPTS:
            names = (re.escape(unquoted(word)).replace(r"\*", ".*") for word in words[1:])
            inner = {name: scripts[name] for one in names for name in scripts if re.fullmatch(one, name)}
        elif program in ("sh", "bash") or words[0].endswith(".sh"):
            inner = {words[-1]: read(unquoted(words[-1]))}
        else:
            inner = {}
            if invocation := _recognized(words, variables):
                yield invocation
        for name in (name for name in inner if name not in open or name in _PROGRAMS):
            rest = {key: value for key, value in scripts.items() if key != name}
            yield from _invocations(inner[name], rest, read, variables, open | {name})


def _program(word: str) -> str:
    return re.sub(r"\.[cm]?js$", "", posixpath.basename(unquoted(word)))


def _unwrapped(command: Sequence[str], read: Callable[[str], str]) -> tuple[tuple[str, ...], list[str]]:
    """A command's assignments, and its words without tools such as nyc that only start another."""
    variables, required, words = [], [], list(command)
    is_wrapped = False
    while words:
        program = _program(words[0])
        if _ASSIGNMENT.match(words[0]):
            variables.append(words[0])
        elif program in _WRAPPERS:
            is_wrapped = True
            required += _required_by_nyc(read) if program == "nyc" else []
        elif not is_wrapped or program in (*_PROGRAMS, *_MANAGERS, *_JEST_INSIDE):
            break
        elif words[0] in ("--require", "-i"):
            required += ["--require", *words[1:2]]
        del words[0]
    # A package manager hands the words after a script's name on to that script.
    place = len(words) if words and _program(words[0]) in _MANAGERS else 1
    words[place:place] = required if words else []
    return tuple(variables), [word for word in words if word != "--"]


def _required_by_nyc(read: Callable[[str], str]) -> list[str]:
    """The flags that load what nyc's settings would have it load first, such as a transpiler."""
    for path in (".nycrc", ".nycrc.json", "package.json"):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            settings = json.loads(read(path))
            names = (settings["nyc"] if path == "package.json" else settings)["require"]
            names = [names] if isinstance(names, str) else names
            return [word for name in names for word in ("--require", shlex.quote(name))]
    return []


def _recognized(words: list[str], variables: tuple[str, ...]) -> Invocation | None:
    program = _program(words[0])
    is_vue = program == "vue-cli-service" and words[1:2] == ["test:unit"]
    if is_vue or (program in _JEST_INSIDE and words[1:2] == ["test"]):
        return Invocation("jest", tuple(words), variables)
    if (runner := _PROGRAMS.get(program)) not in ("node", "tape"):
        return runner and Invocation(runner, tuple(words), variables)
    flags: list[str] = []
    patterns: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        option = [word, next(rest, "")] if word in _TAKES_VALUE else [word]
        if word.startswith("-"):
            flags += [] if _NOT_FOR_ONE_FILE.match(word) else option
        elif "node_modules/" in word and not patterns:
            inner = _recognized([word, *rest], variables)
            return inner and attrs.evolve(inner, words=("node", *flags, *inner.words))
        else:
            patterns.append(word)
    if runner == "node" and not patterns and "--test" not in words:
        return None
    return Invocation(
        "node:test" if "--test" in words else "tape" if runner == "tape" else "node",
        (*_AS_NODE.get(program, words[:1]), *flags),
        variables,
        tuple(part for word in patterns for part in _expanded(word, variables)),
    )


def _expanded(word: str, variables: Sequence[str]) -> list[str]:
    """A shell script may keep its list of files in a variable."""
    values = dict(unquoted(assignment).split("=", 1) for assignment in variables)
    name = re.fullmatch(r"\$\{?(\w+)\}?", unquoted(word))
    return values.get(name[1], "").split() if name else [unquoted(word)]
