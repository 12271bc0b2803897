"""`build --since`, the commits that instances record, and reports that are split at a cut-off."""

import json
import os
import subprocess
from datetime import date

import pytest

import traceeval
from tests.recording.conftest import python  # noqa: F401
from tests.support import command, write
from traceeval import InputError, TraceEvalError
from traceeval.backend.registry import installed
from traceeval.backend.sources import open_source
from traceeval.program import Program
from traceeval.reporting import report
from traceeval.source.history import with_changes

LIBRARY = """\
def old(x):
    return old_helper(x)

def old_helper(x):
    return x + 1

def edited(x):
    return edited_helper(x)

def edited_helper(x):
    return x * 2

def trimmed(x):
    x = abs(x)
    return x

def outer(xs):
    def inner(x):
        return x
    return list(map(inner, xs))
"""
NEW = LIBRARY.replace("x * 2", "x + x")
TESTS = """\
from shop.lib import edited, old

def test_old():
    assert old(1) == 2

def test_edited():
    assert edited(2) == 4
"""


def git(folder, *arguments, day="2025-01-01", written=None):
    dates = {"GIT_AUTHOR_DATE": f"{written or day}T12:00:00Z", "GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
    words = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(words, env=os.environ | dates, check=True, capture_output=True, text=True).stdout


def commit(folder, day, library, written=None):
    write(folder, {"src/shop/lib.py": library})
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change", day=day, written=written)
    return git(folder, "rev-parse", "HEAD").strip()


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path / "shop"
    write(folder, {"src/shop/__init__.py": "", "tests/test_lib.py": TESTS})
    git(folder, "init")
    commit(folder, "2024-01-01", LIBRARY)
    return folder


def changed(spec, since="2025-01-01"):
    with open_source(spec) as source:
        changes = with_changes(source, str(spec), date.fromisoformat(since), (".py",)).changes
        code = {"lib.py": next(source.read(path) for path in source.paths if path.endswith("shop/lib.py"))}
    nodes = installed().indexers["python"].index(Program(code)).nodes
    return {name.removeprefix("lib.") for name in changes.functions(code, nodes)}


def test_a_function_is_new_if_a_line_of_its_own_was_added_changed_or_deleted(shop):
    library = NEW.replace("    x = abs(x)\n", "").replace("        return x\n", "        return -x\n")
    commit(shop, "2025-01-01", f"{library}\ndef added():\n    pass\n")
    expected = {"edited_helper", "trimmed", "outer.inner", "added"}
    assert changed(shop) == changed(f"file://{shop}") == changed(shop / "src") == expected
    write(
        shop, {"src/shop/lib.py": "def uncommitted():\n    ...\n\n" + (shop / "src/shop/lib.py").read_text()}
    )
    assert changed(shop) == expected
    assert len(changed(shop, "2024-01-01")) == 8


def test_code_that_was_moved_reindented_or_rebased_is_not_new(shop):
    first, second, *rest = LIBRARY.split("\n\n")
    moved = "\n\n".join([*rest, first, second]).replace("    ", "  ")
    commit(shop, "2025-02-01", moved)
    commit(shop, "2025-02-02", f"{moved}\n\ndef rebased():\n  pass\n", written="2024-06-01")
    commit(shop, "2025-02-03", f"{moved}\n\ndef rebased():\n  pass\n\ndef added(): ...\n")
    assert changed(shop) == {"added"}


def test_a_source_whose_history_cannot_tell_is_refused(shop, tmp_path):
    commit(shop, "2025-03-01", NEW)
    git(tmp_path, "clone", "--depth=1", f"file://{shop}", "shallow")
    write(tmp_path / "plain", {"lib.py": LIBRARY})
    for source, since, kind, cause in [
        (tmp_path / "shallow", "2025-01-01", InputError, "--unshallow"),
        (tmp_path / "plain", "2025-01-01", InputError, "no git history"),
        (shop, "last week", InputError, "year, month and day"),
        (shop, "2025-03-02", TraceEvalError, "No code of shop has changed"),
    ]:
        with pytest.raises(kind, match=cause):
            traceeval.build(source, tmp_path / "corpus", since=since, jobs=1)
    assert not (tmp_path / "corpus").exists()


@pytest.mark.parametrize("in_place", [False, True])
def test_only_the_tests_that_run_new_code_are_kept(shop, tmp_path, in_place, python):  # noqa: F811
    head = commit(shop, "2025-03-01", NEW)
    flags = ["--in-place", "--python", python["python"]] if in_place else []
    result = command(
        "build", shop, "-o", tmp_path / "corpus", "--since", "2025-01-01", "-j", 1, "--json", *flags
    )
    assert result.exit_code == 0, result.stderr
    assert json.loads(result.stdout)["rejected"] == {"runs no library function that changed since --since": 1}
    (instance,) = traceeval.load(tmp_path / "corpus")
    assert instance.record.origin.test.endswith("test_edited")
    assert (instance.commit, instance.commit_date) == (head, date(2025, 3, 1))


def test_a_report_is_split_at_a_cut_off(shop, tmp_path):
    corpus = tmp_path / "corpus"
    traceeval.build(f"file://{shop}", corpus, jobs=1)
    commit(shop, "2025-03-01", NEW)
    traceeval.build(f"file://{shop}", corpus, jobs=1, since=date(2025, 1, 1))
    graphs = {instance.key: instance.graph.to_dict() for instance in traceeval.load(corpus)}

    def remembers(messages, key):
        return "{}" if "x + x" in messages[-1]["content"] else json.dumps(graphs[key])

    runs = [traceeval.evaluate(corpus, remembers, tmp_path / name, name=name) for name in "ab"]
    shown = report(runs, cutoff="2024-01-01", baselines=False)
    figures = {
        entry.name: (entry.macro.instances, entry.macro.f1, "--since" in str(entry.notes))
        for entry in shown.entries
    }
    assert (figures["a (up to 2024-01-01)"], figures["a (after 2024-01-01)"]) == (
        (2, 1, False),
        (1, 0, False),
    )
    assert [each.not_comparable for each in shown.comparisons] == [[], []]
    later = command("report", tmp_path / "a", "--cutoff", "2025-02-01").stdout
    assert "1 of 1 instances were not built with --since 2025-02-01" in later
    baseline = report(traceeval.evaluate(corpus, "baseline:names"), cutoff="2024-01-01")
    assert sum(entry.name.startswith("baseline:names") for entry in baseline.entries) == 2
