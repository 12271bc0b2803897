"""Builds, answers and scores the examples. A language whose runtime is missing is left out."""

import shutil
from pathlib import Path

from traceeval import UnavailableError, load
from traceeval.backend.registry import installed
from traceeval.cli import cli
from traceeval.scoring.contrast import contested_edges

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


def run(title: str, *arguments: object) -> None:
    print(f"\n== {title}\n", flush=True)
    try:
        cli(["run", *map(str, arguments)], prog_name="traceeval")
    except SystemExit as ending:
        if ending.code:
            raise


def show_family(corpus: Path) -> None:
    members = list(next(iter(load(corpus).families.values())))
    contested = contested_edges([member.graph.edges for member in members], members[0].library_nodes)
    print("\n== One family: the same code, and calls that only the input decides\n")
    for number, member in enumerate(members, 1):
        print(f"{number}. {member.record.origin.test}")
    print("\n" + " ".join(str(number) for number in range(1, len(members) + 1)))
    for (caller, callee), (yes, no) in contested.items():
        marks = ("+" if number in yes else "-" if number in no else " " for number in range(len(members)))
        print(f"{' '.join(marks)}  {caller} -> {callee}")


if __name__ == "__main__":
    shutil.rmtree(OUTPUT, ignore_errors=True)
    run("Programs that run alone, made from three libraries' tests", *runnable_libraries(), "-o", OUTPUT)
    project = EXAMPLES / "projects" / "python"
    run("A project's own tests, in place", project, "--in-place", "-o", OUTPUT / "in-place")
    show_family(OUTPUT / "in-place" / "corpus")
