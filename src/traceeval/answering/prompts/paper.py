"""The prompt of the paper's release: its layout and its order of questions, in our own words."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

import attrs

from traceeval.answering.prompts.question import Question, fenced_files
from traceeval.errors import InputError
from traceeval.graph import Edge

VERSION = 1
MAX_TOKENS = 4096

_SYSTEM = (
    "You are an expert in {title}. To find what a call reaches, you follow aliases, assignments, "
    "returned values and inheritance."
)

_USER = """\
## Task
Name the calls that are made when the {title} program below runs.

## Rules
- Separate names with commas.
- Add no commentary.
- Implicit calls, such as those of constructors, count.
- For a call through an alias, give the real target.
- A function that is passed as an argument but not called does not count.
- Where there are no calls, leave the answer blank.
- Qualify each name with its module, which is the file's name without its extension.

## Layout
Give one line for each question: its number, a dot, and the names. Do not repeat the question.

## Example
{example_files}

{example_questions}

Answers:
{example_answers}

## Program
{files}

## Questions
{questions}

## Answers"""


def _ask_by_file(key: str, paths: Iterable[str]) -> str:
    modules: dict[str, str] = {}
    for path in paths:
        parts = PurePosixPath(path).with_suffix("").parts
        if parts[-1] in ("__init__", "index"):
            modules.setdefault(".".join(parts[:-1]), path)
        modules[".".join(parts)] = path
    if key in modules:
        return f"Which calls does the top-level code of {modules[key]} make?"
    homes = [module for module in modules if key.startswith(f"{module}.")]
    path = modules[max(homes, key=len)] if homes else modules.get("main") or next(iter(paths), "the program")
    return f"Which calls does the function {key} in {path} make?"


def _ask_by_class(key: str, paths: Iterable[str]) -> str | None:
    owner, colon, _ = key.partition(":")
    return f"Which calls does {key} in the class {owner} make?" if colon else None


@attrs.frozen
class _Dialect:
    title: str
    ask: Callable[[str, Iterable[str]], str | None]
    example_files: dict[str, str]
    example_graph: dict[str, list[str]]


_DOTTED_EXAMPLE = {"main": ["main.twice"], "main.twice": ["main.one"], "main.one": []}
_DIALECTS = {
    "python": _Dialect(
        "Python",
        _ask_by_file,
        {"main.py": "def one():\n    return 1\n\ndef twice(f):\n    return f() + f()\n\ntwice(one)\n"},
        _DOTTED_EXAMPLE,
    ),
    "javascript": _Dialect(
        "JavaScript",
        _ask_by_file,
        {"main.js": "function one() { return 1; }\nfunction twice(f) { return f() + f(); }\ntwice(one);\n"},
        _DOTTED_EXAMPLE,
    ),
    "java": _Dialect(
        "Java",
        _ask_by_class,
        {
            "Main.java": "public class Main {\n"
            "    static int one() { return 1; }\n"
            "    static int two() { return one() + one(); }\n"
            "    public static void main(String[] args) { two(); }\n"
            "}\n"
        },
        {"Main:main(java.lang.String[])": ["Main:two()"], "Main:two()": ["Main:one()"], "Main:one()": []},
    ),
}


def system_message(question: Question) -> str:
    """Writes the instructions of the paper's protocol, for the question's language."""
    return _SYSTEM.format(title=_dialect(question).title)


def user_message(question: Question) -> str:
    """Writes a solved example, and then the program's files with a numbered question for each node."""
    dialect = _dialect(question)
    example = dialect.example_graph
    # The release walks the folders: each one's files, sorted, before those of its subfolders.
    files = sorted(question.texts.items(), key=lambda file: (file[0].split("/")[:-1], file[0]))
    return _USER.format(
        title=dialect.title,
        example_files=fenced_files(dialect.example_files.items(), question.language),
        example_questions=_questions(dialect, example, list(dialect.example_files)),
        example_answers=answer(example, [(key, callee) for key in example for callee in example[key]]),
        files=fenced_files(files, question.language),
        questions=_questions(dialect, question.nodes, [path for path, _ in files]),
    )


def answer(keys: Iterable[str], edges: Iterable[Edge]) -> str:
    """Writes a graph as the paper's protocol wants it: for each key, a numbered line with its callees."""
    callees: dict[str, list[str]] = {key.strip(): [] for key in keys}
    for caller, callee in sorted(edges):
        callees[caller].append(callee)
    lines = (f"{number}. {', '.join(names)}" for number, names in enumerate(callees.values(), 1))
    return "\n".join(line.rstrip() for line in lines)


def _questions(dialect: _Dialect, keys: Iterable[str], paths: list[str]) -> str:
    # As in the release, a key that gets no question takes no number here, though it does in parsing.
    asked = filter(None, (dialect.ask(key, paths) for key in keys))
    return "\n".join(f"{number}. {text}" for number, text in enumerate(asked, 1))


def _dialect(question: Question) -> _Dialect:
    if question.language not in _DIALECTS:
        raise InputError(f"The paper's protocol has no {question.language}; use the default protocol.")
    return _DIALECTS[question.language]
