"""How `benchmarks/finetune.py` words programs, and which it chooses."""

from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

import traceeval
from tests.support import write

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
JAVA = 'package p;\nimport q.R;\n@Override\nint f() { return 1; }\nint g() { throw new Error("left out"); }\n'
JAVA_CODE = "int f() { return 1; }\n"
LIBRARY = "def run(f): f()\nclass A:\n    def __init__(self): ...\n    def run(self): run(lambda: 1)\n"


@pytest.fixture(autouse=True)
def beside_the_script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")


def program(name, tokens, family=None, language="python"):
    """Its repository is its first letter."""
    return import_module("finetune_programs").Measured(tokens, name, language, name[0], family)


@pytest.mark.parametrize(
    ("language", "text", "code"),
    [("python", PYTHON, PYTHON_CODE), ("javascript", SCRIPT, SCRIPT_CODE), ("java", JAVA, JAVA_CODE)],
)
def test_prose_goes_and_code_stays(language, text, code):
    assert import_module("finetune_messages").only_code(text, language) == code


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    write(folder / "lib", {"lib.py": LIBRARY, "test_lib.py": "import lib\ndef test_it(): lib.A().run()\n"})
    [built] = traceeval.build(folder / "lib", folder / "corpus", jobs=1, limit=1)
    return built


def test_every_node_is_labelled_where_it_is_defined(instance):
    messages = import_module("finetune_messages")
    text = messages.prompt(instance)[0]["content"]
    assert text.startswith("[lib.py]\n[run]\ndef run(f): f()\nclass A:\n[A]\n    def __init__(self): ...\n")
    assert "[run#2]\n[lambda]\n    def run(self)" in text
    labels = messages.labels_of(instance)
    assert (sorted(labels), len(set(labels.values()))) == (list(instance.nodes), len(labels))


def test_an_answer_starts_at_the_driver_and_reads_back_as_the_gold(instance):
    messages = import_module("finetune_messages")
    answer = messages.answer(instance)
    assert answer == "[main.py] test_it\n[test_it] run#2 A\n[run#2] run\n[A]\n[run] lambda\n[lambda]"
    assert set(traceeval.parse_reply(messages.in_node_names(instance, answer))) == instance.graph.edges


def test_a_label_that_no_node_has_costs_precision(instance):
    read = import_module("finetune_messages").in_node_names
    edges = traceeval.parse_reply(read(instance, "[main.py] test_it lib.run"), instance.nodes)
    assert traceeval.score(traceeval.CallGraph(edges), instance.graph).precision == 0.5
    assert ("main", "lib.run") not in edges
    assert traceeval.parse_reply(read(instance, "I cannot tell."), instance.nodes) is None


def test_a_reply_ends_where_a_label_gets_a_second_line(instance):
    messages, reply = import_module("finetune_messages"), "[main.py] test_it\n[A]\n[A] run\n[run] lambda"
    assert [messages.starts_over(reply[:end]) for end in (len(reply), reply.rindex("A"))] == [True, False]
    assert traceeval.parse_reply(messages.in_node_names(instance, reply)) == (("main", "main.test_it"),)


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
