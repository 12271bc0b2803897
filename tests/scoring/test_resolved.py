import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from traceeval import CallGraph, score
from traceeval.scoring.resolving import names_of
from traceeval.scoring.shelves import FEW_LOOKUPS, FEW_NODES

NODES = {
    "python": """main main.f main.f.inner main.f.<lambda1> main.len main.A.__init__ main.A.go main.B.go
        main.Both.__init__ main.Both.__new__ main.init pkg.main.f pkg._ops.and_ json json.dump_all
        pkg.queue.put_all main.time""",
    "javascript": """main main.f main.C.constructor main.C.#q main.C[Symbol.iterator] main.o.* main.Map.put
        main.f.<arrow2>""",
    "java": """p.Main:main(java.lang.String[]) p.A.B:m(java.util.List,int) p.A:<clinit>() p.A:newItem()
        p.A.B:m(java.util.List,int).<lambda1> p.A:<init>(int) p.Two:<init>() p.Two:<init>(int) p.A:n()
        p.A:n(int) p.A.<anon1>:run() p.A:a$b() p.A:d(java.util.Date) p.A:d(java.sql.Date)
        p.Stack:put(java.util.Map.Entry)""",
    "go": "main main.f main.T.constructor",
}
ALIASES = {"main.<arrow1>": "main.f", "main.<arrow9>": "main.gone"}
WRONG, ASIDE = "wrong", "aside"
M = "p.A.B:m(java.util.List,int)"

SPELLINGS = {
    "python": {
        "main.f": [
            "main.f",
            "main.f()",
            "`main.f`",
            "**`main.f()`**",
            "`main.f`()",
            " 'main.f' ",
            "__main.f__",
        ],
        "main.f.inner": ["inner", "main.f.<locals>.inner", "f.<locals>.inner()", "<code>inner</code>"],
        "main.f.<lambda1>": ["<lambda1>", "f.&lt;lambda1&gt;", "\u201cf.<lambda1>\u201d"],
        "main.A.__init__": ["A", "main.A()", "A.__init__", r"A.\_\_init\_\_"],
        "main.len": ["len"],
        "pkg._ops.and_": ["_ops.and_"],
        WRONG: [
            *(
                "f",
                "go",
                "Both",
                "B",
                "__init__",
                "",
                "``",
                "()",
                "ner",
                ".inner",
                "x.main.f",
                "Main.f",
                "main.*",
            ),
            *(
                "main.f(x)",
                "main.f, main.len",
                "<lambda>",
                "main.print",
                "json.loads",
                "queue.Queue",
                "os.ghost",
            ),
            *(
                "builtins.ghost",
                "<builtin>.ghost",
                "list.ghost",
                "print.f",
                "console.log",
                "self.go",
                "__main__.f",
            ),
        ],
        ASIDE: [
            *("print", "`print()`", "builtins.len", "<builtin>.len", "<**PyStr**>.join", "os.path.join"),
            *("list.append", "time.sleep", "collections.OrderedDict", "ValueError"),
        ],
    },
    "javascript": {
        "main.f": ["main.<arrow1>", "<arrow1>", "f()"],
        "main.C.constructor": ["main.C", "C", "constructor"],
        "main.C.#q": ["#q"],
        "main.C[Symbol.iterator]": ["C[Symbol.iterator]", "[Symbol.iterator]"],
        "main.o.*": ["`main.o.*`", "o.*"],
        WRONG: [
            "iterator]",
            "main.<arrow9>",
            "Map",
            "Map.get",
            "main.fetch",
            "X.prototype.y",
            "module.exports.f",
            "len",
        ],
        ASIDE: [
            "console.log",
            "Array.prototype.map",
            "JSON.stringify()",
            "node:fs.readFileSync",
            "setTimeout",
        ],
    },
    "java": {
        M: [
            *("p.A$B:m(java.util.List,int)", "B.m(List<Map<String, int[]>>, int)", "m", "B:m()", f"{M}()"),
            "`p.A<T>.B : m( List , int )`",
        ],
        f"{M}.<lambda1>": ["<lambda1>", "B.m.<lambda1>", "m(List, int).<lambda1>"],
        "p.A:<init>(int)": ["p.A", "A(int)", "A.<init>", "A()"],
        "p.Two:<init>()": ["Two()", "Two:<init>()"],
        "p.A:n()": ["A.n()"],
        "p.A.<anon1>:run()": ["p.A$<anon1>:run()", "run"],
        "p.A:a$b()": ["A.a$b"],
        "p.A:d(java.sql.Date)": ["d(sql.Date)"],
        "p.Stack:put(java.util.Map.Entry)": ["put(Map$Entry<K, V>)", "put(Entry)"],
        "p.Main:main(java.lang.String[])": ["Main.main(String[])"],
        WRONG: [
            *(
                "A.n",
                "Two",
                "n(long)",
                "m(List)",
                "m(ist,int)",
                "m(my.List,int)",
                "d(Date)",
                "main(String)",
                "b",
            ),
            *(
                "new Item()",
                "q.A:n()",
                "p.A:m(List,int)",
                f"{M}<lambda1>",
                "Stack.push",
                "p.String:trim()",
                "<T>",
            ),
        ],
        ASIDE: ["java.util.Stack:push(java.lang.Object)", "System.out.println", "ArrayList<String>()"],
    },
    "go": {"main.f": ["`f()`"], WRONG: ["T", "print", "console.log"]},
}


