"""What a new user does. Each test is one long story, since every environment costs many seconds.

The stories begin with different backends, so that none can lean on what another brought along.
"""

import json
import shlex
import shutil
import sys

from tests.install.environment import EXTRA, ROOT
from tests.support import write

PACKAGES = {"python": "traceeval_python", "javascript": "traceeval_js", "java": "traceeval_java"}

CORE_ALONE = """
import json
import traceeval

print(traceeval.score({"main": ["parse", "wrong"]}, {"main": ["main.parse"]}).precision)
corpus = traceeval.load("corpus")
print(len(corpus))
gold = json.dumps(corpus[0].graph.to_dict())
print(traceeval.evaluate(corpus[:1], lambda messages: gold).summary().f1)
"""

TYPED_USE = """
import traceeval
import traceeval_java
import traceeval_js
import traceeval_python

reveal_type(traceeval.score({}, {}).f1)
reveal_type(traceeval.trace("program").graph.nodes)
"""


def program(environment, language):
    folder = environment.home / "corpus" / language / "recursion"
    if not folder.exists():
        shutil.copytree(min(ROOT.glob(f"tests/conformance/{language}/recursion*")), folder)
    return folder


def assert_the_core_works_alone(environment):
    for language in PACKAGES:
        program(environment, language)
    assert environment.our_packages == {"traceeval"}
    assert environment.run(environment.python, "-c", CORE_ALONE).split() == ["0.5", "3", "1.0"]


def assert_it_traces(environment, language):
    folder = program(environment, language)
    gold = json.loads((folder / "callgraph.json").read_text())
    assert json.loads(environment.traceeval("trace", folder)) == gold


def add_as_told(environment, language, folder="FOLDER"):
    before = environment.our_packages
    message = environment.traceeval("trace", program(environment, language), status=2)
    assert f"No backend for {language} is installed" in message
    environment.follow(message.replace("FOLDER", shlex.quote(str(folder))))
    assert environment.our_packages - before == {PACKAGES[language]}
    assert_it_traces(environment, language)


def assert_the_main_job_runs(environment):
    environment.traceeval("run", *(f"libraries/{name}" for name in PACKAGES), "--limit=2", "-o", "out")
    for language in PACKAGES:
        assert len(list(environment.home.glob(f"out/corpus/{language}/*/instance.json"))) == 2
    assert "baseline:static" in (environment.home / "out/report.html").read_text()


def has_the_compiled_probe(environment):
    asking = "from traceeval_python.tracing.shim import native; print(native.IS_COMPILED)"
    return environment.run(environment.python, "-c", asking).strip() == "True"


def test_from_wheels(fresh, dist):
    fresh.install(*dist.glob("traceeval-*.whl"))
    assert_the_core_works_alone(fresh)
    for language in ("javascript", "java", "python"):
        add_as_told(fresh, language)
    for compiled in dist.glob("*manylinux*"):
        fresh.install("--force-reinstall", "--no-deps", compiled)
    assert has_the_compiled_probe(fresh) == any(dist.glob("*manylinux*"))
    assert_the_main_job_runs(fresh)

    write(fresh.home, {"typed_use.py": TYPED_USE})
    said = fresh.run(sys.executable, "-m", "mypy", "--python-executable", fresh.python, "typed_use.py")
    assert 'Revealed type is "float"' in said.replace("builtins.", "")
    assert 'Revealed type is "frozenset[str]"' in said.replace("builtins.", "")


def test_from_a_git_url(fresh, repository):
    fresh.install(f"git+{repository.as_uri()}")
    assert_the_core_works_alone(fresh)
    for language in ("python", "javascript", "java"):
        add_as_told(fresh, language)
    assert_the_main_job_runs(fresh)

    needing_it = f"from traceeval.models.model import import_extra; import_extra({EXTRA!r}, {EXTRA!r})"
    fresh.follow(fresh.run(fresh.python, "-c", needing_it, status=1))
    fresh.run(fresh.python, "-c", needing_it)


def test_by_name_with_the_folder_as_the_only_index(fresh, dist, third_party):
    fresh.install("--no-index", "--find-links", dist, "--find-links", third_party, "traceeval-java")
    assert fresh.our_packages == {"traceeval", "traceeval_java"}
    built = sorted(fresh.site_packages.glob("traceeval_java/built/**/*"))
    assert_it_traces(fresh, "java")
    assert sorted(fresh.site_packages.glob("traceeval_java/built/**/*")) == built, "It built the jar anew."

    add_as_told(fresh, "python", dist)
    assert not has_the_compiled_probe(fresh), "This should have tried the wheel for every platform."


def test_from_a_clone(fresh, repository):
    fresh.install(repository)
    add_as_told(fresh, "javascript")
