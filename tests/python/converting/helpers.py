"""Makes small sources, and runs the programs that are generated from them."""

import json
import re
import subprocess
import sys

from tests.python.helpers import program_of
from traceeval.backend import Candidate, HarnessOptions, Origin, Source
from traceeval.source.folder import list_source
from traceeval_python.converting import generator

CALC = """
import logging
import warnings

def add(a, b):
    return check(a) + check(b)

def check(value):
    if not isinstance(value, (int, float)):
        raise TypeError(f"not a number: {value}")
    return value

def old():
    warnings.warn("old is gone", DeprecationWarning)

def shout(text):
    print(text.upper())
    logging.getLogger("calc").warning("shouted %s", text)
"""
_FRAMEWORK = re.compile(
    rb"pytest|import doctest|TestCase|import unittest$|\.assert(Equal|True|Raises)", re.MULTILINE
)

# One interpreter forks for each program, since launching hundreds would take most of the suite's time.
_RUN_EACH = """
import asyncio, json, os, runpy, sys, unittest.mock
codes = []
for folder in sys.argv[1:]:
    if not (child := os.fork()):
        os.chdir(folder)
        sys.path.insert(0, folder)
        os.dup2(os.open("output", os.O_WRONLY | os.O_CREAT), 1)
        os.dup2(1, 2)
        runpy.run_path("main.py", run_name="__main__")
        sys.exit()
    codes.append(os.waitpid(child, 0)[1])
print(json.dumps(codes))
"""


def source_of(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    program_of(files).write_to(folder)
    return Source(folder, list_source(folder), Origin("folder", folder.name))


def outputs_of(folder, files, max_lines=400, environment=None):
    """By test name."""
    options = HarnessOptions(max_lines=max_lines, environment=environment)
    outputs = list(generator.TestsGenerator().generate(source_of(folder / "source", files), options))
    assert len({one.test for one in outputs}) == len(outputs)
    return {one.test: one for one in outputs}


def run_all(folder, outputs):
    """`passes`, `fails`, or the reason for skipping, by test name."""
    programs = {name: one.program for name, one in outputs.items() if isinstance(one, Candidate)}
    places = [folder / f"program{number}" for number in range(len(programs))]
    for place, program in zip(places, programs.values(), strict=True):
        place.mkdir()
        program.write_to(place)
        assert not any(_FRAMEWORK.search(content) for content in program.files.values()), program.files
        compile(program.files["main.py"], "main.py", "exec")
    command = [sys.executable, "-I", "-S", "-B", "-c", _RUN_EACH, *map(str, places)]
    codes = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=300).stdout)
    results = {}
    for name, place, code in zip(programs, places, codes, strict=True):
        output = (place / "output").read_text()
        # A wrong expectation must fail for that reason, and not because its translation is broken.
        is_broken = re.search(r"^(NameError|ImportError|ModuleNotFoundError)", output, re.MULTILINE)
        results[name] = "passes" if code == 0 else output if is_broken else "fails"
    return {name: results.get(name) or one.reason for name, one in outputs.items()}


def outcomes(folder, files, **options):
    return run_all(folder, outputs_of(folder, files, **options))


def as_named(results):
    """What tests called `..._wrong...` and the others should give."""
    return {name: "fails" if "wrong" in name.lower() else "passes" for name in results}
