"""A Node that was started ahead runs a program as a new one does, and nothing passes between programs."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import attrs
import pytest

import traceeval
from tests.javascript.helpers import edges, program_of
from tests.support import is_running, wait_until
from traceeval.backend import RunOptions
from traceeval.sandbox import Limits, Sandbox, pool
from traceeval.tracing.witness import witness
from traceeval_js.tracing.tracer import JavaScriptTracer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")

PID = "console.log(process.pid);"
SURROUNDINGS = """
const fs = require('node:fs');
function f() { return new Error().stack; }
console.log([
  f(), process.argv, process.execArgv, process.env, Object.keys(require.cache), fs.readdirSync('.'),
  fs.readdirSync('..'), fs.readdirSync('/proc/self/fd').length, fs.readFileSync('/proc/self/limits', 'utf8'),
].map((fact) => JSON.stringify(fact)).join('\\n').replaceAll(require('node:path').resolve('..'), '')
  .replace(/Max realtime timeout.*/, ''));
"""
PROGRAMS = {
    "surroundings": SURROUNDINGS,
    "module": {
        "main.mjs": "import { f } from './a.mjs'; await f();",
        "a.mjs": "export async function f() {}",
    },
    "module by its syntax": "import 'node:fs'; function f() {} f();",
    "typescript": {"main.ts": "function f(n: number) { console.log(n); } f(1);"},
    "crash": "function f() { null.x; } f();",
    "syntax error": "function (",
    "timeout": "for (;;);",
    "memory": "const kept = []; for (;;) kept.push(Buffer.alloc(1 << 26, 1));",
    "output": "for (;;) require('node:fs').writeSync(1, 'x'.repeat(1000));",
    "process": "require('node:child_process').spawnSync('/bin/true');",
}


@pytest.fixture
def seconds():
    return 1


@pytest.fixture
def sandbox(seconds):
    with contextlib.closing(Sandbox(Limits(timeout=seconds, memory_mib=512, output_mib=1))) as sandbox:
        yield sandbox


def trace(sandbox, files, engine="probe", **options):
    return witness(JavaScriptTracer(), program_of(files), RunOptions(engine=engine, **options), sandbox)


def waiting(root):
    """The processes that work below a folder, the compiler aside, from each one's id to its workspace."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            cwd = (entry / "cwd").readlink()
            if cwd.is_relative_to(root) and b"transpile.cjs" not in (entry / "cmdline").read_bytes():
                found[int(entry.name)] = cwd.parent
    return found


def both_waiting(root):
    """Waits until two have opened their pipes, which they then remove."""

    def ready():
        found = waiting(root)
        return len(found) == 2 and not any((one / "start").exists() for one in found.values()) and found

    return wait_until(ready)


def warmed(sandbox, entry="main.js", engine="probe", **options):
    for _ in range(2):
        assert trace(sandbox, {entry: ""}, engine, **options).ok
    return both_waiting(sandbox._root)


@pytest.mark.parametrize(
    ("name", "engine", "logs", "seconds"),
    [
        *((name, "probe", False, 2 if name == "timeout" else 60) for name in PROGRAMS),
        ("surroundings", "probe", True, 60),
        ("surroundings", "inspector", False, 60),
        ("surroundings", "inspector", True, 60),
    ],
)
def test_a_program_runs_as_in_a_new_process(sandbox, name, engine, logs):
    files = PROGRAMS[name]
    cold = trace(sandbox, files, engine, logs_calls=logs)
    assert not waiting(sandbox._root)
    before = warmed(sandbox, JavaScriptTracer().entry(program_of(files)), engine, logs_calls=logs)
    ahead = trace(sandbox, files, engine, logs_calls=logs)
    assert sum(map(is_running, before)) == 1
    assert cold.ok == (name in ("surroundings", "module", "module by its syntax", "typescript", "process"))
    assert list(ahead.calls or ()) == list(cold.calls or ())
    assert attrs.evolve(ahead, calls=None) == attrs.evolve(cold, calls=None)


