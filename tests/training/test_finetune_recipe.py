"""How `benchmarks/finetune.py` words programs, and which it chooses."""

import json
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

import traceeval
from tests.training.helpers import add_instance

PYTHON = '''\
"""Of the module."""
# A comment.

def f():
    """Of f.

    >>> f()
    """
    text = """
    # kept
    """
    return g(text)  # stays
...  # left out: h
"""a""".join(f())
'''
PYTHON_CODE = '''\
def f():
    text = """
    # kept
    """
    return g(text)  # stays
"""a""".join(f())
'''
SCRIPT = "/**\n * Of f.\n */\n/* a */ f(`\n// kept\n`);\n\n  // A comment.\ng('/*');\nh('*/');\n"
SCRIPT_CODE = "/* a */ f(`\n// kept\n`);\ng('/*');\nh('*/');\n"


@pytest.fixture(autouse=True)
def beside_the_script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")


def program(name, tokens, family=None, language="python"):
    """Its repository is its first letter."""
    return import_module("finetune_programs").Measured(tokens, name, language, name[0], family)


@pytest.mark.parametrize(
    ("language", "text", "code"), [("python", PYTHON, PYTHON_CODE), ("javascript", SCRIPT, SCRIPT_CODE)]
)
def test_prose_goes_and_code_stays(language, text, code):
    def prompt(source):
        return [{"role": "user", "content": f"File a\n```{language}\n{source}```\n\n# Nodes\n\n1. main"}]

    assert import_module("finetune_messages").without_prose(prompt(text)) == prompt(code)


def test_an_answer_starts_at_the_driver_and_loses_no_edge(tmp_path):
    gold = {"lib": ["lib.h"], "lib.f": ["lib.f", "lib.g"], "lib.g": ["lib.f"], "lib.h": [], "main": ["lib.f"]}
    [instance] = traceeval.load(add_instance(tmp_path, "a_0", gold=gold))
    assert list(json.loads(import_module("finetune_messages").answer_from_entry(instance)).items()) == [
        ("main", ["lib.f"]),
        ("lib.f", ["lib.g", "lib.f"]),
        ("lib.g", ["lib.f"]),
        ("lib", ["lib.h"]),
    ]


def test_lessons_fit_the_budget_and_are_shared_among_languages_and_repositories():
    programs = import_module("finetune_programs")
    many = [program(f"a{number}", 100) for number in range(50)]
    others = [program("b0", 150), program("c0", 400, language="java"), program("d0", 5000, language="java")]
    lessons = programs.choose_lessons(many + others, 1000)
    assert Counter(one.repository for one in lessons) == {"a": 4, "b": 1, "c": 1}
    stages = programs.in_stages(many[:14], 3)
    assert stages == [many[:2], many[2:6], many[6:14]]


def test_questions_are_the_whole_families_with_the_shortest_prompts():
    sizes = {"a1": [10, 90], "a2": [40, 50], "a3": [1], "b1": [5, 9999], "c1": [30, 30, 40], "d1": [60, 60]}
    programs = [
        program(f"{family}{number}", tokens, family)
        for family, lengths in sizes.items()
        for number, tokens in enumerate(lengths)
    ]
    programs += [program("e", 1), program("j0", 1, "j", "java"), program("j1", 1, "j", "java")]
    choose = import_module("finetune_programs").choose_families
    assert [one.key for one in choose(programs, 200)] == ["a20", "a21", "c10", "c11", "c12"]
    assert [one.family for one in choose(programs, 10**6)][5:] == ["d1", "d1", "a1", "a1"]
