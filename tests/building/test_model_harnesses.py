import json
import re

import pytest

import traceeval
from tests.support import library, write
from traceeval.backend.reasons import SkipError
from traceeval.building.build import build_sources
from traceeval.building.gate import reasons
from traceeval.building.model_drivers.replies import DECLINED, drivers_in, files_in
from traceeval.building.options import BuildOptions
from traceeval.building.workers.workers import Workers
from traceeval.models import Budget, Ending, Model, Reply, Settings
from traceeval.sandbox import Limits, Outcome
from traceeval.tracing.settings import RunSettings

LIBRARY = "def outer(x):\n    return _inner(x)\n\n\ndef _inner(x):\n    return x\n"


def fenced(code, name="main.py"):
    return f"File: {name}\n```\n{code}\n```\n"


GOOD = fenced("import lib\nlib.outer(1)")


class ScriptedModel(Model):
    """Gives its replies in turn for a target whose name has `about`, and an empty one for any other."""

    def __init__(self, *replies, about="outer"):
        super().__init__("scripted:model", Settings())
        self.replies, self.about, self.requests = replies, about, []

    def complete(self, request):
        if self.about not in request.label:
            return Reply("")
        self.requests.append(request.messages)
        reply = self.replies[min(len(request.messages) // 2, len(self.replies) - 1)]
        return reply if isinstance(reply, Reply) else Reply(reply, input_tokens=90, output_tokens=10)


def build_with(model, tmp_path, files=None, **options):
    source = write(tmp_path / "project", files or {"lib.py": LIBRARY})
    options = BuildOptions(
        model=model, settings=RunSettings(Limits(timeout=0.7)), log=tmp_path / "log", **options
    )
    with Workers(1) as workers:
        summary = build_sources([source], tmp_path / "corpus", options, workers)
    entries = map(json.loads, (tmp_path / "log").read_text().splitlines())
    return summary, [entry["reason"] for entry in entries if model.about in entry["test"]]


def test_repaired_on_the_second_try(tmp_path):
    model = ScriptedModel(fenced("import lib\nlib.outer()"), "<think>```\ndraft\n```</think>" + GOOD)
    summary, _ = build_with(model, tmp_path)
    assert "missing 1 required positional argument" in model.requests[1][-1]["content"]
    assert summary.sources[0].model.accepted == (0, 1, 0)
    assert re.search(r"first try 0 of \d, repair 1 1 of \d", str(summary))
    (instance,) = traceeval.load(tmp_path / "corpus")
    harness = instance.record.harness
    assert (harness.generator, harness.model, harness.model_written) == (
        "model",
        "scripted:model",
        ("main.py",),
    )


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (
            fenced("import lib, random\nfs = [" + "lambda: 0, " * 40 + "]\nlib.outer(random.choice(fs)())"),
            reasons.UNSTABLE,
        ),
        (
            fenced("import lib, time\nlib.outer(1)\nwhile True: time.sleep(1)"),
            reasons.OF_OUTCOME[Outcome.TIMEOUT],
        ),
        ("", "the reply has no code"),
        (Reply(GOOD, Ending.TRUNCATED), "the reply was cut off at the token limit (raise --max-tokens)"),
        (GOOD + fenced("", "../planted.py"), "the reply has a path outside the program's folder"),
    ],
    ids=["flaky", "endless", "empty", "cut off", "path"],
)
def test_repairs_are_bounded(tmp_path, reply, reason):
    summary, rejections = build_with(ScriptedModel(reply), tmp_path, repairs=1)
    assert (summary.accepted, rejections) == (0, [reason, reason])
    assert not list(tmp_path.rglob("planted.py"))


BRANCHES = """\
def outer(x):
    return _number(_clean(x)) if x.isdigit() else _word(_clean(x)) if x else _nothing(_clean(x))
def _clean(x): return x
def _number(x): return x
def _word(x): return x
def _nothing(x): return x
"""


def with_inputs(driver, *inputs):
    return driver + "".join(f"Input {n}:\n```\n{text}\n```\n" for n, text in enumerate(inputs, 1))


def test_one_reply_is_a_family(tmp_path):
    inputs = '"1"', '"a"', '""', '"2"', "None"
    model = ScriptedModel(with_inputs(fenced("import lib\nlib.outer(__INPUT__)"), *inputs))
    summary, rejections = build_with(model, tmp_path, {"lib.py": BRANCHES})
    corpus = traceeval.load(tmp_path / "corpus")
    assert {one.texts["main.py"] for one in corpus} == {f"import lib\nlib.outer({x})\n" for x in inputs[:3]}
    assert len({(one.family, one.texts["lib.py"]) for one in corpus}) == 1
    assert corpus[0].family
    assert sorted(rejections) == [reasons.DUPLICATE, reasons.OF_OUTCOME[Outcome.CRASH]]
    made = summary.sources[0].model
    assert (made.asked, made.accepted, made.programs) == ((1, 0, 0), (1, 0, 0), (3, 0, 0))
    assert "4  not offered: calls no other function of the library" in str(summary)


