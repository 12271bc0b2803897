"""Builds from candidates written out in a test, so that the gate is tested apart from any generator."""

import textwrap

from tests.support import write
from traceeval.backend import Candidate, Program
from traceeval.backend.registry import Registry
from traceeval.building.build import build_sources
from traceeval.building.options import BuildOptions
from traceeval.building.workers.workers import Workers

LIBRARY = """
def leaf(): return 1
def other(): return 2
def trunk(): return leaf()
def both(): return leaf() + other()
def countdown(n): return n and countdown(n - 1)
def apply(function): return function()
"""


def candidate(driver, library=LIBRARY, name="test", **more_files):
    files = {"main.py": "import lib\n" + textwrap.dedent(driver), "lib.py": library, **more_files}
    program = Program({path: text.encode() for path, text in files.items()})
    return Candidate(program=program, library_files=frozenset({"lib.py"}), file="tests.py", test=name)


class Scripted:
    name = "scripted"
    default_max_lines = 400

    def __init__(self, outputs, language="python"):
        self.outputs = outputs
        self.language = language

    def generate(self, source, options):
        return iter(self.outputs)


def build_from(generators, tmp_path, monkeypatch, **options):
    if not isinstance(generators[0], Scripted):
        generators = [Scripted(generators)]
    monkeypatch.setattr(Registry, "generators", generators)
    write(tmp_path / "lib", {"lib.py": LIBRARY})
    with Workers(1) as workers:
        return build_sources([tmp_path / "lib"], tmp_path / "corpus", BuildOptions(**options), workers)
