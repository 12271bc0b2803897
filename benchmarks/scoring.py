"""Times `score` against a bare set comparison.

Usage: python benchmarks/scoring.py
"""

import gc
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from traceeval import score
from traceeval.scoring import PROFILES

Graph = dict[str, list[str]]
Pair = tuple[Graph, Graph]

PROGRAMS = 2129
EDGES = 20
STYLES = {
    "tidy": "every name is a node",
    "untidy": "a fifth of the callees are shortened, quoted, made up or of the standard library",
    "short": "every callee lacks its first segment",
}
NAMES = {
    "python": ("lib{0}.core.Type{1}.step{2}", "lib{0}.core.Type{1}.__init__", "len"),
    "javascript": ("lib{0}.core.Type{1}.step{2}", "lib{0}.core.Type{1}.constructor", "console.log"),
    "java": (
        "org.lib{0}.Type{1}:step{2}(java.lang.String,int)",
        "org.lib{0}.Type{1}:<init>(int)",
        "java.util.List:add(java.lang.Object)",
    ),
}


def make_pair(language: str, number: int, edges: int, style: str) -> Pair:
    """A quarter of the prediction is wrong. STYLES says how it is spelt."""
    draw = random.Random(number)
    method, constructor, library = NAMES[language]
    nodes = [method.format(number, each // 5, each) for each in range(edges * 3 // 4)]
    nodes[::15] = [constructor.format(number, each // 5) for each in range(0, len(nodes), 15)]
    gold: Graph = {node: [] for node in nodes}
    pred: Graph = {node: [] for node in nodes}
    for each in range(edges):
        caller, callee = draw.choices(nodes, k=2)
        gold[caller].append(callee)
        if each % 4 == 0:
            callee = draw.choice(nodes)
        if style == "untidy" and each % 20 < 4:
            short = callee.partition(".")[2]
            callee = (library, short, f"`{callee}`", method.format(number, "X", each))[each % 20]
        pred[caller].append(callee.partition(".")[2] if style == "short" else callee)
    return pred, gold


def bare(pred: Graph, gold: Graph) -> tuple[int, int, int]:
    predicted = {(caller, callee) for caller, callees in pred.items() for callee in callees}
    true = {(caller, callee) for caller, callees in gold.items() for callee in callees}
    return len(predicted & true), len(predicted - true), len(true - predicted)


def best_times(
    tasks: dict[str, Callable[[], object]], rounds: int, clock=time.process_time
) -> dict[str, float]:
    """The tasks take turns, so that a busy machine slows them alike."""
    best = dict.fromkeys(tasks, float("inf"))
    for _ in range(rounds):
        for name, task in tasks.items():
            gc.collect()
            start = clock()
            task()
            best[name] = min(best[name], clock() - start)
    return best


def compare_all(compare: Callable[[Graph, Graph], object], pairs: list[Pair]) -> None:
    for pred, gold in pairs:
        compare(pred, gold)


def time_profiles(language: str, pairs: list[Pair], rounds: int) -> dict[str, float]:
    ways = {"bare": bare} | {each: partial(score, language=language, profile=each) for each in PROFILES}
    return best_times({name: partial(compare_all, way, pairs) for name, way in ways.items()}, rounds)


def many_programs() -> None:
    print(f"{PROGRAMS:,} programs of {EDGES} edges, as times a bare set comparison (target: at most 8)")
    for style, meaning in STYLES.items():
        print(f"{style}: {meaning}")
        for language in NAMES:
            pairs = [make_pair(language, number, EDGES, style) for number in range(PROGRAMS)]
            times = time_profiles(language, pairs, 5)
            ratios = "  ".join(f"{name} {times[name] / times['bare']:4.1f}" for name in PROFILES)
            print(f"  {language:<11}{ratios}  (bare {times['bare']:.3f} s)")


def one_large_graph() -> None:
    print("One untidy graph: seconds for a million edges, and times those for 100,000")
    for language in NAMES:
        small, large = (
            time_profiles(language, [make_pair(language, 0, edges, "untidy")], rounds)
            for edges, rounds in ((100_000, 2), (1_000_000, 1))
        )
        figures = "  ".join(f"{name} {large[name]:.1f} s ({large[name] / small[name]:.1f})" for name in large)
        print(f"  {language:<11}{figures}")


def start_up() -> None:
    scripts = {
        "bare": "pass",
        "score": "import traceeval; traceeval.score({'m': ['f', 'len']}, {'m': ['m.f']})",
    }
    tasks = {
        name: partial(subprocess.run, [sys.executable, "-c", code], check=True)
        for name, code in scripts.items()
    }
    times = best_times(tasks, 7, time.perf_counter)
    print(f"Import and one score: {times['score'] - times['bare']:.3f} s over bare Python (target: 0.15)")


if __name__ == "__main__":
    many_programs()
    start_up()
    one_large_graph()
