"""Each guard stops a small program that succeeds without it. All aim only at what the test set up."""

import os
import socket
import subprocess
import sys
import textwrap

import pytest

import traceeval
from tests.support import command, write
from traceeval import Limits, UnavailableError
from traceeval.program import Program
from traceeval.sandbox import confinement, pool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the guards are Linux's")


def run(source, **options):
    program = Program({"main.py": textwrap.dedent(source).encode()})
    return next(traceeval.trace_many([program], jobs=1, **options))


def assert_stopped(source):
    confined = run(source)
    assert confined.outcome == "crash"
    assert "PermissionError" in confined.stderr
    assert confined.confinement == "landlock+seccomp"
    unconfined = run(source, confine=False)
    assert (unconfined.outcome, unconfined.confinement) == ("ok", "none")


@pytest.mark.parametrize(
    "action",
    [
        "open(path).read()",
        "os.listdir(folder)",
        "open(path, 'a').write('more')",
        "open(folder + '/new', 'x')",
        "os.mkdir(folder + '/new')",
        "os.remove(path)",
        "os.truncate(path, 0)",
        "os.chmod(path, 0o600)",
        "os.utime(path, (0, 0))",
        "os.chown(path, os.getuid(), os.getgid())",
        "os.symlink(path, 'link'); open('link').read()",
        "os.symlink(path, 'link'); os.chmod('link', 0o600)",
        "os.chmod(os.path.relpath(path), 0o600)",
        "os.chmod('secret', 0o600, dir_fd=os.open(folder, os.O_PATH))",
        "os.chmod(f'/proc/self/fd/{os.open(path, os.O_PATH)}', 0o600)",
    ],
)
def test_files_outside_are_out_of_reach(tmp_path, action):
    write(tmp_path, {"secret": "text"})
    assert_stopped(f"import os\nfolder, path = {str(tmp_path)!r}, {str(tmp_path / 'secret')!r}\n{action}")


def test_a_program_sees_neither_its_gold_nor_its_real_folder(tmp_path):
    source = f"""
        import os
        print(sorted(os.listdir()))
        open("scratch", "w").close()
        try:
            open({str(tmp_path / "callgraph.json")!r})
        except PermissionError:
            print("refused")
    """
    write(tmp_path, {"main.py": source, "data.txt": "", "callgraph.json": "{}", "instance.json": "{}"})
    assert traceeval.trace(tmp_path).stdout == "['data.txt', 'main.py']\nrefused\n"
    assert sorted(os.listdir(tmp_path)) == ["callgraph.json", "data.txt", "instance.json", "main.py"]


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_no_network(kind):
    with socket.socket(socket.AF_INET, getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        assert_stopped(f"import socket\nsocket.socket(type=socket.{kind}).connect({listener.getsockname()})")


@pytest.mark.parametrize(
    ("kind", "made"),
    [("SOCK_STREAM", "socket(AF_UNIX, SOCK_STREAM)"), ("SOCK_DGRAM", "socketpair(AF_UNIX, SOCK_DGRAM)[0]")],
)
def test_no_local_sockets(tmp_path_factory, kind, made):
    address = str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket(socket.AF_UNIX, getattr(socket, kind)) as listener:
        listener.bind(address)
        if kind == "SOCK_STREAM":
            listener.listen()
        assert_stopped(f"from socket import *\n{made}.connect({address!r})")


@pytest.mark.parametrize(
    "action",
    [
        "os.kill(pid, signal.SIGCONT)",
        "os.killpg(pid, signal.SIGCONT)",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
        "open(f'/proc/{pid}/environ').read()",
    ],
)
def test_other_processes_are_out_of_reach(action):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True, env={}) as bystander:
        assert_stopped(f"import os, resource, signal\npid = {bystander.pid}\n{action}")


