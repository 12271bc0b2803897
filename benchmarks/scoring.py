"""Times `score` against a bare set comparison.

Usage: python benchmarks/scoring.py [--only many|start|large] [--language L] [--edges N]
"""

import argparse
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


def print_ratios(language: str, times: dict[str, float]) -> None:
    ratios = "  ".join(f"{name} {times[name] / times['bare']:4.1f}" for name in PROFILES)
    print(f"  {language:<11}{ratios}  (bare {times['bare']:.3f} s)", flush=True)


def many_programs(languages: list[str]) -> None:
    print(f"{PROGRAMS:,} programs of {EDGES} edges, as times a bare set comparison (target: at most 8)")
    for style, meaning in STYLES.items():
        print(f"{style}: {meaning}")
        for language in languages:
            pairs = [make_pair(language, number, EDGES, style) for number in range(PROGRAMS)]
            print_ratios(language, time_profiles(language, pairs, 5))


def one_large_graph(edges: int, languages: list[str]) -> None:
    print(f"One graph of {edges:,} edges, as times a bare set comparison (target: at most 3)")
    for style in ("tidy", "untidy"):
        print(f"{style}: {STYLES[style]}")
        for language in languages:
            print_ratios(language, time_profiles(language, [make_pair(language, 0, edges, style)], 1))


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("many", "start", "large"))
    parser.add_argument("--language", action="append", choices=NAMES)
    parser.add_argument("--edges", type=int, default=1_000_000, help="Of the large graph.")
    arguments = parser.parse_args()
    languages = arguments.language or list(NAMES)
    parts = {
        "many": partial(many_programs, languages),
        "start": start_up,
        "large": partial(one_large_graph, arguments.edges, languages),
    }
    for name, part in parts.items():
        if arguments.only in (None, name):
            part()


if __name__ == "__main__":
    main()
