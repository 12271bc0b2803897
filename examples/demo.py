"""Builds, answers and scores the example libraries. A language whose runtime is missing is left out."""

import shutil
from pathlib import Path

from traceeval import UnavailableError
from traceeval.backend.registry import installed
from traceeval.cli import cli

EXAMPLES = Path(__file__).resolve().parent
OUTPUT = EXAMPLES.parent / "traceeval-out" / "demo"


def runnable_libraries() -> list[str]:
    libraries = []
    for folder in sorted((EXAMPLES / "libraries").iterdir()):
        try:
            installed().tracer(folder.name).runtime(None)
        except UnavailableError as error:
            print(f"Leaving out {folder.name}. {error}")
        else:
            libraries.append(str(folder))
    return libraries


if __name__ == "__main__":
    shutil.rmtree(OUTPUT, ignore_errors=True)
    cli(["run", *runnable_libraries(), "--output", str(OUTPUT)], prog_name="traceeval")
