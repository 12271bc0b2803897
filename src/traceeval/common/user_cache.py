"""Says where traceeval keeps the files that it can make again."""

import os
from pathlib import Path


def user_cache(name: str) -> Path:
    """Returns the path of one of our folders in the user's cache. It does not make the folder."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "traceeval", name)