def test_a_repair_has_the_observed_edges_and_the_ignored_files(tmp_path):
    files = {"lib.py": "def outer(x):\n    return x and _inner(x)\n\n\ndef _inner(x):\n    return x\n"}
    driver = fenced("def outer(x): pass", "lib.py") + fenced("import lib\nlib.__INPUT__")
    model = ScriptedModel(with_inputs(driver, "outer(0)", "_inner(1)"), "**Decline:** it needs a network.")
    _, rejections = build_with(model, tmp_path, files)
    assert rejections == [reasons.NO_LIBRARY_EDGE, reasons.TARGET_DID_NOT_RUN, DECLINED]
    _, repair = (messages[-1]["content"] for messages in model.requests)
    assert re.search(r"(?s)input 1 was .*main -> lib\.outer\n.*input 2 was .*main -> lib\._inner\n", repair)
    assert "were ignored, because the library has its own: lib.py." in repair


def test_a_reply_is_repaired_if_most_of_its_runs_fail(tmp_path):
    driver = fenced("import lib\nlib.outer(*__INPUT__)")
    model = ScriptedModel(with_inputs(driver, "[1]", "[]", "[1, 2]"), "Decline: that is all.")
    summary, _ = build_with(model, tmp_path)
    assert (summary.accepted, summary.sources[0].model.asked) == (1, (1, 1, 0))


def test_a_duplicate_is_not_repaired(tmp_path):
    other = "import lib\ndef outer_too(x):\n    return x or lib.Other().thing()\n"
    files = {"lib.py": LIBRARY + "class Other:\n    def thing(self): pass\n", "more.py": other}
    model = ScriptedModel(fenced("import lib, more\nlib.outer(more.outer_too(1))"))
    summary, rejections = build_with(model, tmp_path, files)
    assert summary.accepted == 1
    assert (summary.sources[0].model.asked, set(rejections) - {reasons.DUPLICATE}) == ((2, 0, 0), set())


def test_a_class_over_the_budget_is_shown_as_far_as_its_target_reaches(tmp_path):
    idle = "".join(f"    def idle{n}(self):\n" + "        x = 1\n" * 30 for n in range(10))
    used = "    def __init__(self): self.size = 2\n    def inner(self): return 7\n"
    files = {"lib.py": f"class Big:\n{idle}{used}    def outer(self): return self.inner()\n"}
    model = ScriptedModel(fenced("import lib\nlib.Big().outer()"))
    summary, _ = build_with(model, tmp_path, files, max_lines=60)
    prompt = model.requests[0][0]["content"]
    assert (summary.accepted, used in prompt, "x = 1" in prompt) == (1, True, False)
    assert "def idle9(self): raise" in prompt


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (with_inputs(GOOD, "1"), "no __INPUT__ in its driver"),
        (fenced("f(__INPUT__)"), "and no inputs"),
        ("I looked.\nDECLINE: it only draws.", DECLINED),
    ],
)
def test_replies_that_give_no_driver(reply, reason):
    with pytest.raises(SkipError, match=reason):
        drivers_in(reply, "main.py", (".py",))


def test_ways_of_writing_inputs():
    reply = "```python\n# Decline: no\nf(__INPUT__)\n```\n"
    reply += "**Input 1** (as in a.py):\n```text\n1\n```\n### Input\n```\n[\n2]\n```"
    drivers = drivers_in(reply, "main.py", (".py",))
    assert drivers == {1: {"main.py": b"# Decline: no\nf(1)\n"}, 2: {"main.py": b"# Decline: no\nf([\n2])\n"}}


def test_the_library_stays_verbatim(tmp_path):
    build_with(ScriptedModel(fenced("def outer(x): pass", "lib.py") + GOOD), tmp_path)
    assert "def outer(x):\n    return _inner(x)\n" in traceeval.load(tmp_path / "corpus")[0].texts["lib.py"]


def test_stand_ins_are_not_library_code(tmp_path):
    stand_in = fenced("def get(x=0): return helper()\ndef helper(): pass", "fetcher.py")
    files = {
        "lib.py": "import fetcher\n\n\ndef outer():\n    return fetcher.get(inner())\n\n\ndef inner(): pass\n"
    }
    model = ScriptedModel(
        fenced("import fetcher, lib\nfetcher.get()") + stand_in, fenced("import lib\nlib.outer()") + stand_in
    )
    _, rejections = build_with(model, tmp_path, files)
    assert "not installed: fetcher" in model.requests[0][0]["content"]
    assert rejections == [reasons.TARGET_DID_NOT_RUN]
    (instance,) = traceeval.load(tmp_path / "corpus")
    assert instance.record.files == {"fetcher.py": "stand_in", "lib.py": "library", "main.py": "driver"}
    assert instance.library_nodes == {"lib", "lib.outer", "lib.inner"}


def test_what_is_shown_is_there_without_stand_ins(tmp_path):
    code = """from __future__ import annotations
import absent
class Shop:
    def outer(self, page: absent.Page): return self.inner()
    def inner(self): pass
    def needy(self): return absent.thing
"""
    model = ScriptedModel(fenced("import lib\nlib.Shop().outer(1)"))
    summary, _ = build_with(model, tmp_path, {"lib.py": code})
    assert (summary.accepted, "needy" in model.requests[0][0]["content"]) == (1, False)