def test_a_waiting_process_runs_one_program_and_its_timeout_starts_then(sandbox):
    before = warmed(sandbox)
    time.sleep(1.5)
    slow = f"setTimeout(() => {{ {PID} }}, 200);"
    pids = [int(trace(sandbox, slow).stdout) for _ in range(3)]
    assert set(pids[:2]) == set(before)
    assert pids[2] not in before


def test_a_program_cannot_reach_those_that_wait(sandbox):
    others = {pid: str(root) for pid, root in warmed(sandbox).items()}
    source = f"""
    const fs = require('node:fs');
    const attempt = (act) => {{ try {{ act(); return 'done'; }} catch (error) {{ return error.code; }} }};
    const [pid, root] = Object.entries({json.dumps(others)}).find(([pid]) => +pid !== process.pid);
    console.log(
      attempt(() => fs.writeFileSync(`${{root}}/program/left`, '')),
      attempt(() => fs.readdirSync(root)),
      attempt(() => process.kill(+pid)),
    );
    globalThis.left = 1;
    fs.writeFileSync('left', '');
    """
    assert trace(sandbox, source).stdout == "EACCES EACCES EPERM\n"
    after = trace(sandbox, f"{PID} console.log(globalThis.left, require('node:fs').readdirSync('.'));")
    pid, seen = after.stdout.splitlines()
    assert (int(pid) in others, seen) == (True, "undefined [ 'main.js' ]")


def test_other_limits_seeds_and_a_package_json_get_a_new_process(sandbox):
    before = warmed(sandbox)
    as_module = {"main.js": f"{PID} console.log(typeof require);", "package.json": '{"type": "module"}'}
    pid, required = trace(sandbox, as_module).stdout.split()
    assert (int(pid) in before, required) == (False, "undefined")
    assert int(trace(sandbox, PID, seed=1).stdout) not in before
    sandbox.limits = attrs.evolve(sandbox.limits, memory_mib=600)
    assert int(trace(sandbox, PID).stdout) not in before
    assert waiting(sandbox._root) == before
    for _ in range(4):
        trace(sandbox, "")
    assert both_waiting(sandbox._root).keys().isdisjoint(before)


@pytest.mark.parametrize("lost", ["process", "warden", "workspace"])
def test_what_is_lost_while_waiting_costs_no_program(sandbox, lost):
    before = warmed(sandbox)
    for pid, root in before.items():
        warden = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
        if lost == "workspace":
            shutil.rmtree(root)
        else:
            os.kill(pid if lost == "process" else warden, signal.SIGKILL)
    wait_until(
        lambda: lost == "workspace" or all(w.warden.has_ended_job() for w in sandbox._standby._waiting)
    )
    for _ in range(3):
        assert trace(sandbox, "function f() {} f();").graph.edges == edges("@: f")
    assert not any(map(is_running, before))


def test_nothing_waits_after_a_batch_or_between_single_traces(tmp_path, monkeypatch):
    pool.close_idle()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    try:
        traces = traceeval.trace_many([program_of("")] * 20, jobs=1)
        assert all(next(traces).ok for _ in range(2))
        assert wait_until(lambda: waiting(tmp_path))
        traces.close()
        for _ in range(3):
            assert not waiting(tmp_path)
            assert not list(tmp_path.glob("traceeval-*/*"))
            traceeval.trace(source="", language="javascript")
    finally:
        pool.close_idle()


def test_nothing_waits_after_traceeval_is_killed(tmp_path):
    script = (
        "import time, traceeval; from traceeval.program import Program\n"
        "traces = traceeval.trace_many([Program({'main.js': b''})] * 9, jobs=1)\n"
        "next(traces), next(traces), time.sleep(40)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], env={**os.environ, "TMPDIR": str(tmp_path)}
    ) as owner:
        try:
            pids = both_waiting(tmp_path)
        finally:
            owner.kill()
    wait_until(lambda: not (any(map(is_running, pids)) or os.listdir(tmp_path)), 20)
