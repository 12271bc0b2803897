"""PyCG, Jelly and WALA beside our static baseline, on one sample of a corpus.

Usage: python benchmarks/analysers.py CORPUS FOLDER [--split S] [--limit N] [--language L] [--jobs N]

Each tool is installed in FOLDER/tools, and its run is kept in FOLDER/runs, for `traceeval report` and for
going on after an interruption. Jelly needs Node 22 first on the PATH, and WALA needs a JDK and Maven.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import traceeval

PYCG, JELLY, WALA = "0.0.8", "0.13.0", "1.6.10"
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>benchmark</groupId><artifactId>wala</artifactId><version>1</version>
<dependencies><dependency>
<groupId>com.ibm.wala</groupId><artifactId>com.ibm.wala.core</artifactId><version>{WALA}</version>
</dependency></dependencies></project>
"""


def call(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, stdout=sys.stderr)


def pycg(home: Path) -> list[object]:
    """Installs the tool unless it is there, and gives its command line. So do `jelly` and `wala`."""
    python = home / "bin" / "python"
    if not any(home.glob("lib/*/site-packages/pycg")):
        call(sys.executable, "-m", "venv", home)
        call(python, "-m", "pip", "install", "--quiet", f"pycg=={PYCG}", "setuptools<80")
        # The release installs as PyCG and imports itself as pycg.
        (installed,) = home.glob("lib/*/site-packages/PyCG")
        installed.with_name("pycg").symlink_to("PyCG")
    return [python, "-P", "-m", "pycg", "--package", ".", "{files}", "-o", "{output}"]


def jelly(home: Path) -> list[object]:
    command = home / "node_modules" / ".bin" / "jelly"
    if not command.exists():
        call("npm", "install", "--no-audit", "--no-fund", "--prefix", home, f"@cs-au-dk/jelly@{JELLY}")
    return [command, "--basedir", ".", "--callgraph-json", "{output}", "{files}"]


def wala(home: Path) -> list[object]:
    if not (home / "Wala.class").exists():
        home.mkdir(parents=True, exist_ok=True)
        (home / "pom.xml").write_text(POM)
        call("mvn", "-q", "-B", "-f", home, "dependency:copy-dependencies", f"-DoutputDirectory={home}")
        call("javac", "-cp", f"{home}/*", "-d", home, Path(__file__).parent / "analysers" / "Wala.java")
    quick_start = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    return [shutil.which("java"), *quick_start, "-cp", f"{home}/*:{home}", "Wala", "{output}", "{files}"]


TOOLS = {"python": ("PyCG", pycg), "javascript": ("Jelly", jelly), "java": ("WALA", wala)}


def row(language: str, run: traceeval.Run, tool: traceeval.Run) -> str:
    """The figures of `run`, which is the `tool` itself or the baseline beside it."""

    scores = [(each, traceeval.score(each.answers[0].edges, each.gold, callers="ran")) for each in run]
    ran = sum(score for _, score in scores)
    everywhere = sum(traceeval.score(each.answers[0].edges, each.gold) for each in run)
    failed = {each.key for each in tool if each.answers[0].failure}
    finished = sum(score for each, score in scores if each.key not in failed)
    among_nodes = sum(sum(map(each.gold.nodes.issuperset, score.invented)) for each, score in scores)
    rates = (ran.recall, ran.precision, ran.tp / (ran.tp + among_nodes), ran.f1, everywhere.f1, finished.f1)
    cells = [language, run.info.model, len(run), run.summary().failed, *(f"{100 * r:.1f}" for r in rates)]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split")
    parser.add_argument("--limit", type=int, help="Instances of each language")
    parser.add_argument("--language", action="append", choices=TOOLS)
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    corpus, folder = traceeval.load(given.corpus), given.folder.resolve()
    rows = []
    for language in given.language or [each for each in TOOLS if each in corpus.languages]:
        name, install = TOOLS[language]
        home = folder / "tools" / name
        sample = {"split": given.split, "languages": language, "limit": given.limit, "jobs": given.jobs}
        model = f"command:{shlex.join(map(str, install(home)))}"
        output = folder / "runs" / name
        run = traceeval.evaluate(
            corpus, model, output, name=name, readable=home, timeout=given.timeout, **sample
        )
        baseline = traceeval.evaluate(corpus, "baseline:static", **sample)
        rows += [row(language, run, run), row(language, baseline, run)]
    columns = ["Language", "Analyser", "Programs", "Failed", "Recall", "Precision", "Among nodes", "F1"]
    columns += ["F1, all callers", "F1 where the tool finished"]
    print(f"| {' | '.join(columns)} |", "| --- " * len(columns) + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