def test_the_environment_is_scrubbed(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-key")
    pool.close_idle()
    source = "import os\nprint(os.environ, open('/proc/self/environ').read())"
    assert "made-up-key" in subprocess.check_output([sys.executable, "-c", source], text=True)
    traced = run(source)
    assert traced.ok
    assert "made-up-key" not in traced.stdout


FORKS = """
    import os, time
    for _ in range(12):
        if os.fork() == 0:
            time.sleep(30)
"""
SHARED_MEMORY = """
    import mmap, time
    block = mmap.mmap(-1, 150 << 20)
    for offset in range(0, len(block), 4096):
        block[offset] = 1
    time.sleep(0.4)
"""


@pytest.mark.parametrize(
    ("source", "limits", "outcome", "evidence"),
    [
        ("import time; time.sleep(0.9)", Limits(timeout=0.1), "timeout", "0.1 s"),
        ("bytearray(300 << 20)", Limits(memory_mib=100), "out_of_memory", ""),
        (SHARED_MEMORY, Limits(memory_mib=100), "out_of_memory", "100 MiB"),
        ("print('x' * (3 << 20))", Limits(output_mib=1), "too_much_output", "1 MiB"),
        ("open('big', 'wb').write(bytes(3 << 20))", Limits(file_mib=2), "crash", "File too large"),
        (FORKS, Limits(processes=4), "crash", "BlockingIOError"),
    ],
    ids=["time", "memory", "shared memory", "output", "file", "processes"],
)
def test_limits(source, limits, outcome, evidence):
    bounded = run(source, limits=limits)
    assert (bounded.outcome, bounded.graph) == (outcome, None)
    assert evidence in bounded.evidence
    assert len(bounded.stdout) <= limits.output_mib << 20
    assert run(source).ok


def test_ordinary_programs_keep_working():
    traced = run(
        """
        import asyncio, os, pathlib, shutil, signal, subprocess, tempfile, threading
        with tempfile.TemporaryDirectory() as folder:
            copy = pathlib.Path(shutil.copy2("main.py", folder))
            copy.touch()
            copy.chmod(0o600)
            copy.rename("moved.txt")
        threads = [threading.Thread(target=asyncio.run, args=(asyncio.sleep(0),)) for _ in range(50)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        signal.signal(signal.SIGUSR1, lambda *_: print("signalled"))
        os.kill(os.getpid(), signal.SIGUSR1)
        for _ in range(6):
            subprocess.run(["true"], check=True, stdout=subprocess.DEVNULL)
        child = subprocess.Popen(["sleep", "30"])
        child.terminate()
        print(child.wait())
        """,
        limits=Limits(processes=3),
    )
    assert (traced.outcome, traced.stdout, traced.stderr) == ("ok", "signalled\n-15\n", "")
    assert traced.started_process
    assert not run("import threading; threading.Thread(target=print).start()").started_process


def test_without_confinement_it_refuses_and_names_the_way_out(tmp_path, monkeypatch):
    def no_landlock():
        raise OSError(38, "landlock_create_ruleset: Function not implemented")

    write(tmp_path, {"main.py": "pass"})
    pool.close_idle()
    monkeypatch.setattr("traceeval.sandbox.warden.landlock.abi", no_landlock)
    monkeypatch.setattr(confinement, "available", confinement.available.__wrapped__)
    with pytest.raises(UnavailableError, match="confine=False"):
        traceeval.trace_many([tmp_path])
    refused = command("trace", tmp_path)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "--unconfined" in refused.stderr
    assert "unavailable" in command("doctor").stdout
    assert command("trace", tmp_path, "--unconfined").exit_code == 0


def test_on_macos_everything_goes_through_sandbox_exec(tmp_path, monkeypatch):
    """With a stand-in that only logs, so this shows the wiring and not the profile."""
    script = (
        f'#!/bin/sh\necho "$@" >> {tmp_path}/log\nwhile [ "$1" != -p ]; do shift; done\nshift 2\nexec "$@"\n'
    )
    (write(tmp_path, {"sandbox-exec": script}) / "sandbox-exec").chmod(0o755)
    monkeypatch.setattr(confinement, "_SANDBOX_EXEC", str(tmp_path / "sandbox-exec"))
    monkeypatch.setattr(confinement, "available", lambda: confinement.MACOS)
    pool.close_idle()
    try:
        traced = run("def f(): pass\nf()")
    finally:
        pool.close_idle()
    assert (traced.confinement, traced.edges) == ("sandbox-exec", (("main", "main.f"),))
    assert "(deny default)" in (tmp_path / "log").read_text()
