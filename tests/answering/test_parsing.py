import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from traceeval import CallGraph
from traceeval.questions.graph import Graph
from traceeval.questions.kind import Gold
from traceeval.questions.parsing import parse_paper_reply, parse_reply

NODES = ("main", "main.f", "main.g")
EDGES = {("main", "main.f"), ("main", "main.g"), ("main.f", "main.g")}
JSON = '{"main": ["main.f", "main.g"], "main.f": ["main.g"]}'
DRAFT = '{"main.g": ["main"]}'
LINES = "1. main.f, main.g\n2. main.g\n3.\n"


@pytest.mark.parametrize(
    "reply",
    [
        JSON,
        f"Sure! Here's the graph:\n```json\n{JSON}\n```\nNote that `x = {{}}` makes no call.",
        f'{{"call_graph": {JSON}}}',
        "{'main': ['main.f', 'main.g',], // entry\n 'main.f': 'main.g', 'main.g': None,}",
        '{"1": [2, 3], "2": ["`main.g`"], "3": ["none"]}',
        '{"main": ["main.f", "main.g"]}\n{"main.f": ["main.g"]}',
        '{\n"main": ["main.f", "main.g"],\n"main.f": ["main.g"]\n',
        JSON[:-1],
        '{\n"main": [main.f, main.g],\n"main.f": ["main.g"]\n}',
        LINES,
        "1. `main`: calls `main.f` and `main.g`.\n2. Calls main.g\n3. It calls nothing.",
        f"The answers are:\n\n```\n{LINES}```\nHope that helps.".replace("\n", "\r\n"),
        f'The source has {{"key": ["value"]}} in it.\n{LINES}',
        "1) `main.f`, `main.g`.\n2) `main.g` (through an alias)\n3) None.",
        "**1.** `main.f` and `main.g`\n**2.** **main.g** - it is passed in\n**3.** (no calls)",
        "- 1. [main.f, main.g]\n- 2. [main.g]\n- 3. []",
        "1. main: main.f, main.g\n2. main.f: main.g\n3. main.g:",
        "1. main -> main.f\n2. main -> main.g\n3. main.f → main.g",
        "- **main**: `main.f`, `main.g`\n* **main.f:** `main.g`\n\nNote: nothing else runs.",
        "`main` calls `main.f` and `main.g`.\n`main.f` calls `main.g`.\n`main.g` calls nothing.",
        "1. `main`\n   - `main.f`\n   - `main.g`\n2. `main.f`\n   - `main.g`\n3. `main.g`\n   - none",
        "### main\n- main.f\n- main.g\n### main.f\n- main.g\n### main.g",
        "- main\n  - main.f\n  - main.g\n- main.f\n  - main.g\n- main.g",
        "1. main\nAnswer: main.f, main.g\n2. main.f\nAnswer: main.g\n3. main.g\nAnswer: none",
        "| Caller | Callees |\n| --- | --- |\n| `main` | main.f, main.g |\n| main.f | main.g |",
        f"1. main.g\n3. main\nWait, that is wrong.\n{LINES}",
        f"{LINES}\nWhy:\n1. The module calls both of them, in order.\n2. It goes through an alias.",
        f"{JSON}\nWhy:\n1. main: main.f\n",
        f"<think>\n{DRAFT}\n3. main\n</think>\n{LINES}",
        f"{DRAFT}\n</think>{LINES}",
        f"<think>a</think>{DRAFT}<think>b</think>{JSON}",
        f"First I thought {DRAFT}, but it is\n{JSON}",
        f"So far {DRAFT}.\n\n**Final answer:**\n{LINES}",
        f"<answer>{LINES}</answer>",
    ],
)
def test_every_layout_gives_the_same_edges(reply):
    assert set(parse_reply(reply, NODES)) == EDGES


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        "1. First, we look at the module.\n2. Then we give up.",
        "function f() {}",
        "main\nmain.f\nmain.g",
        "9. main.f",
        f"<think>{JSON}",
        f"<think>{JSON}</think>",
        f"{JSON}</think>",
        f"<think>a</think><think>{LINES}",
        f'{DRAFT} or rather {{"main": ["main.f", ...',
    ],
)
def test_drafts_and_prose_are_no_answer(reply):
    assert parse_reply(reply, NODES) is None


