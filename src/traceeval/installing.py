"""The command that adds an extra or a backend from wherever the core came from."""

import json
import shlex
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


def how_to_add_extra(extra: str) -> str:
    return f"add traceeval[{extra}] with `{install_command(_origin(), extra=extra)}`"


def how_to_add_backend(package: str) -> str:
    return f"add {package} with `{install_command(_origin(), backend=package)}`"


def install_command(origin: dict[str, Any], *, extra: str = "", backend: str = "") -> str:
    """`origin` is the core's direct_url.json, which is empty after an install by name."""
    from urllib.request import url2pathname  # Slow to import, and only errors need it.

    extras = f"[{extra}]" if extra else ""
    folder = "src/" + backend.replace("-", "_")
    url = origin.get("url", "")
    if vcs := origin.get("vcs_info"):
        pinned = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
        core, added = [f"traceeval{extras} @ {pinned}"], [f"{backend} @ {pinned}#subdirectory={folder}"]
    elif "dir_info" in origin and (clone := Path(url2pathname(urlsplit(url).path))).is_dir():
        editable = ["-e"] if origin["dir_info"].get("editable") else []
        core, added = [*editable, f"{clone}{extras}"], [*editable, str(clone / folder)]
    else:
        core, added = [f"traceeval{extras}"], [backend]
    return shlex.join(["pip", "install", *core, *(added if backend else [])])


def _origin() -> dict[str, Any]:
    try:
        return dict(json.loads(metadata.distribution("traceeval").read_text("direct_url.json") or "{}"))
    except (metadata.PackageNotFoundError, ValueError):
        return {}
