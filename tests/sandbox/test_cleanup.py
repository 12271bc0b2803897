"""No process and no folder is left behind, and one program never spoils the next."""

import os
import signal
import sys
import threading

import pytest

import traceeval
from tests.support import is_running, spawn, wait_until, write
from traceeval.program import Program
from traceeval.sandbox import Command, Sandbox, ServiceError, pool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")

DAEMON = """\
import os, time
WARDEN = os.getppid()
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        with open("draft", "w") as note:
            note.write(f"{os.getpid()} {WARDEN}")
        os.rename("draft", "pids")
        time.sleep(40)
    os._exit(0)
while not os.path.exists("pids"):
    time.sleep(0.005)
print(open("pids").read())
"""
LINGERING = DAEMON + "time.sleep(40)\n"


def pids_noted_under(folder):
    note = wait_until(lambda: next(folder.glob("traceeval-*/*/program/pids"), None))
    daemon, warden = map(int, note.read_text().split())
    assert is_running(daemon)
    return daemon, warden


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    pool.close_idle()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    yield tmp_path / "scratch"
    pool.close_idle()


@pytest.mark.parametrize("confine", [True, False])
def test_a_daemon_ends_with_its_program(confine):
    daemon = int(traceeval.trace(source=DAEMON, confine=confine).stdout.split()[0])
    assert not is_running(daemon)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_traceeval(tmp_path, scratch, ending):
    program = write(tmp_path / "program", {"main.py": LINGERING})
    with spawn("trace", program, env={**os.environ, "TMPDIR": str(scratch)}) as process:
        daemon, warden = pids_noted_under(scratch)
        os.killpg(process.pid, ending)
        stdout, stderr = process.communicate()
    assert stdout == ""
    assert "Traceback" not in stderr
    wait_until(lambda: not (is_running(daemon) or is_running(warden) or os.listdir(scratch)), 20)


def test_a_killed_warden_fails_one_program_and_is_replaced(scratch):
    seen = []

    def kill_warden():
        seen.extend(pids_noted_under(scratch))
        os.kill(seen[1], signal.SIGKILL)

    killer = threading.Thread(target=kill_warden)
    killer.start()
    programs = [Program({"main.py": source.encode()}) for source in (LINGERING, "print('next')")]
    first, second = traceeval.trace_many(programs, jobs=1)
    killer.join()
    assert (first.outcome, first.graph) == ("tracer_error", None)
    assert not is_running(seen[0])
    assert second.stdout == "next\n"


def test_a_warden_that_died_idle_costs_nothing():
    warden = int(traceeval.trace(source="import os; print(os.getppid())").stdout)
    os.kill(warden, signal.SIGKILL)
    os.waitid(os.P_PID, warden, os.WEXITED | os.WNOWAIT)
    assert traceeval.trace(source="print(1)").stdout == "1\n"


def test_locked_and_deep_folders_are_removed(scratch):
    source = "import os\nfor _ in range(1200):\n    os.mkdir('d'); os.chdir('d')\nos.mkdir('locked', 0)"
    traceeval.trace(source=source)
    assert not list(scratch.glob("traceeval-*/*"))


def test_a_helper_is_confined_stays_warm_and_is_replaced(tmp_path):
    write(tmp_path, {"secret": "text"})
    script = 'while read -r line; do [ "$line" = hang ] && sleep 30; echo "$$ $(cat "$line")"; done'
    helper = Command(("/bin/sh", "-c", script))
    sandbox = Sandbox()
    try:
        with sandbox.workspace(Program({"note": b"hello"})) as workspace:
            note = bytes(workspace.program / "note")
            pid, text = sandbox.ask(helper, note, 20).split()
            assert text == b"hello"
            assert sandbox.ask(helper, bytes(tmp_path / "secret"), 20).split() == [pid]
            os.kill(int(pid), signal.SIGKILL)
            second, text = sandbox.ask(helper, note, 20).split()
            assert text == b"hello"
            with pytest.raises(ServiceError) as raised:
                sandbox.ask(helper, b"hang", 0.1)
            assert raised.value.timed_out
            assert not is_running(int(second))
    finally:
        sandbox.close()
