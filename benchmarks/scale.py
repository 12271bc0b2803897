"""Each command on a synthetic corpus and on one ten times as large.

Usage: python benchmarks/scale.py [--instances N] [STEP...]
"""

import argparse
import tempfile
from pathlib import Path

from synthetic import REPLY, make_corpus, measure

ONE_INSTANCE = "import sys, traceeval; assert traceeval.load(sys.argv[1])[-1].graph.edges"
INSTANT_MODEL = """
import sys, traceeval
run = traceeval.evaluate(sys.argv[1], lambda messages: sys.argv[3], sys.argv[2], name="instant", split="all")
assert run.summary().f1 == 1
"""


def steps(folder: Path) -> dict[str, tuple[object, ...]]:
    """In an order that works: `export` needs `split`, and `resume` and `report` need `eval`."""
    corpus, run, command = folder / "corpus", folder / "run", ("-m", "traceeval")
    return {
        "load": ("-c", ONE_INSTANCE, corpus),
        "split": (*command, "split", corpus),
        "export": (*command, "export", corpus, "-o", folder / "train.jsonl"),
        "eval": ("-c", INSTANT_MODEL, corpus, run, REPLY),
        "resume": ("-c", INSTANT_MODEL, corpus, run, REPLY),
        "report": (*command, "report", run, "-o", folder / "report.html"),
        "datasheet": (*command, "datasheet", corpus),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=105_830, help="Of the larger corpus.")
    parser.add_argument("steps", nargs="*", default=list(steps(Path())))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = Path(scratch, "small"), Path(scratch, "large")
        for folder, size in zip(folders, (arguments.instances // 10, arguments.instances), strict=True):
            make_corpus(folder / "corpus", size)
        for step in arguments.steps:
            small, large = (measure(*steps(folder)[step]) for folder in folders)
            print(
                f"{step:9} {small.seconds:6.1f} s, then {large.seconds:6.1f} s: "
                f"{large.seconds / small.seconds:4.1f} times the time, "
                f"{large.cpu_seconds / small.cpu_seconds:4.1f} times the CPU; peak {large.peak_mib:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main()
