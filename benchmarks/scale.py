"""Times whole commands against a bare reading of the corpus, on one corpus and on one ten times as large.

Usage: python benchmarks/scale.py [--instances N | --corpus FOLDER] [STEP...]

Ratios are of user and system time, with start-up on both sides. Each command runs between two bare readings.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from synthetic import REPLY, Cost, make_corpus, measure

import traceeval

BARE_READING = """
import json, os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), "rb") as stream:
            content = stream.read()
        if name.endswith(".json"):
            json.loads(content)
"""
ONE_INSTANCE = "import sys, traceeval; assert traceeval.load(sys.argv[1])[-1].graph.edges"
INSTANT_MODEL = """
import json, sys, traceeval
with open(sys.argv[3]) as stream:
    replies = json.load(stream)
model = lambda messages, key: replies.get(key, sys.argv[4])
run = traceeval.evaluate(sys.argv[1], model, sys.argv[2], name="instant", split="all")
assert run.summary().f1 == 1
"""


def steps(folder: Path) -> dict[str, tuple[object, ...]]:
    """In an order that works: `export` needs `split`, and `resume` and the reports need `eval`."""
    corpus, run, command = folder / "corpus", folder / "run", ("-m", "traceeval")
    asking = ("-c", INSTANT_MODEL, corpus, run, folder / "replies.json", REPLY)
    return {
        "load": ("-c", ONE_INSTANCE, corpus),
        "split": (*command, "split", corpus, "--reset"),
        "export": (*command, "export", corpus, "-o", folder / "train.jsonl"),
        "eval": asking,
        "resume": asking,
        "report": (*command, "report", run),
        "alone": (*command, "report", run, "--no-baselines"),
        "page": (*command, "report", run, "-o", folder / "report.html"),
        "datasheet": (*command, "datasheet", corpus),
    }


def synthetic_corpus(folder: Path, size: int) -> None:
    make_corpus(folder / "corpus", size)
    (folder / "replies.json").write_text("{}")


def copied_corpus(folder: Path, original: Path) -> None:
    """Copies only the original instances, so that the bare reading has no more to read than a command."""
    replies = {}
    for instance in traceeval.load(original):
        shutil.copytree(instance.folder, folder / "corpus" / instance.key)
        replies[instance.key] = json.dumps(instance.graph.to_dict())
    (folder / "replies.json").write_text(json.dumps(replies))


def time_steps(folder: Path, names: list[str], smaller: dict[str, Cost]) -> dict[str, Cost]:
    """Prints a line for each step. `smaller` has their costs on a tenth of the instances, if known."""

    def bare() -> float:
        return measure("-c", BARE_READING, folder / "corpus").cpu_seconds

    bare()  # Brings the files into memory.
    before, costs = bare(), {}
    print(f"{len(traceeval.load(folder / 'corpus')):,} instances; a bare reading takes {before:.2f} s")
    for name in names:
        cost = costs[name] = measure(*steps(folder)[name])
        after = bare()
        figures = [f"{2 * cost.cpu_seconds / (before + after):4.1f} times the bare reading"]
        if name == "resume" and "eval" in costs:
            figures.append(f"{cost.cpu_seconds / costs['eval'].cpu_seconds:.2f} of the first time")
        if name in smaller:
            figures.append(f"{cost.cpu_seconds / smaller[name].cpu_seconds:.1f} times a tenth of the corpus")
        print(
            f"  {name:9} {cost.cpu_seconds:6.1f} s ({cost.seconds:.1f} s on the clock), "
            f"peak {cost.peak_mib:.0f} MiB: {', '.join(figures)}",
            flush=True,
        )
        before = after
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=105_830, help="Of the larger synthetic corpus.")
    parser.add_argument("--corpus", type=Path, help="Time a copy of this one instead.")
    parser.add_argument("steps", nargs="*", default=list(steps(Path())))
    arguments = parser.parse_args()
    print("Targets: split, export, eval and report, 6 times the bare reading; resume, 0.2 of the first time;")
    print("ten times the instances, 12 times as long.")
    measure("-m", "traceeval", "--help")  # Compiles every command.
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.corpus:
            copied_corpus(Path(scratch), arguments.corpus)
            time_steps(Path(scratch), arguments.steps, {})
            return
        costs: dict[str, Cost] = {}
        for size in (arguments.instances // 10, arguments.instances):
            synthetic_corpus(folder := Path(scratch, str(size)), size)
            costs = time_steps(folder, arguments.steps, costs)


if __name__ == "__main__":
    main()