def gold_of(language, edges=()):
    aliases = ALIASES if language == "javascript" else {}
    return CallGraph(edges, NODES[language].split(), language=language, aliases=aliases)


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("language", SPELLINGS)
def test_what_each_spelling_means(language, indexed):
    caller = NODES[language].split()[0]
    padding = {(f"nobody{number}", caller) for number in range(FEW_LOOKUPS * indexed)}
    for expected, spellings in SPELLINGS[language].items():
        for spelling in spellings:
            result = score({(caller, spelling), *padding}, gold_of(language))
            ((_, callee),) = (result.invented | result.set_aside) - padding
            found = ASIDE if result.set_aside else callee if callee in NODES[language].split() else WRONG
            assert found == expected, spelling


def test_an_ambiguous_name_is_wrong_even_if_only_one_of_its_nodes_ran():
    result = score({"main": ["go"]}, {"main": ["main.A.go"], "main.B.go": []})
    assert (result.tp, result.fp, result.fn) == (0, 1, 1)


def test_an_ambiguous_name_is_not_set_aside():
    assert score({"main": ["len"]}, {"main": [], "a.len": [], "b.len": []}).fp == 1


def test_a_library_caller_is_a_false_positive():
    assert score({"sorted": ["main.f"]}, {"main": ["main.f"]}).fp == 1


def test_gold_edges_with_library_names_stay():
    gold = {"main": ["print", "json.loads", "main.C", "main.C.__init__"]}
    assert (score(gold, gold).tp, score({}, gold).fn) == (4, 4)


def test_spellings_of_one_wrong_guess_cost_once():
    assert score({"main": ["ghost", "`ghost`", "ghost()", "other"]}, {"main": []}).fp == 2


@st.composite
def graphs(draw):
    """A gold and a prediction over the nodes whose other spellings are known."""
    language = draw(st.sampled_from(list(SPELLINGS)))
    nodes = st.sampled_from([name for name in SPELLINGS[language] if name not in (WRONG, ASIDE)])
    edges = st.lists(st.tuples(nodes, nodes), max_size=12)
    return gold_of(language, draw(edges)), draw(edges)


seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def outcome(result):
    return result.matched, result.missed, result.invented


@seeded
@given(st.lists(st.tuples(st.text(max_size=6), st.text(max_size=6))), st.sampled_from([None, *NODES]))
def test_a_graph_scores_one_against_itself(edges, language):
    assert score(edges, edges, language=language).f1 == 1


@seeded
@given(graphs(), st.randoms())
def test_order_repeats_and_respelling_change_nothing(drawn, random):
    gold, pred = drawn
    spellings = SPELLINGS[gold.language]
    respelt = [(random.choice(spellings[a]), random.choice(spellings[b])) for a, b in pred * 2]
    random.shuffle(respelt)
    assert outcome(score(respelt, gold)) == outcome(score(pred, gold))


@seeded
@given(graphs())
def test_many_spellings_of_one_guess_earn_no_more(drawn):
    gold, pred = drawn
    spellings = SPELLINGS[gold.language]
    every = [(x, y) for a, b in pred for x in spellings[a] for y in spellings[b]]
    assert score(every, gold) == score(pred, gold)


@seeded
@given(graphs(), st.lists(st.text("main.fAp:$()<>`*_ ,[]", max_size=12), max_size=20))
def test_resolving_never_looks_at_the_edges(drawn, noise):
    gold, pred = drawn
    pred += zip(noise, reversed(noise), strict=True)
    result = score(pred, gold)
    assert result.matched | result.invented == score(pred, gold_of(gold.language)).invented
    assert result.matched | result.missed == gold.edges


@seeded
@given(st.sampled_from(list(NODES)), st.booleans(), st.data())
def test_the_index_and_the_scan_agree(language, crowded, data):
    nodes = NODES[language].split()
    if crowded:
        nodes += [f"copy{number}.{node}" for number in range(FEW_NODES) for node in nodes]
    endings = data.draw(st.lists(st.tuples(st.sampled_from(nodes), st.integers(0, 30)), max_size=20))
    names = [node[start:] for node, start in endings]
    scan, index = (names_of(set(nodes), ALIASES, language, lookups) for lookups in (0, FEW_LOOKUPS + 1))
    for name in names:
        assert set(scan.fits(name)[1]) == set(index.fits(name)[1]), name


def test_accents_match_however_they_were_saved():
    composed, decomposed = {"main": ["main.caf\u00e9"]}, {"main": ["main.cafe\u0301"]}
    assert score(decomposed, composed).f1 == score(composed, decomposed).f1 == 1
    both = {"main": ["main.caf\u00e9"], "main.cafe\u0301": []}
    assert score(decomposed, both).f1 == 0
