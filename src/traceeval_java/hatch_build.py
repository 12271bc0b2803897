"""Puts the agent jar into the wheel."""

import os
import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AgentHook(BuildHookInterface):
    """The Hatch hook that builds the agent when the package is built."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        agent = runpy.run_path(str(Path(self.root, "toolchain", "agent_build.py")))
        folder = agent["BUILT"] / agent["fingerprint"]()
        try:
            if not agent["is_built"](folder):
                agent["build"](folder)
        except (agent["BuildError"], OSError) as error:
            if os.environ.get("TRACEEVAL_REQUIRE_AGENT") == "1":
                raise SystemExit(f"The Java agent could not be built: {error}") from None
            self.app.display_warning(f"The Java agent will be built on first use, since {error}")
            return
        if version != "editable":
            for product in folder.iterdir():
                # The `sources` setting puts this under traceeval_java/.
                build_data["force_include"][str(product)] = f"built/{folder.name}/{product.name}"
