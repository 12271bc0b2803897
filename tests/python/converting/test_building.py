import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import traceeval
from tests.python.converting.helpers import CALC, outputs_of, source_of
from tests.python.helpers import program_of
from traceeval.backend import reasons
from traceeval.building.gate import reasons as gate_reasons

EXAMPLE = Path(__file__).parents[3] / "examples" / "libraries" / "python"
_HASH_PROGRAMS = """
import hashlib, pathlib, sys
from traceeval.backend import HarnessOptions, Origin, Source
from traceeval.source.folder import list_source
from traceeval_python.converting.generator import TestsGenerator
root = pathlib.Path(sys.argv[1])
source = Source(root, list_source(root), Origin("folder", "example"))
for one in TestsGenerator().generate(source, HarnessOptions(max_lines=130)):
    print(one.test, hashlib.sha256(repr(one.program.files).encode()).hexdigest())
"""


def records(corpus):
    return [json.loads(path.read_text()) for path in sorted(corpus.glob("python/*/instance.json"))]


def test_programs_do_not_depend_on_the_hash_seed():
    command = [sys.executable, "-c", _HASH_PROGRAMS, EXAMPLE]
    first, second = (
        subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in ("1", "2")
    )
    assert first == second
    assert len(first.splitlines()) == 13


def test_files_are_taken_in_turns(tmp_path):
    files = {
        f"test_{name}.py": f"import calc\ndef test_{name}1(): calc.old()\ndef test_{name}2(): calc.old()"
        for name in "ab"
    }
    assert list(outputs_of(tmp_path, {"calc.py": CALC, **files})) == [
        "test_a1",
        "test_b1",
        "test_a2",
        "test_b2",
    ]


def test_a_source_without_tests_generates_nothing(tmp_path):
    assert outputs_of(tmp_path, {"calc.py": CALC, "README.md": "Adds."}) == {}


def test_a_graph_that_depends_on_set_order_is_rejected(tmp_path):
    library = "".join(f"def f{n}(): ...\n" for n in range(8))
    library += f"TABLE = {{{', '.join(f'{chr(97 + n)!r}: f{n}' for n in range(8))}}}\n"
    library += "def first(keys): TABLE[next(iter(keys))]()\n"
    test = "from lib import *\ndef test_set(): first(set(TABLE))\ndef test_list(): first(['h'])\n"
    source_of(tmp_path / "source", {"lib.py": library, "test_lib.py": test})
    traceeval.build(tmp_path / "source", tmp_path / "corpus", jobs=1, log=tmp_path / "log")
    (rejection,) = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert (rejection["test"], rejection["reason"]) == ("test_set", gate_reasons.UNSTABLE)
    assert len(records(tmp_path / "corpus")) == 1


def test_packages_of_the_users_environment_become_requirements(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    program_of(
        {
            "twice.py": "def twice(f): return f() + f()",
            "Twice_Over-1.2.dist-info/METADATA": "Name: Twice-Over\nVersion: 1.2\n",
            "Twice_Over-1.2.dist-info/RECORD": "twice.py,,\n",
        }
    ).write_to(next(tmp_path.glob("env/lib/*/site-packages")))
    files = {
        "lib.py": "from twice import twice\ndef one(): return 1\ndef two(): return twice(one)",
        "test_lib.py": "import lib\ndef test_one(): lib.one()\ndef test_two(): assert lib.two() == 2",
    }
    assert outputs_of(tmp_path, files)["test_two"].reason == reasons.THIRD_PARTY
    outputs = outputs_of(tmp_path, files, environment=str(tmp_path / "env"))
    assert outputs["test_two"].requirements == ("Twice-Over==1.2",)
    traceeval.build(
        tmp_path / "source", tmp_path / "corpus", jobs=1, environments={"python": str(tmp_path / "env")}
    )
    (graph,) = tmp_path.glob("corpus/python/*/callgraph.json")
    assert json.loads(graph.read_text())["lib.two"] == ["lib.one"]
