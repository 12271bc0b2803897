"""Each kind's gold, choice of items, parser, score and reasoning."""

import random

import pytest

from tests.questions.helpers import ITEMS, log_of
from traceeval import CallGraph, TraceEvalError
from traceeval.call_log import CallLog
from traceeval.index import CallSite, Node, ProgramIndex
from traceeval.questions import Calls, Item
from traceeval.questions.items import items_from_logs
from traceeval.questions.kind import Gold, Witnessed
from traceeval.questions.reading import imagined_run
from traceeval.questions.registry import item_kinds, kind_named

COUNT, ORDER, CHAIN = map(kind_named, ("count", "order", "chain"))
RUN = log_of(["main", ["f", "g", ["f", ["h", "g"], "g"]], ["f", "h"]])
NODES = ("lib", "lib.f", "lib.g", "lib.h", "main", "other.h")
GRAPH = CallGraph([("main", "lib.f")], NODES, language="python")


def test_the_gold_counts_calls_in_the_order_in_which_they_start():
    calls = Calls(RUN)
    assert [COUNT.answer(calls, node, None) for node in ("f", "g", "h", "absent")] == [3, 3, 2, 0]
    assert [ORDER.answer(calls, "f", call) for call in (1, 2, 3)] == [["g", "f"], ["h", "g"], ["h"]]
    assert CHAIN.answer(calls, "g", 2) == ["main", "f", "f", "h", "g"]


def random_log(seed, length):
    lots, calls, stack = random.Random(seed), [("main", None)], [0]
    while len(calls) < length:
        del stack[lots.randint(1, min(len(stack), 6)) :]
        calls.append((lots.choice("aaaabbbccdefg"), stack[-1]))
        stack.append(len(calls) - 1)
    return calls


@pytest.mark.parametrize("seed", range(4))
def test_items_agree_with_a_plain_reading_of_the_log_and_ask_about_its_later_half(seed):
    calls = random_log(seed, 600)
    (items,) = items_from_logs([CallLog(calls)], set("abcdef"))
    assert items_from_logs([CallLog(calls)], list("fedcba")) == [items]
    assert [len(items[name]) for name in ("count", "order", "chain")] == [5, 3, 3]
    for name, own in items.items():
        assert len({repr(item.answer) for item in own}) == len(own)
        for item in own:
            assert item.node in "abcdef"
            places = [at for at, (node, _) in enumerate(calls) if node == item.node]
            if name == "count":
                assert item.answer == len(places)
                continue
            at, chain = places[item.call - 1], []
            assert at >= 300
            made = [node for node, parent in calls if parent == at]
            while at is not None:
                chain, at = [calls[at][0], *chain], calls[at][1]
            assert item.answer == (made if name == "order" else chain)


def test_a_loop_that_does_the_same_every_time_is_not_asked_about():
    regular = log_of(["main", *[["f", "g", "g", ["h", "i"]]] * 40])
    assert items_from_logs([regular], set("fghi")) == [{"count": [], "order": [], "chain": []}]


def test_members_are_asked_what_they_differ_in():
    same = ["setup", ["step", "x", "y"], ["step", "y", "x"], ["step", "x"]]
    members = [log_of(["main", same, ["f", *calls]]) for calls in ("gghgg", "hggggg")]
    first, second = items_from_logs(members, {"setup", "step", *"xyfgh"})
    assert (first["count"], second["count"]) == ([Item("g", None, 4)], [Item("g", None, 5)])
    assert (first["order"], second["order"]) == (
        [Item("f", 1, list("gghgg"))],
        [Item("f", 1, list("hggggg"))],
    )


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"Q1": 3, "Q2": 1200}', (3, 1200)),
        ("```json\n{'2': '1,200', 1: 3,}\n```", (3, 1200)),
        ('{"lib.g": 7}', (None, 7)),
        ('Perhaps {"Q1": 1, "Q2": 1}. No.\nAnswer:\n{"Q1": 2}', (2, None)),
        ('<think>{"Q1": 1}</think>\n**Q1:** 3 times\r\n- Q2. 1,200\r\n', (3, 1200)),
        ("1. 3\n2. about 1200", (3, None)),
        ("| `lib.f` | 3 |\n| `lib.g` | 4 |", (3, 4)),
        ('{\n"Q1": 3.5,\n"Q2": 4\n}', (None, 4)),
        ('{"Q1": [3, 4], "Q2": "3 or 4"}', None),
        ('{"Q1": 3} or rather {"Q1": 4, "Q2', None),
        ('<think>{"Q1": 3}', None),
        ('{"Q3": 3}', None),
        ('{"Q1": ' + "9" * 5000 + "}", None),
    ],
    ids=range(13),
)
def test_counts_are_read_as_models_write_them(reply, expected):
    assert COUNT.parse(reply, NODES, ITEMS["count"]) == expected