@pytest.mark.parametrize(
    "reply", ["{}", "```json\n{}\n```", f"{DRAFT}\nAnswer: {{}}", "No calls.", "1.\n2. n/a"]
)
def test_no_calls_is_an_answer(reply):
    assert parse_reply(reply, NODES) == ()


def test_wrong_names_and_recursion_are_kept_for_the_scorer():
    assert parse_reply("1. main.f, new Stack(), print\n2. main.f\nmain.x -> main.y", NODES) == (
        ("main", "main.f"),
        ("main", "new Stack()"),
        ("main", "print"),
        ("main.f", "main.f"),
        ("main.x", "main.y"),
    )


@pytest.mark.parametrize("layout", ["1. {1}, {2}", "1. {0}: {1}, {2}", "- `{0}` -> `{1}`, `{2}`"])
@pytest.mark.parametrize(
    "names",
    [
        ("A:main(java.lang.String[])", "p.B:<init>(int,int)", "p.B:m(Map<K, V>, int[]).<lambda1>"),
        ("main.__init__", "main.C[Symbol.iterator]", "main.C.#q.<arrow1>"),
    ],
)
def test_names_keep_their_own_punctuation(layout, names):
    assert parse_reply(layout.format(*names), names[:1]) == ((names[0], names[1]), (names[0], names[2]))


PIECES = [
    *"{}[]()<>\"'`*,:.|-#\\\n 12٣²",
    "main",
    "main.f",
    "->",
    "//",
    "<think>",
    "</think>",
    "Answer:",
    "none",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS)
def test_no_text_makes_a_parser_raise(reply):
    for parse in (parse_reply, parse_paper_reply):
        assert all(isinstance(name, str) for edge in parse(reply, NODES) or () for name in edge)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(TEXTS.map("m.{}".format), min_size=1, max_size=4, unique=True), st.data())
def test_the_ideal_answer_reads_back_whatever_the_names(nodes, data):
    edges = data.draw(st.sets(st.tuples(st.sampled_from(nodes), st.sampled_from(nodes))))
    assert set(parse_reply(Graph().write(Gold(CallGraph(edges))), nodes)) == edges


@pytest.mark.parametrize(
    "unit", ['{"main": [', '{"main":["{",', "{//", "{}\n", "1. main, ", "- a\n", "Answer:\n"]
)
def test_the_steps_taken_grow_linearly(unit):
    def steps(reply):
        counted = []
        previous = sys.getprofile()
        sys.setprofile(lambda *_: counted.append(None))
        try:
            parse_reply(reply, NODES)
        finally:
            sys.setprofile(previous)
        return len(counted)

    assert steps(unit * 1000) < 11 * steps(unit * 100)


def test_the_papers_parser_cleans_nothing():
    reply = "01. a\n<think>\n 1. `b`, C:m(int, Map<K, V>),, d>, e.\n2. No Calls\n3.f, f\n- 3. g\n4. h\n3) i"
    first = [("main", name) for name in ("`b`", "C:m(int, Map<K, V>)", "d>", "e.")]
    assert parse_paper_reply(reply, NODES) == (*first, ("main.g", "f"), ("main.g", "f"))
    assert parse_paper_reply(f"{JSON}\n{'1' * 5000}. a", NODES) is None


_ODD_NODES = ["main", "a.<lambda1>", 'b["{"]', "c\\d", "none", "2", "caf\u00e9"]
_ODD_NAMES = st.sampled_from([*_ODD_NODES, "`main`", "1", "other", ""])


@given(
    st.dictionaries(_ODD_NAMES, st.lists(_ODD_NAMES | st.none(), max_size=3) | _ODD_NAMES, max_size=3),
    st.sampled_from([None, 2]),
)
def test_plain_json_is_read_as_it_is_among_prose(graph, indent):
    written = json.dumps({"main": ["2"]} | graph, indent=indent)
    assert parse_reply(written, _ODD_NODES) == parse_reply(f"Here it is.\n{written}", _ODD_NODES)
