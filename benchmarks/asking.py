"""Times `eval`: against a slow loopback server, and with an instant model at two sizes.

python benchmarks/asking.py [--rounds N] [--scale [INSTANCES]]
"""

import argparse
import asyncio
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from traceeval import CallGraph
from traceeval.backend import CallSite, Node, ProgramIndex, PromptRules, Span
from traceeval.corpus.record import (
    Harness,
    InstanceOrigin,
    InstanceRecord,
    Licence,
    content_hash,
    instance_json,
)

INSTANCES = 2129
JOBS = 64
LATENCY = 0.2
FUNCTIONS = 20

NAMES = [f"step{number}" for number in range(FUNCTIONS)]
NODES = ["main", *(f"lib.{name}" for name in NAMES)]
GOLD = CallGraph(itertools.pairwise(NODES), ["lib"])
REPLY = json.dumps(GOLD.to_dict())
INSTANT_RUN = """
import sys, traceeval
run = traceeval.evaluate(sys.argv[1], lambda messages: sys.argv[3], sys.argv[2], name="instant")
assert run.summary().f1 == 1
"""


def make_corpus(folder: Path, size: int) -> None:
    """Programs of 200 lines and 20 edges."""
    padding = "    value = (value * 31 + 7) % 1009\n" * 7
    library = "".join(
        f"def {name}(value):\n{padding}    return {callee}(value)\n\n"
        for name, callee in zip(NAMES, [*NAMES[1:], "int"], strict=True)
    )
    index = ProgramIndex(
        tuple(Node(f"lib.{name}", "function", "lib.py", (Span(1, 9),), name) for name in NAMES),
        tuple(CallSite(caller, name, 9) for caller, name in zip(NODES, NAMES, strict=False)),
    )
    rules = PromptRules(language="python", title="Python", rules="A function is named by its path.\n" * 30)
    gold = json.dumps(GOLD.to_dict())
    for number in range(size):
        files = {"lib.py": library.encode(), "main.py": f"import lib\nlib.step0({number})\n".encode()}
        source = f"lib{number // 100}"
        record = InstanceRecord(
            language="python",
            content_hash=content_hash(files, GOLD),
            origin=InstanceOrigin(kind="folder", name=source, repository=source, file="t.py", test="t"),
            licence=Licence("MIT"),
            harness=Harness("tests"),
            files={"lib.py": "library", "main.py": "driver"},
            witnesses=(),
            nodes=tuple(sorted(GOLD.nodes)),
            library_nodes=tuple(NODES[1:]),
        )
        home = folder / "python" / f"{source}_{number:06}"
        home.mkdir(parents=True)
        for name, content in files.items():
            (home / name).write_bytes(content)
        (home / "callgraph.json").write_text(gold)
        (home / "instance.json").write_bytes(instance_json(record, index, rules, None))


class SlowServer:
    """Written on bare asyncio, so that it takes little of the CPU that the client needs."""

    def __init__(self) -> None:
        self.arrivals: list[float] = []
        body = json.dumps({"choices": [{"message": {"content": REPLY}, "finish_reason": "stop"}]})
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        self._response = (head + body).encode()
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=256))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(head.lower().split(b"content-length:")[1].split()[0]))
                self.arrivals.append(time.perf_counter())
                await asyncio.sleep(LATENCY)
                writer.write(self._response)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak MiB of one Python process."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)], env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            output.seek(0)
            sys.exit(output.read().decode())
    return (
        seconds,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )


def throughput(folder: Path, rounds: int) -> None:
    make_corpus(folder / "corpus", INSTANCES)
    server = SlowServer()
    ideal = INSTANCES * LATENCY / JOBS
    print(f"{INSTANCES:,} instances, {JOBS} jobs, {LATENCY * 1000:.0f} ms a reply: ideally {ideal:.2f} s")
    for number in range(rounds):
        server.arrivals.clear()
        flags = (
            "--model",
            "openai:slow",
            "--base-url",
            server.url,
            "--jobs",
            JOBS,
            "-o",
            folder / f"run{number}",
        )
        seconds, cpu, _ = measure("-m", "traceeval", "eval", folder / "corpus", *flags)
        assert len(server.arrivals) == INSTANCES
        asking = server.arrivals[-1] + LATENCY - server.arrivals[0]
        print(
            f"  first request to last reply {asking:.2f} s ({ideal / asking:.0%} of the ideal rate), "
            f"whole command {seconds:.2f} s ({ideal / seconds:.0%}), CPU {cpu:.2f} s"
        )


def scale(folder: Path, largest: int) -> None:
    results = {}
    for size in (largest // 10, largest):
        corpus = folder / f"corpus{size}"
        make_corpus(corpus, size)
        for step in ("eval", "resume"):
            seconds, cpu, peak = results[step, size] = measure(
                "-c", INSTANT_RUN, corpus, folder / f"run{size}", REPLY
            )
            print(
                f"{step:6} {size:7,} instances: {seconds:6.1f} s, CPU {cpu:6.1f} s, peak {peak:.0f} MiB",
                flush=True,
            )
    for step in ("eval", "resume"):
        large, small = results[step, largest], results[step, largest // 10]
        clock, cpu = large[0] / small[0], large[1] / small[1]
        print(f"{step:6} ten times the instances: {clock:.1f} times the time, {cpu:.1f} times the CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=int, nargs="?", const=105_830, metavar="INSTANCES")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.scale:
            scale(Path(folder), arguments.scale)
        else:
            throughput(Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
