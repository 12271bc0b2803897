"""What a test suite and an installer may do. Every server that is aimed at here is the test's own."""

import contextlib
import fcntl
import os
import shutil
import socket
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import pytest

from traceeval.backend import Access, Command, Limits, Outcome, Program, Sandbox, network_env
from traceeval.sandbox import sandbox as sandbox_module

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
PYTHON = os.path.realpath(sys.executable)
ATTEMPT = """
import os, socket, sys
def attempt(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return "refused"
    return "done"
def connect(family, address):
    socket.socket(family).connect(address)
"""


@pytest.fixture(scope="module")
def sandbox():
    with contextlib.closing(Sandbox()) as sandbox:
        yield sandbox


@pytest.fixture
def namespaces():
    if fault := sandbox_module.namespace_fault():
        pytest.skip(f"no namespaces here: {fault}")


@pytest.fixture(params=["with namespaces", "without"])
def either_way(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setattr(sandbox_module, "namespace_fault", lambda: "forbidden")
    else:
        request.getfixturevalue("namespaces")


def run(sandbox, code, access=Access.SUITE, *, limits=None, watch=None, readable=(), **fields):
    with sandbox.workspace(Program({"main.py": (ATTEMPT + textwrap.dedent(code)).encode()})) as workspace:
        argv = (PYTHON, "-S", "-u", str(workspace.program / "main.py"))
        command = Command(argv, readable=(Path(sys.base_prefix), *readable), access=access, **fields)
        return sandbox.run(command, workspace, limits=limits, watch=watch)


def printed(*arguments, **options):
    execution = run(*arguments, **options)
    assert execution.outcome is Outcome.OK, execution.stderr
    return execution.stdout.split()


@pytest.fixture
def services(tmp_path_factory):
    """Servers outside the sandbox, and code that tries each."""
    addresses = [
        (socket.AF_INET, ("127.0.0.1", 0)),
        (socket.AF_UNIX, str(tmp_path_factory.mktemp("s") / "s")),
        (socket.AF_UNIX, f"\0{uuid.uuid4()}"),
    ]
    with contextlib.ExitStack() as stack:
        lines = []
        for family, address in addresses:
            server = stack.enter_context(socket.socket(family))
            server.bind(address)
            server.listen()
            lines.append(f"print(attempt(connect, {int(family)}, {server.getsockname()!r}))")
        yield "\n".join(lines)


def test_a_suite_has_what_real_suites_use(sandbox, namespaces):
    code = """
        import multiprocessing, pwd, subprocess
        for address in ("localhost", 0), "/tmp/s", "\\0s":
            family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
            for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM:
                with socket.socket(family, kind) as server, socket.socket(family, kind) as client:
                    server.bind(address)
                    if kind == socket.SOCK_STREAM:
                        server.listen()
                    client.connect(server.getsockname())
                    client.send(b"x")
                attempt(os.unlink, "/tmp/s")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(abs, [-1, -2]))
        leader, follower = os.openpty()
        print(os.isatty(follower), socket.gethostbyname(socket.gethostname()), pwd.getpwuid(0).pw_name)
        child = subprocess.Popen(["sleep", "60"])
        print(open(f"/proc/{child.pid}/comm").read(), sum(map(str.isdigit, os.listdir("/proc"))))
        child.terminate()
        print(child.wait(), flush=True)
        os.system("echo shell > /dev/stdout")
    """
    assert printed(sandbox, code) == ["1", "2", "True", "127.0.0.1", "root", "sleep", "3", "-15", "shell"]


def test_the_temporary_folders_of_a_suite_are_its_own(sandbox, namespaces):
    paths = [f"{folder}/{uuid.uuid4()}" for folder in ("/tmp", "/var/tmp", "/dev/shm")]
    code = f"for path in {paths}: print(attempt(open, path, 'x'))"
    assert printed(sandbox, code) == printed(sandbox, code) == ["done"] * 3
    assert not any(map(os.path.exists, paths))


def test_a_suite_reaches_no_service(sandbox, services, either_way):
    assert printed(sandbox, services) == ["refused"] * 3


def test_an_installer_reaches_the_network_but_no_unix_socket(sandbox, services, either_way):
    assert printed(sandbox, services, Access.INSTALL) == ["done", "refused", "refused"]


def test_the_confinement_that_was_had_is_reported(sandbox, namespaces, monkeypatch):
    assert run(sandbox, "").confinement == "landlock+seccomp+namespaces"
    assert run(sandbox, "", Access.PROGRAM).confinement == "landlock+seccomp"
    monkeypatch.setattr(sandbox_module, "namespace_fault", lambda: "forbidden")
    assert run(sandbox, "").confinement == "landlock+seccomp"


@pytest.mark.parametrize("access", Access)
def test_files_are_used_only_as_the_command_says(sandbox, tmp_path, access, either_way):
    for name in ("hidden", "shown", "open"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
    (tmp_path / "link").symlink_to("shown")
    code = f"""
        for name in "hidden", "link", "open":
            path = {str(tmp_path)!r} + f"/{{name}}/file"
            print(attempt(open, path), attempt(open, path, "a"), attempt(os.chmod, path, 0o600))
        print(os.getcwd(), attempt(os.kill, {os.getpid()}, 0))
    """
    folder = tmp_path / "open"
    assert printed(sandbox, code, access, readable=(tmp_path / "link",), writable=(folder,), cwd=folder) == [
        *("refused", "refused", "refused"),
        *("done", "refused", "refused"),
        *("done", "done", "done"),
        *(str(folder), "refused"),
    ]


def test_an_installer_gets_proxies_and_certificates_but_no_secret(sandbox, tmp_path, monkeypatch):
    (tmp_path / "ca.pem").write_text("certificate")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    monkeypatch.setenv("no_proxy", "localhost")
    monkeypatch.setenv("NPM_TOKEN", "secret")
    code = "print(open(os.getenv('SSL_CERT_FILE')).read(), os.getenv('no_proxy'), os.getenv('NPM_TOKEN'))"
    assert printed(sandbox, code, Access.INSTALL, env=network_env()) == ["certificate", "localhost", "None"]


@pytest.mark.parametrize(
    ("code", "outcome", "exit_code"),
    [
        ("sys.exit(3)", Outcome.CRASH, 3),
        ("os.abort()", Outcome.SIGNAL, -6),
        ("os.kill(0, 9)", Outcome.SIGNAL, -9),
    ],
)
def test_how_a_suite_ended_is_passed_on(sandbox, code, outcome, exit_code):
    execution = run(sandbox, code)
    assert (execution.outcome, execution.exit_code) == (outcome, exit_code)


def test_the_end_of_much_output_is_kept(sandbox):
    execution = run(sandbox, "print('x' * 5_000_000, 'end')", limits=Limits(output_mib=1))
    assert execution.outcome is Outcome.OK
    assert execution.stdout.endswith("x end\n")
    assert len(execution.stdout) == 1 << 19


FORKS = """
    import time
    block = b"x" * ({mib} << 20)
    for _ in range(6):
        if os.fork() == 0:
            own = b"y" * ({own} << 20)
            time.sleep(60)
    time.sleep({seconds})
"""


def test_memory_that_forks_share_is_counted_once(sandbox):
    limits = Limits(memory_mib=150)
    assert run(sandbox, FORKS.format(mib=50, own=0, seconds=0.3), limits=limits).outcome is Outcome.OK
    assert (
        run(sandbox, FORKS.format(mib=0, own=40, seconds=60), limits=limits).outcome is Outcome.OUT_OF_MEMORY
    )


def test_a_suite_with_too_many_processes_is_stopped(sandbox, either_way):
    execution = run(sandbox, FORKS.format(mib=0, own=0, seconds=60), limits=Limits(processes=6))
    assert execution.outcome is Outcome.CRASH
    assert "more than 6 processes" in execution.stderr


@pytest.mark.parametrize("access", [Access.PROGRAM, Access.SUITE])
def test_a_watcher_ends_the_job_and_all_that_it_started(sandbox, tmp_path, access):
    code = """
        import fcntl, time
        print("begun")
        if os.fork() == 0:
            os.setsid()
            fcntl.flock(lock := open("lock", "w"), fcntl.LOCK_EX)
            open("ready", "w")
        time.sleep(600)
    """
    place = {"writable": (tmp_path,), "cwd": tmp_path, "limits": Limits(timeout=600)}
    execution = run(sandbox, code, access, watch=(tmp_path / "ready").exists, **place)
    assert (execution.outcome, execution.stdout) == (Outcome.TIMEOUT, "begun\n")
    with pytest.raises(ZeroDivisionError):
        run(sandbox, code, access, watch=lambda: 1 / 0, **place)
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert printed(sandbox, "print('next')", access) == ["next"]


def test_a_stop_that_comes_too_late_does_not_hit_the_next_job(sandbox):
    run(sandbox, "import time; time.sleep(0.15)", watch=lambda: time.sleep(0.4) or True)
    assert printed(sandbox, "print('next')") == ["next"]


@pytest.mark.heavy
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run with a user namespace")
def test_all_of_this_holds_without_the_right_to_make_namespaces(namespaces):
    """Root makes them directly. Everyone else needs a user namespace first."""
    if not shutil.which("setpriv"):
        pytest.skip("needs setpriv")
    pytest_run = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-m", "not heavy"]
    finished = subprocess.run(
        ["setpriv", "--bounding-set=-sys_admin", *pytest_run], capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stdout
    if "skipped" in finished.stdout:
        pytest.skip("this machine forbids user namespaces")
