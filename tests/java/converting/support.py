"""Makes sources out of text, and runs many candidates in one JVM."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import write
from traceeval.backend import Candidate, HarnessOptions, Origin, Source
from traceeval.source.folder import list_source
from traceeval_java.converting.generator import JUnitGenerator
from traceeval_java.parsing.entry import find_entry

needs_jdk = pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
MAIN = "src/main/java/lib/"
TEST = "src/test/java/lib/"


def source_of(folder, files):
    root = write(folder, files)
    return Source(root, list_source(root), Origin("folder", "lib"))


def generate(folder, files, max_lines=800, environment=None):
    """Each candidate or skip, by its test's name, or by its file if it has none."""
    options = HarnessOptions(max_lines=max_lines, environment=environment)
    return {
        made.test or made.file: made for made in JUnitGenerator().generate(source_of(folder, files), options)
    }


def run_all(folder, programs):
    """Each name to `ok`, the class of what its program threw, or the compiler's complaint."""
    arguments = []
    for number, program in enumerate(programs.values()):
        program.write_to(folder / str(number))
        arguments += [str(folder / str(number)), find_entry(program).binary_name]
    runner = Path(__file__).parent / "programs/RunAll.java"
    subprocess.run(["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", runner, *arguments], check=True)
    return {name: (folder / str(number) / "outcome").read_text() for number, name in enumerate(programs)}


def outcomes(folder, made):
    """As `run_all`, with the reason and detail for what was skipped."""
    ran = run_all(folder, {name: one.program for name, one in made.items() if isinstance(one, Candidate)})
    return {name: ran.get(name) or f"{one.reason}: {one.detail}" for name, one in made.items()}


def text_of(files):
    return b"".join(files.values()).decode()
