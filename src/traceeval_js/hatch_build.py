"""Puts TypeScript's compiler into the wheel."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompilerHook(BuildHookInterface):
    """The Hatch hook that downloads TypeScript's compiler when the package is built."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compiler = runpy.run_path(str(Path(self.root, "toolchain", "transpiling", "compiler_download.py")))
        folder = compiler["BUILT"] / compiler["FOLDER_NAME"]
        try:
            if not folder.is_dir():
                compiler["download"](folder)
        except (compiler["DownloadError"], OSError) as error:
            self.app.display_warning(f"TypeScript's compiler will be fetched on first use, since {error}")
            return
        if version != "editable":
            for product in folder.iterdir():
                # The `sources` setting puts this under traceeval_js/.
                build_data["force_include"][str(product)] = f"built/{folder.name}/{product.name}"
