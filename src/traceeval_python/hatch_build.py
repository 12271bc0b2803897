"""Builds the compiled probe where there is a C compiler. Without one, the probe written in Python is used."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompiledProbeHook(BuildHookInterface):
    """The Hatch hook that compiles the probe's C part, unless `TRACEEVAL_PURE_PROBE` is 1."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if os.environ.get("TRACEEVAL_PURE_PROBE") == "1":
            return
        source = Path(self.root, "tracing", "shim", "compiled_mark.c")
        built = source.with_name(source.stem + sysconfig.get_config_var("EXT_SUFFIX"))
        headers = sysconfig.get_config_var("INCLUDEPY")
        linking = ["-bundle", "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-shared"]
        options = ["-O2", "-DNDEBUG", "-fPIC", *linking, f"-I{headers}", f"-I{headers}/internal"]
        draft = built.with_name(f"draft{os.getpid()}.so")
        try:
            command = [*shlex.split(os.environ.get("CC", "cc")), *options, source, "-o", draft]
            subprocess.run(command, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            self.app.display_warning("The compiled probe could not be built; tracing will be slower.")
            return
        draft.replace(built)
        if version != "editable":
            build_data["force_include"][str(built)] = f"tracing/shim/{built.name}"
            build_data.update(pure_python=False, infer_tag=True)
