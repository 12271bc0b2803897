"""Builds the command line that starts a project's own test runner, made to run one test at a time."""

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from wcmatch import glob

from traceeval_js.parsing import syntax
from traceeval_js.recording.scripts import Invocation

SHIM = Path(__file__).resolve().parent / "shim"

# Each is dropped with its value. They ask for reports, for watching, or for several processes.
_DROPPED = {
    "jest": r"--(coverage|collect-?[cC]overage|watch(All)?|runInBand|forceExit|bail)"
    r"(=\S+| true| false| \d+)?|-[ib]|(--max-?[wW]orkers|-w|--workerIdleMemoryLimit)[ =]\S+",
    "vitest": r"run|watch|dev|-w|--(run|watch|ui|coverage|typecheck)([.=]\S+)?|--reporter[ =]\S+",
    "mocha": r"-[wp]|--watch|--parallel",
}
_GLOB = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB
_SUFFIX = "{js,cjs,mjs,ts,cts,mts}"
_NODE_TEST_FILES = (f"**/{{test/**/*,test,test-*,*[._-]test}}.{_SUFFIX}",)


def own_line(invocation: Invocation) -> str:
    """The project's command, without the flags that a recording does without."""
    line, dropped = " ".join(invocation.words), _DROPPED.get(invocation.runner)
    return re.sub(rf" (?:{dropped})(?= |$)", "", line) if dropped else line


def command_line(invocation: Invocation, extra: Sequence[str] = ()) -> str:
    """Builds the shell line that starts a runner. The shim is added to any NODE_OPTIONS of the project's."""
    line = own_line(invocation)
    if invocation.runner == "command" and "{file}" in line:
        line, extra = line.replace("{file}", shlex.join(extra)), ()
    preload = shlex.quote(f' --require "{SHIM / "preload.cjs"}"')
    exports = (*invocation.variables, f'NODE_OPTIONS="$NODE_OPTIONS"{preload}')
    start = "" if invocation.runner == "command" else "exec "
    return "".join(f"export {assignment}; " for assignment in exports) + f"{start}{line} {shlex.join(extra)}"


def arguments(runner: str, version: str, folder: Path) -> tuple[list[str], dict[str, str]]:
    """What to add to the command line and the variables of a runner that finds its files itself."""
    if runner == "jest":
        return ["--runInBand", "--forceExit", "--coverage=false", "--watchAll=false", "--bail=0"], {"CI": ""}
    if runner == "mocha":
        return ["--no-parallel"] if _major(version) >= 8 else [], {}
    own = folder / "node_modules" / ".traceeval"
    own.mkdir(parents=True)
    reporter, adapter = (
        shutil.copy(SHIM / "runners" / f"vitest-{name}.mjs", own) for name in ("reporter", "runner")
    )
    pools = ("MIN_THREADS", "MAX_THREADS", "MIN_FORKS", "MAX_FORKS", "MAX_WORKERS")
    env = {f"VITEST_{name}": "1" for name in pools} | {"TRACEEVAL_VITEST_RUNNER": str(adapter)}
    return ["--run", "--coverage.enabled=false", "--reporter=dot", f"--reporter={reporter}"], env


def script_files(invocation: Invocation, folder: Path, node_major: int) -> Iterator[str]:
    """The files of a runner that takes one at a time, relative to the project's folder."""
    # Node reads TypeScript by itself from release 22, and before that only through a loader.
    suffixes = (
        syntax.SUFFIXES if node_major >= 22 or len(invocation.words) > 1 else syntax.JAVASCRIPT_SUFFIXES
    )
    for pattern in invocation.patterns or _NODE_TEST_FILES:
        is_folder = (folder / pattern).is_dir()
        if is_folder and "--test" not in invocation.words and (folder / pattern / "index.js").exists():
            patterns = [f"{pattern}/index.js"]
        else:
            patterns = [f"{pattern}/**/*.{_SUFFIX}"] if is_folder else [pattern, f"{pattern}.js"]
        found = glob.glob(patterns, flags=_GLOB | glob.NODIR, root_dir=folder, exclude="**/node_modules/**")
        yield from (path for path in sorted(found) if syntax.is_code(path) and path.endswith(suffixes))


def _major(version: str) -> int:
    return int(found[0]) if (found := re.match(r"\d+", version)) else 0
