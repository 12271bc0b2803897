"""A real scheduler with process workers, all on loopback."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import traceeval
from tests.support import command, library, snapshot, spawn, wait_until, write


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None}
    quiet = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options, **quiet) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write(tmp_path_factory.mktemp("source") / "sums", library("sums", 12))


def test_the_corpus_is_that_of_a_local_build_though_a_worker_is_killed(client, source, tmp_path):
    with ThreadPoolExecutor(2) as executor:
        traceeval.build(source, tmp_path / "local", executor=executor)
    victim = min(client.run(os.getpid).values())
    with spawn(
        "build", source, "-o", tmp_path / "remote", "--scheduler", client.scheduler.address
    ) as process:
        wait_until(lambda: list(tmp_path.glob("remote/python/*")))
        os.kill(victim, signal.SIGKILL)
        _, stderr = process.communicate()
    assert process.returncode == 0, stderr
    assert snapshot(tmp_path / "remote") == snapshot(tmp_path / "local")
    client.wait_for_workers(2)
    verified = command("verify", tmp_path / "remote", "--scheduler", client.scheduler.address, "--json")
    assert json.loads(verified.stdout)["differing"] == []
    assert traceeval.verify(tmp_path / "remote", executor=client.get_executor(pure=False)).instances == 12


@pytest.mark.parametrize(
    ("sabotage", "words"),
    [
        ("del tracers[:]", "add traceeval-python with `"),
        (
            "tracers[:] = [SimpleNamespace(language='python', runtime=lambda _: 'CPython 9')]",
            "has CPython 9, not",
        ),
    ],
)
def test_an_unfit_worker_is_reported_before_work_starts(client, source, tmp_path, sabotage, words):
    imports = "from types import SimpleNamespace\nfrom traceeval.backend.registry import installed\n"
    worker = min(client.nthreads())
    client.run(
        exec,
        f"{imports}tracers = installed().hook_results('traceeval_tracer')\n{sabotage}",
        {},
        workers=[worker],
    )
    try:
        result = command("build", source, "-o", tmp_path, "--scheduler", client.scheduler.address)
    finally:
        client.run(exec, f"{imports}installed.cache_clear()", {}, workers=[worker])
    assert result.exit_code == 2
    assert worker in result.stderr
    assert words in result.stderr
    assert not list(tmp_path.glob(".traceeval/work/*"))