@pytest.mark.parametrize(
    ("reply", "resolved", "exact"),
    [
        ('{"Q1": ["lib.g", "lib.h", "lib.g"]}', 1, 1),
        ("Q1: `lib.g` -> `lib.h` -> `lib.g`", 1, 1),
        ('{"Q1": [3, 4, 3]}', 1, 1),
        ('{"Q1": ["g()", "lib.h", "g"]}', 1, 0),
        ('{"Q1": ["lib.g", "h", "lib.g"]}', 0, 0),
        ('{"Q1": ["lib.g", "lib.h"]}', 0, 0),
        ('{"Q1": ["lib.g", "lib.g", "lib.h"]}', 0, 0),
        ('{"Q1": ["lib.g", "lib.h", "lib.g", "print"]}', 0, 0),
    ],
)
def test_a_sequence_must_be_exact_and_its_names_unambiguous(reply, resolved, exact):
    gold = Gold(GRAPH, tuple(ITEMS["order"]))
    given = ORDER.parse(reply, NODES, gold.items)
    assert (ORDER.score(given, gold, "resolved"), ORDER.score(given, gold, "exact")) == (resolved, exact)


def test_java_names_and_names_that_hold_a_mark_survive():
    nodes = ("p.C:m(int,java.util.List)", "main.o[<think>]")
    gold = Gold(CallGraph((), nodes, language="java"), (Item(nodes[0], 1, list(nodes)),))
    assert ORDER.parse(ORDER.write(gold), nodes, gold.items) == (list(nodes),)
    assert COUNT.parse(f"{nodes[0]} = 12", nodes, gold.items) == (12,)
    assert ORDER.score((["C.m", nodes[1]],), gold, "resolved") == 1


def test_no_text_makes_a_parser_raise():
    lots = random.Random(0)
    pieces = [*'{}[]":,.|*\n 1', "Q1", "Q2", "lib.f", "Answer:", "null", "->", "\u00b2", "\u0663"]
    for _ in range(500):
        text = "".join(lots.choices(pieces, k=lots.randint(0, 25)))
        for name, kind in item_kinds().items():
            given = kind.parse(text, NODES, ITEMS[name])
            assert given is None or len(given) == len(ITEMS[name])


def test_each_walk_works_its_answer_out():
    def walk(kind, *item):
        return kind.walk(Gold(GRAPH, (Item(*item),)), Witnessed(log=RUN)).splitlines()

    assert walk(COUNT, "g", None, 3) == [
        "Q1. The calls of g, by caller:",
        "- f is called 3 times, and calls it 1 + 1 + 0 = 2 times.",
        "- h is called 2 times, and calls it 1 + 0 = 1 time.",
        "In all: 2 + 1 = 3.",
    ]
    assert walk(ORDER, "f", 2, ["h", "g"]) == [
        "Q1. Counting the calls of f:",
        "- call 1: made by call 1 of main",
        "- call 2: made by call 1 of f",
        "Call 2 of f then makes, in order:",
        "- call 1 of h, which makes 1 call of its own",
        "- call 3 of g",
    ]
    assert walk(CHAIN, "h", 2, ["main", "f", "h"])[-3:] == [
        "The chain begins with call 1 of main.",
        "- That makes call 3 of f.",
        "- That makes call 2 of h.",
    ]
    for stale in (Item("f", 2, ["g", "h"]), Item("f", 9, ["g"])):
        with pytest.raises(TraceEvalError, match="other calls"):
            ORDER.walk(Gold(GRAPH, (stale,)), Witnessed(log=RUN))


def test_the_walk_of_a_long_run_stays_short():
    log = CallLog(random_log(0, 20_000))
    for name, items in items_from_logs([log], set("abcdefg"))[0].items():
        assert len(kind_named(name).walk(Gold(GRAPH, tuple(items)), Witnessed(log=log))) < 10_000


def test_reading_the_source_makes_each_written_call_once():
    nodes = tuple(Node(name, "function", "a", (), name) for name in ("main", "f", "g", "hidden"))
    sites = [("main", "g", 9), ("main", "f", 8), ("f", "g", 2), ("f", "f", 3), ("f", "len", 4)]
    index = ProgramIndex(nodes, tuple(CallSite(*site) for site in sites))
    edges = {("main", "f"), ("main", "g"), ("f", "g"), ("f", "f"), ("f", "hidden")}
    assert imagined_run(index, edges, ()) == log_of(["main", ["f", "g", "f", "hidden"], "g"])


def test_what_can_be_read_off_the_source_is_not_asked():
    log = log_of(["main", ["f", *"gggg"]])
    nodes = tuple(Node(name, "function", "a", (), name) for name in ("main", "f", "g"))
    written_out, in_a_loop = (ProgramIndex(nodes, (CallSite("f", "g", 1),) * sites) for sites in (4, 1))
    assert items_from_logs([log], {"f", "g"}, [written_out])[0]["count"] == []
    assert items_from_logs([log], {"f", "g"}, [in_a_loop])[0]["count"] == [Item("g", None, 4)]
