"""Runs each page's examples in order, in a folder that holds what they speak of.

Nothing leaves the machine: a package from a registry becomes the example library of its language, and
`openai:` is a loopback server. `<!-- not run: why -->` before a block leaves it out. Builds are
kept to a few instances.
"""

import json
import shutil
import sys
import zipfile

import pytest

import traceeval
from tests.manual.pages import PAGES, ROOT, blocks
from tests.models.isolation import isolated  # noqa: F401
from tests.models.server import completion, serving
from tests.recording.conftest import python  # noqa: F401
from tests.support import command, write

STAND_INS = {
    "pypi:": "examples/libraries/python",
    "npm:": "examples/libraries/javascript",
    "maven:": "examples/libraries/java",
}
PROGRAMS = {
    "javascript": {"main.js": "function f() {}\nf();\n"},
    "java": {"Main.java": "class Main { public static void main(String[] words) {} }"},
    "python": {"main.py": "def f(): ...\nf()\n"},
}


def runnable(page):
    return [
        block
        for block in blocks(page)
        if not block.why_not_run and (block.kind == "python" or (block.kind == "sh" and block.commands()))
    ]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "examples", folder / "examples")
    libraries = sorted((folder / "examples" / "libraries").iterdir())
    other = shutil.copytree(libraries[-1], folder / "path" / "to" / "library")
    corpus = traceeval.build([*libraries, other], folder / "corpus", jobs=1, limit=3)
    assert command("split", corpus.path, "--test", 0.5).exit_code == 0
    for run in ("model-a", "model-b", "my-model"):
        traceeval.evaluate(corpus.path, lambda _: "{}", folder / "runs" / run, name=run)
    for instance in corpus:
        write(folder / "pycg-output", {f"{instance.key}.json": json.dumps(instance.graph.to_dict())})
    add_release(folder, corpus.select(languages="python")[0])
    return folder


def add_release(folder, instance):
    graph = instance.graph.to_dict()
    record = {"r_0000": {"ground_truth": graph, "prediction": graph}}
    metadata = {"model": "m", "language": "python", "temperature": 0.0, "run_id": 0}
    write(
        folder,
        {
            "data/traceeval_split/test_ids.json": '{"python": ["r_0000"]}',
            "results/m_python_t0.0_r0.json": json.dumps({"metadata": metadata, "results": record}),
        },
    )
    with zipfile.ZipFile(folder / "data" / "traceeval.zip", "w") as archive:
        for path, text in {**instance.texts, "callgraph.json": json.dumps(graph)}.items():
            archive.writestr(f"benchmark/python/r_0000/{path}", text)


@pytest.fixture
def folder(prepared, page, tmp_path, monkeypatch):
    here = shutil.copytree(prepared, tmp_path / "here")
    write(here / "program", PROGRAMS.get(page.stem, PROGRAMS["python"]))
    shutil.copytree(here / "examples/libraries/java", here / "path/to/project")
    shutil.copytree(here / "examples/libraries/javascript", here / "path/to/checkout")
    for empty in ("lib", "path/to/checkout/node_modules"):
        (here / empty).mkdir()
    with zipfile.ZipFile(here / "lib" / "dependency.jar", "w") as jar:
        jar.writestr("README", "")
    (here / ".venv").symlink_to(sys.prefix)
    monkeypatch.chdir(here)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})  # One job: tests already fill the cores.
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    with serving(lambda _: completion("{}")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield here


def local(argument):
    return next((library for scheme, library in STAND_INS.items() if argument.startswith(scheme)), argument)


def in_place(arguments, environments):
    """The example project stands in for a download, and an environment that is at hand for one set up."""
    if not any(argument.startswith("pypi:") for argument in arguments):
        return arguments
    words = ["examples/projects/python" if word.startswith("pypi:") else word for word in arguments]
    return [*words, "--python", str(environments["python"])]


def answer_batch(folder):
    """What a batch service would do between the two commands."""
    prompts = map(json.loads, (folder / "prompts.jsonl").read_text().splitlines())
    lines = (json.dumps({"custom_id": prompt["custom_id"], "reply": "{}"}) for prompt in prompts)
    (folder / "output.jsonl").write_text("\n".join(lines))


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_examples(page, folder, python):  # noqa: F811
    namespace = {"__name__": "__main__"}
    for block in runnable(page):
        if block.kind == "python":
            exec(compile(block.text, page.name, "exec"), namespace)
            continue
        for arguments in block.commands():
            if "--import-replies" in arguments:
                answer_batch(folder)
            if arguments[0] == "record" or "--in-place" in arguments:
                arguments = in_place(arguments, python)
            if arguments[0] in ("build", "run"):
                arguments = [*arguments, "--limit", "3"]  # The last one counts.
            result = command(*map(local, arguments))
            assert result.exit_code == 0, f"{arguments}: {result.output}"
