"""The files in which a traced program leaves its call log, and their one reader.

A call is two 32-bit integers in the machine's byte order: its node's number, and its parent's position or
-1 for none. The tracer writes calls into `calls.last`, which starts with the length of the whole log (and
four unused bytes) and has room for `CALLS_IN_A_FILE` of them. When that room is used up, the tracer first
saves those calls as `calls.0`, then `calls.1` and so on. So it needs little memory, and no file comes near
the limit on a file's size.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from traceeval.errors import InputError
from traceeval.sandbox import Workspace

if TYPE_CHECKING:
    from traceeval.call_log import CallLog

CALLS_IN_A_FILE = 1 << 17
_CALL_BYTES = 8


def read_call_log(
    workspace: Workspace, names: Sequence[str | None], most: int, prefix: str = "calls"
) -> "CallLog":
    """The log that a run left in the workspace's root. `names` has each number's node.

    The calls of a number whose name is None are left out; they must be nobody's parent. A log that is longer
    than `most` is read up to one call past that, by which the core knows that the limit was passed. A log
    that is missing or damaged comes out empty, and the core refuses it, since every run has a call.
    """
    import numpy as np  # Only a run that logs its calls pays for this.

    from traceeval.call_log import CallLog

    last = workspace.read(f"{prefix}.last") or b""
    try:
        length = min(int(np.frombuffer(last, dtype=np.int32, count=1)[0]), most + 1)
        nodes, parents = np.empty(length, dtype=np.int32), np.empty(length, dtype=np.int32)
        for number, start in enumerate(range(0, length, CALLS_IN_A_FILE)):
            count = min(CALLS_IN_A_FILE, length - start)
            saved = workspace.read(f"{prefix}.{number}") or b""
            if len(saved) < count * _CALL_BYTES and start + count == length:
                saved = last[_CALL_BYTES:]
            rows = np.frombuffer(saved, dtype=np.int32, count=2 * count).reshape(count, 2)
            nodes[start : start + count], parents[start : start + count] = rows.T
        if length > most:
            names = [name or "" for name in names]
        return CallLog.of_columns(names, nodes, parents)
    except (ValueError, InputError):
        return CallLog()