def test_a_class_that_loses_its_constructor_goes_with_its_instances(tmp_path):
    code = """import absent
class Tokenizer:
    def __init__(self, path): self.table = absent.load(path)
DEFAULT = Tokenizer("words")
def outer(): return inner()
def inner(): pass
"""
    summary, _ = build_with(ScriptedModel(fenced("import lib\nlib.outer()")), tmp_path, {"lib.py": code})
    assert summary.accepted == 1


def test_an_es_module_finds_the_stand_in_for_a_part_of_a_package(tmp_path):
    code = "import { pad } from 'text/pad';\nfunction inner() {}\nexport const outer = () => pad(inner);\n"
    reply = fenced("import { outer } from './index.js';\nouter();", "main.js")
    reply += fenced("exports.pad = (f) => f();", "node_modules/text/pad.js")
    source = write(tmp_path / "project", {"package.json": '{"name": "lib"}', "index.js": code})
    (instance,) = traceeval.build(source, tmp_path / "corpus", model=lambda _: reply, jobs=1)
    assert instance.graph.edges == {("main", "index.outer"), ("index.outer", "index.inner")}


def test_a_stand_in_for_a_node_package(tmp_path):
    code = "const pad = require('pad');\nfunction inner() {}\nexports.outer = () => pad(inner);\n"
    reply = fenced("require('./index.js').outer();", "main.js")
    reply += fenced("module.exports = (f) => f();", "node_modules/pad/index.js")
    source = write(tmp_path / "project", {"package.json": '{"name": "lib"}', "index.js": code})
    (instance,) = traceeval.build(source, tmp_path / "corpus", model=lambda _: reply, jobs=1)
    assert instance.record.files["node_modules/pad/index.js"] == "stand_in"
    assert instance.graph.edges == {("main", "index.outer"), ("index.outer", "index.inner")}


def test_only_what_tests_do_not_reach_is_asked_for(tmp_path):
    files = library("sums", 2)
    files["sums.py"] += LIBRARY.replace("outer", "outer_untested")
    model = ScriptedModel(fenced("import sums\nsums.outer_untested(1)"))
    summary, _ = build_with(model, tmp_path, files)
    assert (summary.accepted, len(model.requests)) == (3, 1)


def test_a_budget_stops_it_and_nothing_is_asked_twice(tmp_path):
    model = ScriptedModel("no", GOOD)
    stopped, _ = build_with(model, tmp_path, budget=Budget(requests=1), concurrent_requests=1)
    assert (stopped.accepted, stopped.sources[0].model.stopped_by_budget, len(model.requests)) == (0, True, 1)
    resumed, _ = build_with(model, tmp_path)
    assert (resumed.accepted, len(model.requests)) == (1, 2)


def test_a_failed_request_fails_the_build(tmp_path):
    summary, _ = build_with(ScriptedModel(Reply(ending=Ending.ERROR, detail="HTTP 500")), tmp_path)
    assert "HTTP 500" in str(summary.failures[0])
    assert build_with(ScriptedModel(GOOD), tmp_path)[0].accepted == 1


@pytest.mark.parametrize(
    ("files", "reply"),
    [
        ({"lib.py": LIBRARY}, GOOD),
        (
            {
                "package.json": '{"name": "lib"}',
                "index.js": "function inner() {}\nexports.outer = () => inner();\n",
            },
            "Here it is:\n```js\nrequire('./index.js').outer();\n```",
        ),
        (
            {
                "src/main/java/p/Lib.java": "package p;\npublic class Lib {\n"
                "  public static void outer() { inner(); }\n  static void inner() {}\n}\n"
            },
            "```java\npublic class Main { public static void main(String[] a) { p.Lib.outer(); } }\n```",
        ),
    ],
    ids=["python", "javascript", "java"],
)
def test_a_callable_in_every_language(tmp_path, files, reply):
    (instance,) = traceeval.build(
        write(tmp_path / "project", files), tmp_path / "corpus", model=lambda _: reply, jobs=1
    )
    assert len(instance.graph.edges) == 2


@pytest.mark.parametrize(
    "reply",
    [
        "x = 1",
        "For lib.py, use this one.\r\n```python\r\nx = 1\r\n```\r\nRun:\n```bash\npython main.py now\n```",
        "### **`./main.py`**\n\n````python\nx = 1\n````",
        "1. Write this:\n   ~~~python title=main.py\n   x = 1\n   ~~~",
        "```python\nx = 1",
    ],
)
def test_ways_of_writing_a_reply(reply):
    assert files_in(reply, "main.py", (".py",)) == {"main.py": b"x = 1\n"}


@pytest.mark.parametrize(
    "path", ["/tmp/x.py", "a/../../x.py", "~/x.py", "C:\\x.py", "main.py/x.py", "x" * 300 + ".py"]
)
def test_paths_cannot_leave(path):
    with pytest.raises(SkipError, match="outside"):
        files_in(GOOD + fenced("pass", path), "main.py", (".py",))
