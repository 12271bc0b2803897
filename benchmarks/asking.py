"""Times `eval` against a slow loopback server.

Usage: python benchmarks/asking.py [--rounds N]
"""

import argparse
import asyncio
import json
import tempfile
import threading
import time
from pathlib import Path

from synthetic import REPLY, make_corpus, measure

INSTANCES = 2129
JOBS = 64
LATENCY = 0.2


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
        seconds, cpu, *_ = measure("-m", "traceeval", "eval", folder / "corpus", *flags)
        assert len(server.arrivals) == INSTANCES
        asking = server.arrivals[-1] + LATENCY - server.arrivals[0]
        print(
            f"  first request to last reply {asking:.2f} s ({ideal / asking:.0%} of the ideal rate), "
            f"whole command {seconds:.2f} s ({ideal / seconds:.0%}), CPU {cpu:.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    with tempfile.TemporaryDirectory() as folder:
        throughput(Path(folder), parser.parse_args().rounds)


if __name__ == "__main__":
    main()
