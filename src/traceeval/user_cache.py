"""Where traceeval keeps what it can make again."""

import os
from pathlib import Path


def user_cache(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "traceeval", name)
