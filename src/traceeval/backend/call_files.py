"""The files in which a traced program leaves its call log, and their one reader.

They lie in the workspace's root as `calls.0`, `calls.1` and so on, so that none comes near the limit on a
file's size. A call is two little-endian 32-bit integers: its node's number plus one, and its parent's
position plus one, or 0 for none. Every file but the last holds `CALLS_IN_A_FILE` calls. The last may be
shorter, or be padded with zeros.
"""

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

from traceeval.errors import InputError
from traceeval.sandbox import Workspace

if TYPE_CHECKING:
    from traceeval.call_log import CallLog

CALLS_IN_A_FILE = 1 << 17


def read_call_log(workspace: Workspace, names: Sequence[str], most: int) -> "CallLog":
    """The log that a run left. `names` has each number's node.

    It reads one call more than `most` at the most, by which the core knows that the limit was passed. A log
    that is damaged comes out empty, and the core refuses it, since every run has a call.
    """
    import numpy as np  # Only a run that logs its calls pays for this.

    from traceeval.call_log import CallLog

    files = next(n for n in count() if not (workspace.root / f"calls.{n}").exists())
    room = min(files * CALLS_IN_A_FILE, most + 1)
    nodes, parents = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.int32)
    length = 0
    try:
        for number in range(files):
            if length != min(number * CALLS_IN_A_FILE, room):
                return CallLog()
            rows = np.frombuffer(workspace.read(f"calls.{number}") or b"", dtype="<i4").reshape(-1, 2)
            rows = rows[: min(int(np.count_nonzero(rows[:, 0])), room - length)]
            nodes[length : length + len(rows)] = rows[:, 0] - 1
            parents[length : length + len(rows)] = rows[:, 1] - 1
            length += len(rows)
        if length < CALLS_IN_A_FILE:
            return CallLog.of_columns(names, nodes[:length].copy(), parents[:length].copy())
        return CallLog.of_columns(names, nodes[:length], parents[:length])
    except (ValueError, InputError):
        return CallLog()
