"""Writes our own prompt.

Change `VERSION` with its wording, since scores under two wordings do not compare.
"""

from string import Template

from traceeval.answering.prompts.question import Question, fenced_files
from traceeval.errors import InputError

VERSION = 2

_TASK = "Predict the {task} that a {title} program makes when it is run once, as it stands."

_TASK_IN_PLACE = "Predict the {task} that one test of a {title} project makes."

_IN_PLACE_RULES = """\
The files are an excerpt of the project, and TEST.txt says which test is run. It is the only one run, and it \
passes. Its graph has the calls from the start of its set-up to the end of its tear-down, and none of those \
made earlier, while files were loaded. The test runner, dependencies and mocks are see-through, so nothing \
calls the test itself. Marks say where code is left out; none of that code is a node or runs in this test. \
Some of the code that is shown does not run either."""

_CUT_RULES = """\
Where code is marked as left out, it does not run. A function whose body is left out is no node."""

_EDGE_RULES = """\
The nodes are the program's own functions, methods, constructors, lambdas and top-level code.
A calls B if B's body starts while A is the nearest node on the call stack.
- Only calls that really happen count: none in a branch that is not taken or a function that never runs.
- Name the body that runs, after following aliases, overrides and functions passed as values.
- Built-in and third-party code is no node and is see-through: if A hands B to a built-in that calls it, \
A calls B.
- Recursion and implicit calls count. Resuming a generator or an async function does not.
- Nothing calls top-level code. With no node on the stack, as in a new thread, B has no caller."""

_AT_ONCE = "Reply with only "
_STEP_BY_STEP = "First follow the run step by step. Then write a line `Answer:` and, after it, "

_USER = Template("$sources\n\nNodes:\n$nodes\n\n$questions")
_PLACEHOLDERS = ("language", "rules", "sources", "nodes", "questions", "layout")


def system_message(question: Question, step_by_step: bool) -> str:
    """Writes the instructions: the task, the language's rules, and how to lay out the answer."""
    task = (_TASK_IN_PLACE if question.in_place else _TASK).format(
        task=question.kind.task, title=question.title
    )
    return "\n\n".join((task, _rules(question), _layout(question, step_by_step)))


def user_message(question: Question, step_by_step: bool, template: str | None = None) -> str:
    """Writes the message with the source files, the numbered nodes and the questions, or fills
    in a template.
    """
    return (_USER if template is None else Template(template)).substitute(
        language=question.title,
        rules=_rules(question),
        sources=fenced_files(question.texts.items(), question.language),
        nodes="\n".join(f"{number}. {node}" for number, node in enumerate(question.nodes, 1)),
        questions=question.kind.ask(question.items),
        layout=_layout(question, step_by_step),
    )


def check_template(template: str, step_by_step: bool, has_items: bool) -> None:
    """Refuses a user's template that has an unknown placeholder, or lacks one that the run needs."""
    parsed = Template(template)
    used = parsed.get_identifiers()
    choices = ", ".join(f"${name}" for name in _PLACEHOLDERS)
    if unknown := [name for name in used if name not in _PLACEHOLDERS]:
        raise InputError(f"The template has ${unknown[0]}; use {choices}, or $$ for a dollar sign.")
    if not parsed.is_valid():
        raise InputError("The template has a $ that starts no placeholder; write $$ for a dollar sign.")
    if "sources" not in used and "nodes" not in used:
        raise InputError("The template shows nothing of the program; put $sources and $nodes in it.")
    if has_items and "questions" not in used:
        raise InputError("The template has no $questions, so it would ask nothing; put it in.")
    if step_by_step and "layout" not in used:
        raise InputError("The template has no $layout, which is what asks for the steps; put it in.")


def _rules(question: Question) -> str:
    is_later = question.version > 1
    setting = _IN_PLACE_RULES if question.in_place else _CUT_RULES * is_later
    runtime = f"It runs on {question.runtime}." if question.runtime and is_later else ""
    return "\n\n".join(
        filter(None, (_EDGE_RULES, setting, question.rules.strip(), runtime, question.kind.rules))
    )


def _layout(question: Question, step_by_step: bool) -> str:
    return (_STEP_BY_STEP if step_by_step else _AT_ONCE) + question.kind.layout
